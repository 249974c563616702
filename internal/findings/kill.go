package findings

import (
	"fmt"

	"github.com/capture/capture/internal/words"
	"github.com/capture/capture/record"
)

// Kill explains a death by a SIGKILL that the recorder did not send.
func Kill(k *record.Kill) Finding {
	f := Finding{Kind: KindKill, Level: Error, AtMS: &k.AtMS, ProcessID: k.ID}
	oom, at := k.OOMKills != nil && *k.OOMKills > 0, words.Duration(k.AtMS)
	if k.PID == 0 {
		f.Title, f.Level = sentence("The OOM killer ended a process %s in; which one was not seen", at), Warning
	} else {
		f.Title = sentence("SIGKILL ended %s, %s in", withPID(brief("", k.Command), k.PID), at)
	}
	switch {
	case k.OOMKills == nil:
		f.fact("Whether the OOM killer was active is unknown: its counter could not be read.")
	case oom:
		f.fact("The OOM killer was active: the control group counted %s.", words.Count(*k.OOMKills, "kill"))
	default:
		f.fact("The OOM killer was not active in this control group.")
	}
	limit := "no memory limit is known"
	if k.MemoryLimitBytes != nil {
		limit = "the memory limit is " + words.Bytes(*k.MemoryLimitBytes)
	}
	if k.MemoryBytes == nil {
		f.fact("The tree's memory just before is unknown; %s.", limit)
	} else {
		f.fact("The tree held %s just before; %s.", words.Bytes(*k.MemoryBytes), limit)
	}
	f.Table.Columns = []Column{{"PID", Figure}, {"RSS", Figure}, {"Largest just before", Name}}
	for _, p := range k.Processes[:min(len(k.Processes), 5)] {
		f.Table.add(p.ID, fmt.Sprint(p.PID), words.Maybe(p.RSSBytes, words.Bytes), brief(p.Name, p.Command))
	}
	nearLimit := k.MemoryBytes != nil && k.MemoryLimitBytes != nil && float64(*k.MemoryBytes) >= 0.9*float64(*k.MemoryLimitBytes)
	switch {
	case k.PID == 0:
		f.Guess = "The counter covers the whole control group, so the victim may be outside this command."
	case oom:
		f.Guess = "Likely cause (inferred): it ran out of memory."
	case k.OOMKills == nil && nearLimit:
		f.Guess = "Likely cause (inferred): it ran out of memory, since the tree was close to the limit."
	case k.OOMKills != nil:
		f.Guess = "Likely cause (inferred): a process sent the signal, such as a supervisor, a timeout or the command itself."
	}
	return f
}
