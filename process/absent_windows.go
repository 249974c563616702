package process

import (
	"errors"

	"golang.org/x/sys/windows"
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
	if event, _ := windows.WaitForSingleObject(handle, 0); event != windows.WAIT_OBJECT_0 {
		return false
	}
	// Wine also signals a process whose first thread is still to come. That one has no exit time.
	var exit, unused windows.Filetime
	return windows.GetProcessTimes(handle, &unused, &exit, &unused, &unused) != nil || exit != windows.Filetime{}
}
