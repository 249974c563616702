package player

const keyboardDevice = "CONIN$"

// stopSelf does nothing: Windows has no job control.
func stopSelf() {}
