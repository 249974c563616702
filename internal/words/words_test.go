package words

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本 a::b # [x]":    "plain é 日本 a::b # [x]",
		"a\n::error::b":            `a\n::error::b`,
		"::error::b":               `\x3a:error::b`,
		" \u00a0::stop-commands::": " \u00a0\\x3a:stop-commands::",
		"x ##[error]y":             `x \x23#[error]y`,
		"###vso[task.complete]":    `#\x23#vso[task.complete]`,
		"##teamcity[buildProblem]": `\x23#teamcity[buildProblem]`,
		"\x1b]52;c;aGk=\a":         `\x1b]52;c;aGk=\a`,
		"\x9b2J\u009b\x7f\r":       `\x9b2J\u009b\x7f\r`,
		"a\u202eb\u2028":           `a\u202eb\u2028`,
		"\ufffd":                   "\ufffd",
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzSafe(f *testing.F) {
	f.Add("::a\x1b[31m##[b\xff")
	f.Add(":::: ####[")
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range []string{Safe(text), Plain(text), Label(text, "", strings.Split(text, " ")), Program(text, text, nil)} {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, isControl) || Safe(safe) != safe ||
				strings.Contains(safe, "##[") || strings.HasPrefix(strings.TrimSpace(safe), "::") {
				t.Errorf("%q became %q", text, safe)
			}
		}
	})
}

func TestPlain(t *testing.T) {
	for line, want := range map[string]string{
		"\x1b[1;31mFAIL\x1b[0m\tx\r":     "FAIL    x",
		"$ lx\b\x1b[Ks é\b":              "$ ls",
		"\x1b[m\x0fTasks:\x0e 1\a\x00":   "Tasks: 1",
		"10%\r50%\r\x1b[K100%\r":         "100%",
		"\x1b]0;title\a$ \x1b(Bls":       "$ ls",
		"\x1b]8;;u\x1b\\a\x1b]8;;\x1b\\": "a",
		"\x1b[0m::error::x \xff y":       `\x3a:error::x \xff y`,
	} {
		if got := Plain(line); got != want {
			t.Errorf("Plain(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestPhrases(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(0), "0 ms"}, {Duration(0.42), "0.4 ms"}, {Duration(85.2), "85 ms"}, {Duration(999.7), "1.00 s"},
		{Duration(9996), "10.0 s"}, {Duration(59960), "1m00s"}, {Duration(187e3), "3m07s"}, {Duration(3599.6e3), "1h00m"},
		{Duration(-1500), "-1.50 s"},
		{Bytes(999), "999 B"}, {Bytes(4096), "4.0 KiB"}, {Bytes(1<<20 - 1), "1.0 MiB"}, {Bytes(120 << 20), "120 MiB"},
		{Bytes(1<<64 - 1), "16 EiB"},
		{Percent(0), "0%"}, {Percent(0.001), "<1%"}, {Percent(0.999), "99%"}, {Percent(1), "100%"},
		{Number(-123456), "-123,456"}, {Count(1, "process"), "1 process"}, {Count(1200, "pass"), "1,200 passes"},
		{Cores(1), "1 core"}, {Cores(0.5), "0.5 cores"}, {Maybe(nil, Bytes), "?"},
		{Cut("日本語です", 6), "日本…"}, {Pad("日本語です", 6), "日本… "}, {Cut("abc", 0), ""},
		{Command([]string{"sh", "-c", "echo 'a'\n", ""}), `sh -c 'echo '\''a'\''\n' ''`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestLabelAndProgram(t *testing.T) {
	for _, c := range []struct{ name, argv, label, program string }{
		{"cc1", "/usr/libexec/gcc/cc1|-quiet|-imultiarch|x86_64|src/parser.c|-dumpbase|other.c|-o|/tmp/ccA.s", "cc1 parser.c", "cc1"},
		{"as", "as|--64|-o|obj/a.o|/tmp/ccXa81bQ.s", "as -o a.o", "as"},
		{"x86_64-linux-gn", "x86_64-linux-gnu-gcc-14|-c|a.c", "x86_64-linux-gnu-gcc-14 a.c", "x86_64-linux-gnu-gcc-14"},
		{"compile", "/go/pkg/tool/compile|-o|/tmp/b1/_pkg_.a|-p|net/http|a.go", "compile net/http", "compile"},
		{"rustc", "rustc|--crate-name|serde|src/lib.rs", "rustc serde", "rustc"},
		{"pytest", "/usr/bin/python3|/usr/bin/pytest|-x", "python3 pytest -x", "pytest"},
		{"python3", "python3|-u|-m|http.server|80", "python3 -m http.server 80", "python3"},
		{"sh", "/bin/sh|-c|cd a &&\n  make", "sh -c 'cd a && make'", "sh"},
		{"bash", "-bash", "-bash", "bash"},
		{"bash", "bash|-eo|pipefail|/tmp/step.sh", "bash step.sh", "bash"},
		{"MainThread", "node|server.js", "node server.js", "node"},
		{"postgres", "postgres: writer /var/db", "postgres: writer /var/db", "postgres"},
		{"go.exe", `C:\Program Files\Go\go.exe|test|./...`, "go.exe test ./...", "go.exe"},
		{"make", "make|-j8", "make -j8", "make"},
		{"a\nb", "", `a\nb`, `a\nb`},
		{"", "", "(unknown)", "(unknown)"},
	} {
		argv := strings.FieldsFunc(c.argv, func(r rune) bool { return r == '|' })
		if label, program := Label(c.name, "", argv), Program(c.name, "", argv); label != c.label || program != c.program {
			t.Errorf("%s: got %q and %q, want %q and %q", c.argv, label, program, c.label, c.program)
		}
	}
}
