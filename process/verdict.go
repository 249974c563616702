package process

import (
	"fmt"
	"strings"
)

// Verdict answers whether the process behind an [Identity] still lives.
type Verdict string

// The verdicts.
const (
	ExitObserved     Verdict = "exit-observed"     // the caller saw it exit
	PIDAbsent        Verdict = "pid-absent"        // no live process has its pid
	IdentityMismatch Verdict = "identity-mismatch" // its pid means another process now
	IdentityMatched  Verdict = "identity-matched"  // it lives
	Indeterminate    Verdict = "indeterminate"     // neither alive nor dead may be assumed
)

// Field is a part of an [Identity] that can tell two processes apart.
type Field string

// The fields that a probe compares.
const (
	FieldStart  Field = "start_time"
	FieldToken  Field = "token"
	FieldBootID Field = "boot_id"
)

// Finding is a verdict with its evidence.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	// Matched lists the fields that agreed, for [IdentityMatched].
	Matched []Field `json:"matched,omitempty"`
	// Mismatched names the field that differed, for [IdentityMismatch].
	Mismatched Field `json:"mismatched,omitempty"`
	// Reason gives the evidence in words.
	Reason string `json:"reason"`
	// Facts describes the process, for [IdentityMatched].
	Facts Facts `json:"-"`
}

// Alive says that the process is proven to live. Its negation proves nothing.
func (f Finding) Alive() bool { return f.Verdict == IdentityMatched }

// Gone says that the process is proven to have ended. Its negation proves nothing.
func (f Finding) Gone() bool {
	return f.Verdict == ExitObserved || f.Verdict == PIDAbsent || f.Verdict == IdentityMismatch
}

// String is the verdict and its reason, on one line.
func (f Finding) String() string { return string(f.Verdict) + ": " + f.Reason }

func indeterminate(format string, args ...any) Finding {
	return Finding{Verdict: Indeterminate, Reason: fmt.Sprintf(format, args...)}
}

func mismatch(field Field, reason string) Finding {
	return Finding{Verdict: IdentityMismatch, Mismatched: field, Reason: string(field) + " differs: " + reason}
}

// judgePlace settles an identity whose pid has no meaning on this host.
func judgePlace(id Identity, here Host) (finding Finding, settled bool) {
	// A shared boot id proves one kernel, whatever the host has been renamed to.
	sameBoot := id.BootID != "" && id.BootID == here.BootID
	switch {
	case !validPID(id.PID):
		return indeterminate("%d is not a pid", id.PID), true
	case !sameBoot && id.Hostname != "" && id.Hostname != here.Hostname:
		return indeterminate("the identity is from another host, %q", id.Hostname), true
	case !sameBoot && id.BootID != "" && here.BootID != "":
		return mismatch(FieldBootID, "the host has restarted"), true
	case id.PIDNamespace != "" && id.PIDNamespace != here.PIDNamespace:
		return indeterminate("the identity is from another pid namespace, %q", id.PIDNamespace), true
	}
	return Finding{}, false
}

// judgeProcess compares id with the process that has its pid now, whose token
// is empty if none could be read.
func judgeProcess(id Identity, now Facts, token string) Finding {
	sameStart, startKnown := id.Start().Compare(now.Start)
	sameToken, tokenKnown := id.Token == token, id.Token != "" && token != ""
	switch {
	case startKnown && !sameStart && tokenKnown && sameToken:
		// Either the clock was set, or another process of the same run got the pid.
		return indeterminate("the token matches but the start time does not")
	case startKnown && !sameStart:
		return mismatch(FieldStart, fmt.Sprintf("another process has pid %d now", id.PID))
	case now.State == Zombie:
		return Finding{Verdict: PIDAbsent, Reason: fmt.Sprintf("pid %d has ended and is a zombie", id.PID)}
	case tokenKnown && !sameToken:
		return mismatch(FieldToken, fmt.Sprintf("pid %d belongs to another run", id.PID))
	case !startKnown && !tokenKnown:
		return indeterminate("pid %d exists, but there is no start time or token to compare", id.PID)
	}
	finding := Finding{Verdict: IdentityMatched, Facts: now}
	var names []string
	for _, field := range []struct {
		name  Field
		known bool
	}{{FieldStart, startKnown}, {FieldToken, tokenKnown}} {
		if field.known {
			finding.Matched = append(finding.Matched, field.name)
			names = append(names, string(field.name))
		}
	}
	finding.Reason = fmt.Sprintf("pid %d has the same %s", id.PID, strings.Join(names, " and "))
	return finding
}
