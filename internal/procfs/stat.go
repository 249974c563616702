//go:build linux && !portable

package procfs

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/capture/capture/process"
)

const (
	// tick is 1/USER_HZ, which is the same on every architecture that Go runs on.
	tick = 10 * time.Millisecond

	flagExiting    = 0x4  // PF_EXITING
	flagForkNoExec = 0x40 // PF_FORKNOEXEC

	maxStat = 4096
)

// stat is /proc/PID/stat.
type stat struct {
	image
	state                  byte
	parent, group, session int
	exiting                bool
	ticks, childrenTicks   uint64
	threads                int
	startTicks             uint64
	residentPages          uint64
}

// image is the part of stat that an exec changes.
type image struct {
	name                  string
	forkedOnly            bool
	codeStart, stackStart uint64
}

// The fields that are used, numbered as in proc_pid_stat(5).
const (
	fieldState      = 3
	fieldParent     = 4
	fieldGroup      = 5
	fieldSession    = 6
	fieldFlags      = 9
	fieldUser       = 14
	fieldSystem     = 15
	fieldChildUser  = 16
	fieldChildSys   = 17
	fieldThreads    = 20
	fieldStart      = 22
	fieldResident   = 24
	fieldCodeStart  = 26
	fieldStackStart = 28
)

func parseStat(line []byte) (stat, error) {
	// The name may hold any byte, brackets too, but nothing after it does.
	first, last := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if first < 0 || last < first {
		return stat{}, errors.New("no name in brackets")
	}
	rest := bytes.TrimSpace(line[last+1:])
	state, rest, _ := bytes.Cut(rest, []byte(" "))
	if len(state) != 1 {
		return stat{}, errors.New("no state after the name")
	}
	var fields [fieldStackStart + 1]uint64
	for i := fieldState + 1; i < len(fields); i++ {
		if len(rest) == 0 && i > fieldResident {
			break
		}
		var text []byte
		var ok bool
		text, rest, _ = bytes.Cut(rest, []byte(" "))
		if fields[i], ok = parseCount(text); !ok {
			return stat{}, fmt.Errorf("field %d is %.24q, not a number", i, string(text))
		}
	}
	return stat{
		image: image{
			name:       string(line[first+1 : last]),
			forkedOnly: fields[fieldFlags]&flagForkNoExec != 0,
			codeStart:  fields[fieldCodeStart],
			stackStart: fields[fieldStackStart],
		},
		state:         state[0],
		parent:        int(fields[fieldParent]),
		group:         int(fields[fieldGroup]),
		session:       int(fields[fieldSession]),
		exiting:       fields[fieldFlags]&flagExiting != 0,
		ticks:         fields[fieldUser] + fields[fieldSystem],
		childrenTicks: fields[fieldChildUser] + fields[fieldChildSys],
		threads:       int(fields[fieldThreads]),
		startTicks:    fields[fieldStart],
		residentPages: fields[fieldResident],
	}, nil
}

// parseCount reads a decimal number. A negative one, which is how the kernel
// writes "none" in the fields that are used, reads as zero.
func parseCount(text []byte) (n uint64, ok bool) {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > 20 || len(digits) == 20 && string(digits) > "18446744073709551615" {
		return 0, false
	}
	for _, digit := range digits {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = n*10 + uint64(digit-'0')
	}
	if negative {
		return 0, true
	}
	return n, true
}

// reaped says that the file was read while the process was being released, when
// the kernel no longer knows its parent, group or threads.
func (s stat) reaped() bool { return s.state == 'X' || s.state == 'x' || s.threads == 0 }

func (s stat) processState() process.State {
	switch s.state {
	case 'R':
		return process.Running
	case 'S', 'I', 'P':
		return process.Sleeping
	case 'D':
		return process.DiskWait
	case 'T':
		return process.Stopped
	case 't':
		return process.Traced
	case 'Z':
		if s.threads > 1 {
			return process.Running // other threads are still on their way out
		}
		return process.Zombie
	}
	return ""
}

func readStat(fd int, path string) (stat, error) {
	var buffer [512]byte
	line, err := readPiece(fd, path, buffer[:], maxStat)
	if err != nil {
		return stat{}, err
	}
	parsed, err := parseStat(line)
	if err != nil {
		return stat{}, malformed(path, err)
	}
	return parsed, nil
}

func readStatFile(path string) (stat, error) {
	fd, err := open(path, 0)
	if err != nil {
		return stat{}, err
	}
	defer unix.Close(fd)
	return readStat(fd, path)
}
