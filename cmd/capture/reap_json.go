package main

import (
	"time"

	"github.com/capture/capture/internal/reap"
	"github.com/capture/capture/record"
)

// A sweepSummary has null for every count if the scan could not run.
type sweepSummary struct {
	Error          *string         `json:"error"`
	DryRun         bool            `json:"dry_run"`
	Scanned        *int            `json:"scanned"`
	Runs           *int            `json:"runs"`
	Candidates     *int            `json:"candidates"`
	Reported       *int            `json:"reported"`
	Rejected       *int            `json:"rejected"`
	Killed         *int            `json:"killed"`
	Withdrawn      *int            `json:"withdrawn"`
	Survivors      *int            `json:"survivors"`
	Unmeasured     *int            `json:"unmeasured"`
	Malformed      *int            `json:"malformed"`
	UnknownRuns    []string        `json:"unknown_runs"`
	UnreadCaptures []string        `json:"unread_captures"`
	FalseAlarmRate *float64        `json:"false_alarm_rate"`
	FalseAlarmFlag bool            `json:"false_alarm_flagged"`
	DurationMS     float64         `json:"duration_ms"`
	Processes      []reap.Decision `json:"processes"`
}

func summarize(r *reap.Report, failure error, options reap.Options, took time.Duration) sweepSummary {
	s := sweepSummary{DryRun: !options.Kill, DurationMS: record.Milliseconds(took)}
	if failure != nil {
		s.Error = new(failure.Error())
		return s
	}
	if doubt := r.Doubt(); doubt != nil {
		s.Error = new(doubt.Error())
	}
	s.Scanned, s.Runs, s.Malformed = &r.Scanned, &r.Runs, new(len(r.Malformed))
	s.Candidates, s.Reported, s.Rejected = new(r.Count(classIs(reap.Candidate))), new(r.Count(classIs(reap.ReportOnly))), new(r.Count(classIs(reap.Rejected)))
	s.Killed, s.Withdrawn = new(r.Count(outcomeIs(reap.Killed, reap.Exited))), new(r.Count(outcomeIs(reap.Withdrawn)))
	s.Survivors, s.Unmeasured = new(r.Count(outcomeIs(reap.Survived))), new(r.Count(outcomeIs(reap.Unmeasured)))
	s.FalseAlarmRate, s.FalseAlarmFlag = r.FalseAlarms.Rate, r.FalseAlarms.Flagged
	s.UnknownRuns, s.UnreadCaptures = append([]string{}, r.UnknownRuns...), append([]string{}, r.UnreadCaptures...)
	s.Processes = append([]reap.Decision{}, r.Decisions...)
	return s
}
