//go:build unix

package player

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

const keyboardDevice = "/dev/tty"

// stopSelf does what Ctrl-Z would have done outside raw mode, and returns once resumed.
func stopSelf() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(time.Second): // with no shell to resume it, the kernel ignores the stop
	}
}
