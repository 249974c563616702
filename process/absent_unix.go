//go:build unix && !linux

package process

import (
	"errors"
	"syscall"
)

// absent asks the kernel, which also knows of processes that a listing hides.
// EPERM means that the process is there.
func absent(pid int) bool {
	return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
