package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// golden returns the real capture that stands for all files of a format version.
func golden(t *testing.T, version int) []byte {
	t.Helper()
	file, err := os.ReadFile(fmt.Sprintf("../fixtures/captures/format-%d.ndjson.zst", version))
	must(t, err)
	return file
}

// A field that was renamed or dropped would still read without an error, but not be written back.
func TestEveryVersionOpensWholeAndLosesNoField(t *testing.T) {
	for version := 1; version <= Version; version++ {
		file := golden(t, version)
		records := readWhole(t, file)
		lines := slices.Collect(strings.Lines(decompressed(t, file)))
		if len(records) != len(lines) || records[0].(*Header).Version != version {
			t.Fatalf("version %d: %d records from %d lines, after %+v", version, len(records), len(lines), records[0])
		}
		for i, r := range records {
			line, err := appendRecord(nil, r)
			must(t, err)
			var stored, rewritten map[string]any
			must(t, json.Unmarshal([]byte(lines[i]), &stored))
			must(t, json.Unmarshal(line, &rewritten))
			if diff := cmp.Diff(stored, withoutAdditions(rewritten, stored)); diff != "" {
				t.Errorf("version %d, line %d:\n%s", version, i+1, diff)
			}
		}
	}
}

// withoutAdditions removes the fields that later releases added, at any depth.
func withoutAdditions(now, then any) any {
	switch now := now.(type) {
	case map[string]any:
		then, _ := then.(map[string]any)
		for name := range now {
			if earlier, ok := then[name]; ok {
				withoutAdditions(now[name], earlier)
			} else {
				delete(now, name)
			}
		}
	case []any:
		then, _ := then.([]any)
		for i := range min(len(now), len(then)) {
			withoutAdditions(now[i], then[i])
		}
	}
	return now
}

func TestWhatTheFirstGoldenCaptureHolds(t *testing.T) {
	types := map[Type]bool{}
	var stderr, arguments string
	for _, r := range readWhole(t, golden(t, 1)) {
		types[r.Type()] = true
		if output, ok := r.(*Output); ok && output.Stream == Stderr {
			stderr += string(output.Data)
		}
		if sample, ok := r.(*Sample); ok && sample.Name == "env" {
			arguments = strings.Join(sample.Argv, " ")
		}
	}
	got := []string{fmt.Sprint(slices.Sorted(maps.Keys(types))), stderr, arguments}
	want := []string{
		"[coverage end exit gap header kill leak limits output resize sample signal stall totals usage]",
		"not text: \xff\nKilled\n",
		"env NAME=caf\xe9 false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
