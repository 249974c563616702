package process

import (
	"errors"
	"os"
	"slices"
	"testing"
)

// oneProcess is a source that describes every pid alike.
type oneProcess struct {
	Source
	facts                          Facts
	token                          string
	refreshErr, factsErr, tokenErr error
	rounds                         int
}

func (s *oneProcess) Refresh() error            { s.rounds++; return s.refreshErr }
func (s *oneProcess) Facts(int) (Facts, error)  { return s.facts, s.factsErr }
func (s *oneProcess) Token(int) (string, error) { return s.token, s.tokenErr }

var here = Host{Hostname: "here", BootID: "boot", PIDNamespace: "1"}

// unusedPID is above the limit of every system.
const unusedPID = 1 << 30

func TestVerdicts(t *testing.T) {
	ticks := func(n uint64) Facts { return Facts{Start: Start{Ticks: n}} }
	ms := func(n int64) Facts { return Facts{Start: Start{UnixMS: n}} }
	matched := func(fields ...Field) Finding { return Finding{Verdict: IdentityMatched, Matched: fields} }
	differs := func(field Field) Finding { return Finding{Verdict: IdentityMismatch, Mismatched: field} }
	unknown, gone := Finding{Verdict: Indeterminate}, Finding{Verdict: PIDAbsent}
	self, broken := Identity{PID: os.Getpid(), StartTicks: 5}.String(), errors.New("broken")
	unused := Identity{PID: unusedPID, StartTicks: 5}.String()

	for name, c := range map[string]struct {
		word string
		now  oneProcess
		want Finding
	}{
		"same ticks":             {"7,ticks=5", oneProcess{facts: ticks(5)}, matched(FieldStart)},
		"one tick later":         {"7,ticks=5", oneProcess{facts: ticks(6)}, differs(FieldStart)},
		"ticks outrank a clock":  {"7,ticks=5,ms=1000", oneProcess{facts: Facts{Start: Start{5, 99000}}}, matched(FieldStart)},
		"clock 2 s off":          {"7,ms=9000", oneProcess{facts: ms(7000)}, matched(FieldStart)},
		"clock just past 2 s":    {"7,ms=9000", oneProcess{facts: ms(11001)}, differs(FieldStart)},
		"ticks against a clock":  {"7,ticks=5", oneProcess{facts: ms(5)}, unknown},
		"pid alone":              {"7", oneProcess{facts: ticks(5), token: "a"}, unknown},
		"pid and place alone":    {"7,boot=boot,pidns=1,host=here", oneProcess{facts: ticks(5)}, unknown},
		"token alone":            {"7,token=a", oneProcess{facts: ticks(5), token: "a"}, matched(FieldToken)},
		"start and token":        {"7,ticks=5,token=a", oneProcess{facts: ticks(5), token: "a"}, matched(FieldStart, FieldToken)},
		"another token":          {"7,ticks=5,token=a", oneProcess{facts: ticks(5), token: "b"}, differs(FieldToken)},
		"token but not start":    {"7,ticks=5,token=a", oneProcess{facts: ticks(6), token: "a"}, unknown},
		"neither":                {"7,ticks=5,token=a", oneProcess{facts: ticks(6), token: "b"}, differs(FieldStart)},
		"token denied":           {"7,ticks=5,token=a", oneProcess{facts: ticks(5), tokenErr: os.ErrPermission}, matched(FieldStart)},
		"token wiped":            {"7,ticks=5,token=a", oneProcess{facts: ticks(5), tokenErr: ErrNoToken}, matched(FieldStart)},
		"only token, and denied": {"7,token=a", oneProcess{facts: ticks(5), tokenErr: os.ErrPermission}, unknown},
		"zombie":                 {"7,ticks=5", oneProcess{facts: Facts{Start: Start{Ticks: 5}, State: Zombie}}, gone},
		"zombie without a start": {"7,ticks=5", oneProcess{facts: Facts{State: Zombie}}, gone},
		"rebooted":               {"7,ticks=5,boot=old,pidns=2,host=here", oneProcess{facts: ticks(5)}, differs(FieldBootID)},
		"another host":           {"7,ticks=5,boot=old,host=there", oneProcess{facts: ticks(5)}, unknown},
		"another host, no boot":  {unused + ",host=there", oneProcess{factsErr: ErrGone}, unknown},
		"host renamed":           {"7,ticks=5,boot=boot,host=there", oneProcess{facts: ticks(5)}, matched(FieldStart)},
		"another namespace":      {unused + ",boot=boot,pidns=2", oneProcess{factsErr: ErrGone}, unknown},
		"absent":                 {unused, oneProcess{factsErr: ErrGone}, gone},
		"absent, table broken":   {unused, oneProcess{refreshErr: broken}, gone},
		"present but hidden":     {self, oneProcess{factsErr: ErrGone}, unknown},
		"present, table broken":  {self, oneProcess{facts: ticks(5), refreshErr: broken}, unknown},
		"present, read denied":   {self, oneProcess{factsErr: os.ErrPermission}, unknown},
	} {
		id, err := ParseIdentity(c.word)
		if err != nil {
			t.Fatal(err)
		}
		got := Prober{Source: &c.now, Host: here}.Probe(id)[0]
		if got.Verdict != c.want.Verdict || got.Mismatched != c.want.Mismatched ||
			!slices.Equal(got.Matched, c.want.Matched) || got.Reason == "" {
			t.Errorf("%s: got %#v, want %#v", name, got, c.want)
		}
		if answered := got.Alive() != got.Gone(); answered == (got.Verdict == Indeterminate) {
			t.Errorf("%s: %s reads as alive=%v, gone=%v", name, got.Verdict, got.Alive(), got.Gone())
		}
	}
}

func TestBatchReadsTheTableOnce(t *testing.T) {
	source := &oneProcess{facts: Facts{Start: Start{Ticks: 5}}}
	got := Prober{Source: source, Host: here}.Probe(Identity{PID: 7, StartTicks: 5}, Identity{PID: 8, StartTicks: 4})
	if source.rounds != 1 || !got[0].Alive() || !got[1].Gone() {
		t.Errorf("%d rounds gave %v", source.rounds, got)
	}
}

func TestSomeVerdictsNeedNoSource(t *testing.T) {
	prober := Prober{Host: here, Exited: func(id Identity) bool { return id.PID == 7 }}
	got := prober.Probe(Identity{PID: 7}, Identity{PID: 0}, Identity{PID: -1, StartTicks: 5})
	if got[0].Verdict != ExitObserved || got[1].Verdict != Indeterminate || got[2].Verdict != Indeterminate {
		t.Errorf("got %v", got)
	}
}
