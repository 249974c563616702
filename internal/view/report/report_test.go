package report

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/record"
)

func written(write func(io.Writer)) string {
	var text strings.Builder
	write(&text)
	return text.String()
}

func check(t *testing.T, want string, write func(io.Writer)) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), written(write)); diff != "" {
		t.Error(diff)
	}
}

func TestStall(t *testing.T) {
	stall := &record.Stall{
		Stamp: record.Stamp{AtMS: 61000}, Reason: record.ReasonIdleTimeout, IdleMS: 60000, ProcessCount: 9,
		Processes: []record.Snapshot{
			{ID: 1, PID: 10, Command: "/usr/bin/make test", AgeMS: 61000, RecentCPUCores: new(0.0), RSSBytes: new(uint64(2 << 20)), Detail: "waiting for a child"},
			{ID: 2, ParentID: new(1), PID: 11, Command: "sh ask.sh", AgeMS: 60000, WaitsOn: record.WaitChild},
			{ID: 3, ParentID: new(1), PID: 12, Command: "sleep 99", AgeMS: 60000, State: "sleeping"},
			{ID: 4, ParentID: new(1), PID: 13, Command: "sleep 99", AgeMS: 60000, State: "sleeping"},
			{ID: 5, ParentID: new(2), PID: 14, Name: "cat", AgeMS: 60000, Detail: "waiting for terminal input"},
		},
		CulpritID: 5, Guess: "cat (pid 14) is waiting for terminal input", LastLines: []string{"\x1b[1mPassword:\x1b[0m"},
	}
	check(t, `
capture: Stalled, 1m01s in: no output for 1m00s
capture:   PID  CPU      RSS    Age  Process         Doing
capture:    10   0%  2.0 MiB  1m01s  make test       waiting for a child
capture:    11    ?        ?  1m00s    sh ask.sh     waiting (child)
capture:    14    ?        ?  1m00s      cat         waiting for terminal input
capture:    12    ?        ?  1m00s    2 × sleep 99  sleeping
capture:                             and 4 more
capture:   Likely culprit (inferred): cat (pid 14) is waiting for terminal input
capture:   Last output:
capture:   │ Password:
`, func(w io.Writer) { Stall(w, stall) })
}

func TestKillKeepsEvidenceApartFromGuesses(t *testing.T) {
	for _, c := range []struct {
		oomKills    *uint64
		memory      uint64
		fact, guess string
	}{
		{new(uint64(1)), 10, "The OOM killer was active", "(inferred): it ran out of memory."},
		{new(uint64(0)), 99, "The OOM killer was not active", "(inferred): a process sent the signal"},
		{nil, 99, "active is unknown", "close to the limit"},
		{nil, 10, "active is unknown", ""},
	} {
		text := written(func(w io.Writer) {
			Kill(w, &record.Kill{ID: 2, PID: 7, Command: "ld", OOMKills: c.oomKills, MemoryBytes: &c.memory, MemoryLimitBytes: new(uint64(100))})
		})
		if !strings.Contains(text, c.fact) || !strings.Contains(text, c.guess) || strings.Contains(text, "inferred") != (c.guess != "") {
			t.Errorf("want %q and %q in:\n%s", c.fact, c.guess, text)
		}
	}
}

func TestLeak(t *testing.T) {
	check(t, `
capture: Leak: node server.js (pid 7) outlived the command, and was left running
capture:   Command: /usr/bin/node /app/server.js
capture:   Age 2.00 s, RSS 40 MiB, listening on tcp 127.0.0.1:80
capture:   Spawned by: npm test → sh start.sh
`, func(w io.Writer) {
		Leak(w, &record.Leak{
			PID: 7, Program: record.Program{Argv: []string{"/usr/bin/node", "/app/server.js"}}, AgeMS: 2000, RSSBytes: new(uint64(40 << 20)),
			Ports: []string{"tcp 127.0.0.1:80"}, Chain: []string{"npm test", "/bin/sh start.sh"}, Fate: record.FateAlive,
		})
	})
}

func TestClosingSaysWhatIsUnknown(t *testing.T) {
	check(t, `
capture: Failed with exit 2 after 4.12 s; CPU 1.00 s, peak memory unknown, processes unknown
capture: Sampling failed 3 times. The first: ps: exit status 1
capture: Whether anything leaked is unknown: the tree could not be read
capture: Next: capture show 'my run.zst'
`, func(w io.Writer) {
		Closing(w, &record.End{Reason: record.ReasonExited, ExitCode: new(2), WallMS: 4120, CPUMS: new(1000.0), LeakCheck: record.LeaksUnknown},
			&record.Coverage{SamplingFailures: 3, FirstSamplingFailure: new("ps: exit status 1")}, "my run.zst")
	})
}

func TestProcessTextStaysText(t *testing.T) {
	const text = "x\n::error::a\r\x1b]0;title\a ##[error]b ##vso[c] \x9b2J"
	snapshots := []record.Snapshot{{ID: 1, ParentID: new(1), Name: text, Command: text, State: text, Detail: text}}
	log := written(func(w io.Writer) {
		Stall(w, &record.Stall{Reason: text, Processes: snapshots, Detail: text, Guess: text, LastLines: []string{text}})
		Kill(w, &record.Kill{PID: 1, Command: text, Processes: snapshots})
		Leak(w, &record.Leak{Program: record.Program{Name: text, Argv: []string{text, text}}, Ports: []string{text}, Chain: []string{text}})
		Closing(w, &record.End{Signal: text, Detail: text, LeakCheck: record.LeaksUnknown}, &record.Coverage{SamplingFailures: 1, FirstSamplingFailure: new(text)}, text)
	})
	for line := range strings.Lines(log) {
		if !strings.HasPrefix(line, "capture: ") || strings.ContainsAny(line, "\x1b\r\a") || !utf8.ValidString(line) || strings.Contains(line, "##") {
			t.Errorf("unsafe line %q", line)
		}
	}
}
