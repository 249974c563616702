//go:build linux

package main

import (
	"os"
	"testing"

	"github.com/capture/capture/record"
)

func TestExecsArePairedWithTheWitness(t *testing.T) {
	witnessed := parseStrace(`7 execve("/bin/cc", ["cc", "-DA=\"x\", [y]", "/tmp/ccAbC123.s"], 0x1 /* 2 vars */) = 0
7 vfork() = 8
8 execve("/bin/true", ["true", "1"], 0x1 /* 2 vars */) = 0
9 execve("/bin/true", ["true", "2"], 0x1 /* 2 vars */) = 0
10 execve("/bin/true", ["true", "3"], 0x1 /* 2 vars */) = 0
`)
	var seen execList
	add := func(id int, via record.Via, argv ...string) {
		seen.add(&record.Sample{ID: id, Via: via, Program: record.Program{Argv: argv}})
	}
	add(1, record.ViaExec, "cc", `-DA="x", [y]`, "/tmp/ccZZZ999.s")
	add(2, record.ViaFork, "cc")
	add(2, record.ViaExec)
	add(2, record.ViaSampler, "true", "1")
	add(3, record.ViaExec, "true", "1") // its sibling's
	add(4, record.ViaExec)
	if right, wrong := seen.match(witnessed); len(witnessed) != 4 || len(seen.argvs) != 4 || right != 2 || wrong != 1 {
		t.Errorf("%d right and %d wrong of %q in %q", right, wrong, seen.argvs, witnessed)
	}
}

func TestFailedCommandEndsItsPart(t *testing.T) {
	b := &bench{dir: t.TempDir()}
	err := b.try(part{run: func(b *bench) {
		b.measure("false")
		t.Error("the part went on")
	}})
	if err == nil {
		t.Error("no error")
	}
}

func TestResultsAreReplacedInTheManual(t *testing.T) {
	b := &bench{dir: t.TempDir()}
	b.write("page", "before\n"+beginMark+"old\n"+endMark+"after\n")
	err := replaceResults(b.path("page"), "new\n")
	if got, _ := os.ReadFile(b.path("page")); string(got) != "before\n"+beginMark+"new\n"+endMark+"after\n" {
		t.Errorf("%q, %v", got, err)
	}
	b.write("page", "no marks\n")
	if replaceResults(b.path("page"), "new\n") == nil {
		t.Error("a page with no marks was accepted")
	}
}
