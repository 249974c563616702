package ps

import "golang.org/x/sys/unix"

func arguments(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.proc.args", pid)
	return splitStrings(block), err
}

func environment(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.proc.env", pid)
	return splitStrings(block), err
}
