package capture

import (
	"os"
	"os/signal"
	"syscall"
)

// suspension is empty: Windows has no job control.
type suspension struct{}

func (r *run) catchSignals() {
	r.signals = make(chan os.Signal, 4)
	signal.Notify(r.signals, syscall.SIGINT, syscall.SIGTERM)
	r.onRelease(func() { signal.Stop(r.signals) })
}

func (r *run) handleSignal(received os.Signal) {
	number, _ := received.(syscall.Signal)
	r.cancel(number)
}

func (*run) followStop(syscall.Signal) {}
