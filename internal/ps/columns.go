package ps

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/capture/capture/process"
)

var errMalformed = errors.New("malformed")

// describe parses a row. The arguments come back as ps printed them, joined by spaces.
func (d dialect) describe(r row) (facts process.Facts, command string) {
	facts = process.Facts{PID: r.pid, ParentPID: r.parent, GroupID: r.group}
	rest := r.rest
	for _, k := range d.keywords {
		var field string
		if field, rest = k.column.take(rest); field == "-" {
			continue
		}
		if k.column.parse(field, &facts) != nil {
			facts.Failure = cmp.Or(facts.Failure, fmt.Errorf("ps: pid %d has %s %.40q", r.pid, k.word, field))
		}
	}
	name, command, fenced := r.cutAtFence(rest)
	if !fenced {
		facts.Failure = cmp.Or(facts.Failure, fmt.Errorf("ps: the line of pid %d is cut short", r.pid))
	}
	facts.Name = strings.Trim(name, " ")
	if facts.State == process.Zombie {
		facts.Name, facts.RSS = strings.TrimSuffix(facts.Name, " <defunct>"), nil
		return facts, ""
	}
	if d.rawNames {
		command = strings.TrimPrefix(command, "{"+facts.Name+"} ")
	}
	// The name in brackets stands for arguments that are gone or withheld.
	switch command = strings.TrimRight(command, " "); command {
	case "[" + facts.Name + "]", "(" + facts.Name + ")", "[" + facts.Name + "] <defunct>", "<defunct>", "<exiting>":
		command = ""
	}
	return facts, command
}

// take cuts a column's text from the front of a row.
func (c column) take(text string) (field, rest string) {
	field, rest = nextField(text)
	if c != columnStart || field == "-" {
		return field, rest
	}
	for range len(strings.Fields(time.ANSIC)) - 1 {
		var word string
		word, rest = nextField(rest)
		field += " " + word
	}
	return field, rest
}

func (c column) parse(field string, facts *process.Facts) (err error) {
	switch c {
	case columnSession:
		facts.SessionID, err = parseCount(field)
	case columnThreads:
		facts.Threads, err = parseCount(field)
	case columnState:
		facts.State, facts.Exiting = parseState(field)
	case columnRSS:
		facts.RSS, err = parseKibibytes(field)
	case columnCPU:
		facts.CPU, err = parseCPU(field)
	case columnStart:
		var began time.Time
		if began, err = time.Parse(time.ANSIC, field); err == nil {
			facts.Start.UnixMS = max(began.UnixMilli(), 0)
		}
	}
	return err
}

func parseCount(field string) (int, error) {
	n, err := strconv.ParseInt(field, 10, 32)
	if err != nil {
		return 0, err
	}
	return max(int(n), 0), nil
}

// parseState reads a state letter and the flags after it.
func parseState(field string) (state process.State, exiting bool) {
	if field == "" {
		return "", false
	}
	letter, flags := field[0], field[1:]
	switch letter {
	case 'R', 'O':
		state = process.Running
	case 'S', 'I', 'L', 'W':
		state = process.Sleeping
	case 'D', 'U':
		state = process.DiskWait
	case 'T':
		state = process.Stopped
	case 't':
		state = process.Traced
	case 'Z', 'X':
		state = process.Zombie
		// Linux shows Z once the main thread has ended, while other threads ("l") run on.
		if strings.Contains(flags, "l") {
			state = process.Sleeping
		}
	}
	return state, strings.Contains(flags, "E")
}

// parseKibibytes reads "1234", or busybox's "12m" and "1.2g".
func parseKibibytes(field string) (*uint64, error) {
	unit := 1024.0
	for i, suffix := range []string{"m", "g", "t"} {
		if number, found := strings.CutSuffix(field, suffix); found {
			field, unit = number, float64(uint64(1)<<(20+10*i))
			break
		}
	}
	number, err := strconv.ParseFloat(field, 64)
	if inRange := number >= 0 && number*unit < 1<<62; err != nil || !inRange {
		return nil, errMalformed
	}
	return new(uint64(number * unit)), nil
}

// cpuFormat covers procps's "1-02:03:04" and the BSDs' "123:45.67".
var cpuFormat = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d{1,5})-)?(?:(\d{1,2}):)?(\d{1,7}):(\d\d)(?:\.(\d\d))?$`)
})

func parseCPU(field string) (*time.Duration, error) {
	parts := cpuFormat().FindStringSubmatch(field)
	if parts == nil {
		return nil, errMalformed
	}
	var total time.Duration
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, 10 * time.Millisecond} {
		n, _ := strconv.Atoi(parts[i+1]) // a part that is absent counts as 0
		total += time.Duration(n) * unit
	}
	return &total, nil
}
