// Package winwait tells whether the process behind a Windows handle has ended.
package winwait

import (
	"time"

	"golang.org/x/sys/windows"
)

// Ended waits that long at most for the process to end.
func Ended(process windows.Handle, patience time.Duration) bool {
	if event, _ := windows.WaitForSingleObject(process, uint32(patience.Milliseconds())); event != windows.WAIT_OBJECT_0 {
		return false
	}
	// Wine also signals a process whose first thread is still to come. That one has no exit time.
	var creation, exit, kernel, user windows.Filetime
	return windows.GetProcessTimes(process, &creation, &exit, &kernel, &user) != nil || exit != windows.Filetime{}
}
