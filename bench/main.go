//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A part measures one kind of work.
type part struct {
	name, about string
	run         func(*bench)
}

var parts = []part{
	{"start", "recording `true`", (*bench).start},
	{"output", "100 MB of output", (*bench).output},
	{"idle", "sampling 100 and 1,000 sleeping processes", (*bench).idle},
	{"loop", "tracing a shell loop", (*bench).loop},
	{"c", "tracing a C build", (*bench).cBuild},
	{"go", "tracing a Go build", (*bench).goBuild},
	{"many", "tracing 100,000 processes", (*bench).many},
	{"ledger", "ls and reap over 1,000 runs", (*bench).ledger},
	{"read", "show and export on a large capture", (*bench).read},
	{"page", "the HTML page of a large capture, in Chromium", (*bench).page},
}

// A bench is one run of the benchmarks. Every file it makes is under dir.
type bench struct {
	dir, capture string
	repeat       int
	table        table
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	capture := flag.String("capture", "", "measure this `program` in place of a fresh build")
	repeat := flag.Int("repeat", 1, "multiply the rounds of each measurement by `N`")
	update := flag.String("update", "", "also replace the results in this Markdown `file`")
	walk := flag.Int("walk", 0, "be the library sampler of the idle part, on the tree under `pid`")
	flag.Usage = usage
	flag.Parse()
	if *walk != 0 {
		log.Fatal(walkWithLibrary(*walk))
	}
	chosen, err := choose(flag.Args())
	if err == nil {
		err = run(&bench{capture: *capture, repeat: max(*repeat, 1)}, chosen, *update)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] [PART...]")
	flag.PrintDefaults()
	fmt.Fprintln(os.Stderr, "parts (default: all):")
	for _, p := range parts {
		fmt.Fprintf(os.Stderr, "  %-8s%s\n", p.name, p.about)
	}
}

func choose(names []string) ([]part, error) {
	if len(names) == 0 {
		return parts, nil
	}
	var chosen []part
	for _, name := range names {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no part %q; -help lists them", name)
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}

func run(b *bench, chosen []part, update string) (err error) {
	if b.dir, err = os.MkdirTemp("", "capture-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.build(); err != nil {
		return err
	}
	var report strings.Builder
	b.table.out = io.MultiWriter(os.Stdout, &report)
	b.table.begin(describeHost())
	var failures []error
	for _, p := range chosen {
		began := time.Now()
		if err := b.try(p); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
		log.Printf("%s took %v", p.name, time.Since(began).Round(time.Second))
	}
	b.table.end()
	if len(failures) > 0 || update == "" {
		return errors.Join(failures...)
	}
	return replaceResults(update, report.String())
}

func (b *bench) build() (err error) {
	if b.capture != "" {
		b.capture, err = filepath.Abs(b.capture)
		return err
	}
	b.capture = b.path("capture")
	build := exec.Command("go", "build", "-trimpath", "-o", b.capture, "github.com/capture/capture/cmd/capture")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

// A failure ends the part that it happens in. The other parts still run.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) try(p part) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case failure:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	b.runNotingSteal(p)
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, content string) {
	check(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	check(os.WriteFile(b.path(name), []byte(content), 0o644))
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// has says whether the programs are installed, and if not gives work a row that says so.
func (b *bench) has(work string, programs ...string) bool {
	for _, program := range programs {
		if !installed(program) {
			b.table.skip(work, program+" is not installed")
			return false
		}
	}
	return true
}
