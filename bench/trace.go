//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capture/capture/record"
)

// A workload is a command that starts many processes.
type workload struct {
	name   string
	argv   []string
	rounds int
	// clean, unless nil, undoes a run.
	clean func()
	// build selects the targets of a build over those of a loop.
	build bool
}

// trueLoop gives each process an argument of its own, so that a mix-up shows.
func trueLoop(first, last int) string {
	return fmt.Sprintf(`i=%d; while [ $i -le %d ]; do /bin/true $i; i=$((i+1)); done`, first, last)
}

func (b *bench) loop() {
	b.trace(workload{name: "Loop of 2,000 `/bin/true`", argv: []string{"sh", "-c", trueLoop(1, 2000)}, rounds: 7})
}

func (b *bench) cBuild() {
	if !b.has("C build", "make", "cc") {
		return
	}
	for i := range 200 {
		b.write(fmt.Sprintf("c/f%d.c", i), fmt.Sprintf("int f%d(int x) { return x * %d; }\n", i, i))
	}
	b.write("c/Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
	b.trace(workload{name: "C build", argv: []string{"make", "-C", "c", "-j2"}, rounds: 5, build: true, clean: func() {
		for _, object := range must(filepath.Glob(b.path("c/*.o"))) {
			check(os.Remove(object))
		}
	}})
}

func (b *bench) goBuild() {
	b.write("go/go.mod", "module hello\n\ngo 1.22\n")
	b.write("go/main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println(\"hello\") }\n")
	argv := []string{"go", "build", "-C", "go", "-a", "-buildvcs=false", "-o", os.DevNull, "."}
	b.trace(workload{name: "Go build", argv: argv, rounds: 3, build: true})
}

// tracers returns those that this host allows, and gives the others a row.
func (b *bench) tracers(work string) []string {
	return slices.DeleteFunc([]string{"perf", "ptrace"}, func(mode string) bool {
		refusal, err := b.command(append(b.recorder("probe", "--trace", mode), "true")...).CombinedOutput()
		if err != nil {
			reason, _, _ := strings.Cut(string(refusal), "\n")
			b.table.skip(work+", "+mode, reason)
		}
		return err != nil
	})
}

func (b *bench) trace(w workload) {
	if !b.has(w.name, "strace") {
		return
	}
	modes := append([]string{"off"}, b.tracers(w.name)...)
	commands := [][]string{w.argv, slices.Concat(strace("witness"), w.argv)}
	for _, mode := range modes {
		commands = append(commands, slices.Concat(b.recorder(mode, "--trace", mode), w.argv))
	}
	results := b.compare(w.rounds, w.clean, commands...)
	bare, straced := results[0], results[1]
	witnessed := parseStrace(string(must(os.ReadFile(b.path("witness")))))
	b.table.note(w.name, "bare %s, %d execs; `strace` %.2f×, own CPU %s",
		span(bare.wall()), len(witnessed), straced.over(bare), span(straced.cpu()))

	for i, mode := range modes {
		ours := results[2+i]
		var seen execList
		report := b.scan(mode, seen.add)
		wall := fmt.Sprintf("%.2f× bare, own CPU %s", ours.over(bare), span(ours.cpu()))
		if mode == "off" {
			b.table.note(w.name+", sampler only", "%s; %.0f%% of processes seen", wall, percent(len(seen.latest), len(witnessed)))
			continue
		}
		work, target := w.name+", "+mode, targetsFor(mode, w.build)
		if target.wall == 0 {
			b.table.judge(work+": wall", "under `strace`'s", ours.over(straced) < 1, "%s", wall)
		} else {
			b.table.judge(work+": wall", fmt.Sprintf("at most %.2f×", target.wall), ours.over(bare) <= target.wall, "%s", wall)
		}
		right, wrong := seen.match(witnessed)
		b.table.judge(work+": execs", fmt.Sprintf("all seen, %.0f%% with argv, none wrong", target.argv),
			len(seen.argvs) == len(witnessed) && percent(right, len(witnessed)) >= target.argv && wrong == 0,
			"%d of %d seen, %.1f%% with argv, %d wrong", len(seen.argvs), len(witnessed), percent(right, len(witnessed)), wrong)
		if w.build {
			b.judgeAttribution(work, report, target.cpu)
		}
	}
}

// targets are a ratio to the bare command, or 0 to beat strace, and two percentages.
type targets struct{ wall, argv, cpu float64 }

func targetsFor(mode string, build bool) targets {
	switch {
	case mode == "perf" && build:
		return targets{1.05, 98, 90}
	case mode == "perf":
		return targets{wall: 1.15, argv: 98}
	case build:
		return targets{1.15, 100, 98}
	}
	return targets{argv: 100}
}

func (b *bench) judgeAttribution(work string, report *record.Coverage, least float64) {
	work, target := work+": CPU attributed", fmt.Sprintf("at least %.0f%%", least)
	if share := report.CPUAttributedRatio; share != nil {
		b.table.judge(work, target, 100**share >= least, "%.1f%%", 100**share)
	} else {
		b.table.judge(work, target, false, "unknown")
	}
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(whole) }

func (b *bench) many() {
	const count, work = 100_000, "100,000 short processes"
	script := trueLoop(1, count/2) + " & " + trueLoop(count/2+1, count) + "; wait"
	for _, mode := range b.tracers(work) {
		used := b.measure(append(b.recorder("many", "--trace", mode), "sh", "-c", script)...)
		var seen execList
		b.scan("many", seen.add)
		each := float64(b.fileSize("many")) / count
		b.table.judge(work+", "+mode, "all seen, RSS under 40 MB, under 60 bytes each",
			len(seen.argvs) == count+1 && used.peakRSS < 40*megabyte && each < 60,
			"%d seen, RSS %s, %.1f bytes and %d µs of own CPU each", len(seen.argvs)-1, size(used.peakRSS), each, used.cpu.Microseconds()/count)
	}
}
