package launch

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// A Command is a started command.
type Command struct {
	PID int
}

// Start cannot start a command on Windows.
func Start(Spec) (*Command, error) { return nil, errors.ErrUnsupported }

// Watch begins to reap.
func (*Command) Watch(Hooks) {}

// Orphans is nil: only Linux can adopt them.
func (*Command) Orphans() *Adoption { return nil }

// PreventHangUp does nothing: only Linux has an anchor.
func (*Command) PreventHangUp() {}

// Close has nothing to release.
func (*Command) Close() {}

// SignalGroup fails: Windows has no signals.
func (*Command) SignalGroup(int, syscall.Signal) error { return errors.ErrUnsupported }

// Signal fails: Windows has no signals.
func (*Command) Signal(syscall.Signal) error { return errors.ErrUnsupported }

// IgnoredAtStart is false: Windows has no signals.
func IgnoredAtStart(os.Signal) bool { return false }

// OwnCPU is the CPU time that this process has used.
func OwnCPU() (time.Duration, error) { return 0, errors.ErrUnsupported }
