package ps

import (
	"errors"

	"golang.org/x/sys/unix"
)

func arguments(pid int) ([]string, error) {
	argv, _, err := procArgs(pid)
	return argv, err
}

func environment(pid int) ([]string, error) {
	_, variables, err := procArgs(pid)
	if err == nil && len(variables) == 0 {
		return nil, errors.New("macOS withholds it")
	}
	return variables, err
}

func procArgs(pid int) (argv, variables []string, err error) {
	block, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return nil, nil, err
	}
	return parseProcArgs(block)
}
