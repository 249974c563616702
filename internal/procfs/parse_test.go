//go:build linux && !portable

package procfs

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/capture/capture/process"
)

func TestStatAgreesWithTheLibrary(t *testing.T) {
	s := openSource(t, "/proc")
	c := start(t, "sh", "-c", `printf ') (' >/proc/$$/comm; seq 300000 >/dev/null; echo 0; read line`)
	c.number(t)
	await(t, c.pid, "it reads", func(f process.Facts) bool { return f.State == process.Sleeping })
	got, err := readStatFile(s.path(c.pid, "stat"))
	if err != nil {
		t.Fatal(err)
	}
	proc, _ := s.library.Proc(c.pid)
	oracle, err := proc.Stat()
	if err != nil {
		t.Fatal(err)
	}
	want := stat{
		image: image{name: oracle.Comm, codeStart: got.codeStart, stackStart: got.stackStart},
		state: oracle.State[0], parent: oracle.PPID, group: oracle.PGRP, session: oracle.Session,
		ticks: uint64(oracle.UTime + oracle.STime), childrenTicks: uint64(oracle.CUTime + oracle.CSTime),
		threads: oracle.NumThreads, startTicks: oracle.Starttime, residentPages: uint64(oracle.RSS),
	}
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func FuzzStat(f *testing.F) {
	own, _ := os.ReadFile("/proc/self/stat")
	for _, seed := range []string{string(own), "", "1 (a)", ")(", "a) R 1\n(b", "1 (a) S 99999999999999999999 -", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parseStat([]byte(text)); err == nil && !strings.Contains(text, "("+got.name+")") {
			t.Errorf("the name %q is not in the line", got.name)
		}
		if got, err := parseStat([]byte(statLine(5, text, 4, 77))); err != nil || got.name != text || got.parent != 4 || got.startTicks != 77 {
			t.Errorf("as a name: %+v, %v", got, err)
		}
		want, err := strconv.ParseUint(text, 10, 64)
		if got, ok := parseCount([]byte(text)); len(text) <= 20 && !strings.HasPrefix(text, "-") && (ok != (err == nil) || ok && got != want) {
			t.Errorf("as a count: %d, %v", got, ok)
		}
	})
}

func TestArgv(t *testing.T) {
	for cmdline, want := range map[string][]string{
		"":                          nil,
		"\x00":                      {""},
		"a\x00\x00b c\x00\x00":      {"a", "", "b c", ""},
		"echo\x00\x00":              {"echo", ""},
		"no terminator":             {"no terminator"},
		"nginx: worker\x00\x00\x00": {"nginx: worker"},
		"npm\x00\x00\x00\x00\x00\x00\x00\x00\x00": {"npm"},
		"\xff\x00\n\x00": {"\xff", "\n"},
	} {
		if got, truncated := parseArgv([]byte(cmdline)); !slices.Equal(got, want) || truncated {
			t.Errorf("%q: got %q, want %q", cmdline, got, want)
		}
	}
}
