package e2e

import (
	"strings"
	"testing"

	"github.com/capture/capture/record"
)

func TestDiffGateOfTheManual(t *testing.T) {
	s := newSandbox(t)
	gate := recipes(t, "ci.md", "sh")["Failing a job that got slower"]
	slow := build(2, "new", 100)
	only[*record.End](t, slow).WallMS = 34000
	s.store("main.ndjson.zst", build(1, "old", 100))
	for _, c := range []struct {
		job    []record.Record
		status int
	}{{build(2, "new", 200), 0}, {build(2, "new", 201), 1}, {slow, 1}, {slow[:5], 3}} {
		s.store("job.ndjson.zst", c.job)
		got := s.sh(gate)
		equal(t, got.stdout, got.status, c.status)
	}
}

func TestDiffRefusals(t *testing.T) {
	s := newSandbox(t)
	s.store("a", build(1, "old", 100))
	s.write("notes", "text\n")
	for args, cause := range map[string]string{
		"a":                     "two captures",
		"- -":                   "two captures",
		"a notes":               "notes: not a capture",
		"a a --only speed":      `unknown check "speed"`,
		"a a --max-slowdown 20": "such as 20%",
	} {
		got := s.capture(append([]string{"diff"}, strings.Fields(args)...)...)
		equal(t, args, got, outcome{stderr: got.stderr, status: 2})
		contains(t, got.stderr, cause)
	}
}
