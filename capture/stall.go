package capture

import (
	"time"

	"github.com/capture/capture/internal/inspect"
	"github.com/capture/capture/record"
)

const (
	maxStallProcesses = 500
	// printPatience keeps a stderr that nobody reads from holding up a timeout.
	printPatience = time.Second
)

// reportStall stores what each process is doing, and flushes the file, which SIGKILL may be about to cut.
func (r *run) reportStall(reason record.Reason) {
	stall := &record.Stall{Reason: reason}
	if err := r.sampler.Search(); err != nil {
		stall.Detail = err.Error()
	}
	stall.Stamp, stall.IdleMS, stall.LastLines = r.now(), record.Milliseconds(r.transcript.Idle()), r.transcript.LastLines()
	live := r.tree.Describe()
	stall.ProcessCount = len(live)
	for _, p := range live[:min(len(live), maxStallProcesses)] {
		stall.Processes = append(stall.Processes, p.Snapshot)
	}
	inspect.Stall(stall)
	stall.Guess = r.redactor.Text(stall.Guess)
	for i := range stall.Processes {
		stall.Processes[i].Detail = r.redactor.Text(stall.Processes[i].Detail)
	}
	_ = r.file.write(stall)
	told := make(chan struct{})
	go func() {
		defer close(told)
		_ = r.file.Flush()
		r.notify(stall)
	}()
	select {
	case <-told:
	case <-time.After(printPatience):
	}
}
