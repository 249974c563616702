//go:build linux && !portable

package trace

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/capture/capture/internal/signals"
)

func open(mode Mode, emit func(Event)) (Tracer, error) {
	// With the /proc of another namespace, pids would lead to other processes' arguments.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil, &Refusal{
			Tracer: mode, Reason: "/proc does not show this pid namespace",
			Remedy: "mount -t proc proc /proc, or unshare --mount-proc",
		}
	}
	if mode == Ptrace {
		return newPtrace(emit), nil
	}
	return newPerf(emit), nil
}

func (e *Event) setStatus(status unix.WaitStatus) {
	if status.Signaled() {
		e.Signal = signals.Name(status.Signal())
	} else {
		e.ExitCode = new(status.ExitStatus())
	}
}
