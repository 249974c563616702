package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/capture/capture/internal/reap"
	"github.com/capture/capture/internal/runs"
	"github.com/capture/capture/internal/words"
	"github.com/capture/capture/record"
)

func reapCommand() *cobra.Command {
	var options reap.Options
	var only string
	var asJSON, verbose bool
	cmd := &cobra.Command{
		Use:   "reap",
		Short: "Find, and with --kill end, what dead runs left behind",
		Long: `reap looks for the processes of your lost and finished runs. It signals nothing
without --kill, and then only what is proven to belong to such a run. It prints
nothing when there is nothing to say, so it suits cron and post-job hooks.

The exit status is 1 if a process survived being killed, and 3 if the host could not be read.`,
		Example: `  capture reap
  capture reap --kill --min-age 0`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.MinAge < 0 || options.Grace < 0 {
				return errors.New("--min-age and --grace cannot be negative")
			}
			if cmd.Flags().Changed("only") {
				if options.Only, err = regexp.Compile(only); err != nil {
					return fmt.Errorf("--only: %w", err)
				}
			}
			began := time.Now()
			report, err := sweep(options)
			if asJSON {
				if err := json.NewEncoder(cmd.OutOrStdout()).Encode(summarize(report, err, options, time.Since(began))); err != nil {
					return err
				}
			} else if err == nil {
				if err := printSweep(cmd.OutOrStdout(), report, options, verbose); err != nil {
					return err
				}
			}
			if err != nil {
				return exitError{statusCannotTell, fmt.Errorf("the scan could not run: %w", err)}
			}
			return sweepStatus(report)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Kill, "kill", false, "end the candidates: SIGTERM, the grace, then SIGKILL")
	flags.DurationVar(&options.MinAge, "min-age", 5*time.Minute, "leave younger processes alone")
	flags.DurationVar(&options.Grace, "grace", 5*time.Second, "time from SIGTERM to SIGKILL")
	flags.StringVar(&only, "only", "", "take only processes whose name or command line matches this `regexp`")
	flags.BoolVarP(&verbose, "verbose", "v", false, "also list processes of live runs, allowed leaks and other routine decisions")
	flags.BoolVar(&asJSON, "json", false, "print one summary object")
	return cmd
}

func sweep(options reap.Options) (*reap.Report, error) {
	ledger, err := runs.Open()
	if err != nil {
		return nil, err
	}
	defer ledger.Close()
	return reap.Sweep(ledger, options)
}

func sweepStatus(report *reap.Report) error {
	if report.AuditErr != nil {
		warn("the audit log was not written: " + report.AuditErr.Error())
	}
	if report.Count(outcomeIs(reap.Survived)) > 0 {
		return exitError{statusFinding, report.Doubt()}
	}
	if doubt := report.Doubt(); doubt != nil {
		return exitError{statusCannotTell, doubt}
	}
	return nil
}

func classIs(class reap.Class) func(reap.Decision) bool {
	return func(d reap.Decision) bool { return d.Class == class }
}

func outcomeIs(outcomes ...reap.Outcome) func(reap.Decision) bool {
	return func(d reap.Decision) bool { return slices.Contains(outcomes, d.Outcome) }
}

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
