package e2e

import (
	"strings"
	"testing"
)

func TestDiffRefusals(t *testing.T) {
	s := newSandbox(t)
	s.store("a", build(1, "old", 100))
	s.write("notes", "text\n")
	for args, cause := range map[string]string{
		"a":                     "two captures",
		"- -":                   "two captures",
		"a notes":               "notes: not a capture",
		"a a --only=":           "compares nothing",
		"a a --only speed":      `unknown check "speed"`,
		"a a --max-slowdown 20": "such as 20%",
	} {
		got := s.capture(append([]string{"diff"}, strings.Fields(args)...)...)
		equal(t, args, got, outcome{stderr: got.stderr, status: 2})
		contains(t, got.stderr, cause)
	}
}
