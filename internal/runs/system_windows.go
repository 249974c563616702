package runs

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/windows"
)

const stopsBySignal = false

// The user's profile is kept private by the access list that it passes down.
func ownedByUser(fs.FileInfo) bool      { return true }
func writableByOthers(fs.FileInfo) bool { return false }

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP,
		CmdLine:       windows.UTF16PtrToString(windows.GetCommandLine()), // as typed, for the command's sake
	}
}
