package capture

import (
	"sync"
	"time"
)

// patience lets a run wait for its readers and its disk as a pipe would, for any
// length of time, until a deadline or a cancel says that it has to end.
type patience struct {
	over chan struct{}
	// end starts the limit of each wait. It may be called again.
	end func()
}

func newPatience() patience {
	over := make(chan struct{})
	return patience{over, sync.OnceFunc(func() { close(over) })}
}

// do runs work, and says whether it finished. Work that did not is left running.
func (p patience) do(limit time.Duration, work func()) (finished bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
		return true
	case <-p.over:
	}
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
