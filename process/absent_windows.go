package process

import (
	"errors"

	"golang.org/x/sys/windows"

	"github.com/capture/capture/internal/winwait"
)

// absent asks the kernel, which also knows of processes that a listing hides.
// A denied open means that the process is there.
func absent(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer windows.CloseHandle(handle)
	// Windows ignores the low two bits of a pid, and opens a neighbour.
	if opened, err := windows.GetProcessId(handle); err == nil && int(opened) != pid {
		return true
	}
	// An ended process keeps its pid while anyone holds a handle to it.
	return winwait.Ended(handle, 0)
}
