package record

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestOwnOutputTakesTheFastPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &Output{Stamp{rapid.Float64Range(0, 1e9).Draw(t, "time")}, Stdout, []byte(rapid.String().Draw(t, "text") + "\x1b\"\\\r\n\t")}
		line, err := appendRecord(nil, want)
		must(t, err)
		var got Output
		if !decodeOwnOutput(&got, bytes.TrimSpace(line)) {
			t.Fatalf("left to encoding/json: %s", line)
		}
		same(t, []Record{&got}, []Record{want})
	})
}

func FuzzFastPathAgreesWithJSON(f *testing.F) {
	for _, text := range []string{`a\n\u001b`, `\u00e9`, `\u+01b`, `\u1b`, `\/`, `\`, `a","more":"b`, "\xff", "\t"} {
		f.Add("1.5", text)
	}
	for _, number := range []string{"", "NaN", "0x10", "1_0", "1e999", " 1", `1,"at_ms":2`, "null"} {
		f.Add(number, "a")
	}
	f.Fuzz(func(t *testing.T, number, text string) {
		line := []byte(`{"type":"output","at_ms":` + number + `,"stream":"stderr","text":"` + text + `"}`)
		var fast, general Output
		if decodeOwnOutput(&fast, line) {
			must(t, decodeOutput(&general, line))
		}
		same(t, []Record{&fast}, []Record{&general})
	})
}
