//go:build unix

package e2e

import (
	"os/exec"
	"syscall"
)

// detachFromTerminal makes a test run the same from a developer's terminal as in CI.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

// actIfAsked has nothing to do where workloads are written in sh.
func actIfAsked() {}
