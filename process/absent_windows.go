package process

import (
	"errors"

	"golang.org/x/sys/windows"
)

// absent asks the kernel, which also knows of processes that a listing hides.
// A denied open means that the process is there.
func absent(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer windows.CloseHandle(handle)
	// An ended process keeps its pid while anyone holds a handle to it.
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == windows.WAIT_OBJECT_0
}
