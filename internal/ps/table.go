package ps

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A row is one process of a listing. Most rows are never asked about, so only
// the columns that shape the tree are parsed at once.
type row struct {
	pid, parent, group int
	rest               string
}

// A table is one listing.
type table struct {
	rows     map[int]row
	children map[int][]int
	pids     []int
}

// parseTable splits the output of ps, heading included, into rows.
func (d dialect) parseTable(output string) (table, error) {
	heading, body, _ := strings.Cut(output, "\n")
	if first, _ := nextField(heading); first != "PID" {
		return table{}, fmt.Errorf("unexpected heading %.60q", heading)
	}
	if !strings.HasSuffix(output, "\n") {
		return table{}, errors.New("the listing stops in the middle of a line")
	}
	var rows []row
	for line := range strings.Lines(body) {
		line = strings.TrimSuffix(line, "\n")
		next, ok := parseRow(line)
		switch {
		case ok && (!d.rawNames || len(rows) == 0 || rows[len(rows)-1].whole()):
			rows = append(rows, next)
		case d.rawNames && len(rows) > 0 && strings.Count(rows[len(rows)-1].rest, "\n") < 2*maxNameBytes:
			rows[len(rows)-1].rest += "\n" + line
		default:
			return table{}, fmt.Errorf("unexpected line %.60q", line)
		}
	}
	t := table{rows: make(map[int]row, len(rows)), children: map[int][]int{}}
	for _, r := range rows {
		// Pid 0 is the kernel, and is its own parent.
		if _, repeated := t.rows[r.pid]; repeated || r.pid == 0 {
			continue
		}
		t.rows[r.pid] = r
		t.pids = append(t.pids, r.pid)
		t.children[r.parent] = append(t.children[r.parent], r.pid)
	}
	return t, nil
}

// maxNameBytes is the longest name that busybox prints.
const maxNameBytes = 15

// whole says that a busybox row does not stop at a line break inside its name,
// which is printed once before the fence and may be printed again after it.
func (r row) whole() bool {
	before, after, fenced := r.cutAtFence(r.rest)
	if !fenced {
		return false
	}
	repeated := strings.HasPrefix(after, "{") || strings.HasPrefix(after, "[")
	return !repeated || strings.Count(after, "\n") >= strings.Count(before, "\n")
}

func parseRow(line string) (r row, ok bool) {
	for _, number := range []*int{&r.pid, &r.parent, &r.group} {
		var field string
		field, line = nextField(line)
		n, err := strconv.ParseInt(field, 10, 32)
		// Linux gives -1 as the group of a process that is being reaped.
		if err != nil || (n < 0 && number != &r.group) {
			return row{}, false
		}
		*number = max(int(n), 0)
	}
	r.rest = line
	return r, true
}

// cutAtFence splits text around the row's repeated pid and parent.
func (r row) cutAtFence(text string) (before, after string, found bool) {
	pid, parent := strconv.Itoa(r.pid), strconv.Itoa(r.parent)
	for rest := text; rest != ""; {
		end := len(text) - len(rest)
		var field string
		if field, rest = nextField(rest); field != pid {
			continue
		}
		if field, after = nextField(rest); field == parent {
			return text[:end], strings.TrimLeft(after, " "), true
		}
	}
	return "", "", false
}

func nextField(text string) (field, rest string) {
	field, rest, _ = strings.Cut(strings.TrimLeft(text, " "), " ")
	return field, rest
}

// remove takes pid and its descendants out of the table.
func (t *table) remove(pid int) {
	r, listed := t.rows[pid]
	if !listed {
		return
	}
	delete(t.rows, pid)
	t.pids = without(t.pids, pid)
	t.children[r.parent] = without(t.children[r.parent], pid)
	children := t.children[pid]
	delete(t.children, pid)
	for _, child := range children {
		t.remove(child)
	}
}

func without(pids []int, pid int) []int {
	return slices.DeleteFunc(pids, func(other int) bool { return other == pid })
}
