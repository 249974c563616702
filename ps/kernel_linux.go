package ps

import (
	"fmt"
	"os"
)

func arguments(pid int) ([]string, error) { return readStrings(pid, "cmdline") }

func environment(pid int) ([]string, error) { return readStrings(pid, "environ") }

func readStrings(pid int, name string) ([]string, error) {
	block, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return splitStrings(block), err
}
