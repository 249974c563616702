package e2e

import "os/exec"

func detachFromTerminal(*exec.Cmd) {}
