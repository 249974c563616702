package console

import (
	"errors"
	"os"
)

// terminal is empty: on Windows the command writes to pipes.
type terminal struct{}

func (c *Console) openPTYs() error { return c.openLanes(openPipeLane) }
func (*Console) startKeyboard()    {}
func (*Console) stopKeyboard()     {}
func (*Console) closeTerminal()    {}
func (*lane) breakPTY(Options)     {}

func readWithoutWaiting(*os.File, []byte) (int, error) { return 0, errors.ErrUnsupported }

// Resize is false: there is no pty to resize.
func (*Console) Resize() bool { return false }

// Foreground is zero: there are no process groups.
func (*Console) Foreground() int { return 0 }

// Typing is false: the command reads the console itself.
func (*Console) Typing() bool { return false }

// InterruptTyped is false: the command reads the console itself.
func (*Console) InterruptTyped() bool { return false }

// Pause has no modes to restore.
func (*Console) Pause() (resume func()) { return func() {} }
