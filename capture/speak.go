package capture

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/capture/capture/record"
)

// readerPatience is how long a run that has to end waits for its output or its words to be read.
const readerPatience = time.Second

// voice is the state of the callbacks, which may block on a stderr that nobody reads.
type voice struct {
	turn sync.Mutex
	// stuck says that a callback was given up on and has not returned. Silenced is for good.
	stuck, silenced atomic.Bool
}

// speak runs a callback with the terminal in its usual modes, so that it can print.
func (r *run) speak(callback func()) {
	r.takeTurn(func() {
		if r.console != nil {
			defer r.console.Pause()()
		}
		callback()
	})
}

// fallSilent waits for the callback in progress, and allows no other.
func (r *run) fallSilent() {
	r.takeTurn(func() { r.voice.silenced.Store(true) })
	r.voice.silenced.Store(true)
}

func (r *run) takeTurn(work func()) {
	v := &r.voice
	inTurn := func() {
		v.turn.Lock()
		defer v.turn.Unlock()
		if !v.silenced.Load() {
			work()
		}
		v.stuck.Store(false)
	}
	if v.stuck.Load() {
		go inTurn()
	} else if !r.patience.do(readerPatience, inTurn) {
		v.stuck.Store(true)
	}
}

func (r *run) warn(problem error) {
	if r.options.Warn != nil {
		r.speak(func() { r.options.Warn(problem) })
	}
}

// report stores a record that the caller is also told of.
func (r *run) report(finding record.Record) {
	_ = r.file.write(finding)
	r.notify(finding)
}

func (r *run) notify(finding record.Record) {
	if r.options.Notify != nil {
		r.speak(func() { r.options.Notify(finding) })
	}
}
