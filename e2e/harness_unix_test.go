//go:build unix

package e2e

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

// detachFromTerminal makes a test run the same from a developer's terminal as in CI.
func detachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
}

// actIfAsked has nothing to do where workloads are written in sh.
func actIfAsked() {}

// needLinux skips a test of what only procfs, a subreaper or a tracer can give.
func needLinux(t *testing.T) {
	t.Helper()
	if portable || runtime.GOOS != "linux" {
		t.Skip("needs the Linux build")
	}
}

// sh runs a script in which $R is a quiet recorder that writes the file "c".
func (s *sandbox) sh(script string) outcome {
	s.t.Helper()
	return s.run(s.command("sh", "-c", "R='capture run -q -o c --'\n"+script))
}
