//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/capture/capture/internal/testkit"
)

// A pane is a shell in a tmux server of the test's own.
type pane struct {
	*sandbox
	socket string
}

func (s *sandbox) openPane(columns, rows int) pane {
	s.t.Helper()
	testkit.Need(s.t, "tmux")
	// The sandbox's own path can be too long for a socket.
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		s.t.Fatal(err)
	}
	p := pane{s, filepath.Join(dir, "socket")}
	p.tmux("new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "sh", "-i", ";", "set", "-s", "set-clipboard", "on")
	server, _ := strconv.Atoi(p.tmux("display", "-p", "#{pid}"))
	s.t.Cleanup(func() {
		if server > 0 {
			_ = syscall.Kill(server, syscall.SIGTERM)
		}
		os.RemoveAll(dir)
	})
	return p
}

func (p pane) tmux(args ...string) string {
	p.t.Helper()
	got := p.run(p.command("tmux", append([]string{"-u", "-S", p.socket, "-f", os.DevNull}, args...)...))
	if got.status != 0 {
		p.t.Fatalf("tmux %q: %s", args, got.stderr)
	}
	return strings.TrimSuffix(got.stdout, "\n")
}

func (p pane) press(keys ...string) { p.tmux(append([]string{"send-keys", "--"}, keys...)...) }

// shows waits until the screen has each text, and none of those that begin with "!".
func (p pane) shows(texts ...string) {
	p.t.Helper()
	awaitTexts(p.t, func() string { return p.tmux("capture-pane", "-p") }, texts)
}

func TestReplayShowsOutputAndTreeOfOneMoment(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	p := s.openPane(120, 20)
	p.press("capture replay - --paused --at 150 <c", "Enter")
	p.shows("paused", "2:30.000 / 16:40.000", "compiling", "10%", "64 MiB  · cc1 parser.c", "Mem 70 MiB", "2 processes (traced)", "!compiled")
	p.press("9")
	p.shows("15:00.000", "compiled", "undefined symbol", "ld main.o", "!cc1", "!10%")
	p.press("Left")
	p.shows("14:55.000", "ld main.o", "!undefined")
	p.press(",", ",")
	p.shows("5:00.000", "1 process ", "!ld main.o")
	p.tmux("resize-window", "-x", "40", "-y", "10")
	p.shows("5:00.000 / 16:40.000", "make all", "compiled", "q quit")
	p.press("End")
	p.shows("Failed with exit 2")
}

func TestReplayPlaysFasterAndSkipsIdleTime(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	p := s.openPane(100, 20)
	// At this speed alone it would take over two minutes.
	p.press("capture replay c --speed 4 --skip-idle", "Enter")
	p.shows("playing", "4x")
	p.press("+")
	p.shows("ended", "8x", "undefined symbol")
}

func TestReplayLeavesTheTerminalAsItWas(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(pane){
		"q":      func(p pane) { p.press("q") },
		"Ctrl-C": func(p pane) { p.press("C-c") },
		"SIGTERM": func(p pane) {
			p.sh("kill " + p.await("pid"))
		},
		"Ctrl-Z and back": func(p pane) {
			p.press("C-z")
			p.shows("!undefined symbol", "Stopped")
			p.press("fg", "Enter")
			p.shows("undefined symbol")
			p.press("q")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.compose("c", failedBuild()...)
			s.write("view", "stty -g >before; sh -c 'echo $$ >pid; exec capture replay c --at 950 --paused'; echo $? >status; stty -g >after; read -r line; echo \"<$line>\" >typed")
			p := s.openPane(100, 20)
			const state = "#{pane_title} #{alternate_on} #{cursor_flag} #{wrap_flag} #{buffer_sample}"
			before := p.tmux("display", "-p", state)
			p.press("sh view", "Enter")
			p.shows("undefined symbol")
			leave(p)
			equal(t, "modes", s.await("after"), s.await("before"))
			equal(t, "status", s.await("status"), "0")
			p.press("Enter")
			equal(t, "input left for the shell", s.await("typed"), "<>")
			equal(t, "title, screen, cursor, wrapping and clipboard", p.tmux("display", "-p", state), before)
		})
	}
}

func TestRawReplayIsRefusedOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	p := s.openPane(100, 20)
	p.press("capture replay c --raw", "Enter")
	p.shows("--raw is for a file or a pipe", "!compiling")
}

func TestAsciinemaReadsTheExport(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "asciinema")
	s := newSandbox(t)
	s.env = append(s.env, "ASCIINEMA_CONFIG_HOME="+s.path("config"), "LC_ALL=C.UTF-8")
	s.sh(`$R printf 'one\n\033[31mtwö\033[m\n'; capture export c -o c.cast`)
	p := s.openPane(100, 20)
	p.press("asciinema cat c.cast >all; asciinema play c.cast; echo $? >status", "Enter")
	p.shows("one\ntwö\n")
	equal(t, "status", s.await("status"), "0")
	equal(t, "output", s.read("all"), "one\r\n\x1b[31mtwö\x1b[m\r\n")
}

func TestPipedReplayKeepsExactBytes(t *testing.T) {
	s := newSandbox(t)
	s.sh(`$R printf 'a\nb\r\n\377'`)
	equal(t, "replay", s.capture("replay", "c"), outcome{stdout: "a\nb\r\n\xff"})
}

// watchedJob writes, waits for the file "next" while it has a child, and then fails.
const watchedJob = `seq 3000; echo first; (until [ -e next ] || [ ! -e job ]; do sleep 0.1; done); echo second; exit 3`

func TestWatchJoinsLateAndFollowsToTheEnd(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("job", watchedJob)
	recorder := s.start(s.command("capture", "run", "--name", "nightly", "-o", "c", "--", "sh", "job"))
	testkit.Eventually(t, "the job has written", func() bool { return strings.Contains(s.capture("replay", "c").stdout, "first") })
	got := s.capture("watch", "nightly")
	equal(t, "status without a terminal", got.status, 2)
	contains(t, got.stderr, "capture logs -f")

	p := s.openPane(120, 20)
	p.press("capture watch nightly", "Enter")
	p.shows("running", "nightly", "3000", "first", "· sh job", "!second")
	p.press("PageUp", "PageUp")
	p.shows("more below", "!first")
	s.write("next", "")
	_ = recorder.Wait()
	p.shows("Failed with exit 3", "!second")
	p.press("End")
	p.shows("second", "!more below")
}

func TestWatchSaysThatARunIsLost(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("job", watchedJob)
	recorder := s.start(s.command("capture", "run", "--name", "nightly", "-o", "c", "--", "sh", "job"))
	testkit.Eventually(t, "the job has written", func() bool { return strings.Contains(s.capture("replay", "c").stdout, "first") })
	p := s.openPane(80, 24)
	p.press("capture watch nightly", "Enter")
	p.shows("running", "first")
	_ = recorder.Process.Kill()
	_ = recorder.Wait()
	s.write("next", "")
	p.shows("Lost: ", "first", "(incomplete)")
}

func TestAStuckWatcherCostsTheRunNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("job", strings.Replace(watchedJob, "echo second", "seq 1000000; echo second", 1))
	recorder := s.start(s.command("capture", "run", "--name", "nightly", "-o", "c", "--", "sh", "job"))
	testkit.Eventually(t, "the job has written", func() bool { return strings.Contains(s.capture("replay", "c").stdout, "first") })
	p := s.openPane(80, 24)
	p.press("capture watch nightly", "Enter")
	p.shows("first")
	p.press("C-z")
	p.shows("Stopped")
	s.write("next", "")
	_ = recorder.Wait()
	equal(t, "status", recorder.ProcessState.ExitCode(), 3)
	p.press("fg", "Enter")
	p.shows("1000000", "second", "Failed with exit 3")
}
