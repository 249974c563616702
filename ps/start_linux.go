package ps

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/capture/capture/process"
)

// refine adds what the ps of Linux gives too coarsely or, for busybox, not at all.
// Start ticks make identities exact, and the same as those from procfs.
func refine(facts *process.Facts) error {
	var stat procfs.ProcStat
	proc, err := procfs.NewProc(facts.PID)
	if err == nil {
		stat, err = proc.Stat()
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return process.ErrGone
	}
	if err != nil {
		facts.Failure = err
		return nil
	}
	// These are newer than the listing, so the place in the tree is taken with them.
	facts.ParentPID, facts.GroupID, facts.SessionID = stat.PPID, max(stat.PGRP, 0), max(stat.Session, 0)
	facts.Threads = stat.NumThreads
	facts.CPU = new(time.Duration(stat.CPUTime() * float64(time.Second)).Round(time.Millisecond))
	if !portable || facts.Start.UnixMS == 0 {
		facts.Start.Ticks = stat.Starttime
	}
	if facts.State == process.Zombie && stat.NumThreads > 1 {
		facts.State = process.Sleeping
	}
	return nil
}
