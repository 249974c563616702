package player

import "golang.org/x/sys/windows"

const keyboardDevice = "CONIN$"

func enableSequences() error {
	var mode uint32
	if err := windows.GetConsoleMode(windows.Stdout, &mode); err != nil {
		return err
	}
	return windows.SetConsoleMode(windows.Stdout, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
}

// stopSelf does nothing: Windows has no job control.
func stopSelf() {}
