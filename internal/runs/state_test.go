package runs

import (
	"testing"
	"time"

	"github.com/capture/capture/process"
)

func TestDerive(t *testing.T) {
	now := time.Now()
	var (
		alive    = process.Finding{Verdict: process.IdentityMatched}
		absent   = process.Finding{Verdict: process.PIDAbsent}
		reused   = process.Finding{Verdict: process.IdentityMismatch, Mismatched: process.FieldStart}
		rebooted = process.Finding{Verdict: process.IdentityMismatch, Mismatched: process.FieldBootID}
		unsure   = process.Finding{Verdict: process.Indeterminate}
		running  = progress{Root: &process.Identity{PID: 7}}
	)
	for _, c := range []struct {
		name     string
		progress progress
		silence  time.Duration
		recorder process.Finding
		state    State
		reason   LostReason
	}{
		{"reserved", progress{}, 0, alive, Starting, ""},
		{"running", running, staleAfter, alive, Running, ""},
		{"asked to stop", progress{StopRequested: true}, 0, alive, Stopping, ""},
		{"recorder gone", running, 0, absent, Lost, ProcessExited},
		{"pid reused", running, 0, reused, Lost, PIDReused},
		{"host restarted", running, time.Hour, rebooted, Lost, ProcessExited},
		{"alive but silent", running, staleAfter + time.Second, alive, Lost, HeartbeatStale},
		{"unverified", running, 0, unsure, Running, ""},
		{"unverified and silent", running, time.Hour, unsure, Lost, HeartbeatStale},
		{"clock set back", running, -time.Hour, alive, Running, ""},
		{"an end is final", progress{End: &End{State: Completed}}, time.Hour, absent, Completed, ""},
		{"so is a loss", progress{End: &End{State: Lost, LostReason: ProcessExited}}, 0, reused, Lost, ProcessExited},
	} {
		run := derive(Entry{progress: c.progress, Heartbeat: now.Add(-c.silence)}, c.recorder, now)
		if run.State != c.state || run.LostReason != c.reason {
			t.Errorf("%s: got %s %q, want %s %q", c.name, run.State, run.LostReason, c.state, c.reason)
		}
	}
}

func TestNeverStartedTakesBothChecks(t *testing.T) {
	want := [3][3]Launch{
		unchecked: {unchecked: LaunchIndeterminate, no: LaunchIndeterminate, yes: Started},
		no:        {unchecked: LaunchIndeterminate, no: NeverStarted, yes: Started},
		yes:       {Started, Started, Started},
	}
	for token := range want {
		for active := range want[token] {
			if got := judgeLaunch(answer(token), answer(active)); got != want[token][active] {
				t.Errorf("token %d, activity %d: got %s, want %s", token, active, got, want[token][active])
			}
		}
	}
}
