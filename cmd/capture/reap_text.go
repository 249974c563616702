package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/capture/capture/internal/reap"
	"github.com/capture/capture/internal/runs"
	"github.com/capture/capture/internal/words"
)

// routine says that a decision is how things should be, and not worth a mail from cron.
func routine(d reap.Decision) bool {
	return d.RunID == "" || slices.Contains([]reap.Reason{reap.RunAlive, reap.AllowedLeak, reap.OutsideOnly, reap.IdentityMismatch}, d.Reason)
}

func printSweep(out io.Writer, report *reap.Report, options reap.Options, verbose bool) error {
	warnMalformed(report.Malformed)
	shown := report.Decisions
	if !verbose {
		shown = slices.DeleteFunc(slices.Clone(shown), routine)
	}
	if err := printDecisions(out, shown); err != nil {
		return err
	}
	if verbose {
		for _, id := range report.UnknownRuns {
			warn(fmt.Sprintf("run %s cannot be judged from this host or pid namespace", words.Safe(runs.ShortID(id))))
		}
		for _, id := range report.UnreadCaptures {
			warn(fmt.Sprintf("the capture of run %s could not be read, so its processes are known only by token and session", words.Safe(runs.ShortID(id))))
		}
		warn(fmt.Sprintf("looked at %s and %s", words.Count(report.Scanned, "process"), words.Count(report.Runs, "run")))
	}
	candidates := report.Count(classIs(reap.Candidate))
	if candidates > 0 && !options.Kill {
		warn(fmt.Sprintf("nothing was signalled; --kill would end %s", words.Count(candidates, "process")))
	}
	if young := report.Count(func(d reap.Decision) bool { return d.Reason == reap.TooYoung }); young > 0 {
		warn(fmt.Sprintf("--min-age 0 would take in %s younger than %v", words.Count(young, "process"), options.MinAge))
	}
	if alarms := report.FalseAlarms; alarms.Flagged && (candidates > 0 || verbose) {
		warn(fmt.Sprintf("%s of the last %d candidates were withdrawn or could not be killed; see %s in the state folder",
			words.Percent(*alarms.Rate), alarms.Decisions, reap.AuditFile))
	}
	return nil
}

func printDecisions(out io.Writer, decisions []reap.Decision) error {
	const commandWidth = 60
	if len(decisions) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PID\tRUN\tAGE\tDECISION\tREASON\tCOMMAND")
	for _, d := range decisions {
		decision, command := string(d.Class), words.Cut(words.Safe(d.Command), commandWidth)
		if d.Outcome != "" && d.Outcome != reap.DryRun {
			decision = string(d.Outcome)
		}
		if len(d.Signals) > 0 {
			decision += " (" + strings.Join(d.Signals, ", ") + ")"
		}
		if d.Detail != "" {
			command += ": " + words.Safe(d.Detail)
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", d.PID, words.Safe(cmp.Or(d.RunName, runs.ShortID(d.RunID), "-")),
			words.Maybe(d.AgeMS, words.Duration), decision, d.Reason, command)
	}
	return table.Flush()
}
