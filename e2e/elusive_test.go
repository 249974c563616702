//go:build unix

package e2e

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// hopperSource forks and exits in a loop, for as long as descriptor 3 has a reader.
const hopperSource = `#include <poll.h>
#include <signal.h>
#include <unistd.h>
int main(void) {
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	struct pollfd lifeline = {3, 0, 0};
	while (poll(&lifeline, 1, 0) == 0) {
		usleep(300);
		if (fork() > 0) _exit(0);
	}
}`

// recordHopper returns how the run ended, and a pipe that gives EOF once the hopper is dead.
func recordHopper(t *testing.T, args ...string) (*record.End, *os.File) {
	t.Helper()
	needLinux(t)
	s := newSandbox(t)
	s.write("hopper.c", hopperSource)
	if built := s.run(s.command(testkit.Need(t, "gcc"), "-o", "hopper", "hopper.c")); built.status != 0 {
		t.Fatal(built.stderr)
	}
	lifeline, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lifeline.Close() })
	cmd := s.command("capture", append([]string{"run", "-q", "-o", "c", "--grace=50ms"}, args...)...)
	cmd.ExtraFiles = []*os.File{held}
	s.run(cmd)
	held.Close()
	return only[*record.End](t, s.whole("c")), lifeline
}

func TestProcessThatHopsFromPIDToPIDIsStopped(t *testing.T) {
	for _, args := range []string{"--timeout=1s --trace=off", "--timeout=1s", "--kill-leaks --trace=off"} {
		t.Run(args, func(t *testing.T) {
			script := "./hopper"
			if strings.Contains(args, "timeout") {
				script += "; sleep 600"
			}
			_, lifeline := recordHopper(t, append(strings.Fields(args), "--", "sh", "-c", script)...)
			_ = lifeline.SetReadDeadline(time.Now().Add(testkit.Patience))
			if _, err := io.ReadAll(lifeline); err != nil {
				t.Errorf("the hopper lives on: %v", err)
			}
		})
	}
}

func TestProcessThatHopsFromPIDToPIDIsNoEmptyTree(t *testing.T) {
	if end, _ := recordHopper(t, "--trace=off", "--", "./hopper"); end.LeakCheck == record.LeaksNone {
		t.Errorf("%+v", end)
	}
}
