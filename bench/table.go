//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// A table prints results as they come.
type table struct {
	out                  io.Writer
	met, missed, skipped int
}

func (t *table) begin(host string) {
	fmt.Fprintf(t.out, "%s\n\n| Work | Measured | Target | |\n|---|---|---|---|\n", host)
}

func (t *table) row(work, measured, target, verdict string) {
	cells := []string{work, measured, target, verdict}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | "))
}

// judge adds a figure that has a target.
func (t *table) judge(work, target string, met bool, format string, args ...any) {
	verdict := "met"
	if met {
		t.met++
	} else {
		verdict = "**missed**"
		t.missed++
	}
	t.row(work, fmt.Sprintf(format, args...), target, verdict)
}

// note adds a figure that has none.
func (t *table) note(work, format string, args ...any) {
	t.row(work, fmt.Sprintf(format, args...), "", "")
}

func (t *table) skip(work, why string) {
	t.skipped++
	t.row(work, why, "", "not measured")
}

func (t *table) end() {
	fmt.Fprintf(t.out, "\nTargets: %d met, %d missed, %d not measured.\n", t.met, t.missed, t.skipped)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func span(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= 100*time.Millisecond:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
}

const megabyte = 1_000_000

func size(bytes uint64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/megabyte) }

const beginMark, endMark = "<!-- results -->\n", "<!-- end of results -->\n"

func replaceResults(path, results string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return fmt.Errorf("%s has no lines %q and %q", path, beginMark, endMark)
	}
	return os.WriteFile(path, []byte(before+beginMark+results+endMark+after), 0o644)
}
