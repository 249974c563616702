package e2e

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/capture/capture/record"
)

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
