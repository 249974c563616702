package capture

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/capture/capture/record"
)

// resizePoll is how often the user's window is measured, since Windows has no signal for a change.
const resizePoll = 200 * time.Millisecond

// suspension has no job control to keep on Windows.
type suspension struct {
	// consoleEvent says that Ctrl-C or the like has come, to this process and to all that share its console and group.
	consoleEvent atomic.Bool
}

// catchSignals gets Ctrl-C and Ctrl-Break as SIGINT, and a closing console or session as SIGTERM.
func (r *run) catchSignals() {
	r.signals = make(chan os.Signal, 4)
	signal.Notify(r.signals, syscall.SIGINT, syscall.SIGTERM)
	r.onRelease(func() { signal.Stop(r.signals) })
}

func (r *run) handleSignal(received os.Signal) {
	number, _ := received.(syscall.Signal)
	r.consoleEvent.Store(true)
	r.cancel(number)
}

func (r *run) followWindow(stop <-chan struct{}) {
	for ticks := time.Tick(resizePoll); r.console.Terminal != nil; {
		select {
		case <-stop:
			return
		case <-ticks:
		}
		if r.console.Resize() {
			_ = r.file.write(&record.Resize{Stamp: r.now(), Columns: r.console.Size.Columns, Rows: r.console.Size.Rows})
		}
	}
}

func (*run) followStop(syscall.Signal) {}
