// Package trace reports every fork, exec and exit in a command's tree, as it happens.
package trace

import (
	"time"

	"github.com/capture/capture/process"
)

// Kind is what an [Event] reports.
type Kind int

// The kinds of event. Threads cause none.
const (
	Fork Kind = iota + 1
	Exec
	Exit
	// Hidden says that the process lives on, but that the tracer can no longer follow it.
	Hidden
	// Lost says that Count events were missed.
	Lost
)

// An Event is one step in the life of a process. Nil, empty and zero mean unknown.
type Event struct {
	Kind Kind
	At   time.Time // with a monotonic reading
	PID  int

	// ParentPID is the process that forked.
	ParentPID int
	// Start may come with any event of the process.
	Start process.Start

	// These describe the program of an Exec.
	Name, Exe, Cwd string
	Argv           []string
	ArgvTruncated  bool
	// GroupID and SessionID are as of an Exec.
	GroupID, SessionID int

	// These describe an Exit. Signal is a name, as "SIGKILL".
	ExitCode         *int
	Signal           string
	CPU, ChildrenCPU *time.Duration
	PeakRSS          *uint64

	Count int64
}

// A Tracer follows one tree. It hands events over one at a time, each after those that caused it.
type Tracer interface {
	// Name is "perf", "ptrace" or "job".
	Name() string
	// Attach follows pid, a child that has not run its command yet, and all that it spawns.
	Attach(pid int) error
	// Sync returns once every event from before the call has been handed over.
	Sync()
	// Close hands over what is left, and lets go of the processes that still live.
	Close() error
}
