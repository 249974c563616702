package process

import (
	"errors"
	"fmt"
	"sync"
)

// A Prober says whether processes still live. It never signals one.
type Prober struct {
	Source Source
	// Host is where Source reads, usually [LocalHost].
	Host Host
	// Exited, if set, says whether the caller saw a process exit.
	Exited func(Identity) bool
}

// Identify returns the fullest identity that can be read for each pid, in one
// round. Where nothing can be read, it holds the pid and the host alone. A
// process can end between the reads: [Prober.Probe] confirms the result.
func (p Prober) Identify(pids ...int) []Identity {
	unread := p.Source.Refresh()
	ids := make([]Identity, len(pids))
	for i, pid := range pids {
		ids[i] = p.Host.Identify(pid, Start{})
		if unread != nil {
			continue
		}
		if facts, err := p.Source.Facts(pid); err == nil {
			ids[i] = p.Host.Identify(pid, facts.Start)
			ids[i].Token, _ = p.Source.Token(pid)
		}
	}
	return ids
}

// Probe returns one finding for each identity, in order. It begins at most one
// round of the source, and none if no identity needs it.
func (p Prober) Probe(ids ...Identity) []Finding {
	refresh := sync.OnceValue(func() error { return p.Source.Refresh() })
	findings := make([]Finding, len(ids))
	for i, id := range ids {
		findings[i] = p.probe(id, refresh)
	}
	return findings
}

func (p Prober) probe(id Identity, refresh func() error) Finding {
	if p.Exited != nil && p.Exited(id) {
		return Finding{Verdict: ExitObserved, Reason: fmt.Sprintf("pid %d was seen to exit", id.PID)}
	}
	if finding, settled := judgePlace(id, p.Host); settled {
		return finding
	}
	if err := refresh(); err != nil {
		return unseen(id.PID, err)
	}
	facts, err := p.Source.Facts(id.PID)
	if err != nil {
		return unseen(id.PID, err)
	}
	var token string
	if id.Token != "" {
		// A process can wipe or withhold its environment, so a missing token says nothing.
		token, _ = p.Source.Token(id.PID)
	}
	return judgeProcess(id, facts, token)
}

// unseen judges a pid that the source could not describe.
func unseen(pid int, cause error) Finding {
	switch {
	case absent(pid):
		return Finding{Verdict: PIDAbsent, Reason: fmt.Sprintf("no process has pid %d", pid)}
	case errors.Is(cause, ErrGone):
		return indeterminate("pid %d exists, but is hidden from the process table", pid)
	}
	return indeterminate("pid %d exists, but could not be read: %v", pid, cause)
}
