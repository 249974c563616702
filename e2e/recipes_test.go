//go:build unix

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// recipes returns the code of a language in a page of the manual, by the heading above it.
func recipes(t *testing.T, page, language string) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, section := range regexp.MustCompile(`\n##+ `).Split(string(text), -1) {
		heading, _, _ := strings.Cut(section, "\n")
		for _, match := range block.FindAllStringSubmatch(section, -1) {
			found[heading] += match[1]
		}
	}
	return found
}

func TestJQRecipes(t *testing.T) {
	testkit.Need(t, "jq")
	testkit.Need(t, "zstd")
	s := newSandbox(t)
	s.store("job.ndjson.zst", build(1, "abc", 100))
	want := map[string]string{
		"How it ended":   `{"reason":"exited","exit_code":0,"signal":null,"wall_ms":3000}` + "\n",
		"What failed":    "1\tcc a.c\n",
		"Standard error": "a.c: bad \ufffd\n",
	}
	found := recipes(t, "sql.md", "sh")
	equal(t, "recipes", len(found), len(want))
	for heading, script := range found {
		equal(t, heading, s.sh(script), outcome{stdout: want[heading]})
	}
}

func TestDuckDBRecipes(t *testing.T) {
	duckdb := testkit.Need(t, "duckdb")
	s := newSandbox(t)
	leak := func(name string, fate record.Fate) record.Record {
		return &record.Leak{Program: record.Program{Name: name}, Fate: fate}
	}
	if err := os.Mkdir(s.path("artifact"), 0o755); err != nil {
		t.Fatal(err)
	}
	s.store("a.ndjson.zst", build(1, "old", 100, leak("redis", record.FateAlive), leak("redis", record.FateAlive)))
	s.store("b.ndjson.zst", build(2, "old", 120, leak("redis", record.FateKilled), leak("gradle", record.FateAllowed)))
	s.store("artifact/c.ndjson.zst", build(3, "new", 300, leak("node", record.FateAlive)))
	s.store("killed.ndjson.zst", build(4, "new", 0)[:5])
	want := map[string]string{
		"Slowest programs":                    "cc,4,4.9,2.0\nmake,4,0.3,3.0\n",
		"Memory by commit":                    "old,2,120.0\nnew,1,300.0\n",
		"Most frequent leaks":                 "redis,2,3\nnode,1,1\n",
		"Runs that did not end by themselves": "./killed.ndjson.zst,incomplete\n",
	}
	found := recipes(t, "sql.md", "sql")
	views := found["The views"]
	delete(found, "The views")
	equal(t, "recipes", len(found), len(want))
	for heading, query := range found {
		equal(t, heading, s.run(s.command(duckdb, "-csv", "-noheader", "-c", views+query)), outcome{stdout: want[heading]})
	}
}
