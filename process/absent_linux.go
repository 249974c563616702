package process

import (
	"errors"
	"syscall"
)

// absent asks the kernel, which also knows of processes that a listing hides.
// EPERM means that the process is there. Unlike kill, tgkill does not take a
// thread that was given the number for a process.
func absent(pid int) bool {
	return errors.Is(syscall.Tgkill(pid, pid, 0), syscall.ESRCH)
}
