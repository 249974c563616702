package e2e

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// recipes returns the code of a language in a page of the manual, by the heading above it.
func recipes(t *testing.T, page, language string) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, section := range regexp.MustCompile(`\n##+ `).Split(string(text), -1) {
		heading, _, _ := strings.Cut(section, "\n")
		for _, match := range block.FindAllStringSubmatch(section, -1) {
			found[heading] += match[1]
		}
	}
	return found
}

// build is a run of make with one compiler, on a day of January.
func build(day int, commit string, memoryMiB uint64, more ...record.Record) []record.Record {
	program := func(argv ...string) record.Program {
		return record.Program{Name: argv[0], Argv: argv, Command: strings.Join(argv, " ")}
	}
	at := func(ms float64) record.Stamp { return record.Stamp{AtMS: ms} }
	all := []record.Record{
		&record.Header{
			Format: record.Format, Version: record.Version, Program: program("make"),
			StartedAt: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC), Labels: map[string]string{"commit": commit},
		},
		&record.Sample{ID: 1, PID: 10, Program: program("make")},
		&record.Sample{Stamp: at(500), ID: 2, ParentID: new(1), PID: 11, StartMS: 500, Via: record.ViaFork, Program: program("make")},
		&record.Sample{Stamp: at(501), ID: 2, ParentID: new(1), PID: 11, StartMS: 500, Via: record.ViaExec, Program: program("cc", "a.c")},
		&record.Usage{Stamp: at(1000), ID: 2, CPUMS: new(400.0)},
		&record.Output{Stamp: at(2000), Stream: record.Stdout, Data: []byte("cc a.c\n")},
		&record.Output{Stamp: at(2000), Stream: record.Stderr, Data: []byte("a.c: ")},
		&record.Output{Stamp: at(2000), Stream: record.Stderr, Data: []byte("bad \xff\n")},
		&record.Exit{Stamp: at(2500), ID: 2, ExitCode: new(1), CPUMS: new(1500.0)},
		&record.Exit{Stamp: at(3000), ID: 1, ExitCode: new(0), CPUMS: new(100.0)},
	}
	return append(append(all, more...),
		&record.Coverage{Coverage: record.Traced},
		&record.End{Reason: record.ReasonExited, ExitCode: new(0), WallMS: 3000, PeakMemoryBytes: new(memoryMiB << 20), LeakCheck: record.LeaksNone})
}

// store writes a capture. Without an end record it is left as a killed recorder leaves it.
func (s *sandbox) store(name string, records []record.Record) {
	s.t.Helper()
	var file bytes.Buffer
	writer, err := record.NewWriter(&file)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, r := range records {
		err = errors.Join(err, writer.Write(r))
	}
	err = errors.Join(err, writer.Flush())
	cut := file.Len()
	if err := errors.Join(err, writer.Close()); err != nil {
		s.t.Fatal(err)
	}
	if len(every[*record.End](records)) == 0 {
		file.Truncate(cut)
	}
	s.write(name, file.String())
}

func TestJQRecipes(t *testing.T) {
	testkit.Need(t, "jq")
	testkit.Need(t, "zstd")
	s := newSandbox(t)
	s.store("job.ndjson.zst", build(1, "abc", 100))
	want := map[string]string{
		"How it ended":   `{"reason":"exited","exit_code":0,"signal":null,"wall_ms":3000}` + "\n",
		"What failed":    "1\tcc a.c\n",
		"Standard error": "a.c: bad \ufffd\n",
	}
	found := recipes(t, "sql.md", "sh")
	equal(t, "recipes", len(found), len(want))
	for heading, script := range found {
		equal(t, heading, s.sh(script), outcome{stdout: want[heading]})
	}
}

func TestDuckDBRecipes(t *testing.T) {
	duckdb := testkit.Need(t, "duckdb")
	s := newSandbox(t)
	leak := func(name string, fate record.Fate) record.Record {
		return &record.Leak{Program: record.Program{Name: name}, Fate: fate}
	}
	if err := os.Mkdir(s.path("artifact"), 0o755); err != nil {
		t.Fatal(err)
	}
	s.store("a.ndjson.zst", build(1, "old", 100, leak("redis", record.FateAlive), leak("redis", record.FateAlive)))
	s.store("b.ndjson.zst", build(2, "old", 120, leak("redis", record.FateKilled), leak("gradle", record.FateAllowed)))
	s.store("artifact/c.ndjson.zst", build(3, "new", 300, leak("node", record.FateAlive)))
	s.store("killed.ndjson.zst", build(4, "new", 0)[:5])
	want := map[string]string{
		"Slowest programs":                    "cc,4,4.9,2.0\nmake,4,0.3,3.0\n",
		"Memory by commit":                    "old,2,120.0\nnew,1,300.0\n",
		"Most frequent leaks":                 "redis,2,3\nnode,1,1\n",
		"Runs that did not end by themselves": "./killed.ndjson.zst,incomplete\n",
	}
	found := recipes(t, "sql.md", "sql")
	views := found["The views"]
	delete(found, "The views")
	equal(t, "recipes", len(found), len(want))
	for heading, query := range found {
		equal(t, heading, s.run(s.command(duckdb, "-csv", "-noheader", "-c", views+query)), outcome{stdout: want[heading]})
	}
}
