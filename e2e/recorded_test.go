//go:build unix

package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// sampleOf returns the first sample whose command is exactly command: a later one may be of a fork.
func sampleOf(t *testing.T, all []record.Record, command string) *record.Sample {
	t.Helper()
	var commands []string
	for _, sample := range every[*record.Sample](all) {
		if commands = append(commands, sample.Command); sample.Command == command {
			return sample
		}
	}
	t.Fatalf("no sample of %q among %q", command, commands)
	return nil
}

// awaitSampleOf waits until the growing capture "c" has a sample of command.
func (s *sandbox) awaitSampleOf(command string) {
	s.t.Helper()
	s.awaitRecord(command+" is sampled", func(r record.Record) bool {
		sample, ok := r.(*record.Sample)
		return ok && sample.Command == command
	})
}

func (s *sandbox) awaitRecord(what string, matches func(record.Record) bool) {
	s.t.Helper()
	testkit.Eventually(s.t, what, func() bool {
		all, _ := s.records("c")
		for _, r := range all {
			if matches(r) {
				return true
			}
		}
		return false
	})
}

// untilGo is shell code that waits for the test to create the file "go", or to end.
const untilGo = `until [ -e go ] || [ ! -d "$PWD" ]; do sleep 0.02; done`

// recordInBackground starts a quiet recorder of script, whose stderr goes to the file "err".
func (s *sandbox) recordInBackground(flags, script string) *exec.Cmd {
	s.t.Helper()
	return s.start(s.command("sh", "-c", `exec capture run -q -o c `+flags+` -- sh -c "$1" >out 2>err`, "sh", script))
}

// shellStatus waits for cmd, and returns its status as a shell would.
func shellStatus(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func (s *sandbox) awaitPID(name string) int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.await(name))
	if err != nil {
		s.t.Fatal(err)
	}
	return pid
}

// stillRuns asks ps, so that the answer does not come from the code under test.
func stillRuns(t *testing.T, pid int) bool {
	t.Helper()
	state, err := exec.Command(testkit.Need(t, "ps"), "-A", "-o", "pid,stat").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(state)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == strconv.Itoa(pid) {
			return fields[1][0] != 'Z'
		}
	}
	return false
}
