//go:build !portable

package stop

import "os"

// openHandle binds to whichever process has pid now: by a pidfd on Linux, and by
// a handle on Windows. Elsewhere there is only the pid.
func openHandle(pid int) (*os.Process, error) { return os.FindProcess(pid) }
