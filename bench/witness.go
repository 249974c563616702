//go:build linux

package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/capture/capture/record"
)

// strace is its cheapest way to see every process with its whole arguments.
func strace(file string) []string {
	return []string{"strace", "-f", "-qq", "-z", "--seccomp-bpf", "-e", "trace=process", "-e", "signal=none", "-s", "4096", "-o", file}
}

// parseStrace returns the arguments of each exec in a log of successful calls.
func parseStrace(log string) (argvs [][]string) {
	for line := range strings.Lines(log) {
		_, call, isExec := strings.Cut(line, " execve(")
		_, rest, hasArgv := strings.Cut(call, `", [`)
		if !isExec || !hasArgv {
			continue
		}
		var argv []string
		for {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				break
			}
			argv, rest = append(argv, must(strconv.Unquote(quoted))), strings.TrimPrefix(rest[len(quoted):], ", ")
		}
		argvs = append(argvs, argv)
	}
	return argvs
}

// An execList gathers the execs of a capture.
type execList struct {
	// argvs has nil for an exec whose arguments are unknown.
	argvs [][]string
	// latest maps each process to its last exec in argvs, or -1.
	latest map[int]int
}

func (l *execList) add(r record.Record) {
	sample, ok := r.(*record.Sample)
	if !ok {
		return
	}
	if l.latest == nil {
		l.latest = map[int]int{}
	}
	switch last, known := l.latest[sample.ID]; {
	case sample.Via == record.ViaExec:
		l.latest[sample.ID], l.argvs = len(l.argvs), append(l.argvs, sample.Argv)
	case !known:
		l.latest[sample.ID] = -1
	case last >= 0 && l.argvs[last] == nil:
		l.argvs[last] = sample.Argv
	}
}

// changing matches what differs between two runs of one build: temporary names,
// and how many threads the Go compiler is given.
var changing = regexp.MustCompile(`/cc\w{6}\.|/go-build\d+|\x00-c=\d+`)

// match pairs execs off with those of another run. One with no partner is wrong.
func (l *execList) match(witnessed [][]string) (right, wrong int) {
	key := func(argv []string) string { return changing.ReplaceAllString(strings.Join(argv, "\x00"), "") }
	unpaired := map[string]int{}
	for _, argv := range witnessed {
		unpaired[key(argv)]++
	}
	for _, argv := range l.argvs {
		switch k := key(argv); {
		case argv == nil:
		case unpaired[k] > 0:
			unpaired[k]--
			right++
		default:
			wrong++
		}
	}
	return right, wrong
}
