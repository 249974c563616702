//go:build portable

package stop

import "os"

// openHandle does without a pidfd, as macOS and the BSDs must.
func openHandle(pid int) (*os.Process, error) { return &os.Process{Pid: pid}, nil }
