package ps

import "golang.org/x/sys/unix"

// From <sys/sysctl.h>.
const (
	kernProcArgv = 1
	kernProcEnv  = 3
)

func arguments(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.proc_args", pid, kernProcArgv)
	return splitStrings(block), err
}

func environment(pid int) ([]string, error) {
	block, err := unix.SysctlRaw("kern.proc_args", pid, kernProcEnv)
	return splitStrings(block), err
}
