package capture

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/capture/capture/record"
)

const (
	// repeatWindow keeps one cancel that arrives twice, from a group and from a parent, from counting as impatience.
	repeatWindow = 500 * time.Millisecond
	// closingTime is kept back from the grace of a cancel, to complete the file within it.
	closingTime = 250 * time.Millisecond
)

// supervision is the state of the loop that watches over a run.
type supervision struct {
	// reason is empty unless the recorder has stepped in to end the run.
	reason       record.Reason
	cancelSignal syscall.Signal
	canceledAt   time.Time
	// canceled is closed by the first cancel, and hurry by a later one.
	canceled, hurry chan struct{}
	hurrying        sync.Once
	suspension
}

// supervise samples the tree and answers signals and deadlines, until the root has ended or the tree is stopped.
func (r *run) supervise(ctx context.Context) {
	r.canceled, r.hurry = make(chan struct{}), make(chan struct{})
	r.inBackground(func(stop <-chan struct{}) { r.sampler.Run(r.options.Interval, stop, r.explainKills) })
	r.inBackground(func(stop <-chan struct{}) { r.listen(ctx, stop) })
	r.inBackground(r.followWindow)

	if r.options.Timeout > 0 {
		// It also holds once the root has ended, while the output is drained.
		timer := time.AfterFunc(r.options.Timeout, r.patience.end)
		r.onRelease(func() { timer.Stop() })
	}
	deadline, idle := after(r.options.Timeout), after(r.options.IdleTimeout)
	for r.reason == "" {
		select {
		case <-r.root.ended:
			return
		case <-r.canceled:
			r.reason = record.ReasonCanceled
		case <-deadline:
			r.reason = record.ReasonTimeout
		case <-idle:
			if left := r.options.IdleTimeout - r.transcript.Idle(); left > 0 {
				idle = after(left)
			} else {
				r.reason = record.ReasonIdleTimeout
			}
		}
	}
	r.patience.end()
	r.reportStall(r.reason)
	first, grace := syscall.SIGTERM, r.options.Grace
	if r.reason == record.ReasonCanceled {
		first, grace = r.cancelSignal, max(grace-min(grace/10, closingTime)-time.Since(r.canceledAt), grace/2)
	}
	r.stopTree(first, grace)
}

// after is [time.After], but never fires for zero.
func after(d time.Duration) <-chan time.Time {
	if d == 0 {
		return nil
	}
	return time.After(d)
}

// inBackground runs work until the run is released.
func (r *run) inBackground(work func(stop <-chan struct{})) {
	stop := make(chan struct{})
	go work(stop)
	r.onRelease(func() { close(stop) })
}

// listen keeps answering while the tree is being stopped and the output drained.
func (r *run) listen(ctx context.Context, stop <-chan struct{}) {
	for done := ctx.Done(); ; {
		select {
		case <-stop:
			return
		case <-done:
			done = nil
			r.cancel(syscall.SIGTERM)
		case received := <-r.signals:
			r.handleSignal(received)
		case by := <-r.root.stopped:
			r.followStop(by)
		}
	}
}

func (r *run) cancel(signal syscall.Signal) {
	if r.canceledAt.IsZero() {
		r.cancelSignal, r.canceledAt = signal, time.Now()
		close(r.canceled)
		r.patience.end()
	} else if time.Since(r.canceledAt) > repeatWindow {
		r.hurrying.Do(func() { close(r.hurry) })
	}
}

func closed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
