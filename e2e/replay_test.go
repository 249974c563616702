package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/capture/capture/record"
)

// meddling is output that would set a viewer's clipboard and title, and make its terminal answer.
const meddling = "\x1b]52;c;c3RvbGVu\a\x1b]2;stolen\a\x1b[6n\x1b[c"

func stamp(ms float64) record.Stamp { return record.Stamp{AtMS: ms} }

func printed(ms float64, stream record.Stream, text string) *record.Output {
	return &record.Output{Stamp: stamp(ms), Stream: stream, Data: []byte(text)}
}

func spawned(ms float64, id, parent int, argv ...string) *record.Sample {
	sample := &record.Sample{Stamp: stamp(ms), ID: id, PID: 100 + id, StartMS: ms, Via: record.ViaExec, Program: record.Program{Argv: argv, Name: argv[0]}}
	if parent != 0 {
		sample.ParentID = &parent
	}
	return sample
}

func exited(ms float64, id, code int) *record.Exit {
	return &record.Exit{Stamp: stamp(ms), ID: id, Via: record.ViaTracer, ExitCode: &code}
}

// compose writes a capture of "make all" whose times are known exactly.
func (s *sandbox) compose(name string, records ...record.Record) {
	s.t.Helper()
	file, err := os.Create(s.path(name))
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	writer, err := record.NewWriter(file)
	if err != nil {
		s.t.Fatal(err)
	}
	if len(records) == 0 || records[0].Type() != record.TypeHeader {
		records = append([]record.Record{makeHeader()}, records...)
	}
	for _, r := range records {
		if err := writer.Write(r); err != nil {
			s.t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		s.t.Fatal(err)
	}
}

func makeHeader() *record.Header {
	return &record.Header{
		Format: record.Format, Version: record.Version, StartedAt: time.Unix(1_700_000_000, 0), OS: "linux", Arch: "amd64", CPUs: 2,
		Program: record.Program{Argv: []string{"make", "all"}}, PTY: true, Columns: 40, Rows: 10, Settings: record.Settings{IntervalMS: 50},
	}
}

// failedBuild takes 1,000 s: a compiler that succeeds, a long silence, and a linker that fails.
func failedBuild() []record.Record {
	return []record.Record{
		spawned(0, 1, 0, "make", "all"),
		printed(10, record.Stdout, "compiling\n"+meddling+"10%"),
		spawned(100e3, 2, 1, "cc1", "-O2", "parser.c"),
		&record.Usage{Stamp: stamp(101e3), ID: 2, CPUMS: new(900.0), RSSBytes: new(uint64(64 << 20))},
		&record.Totals{Stamp: stamp(101e3), CPUMS: new(900.0), MemoryBytes: new(uint64(70 << 20)), ProcessCount: 2},
		printed(200e3, record.Stdout, "\r\x1b[32mcompiled\x1b[m\n"),
		exited(300e3, 2, 0),
		spawned(800e3, 3, 1, "ld", "main.o"),
		printed(900e3, record.Stderr, "\x1b[31mundefined\x1b[m symbol\n"),
		exited(999e3, 3, 1),
		exited(1000e3, 1, 2),
		&record.Coverage{Stamp: stamp(1000e3), Coverage: record.Traced, Tracer: "perf", Source: "procfs", RootCheck: record.RootByToken},
		&record.End{Stamp: stamp(1000e3), Reason: record.ReasonExited, ExitCode: new(2), ExitStatus: 2, WallMS: 1000e3, ProcessCount: 3, LeakCheck: record.LeaksNone},
	}
}

func TestPipedReplayWritesTheOutput(t *testing.T) {
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	const stdout, stderr = "\r\x1b[32mcompiled\x1b[m\n", "\x1b[31mundefined\x1b[m symbol\n"
	equal(t, "filtered", s.capture("replay", "c"), outcome{
		stdout: "compiling\n10%" + stdout + stderr,
		stderr: "capture: left out 4 control sequences that could drive a terminal; --raw writes every byte\n",
	})
	equal(t, "raw", s.capture("replay", "c", "--raw"), outcome{stdout: "compiling\n" + meddling + "10%" + stdout + stderr})
	equal(t, "one stream", s.capture("replay", "c", "--stream", "stderr"), outcome{stdout: stderr})
}

func TestReplayRefusesBadFlags(t *testing.T) {
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	for _, flag := range []string{"--speed=0", "--speed=NaN", "--speed=1e9", "--stream=both", "--at=5"} {
		got := s.capture("replay", "c", flag)
		name, _, _ := strings.Cut(flag, "=")
		equal(t, flag, got.status, 2)
		contains(t, got.stderr, name)
	}
}

func TestTextIsThePlainLog(t *testing.T) {
	s := newSandbox(t)
	s.compose("c", failedBuild()...)
	equal(t, "log", s.capture("export", "c", "--format", "text"), outcome{stdout: "compiling\ncompiled\nundefined symbol\n"})
}

func TestAsciicastHasTheOutputWithItsTiming(t *testing.T) {
	s := newSandbox(t)
	s.compose("c", printed(1.5, record.Stdout, "caf\xc3"), printed(3, record.Stderr, meddling+"\xff\n"), printed(2, record.Stdout, "\xa9\n"),
		&record.Resize{Stamp: stamp(1000), Columns: 100, Rows: 30}, &record.End{Stamp: stamp(61000)})
	var got []any
	for line := range strings.Lines(s.capture("export", "c", "--format", "asciicast").stdout) {
		got = append(got, nil)
		if err := json.Unmarshal([]byte(line), &got[len(got)-1]); err != nil {
			t.Fatal(err)
		}
	}
	want := []any{
		map[string]any{"version": 2.0, "width": 40.0, "height": 10.0, "timestamp": 1.7e9, "command": "make all"},
		[]any{0.0015, "o", "caf"}, []any{0.003, "o", "\ufffd\r\n"}, []any{0.003, "o", "é\r\n"}, []any{1.0, "r", "100x30"}, []any{61.0, "o", ""},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryViewSaysWhatOutputIsMissing(t *testing.T) {
	s := newSandbox(t)
	withheld := makeHeader()
	withheld.Settings.NoOutput = true
	s.compose("withheld", withheld, &record.End{})
	s.compose("limited", printed(1, record.Stdout, "start"),
		&record.Gap{Stamp: stamp(2), Dropped: record.DroppedOutput, Count: 2048, Detail: "past the limit"}, &record.End{})
	s.compose("cut", printed(1, record.Stdout, "so far\n"))
	for _, view := range [][]string{{"replay"}, {"export", "--format", "text"}, {"export", "--format", "asciicast"}} {
		for file, wanted := range map[string][]string{
			"withheld": {"the output was not recorded"},
			"limited":  {"start", "2.0 KiB of output is missing: past the limit"},
			"cut":      {"so far", "incomplete"},
		} {
			got := s.capture(append(view, file)...)
			equal(t, file, got.status, 0)
			contains(t, got.stdout+got.stderr, wanted...)
		}
	}
}
