//go:build unix && (!linux || portable)

package launch

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Command is a started command.
type Command struct {
	PID int
}

// Start starts the command. [Command.Watch] and [Command.Close] must follow.
func Start(spec Spec) (*Command, error) {
	path, err := locate(spec.Argv[0])
	if err != nil {
		return nil, err
	}
	attributes := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, file := range spec.Stdio {
		attributes.Files = append(attributes.Files, file.Fd())
		// Go can only make one of the child's own descriptors its terminal.
		if file == spec.Terminal {
			attributes.Sys.Setctty, attributes.Sys.Ctty = true, len(attributes.Files)-1
		}
	}
	pid, err := syscall.ForkExec(path, spec.Argv, attributes)
	if errors.Is(err, unix.ENOEXEC) {
		pid, err = syscall.ForkExec(scriptShell, scriptArgv(path, spec.Argv), attributes)
	}
	if err != nil {
		return nil, execError(path, err)
	}
	_ = spec.Forked(pid)
	return &Command{PID: pid}, nil
}

// Watch begins to reap. Until then, the root stays an unreaped child.
func (c *Command) Watch(hooks Hooks) {
	go func() {
		for {
			status, usage, err := await(c.PID, unix.WUNTRACED)
			if err != nil || !status.Stopped() {
				hooks.Ended(c.PID, func() Exit { return exitOf(status, usage, err) })
				return
			}
			hooks.Stopped(status.StopSignal())
		}
	}()
}

// Orphans is nil: only Linux can adopt them.
func (*Command) Orphans() *Adoption { return nil }

// PreventHangUp does nothing: only Linux has an anchor.
func (*Command) PreventHangUp() {}

// Close has nothing to release.
func (*Command) Close() {}

// IgnoredAtStart says whether this process was started with s ignored.
func IgnoredAtStart(s os.Signal) bool { return signal.Ignored(s) }
