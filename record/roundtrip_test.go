package record

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// fill draws every field by reflection, so that a new one is tested without being listed.
func fill(t *rapid.T, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(0, rapid.Int64Min(0).Draw(t, "time")).UTC()))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field)
		}
	case v.Kind() == reflect.Pointer && rapid.Bool().Draw(t, "known"):
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case v.Kind() == reflect.Slice:
		size := rapid.IntRange(0, 3).Draw(t, "size")
		v.Set(reflect.MakeSlice(v.Type(), size, size))
		for i := range size {
			fill(t, v.Index(i))
		}
	case v.Kind() == reflect.Map:
		v.Set(reflect.ValueOf(rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "map")))
	case v.Kind() == reflect.String:
		v.SetString(rapid.String().Draw(t, "text"))
	case v.Kind() == reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "flag"))
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, "int"))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, "uint"))
	case v.CanFloat():
		v.SetFloat(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "float"))
	}
}

func drawn(t *rapid.T, kind Type) Record {
	r := blank(kind)
	fill(t, reflect.ValueOf(r).Elem())
	if h, ok := r.(*Header); ok {
		h.Format, h.Version = Format, Version
	}
	return r
}

func TestEveryFieldOfEveryTypeSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var records []Record
		for _, kind := range allTypes {
			records = append(records, drawn(t, kind))
		}
		file := written(t, records...)
		same(t, readWhole(t, file), records)
		for line := range strings.Lines(decompressed(t, file)) {
			if !json.Valid([]byte(line)) || !utf8.ValidString(line) {
				t.Fatalf("not a line of JSON: %q", line)
			}
		}
	})
}

func TestAnyBytesSurviveInOutputAndPrograms(t *testing.T) {
	raw := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
	text := rapid.OneOf(raw, rapid.String(), rapid.Just(`"argv_base64":["AA=="]`))
	rapid.Check(t, func(t *rapid.T) {
		program := Program{
			Argv: rapid.SliceOf(text).Draw(t, "argv"),
			Name: text.Draw(t, "name"), Exe: text.Draw(t, "exe"), Cwd: text.Draw(t, "cwd"),
		}
		records := []Record{
			&Header{Format: Format, Version: Version, Program: program},
			&Sample{Program: program},
			&Output{Stream: Stderr, Data: []byte(text.Draw(t, "output"))},
			&Leak{Program: program},
			&End{},
		}
		same(t, readWhole(t, written(t, records...)), records)
	})
}

func TestHowRecordsAreSpelled(t *testing.T) {
	for want, r := range map[string]Record{
		`{"type":"output","at_ms":1.5,"stream":"stdout","text":"a\nb\r\n\u001b[0m<é>"}`: &Output{Stamp{1.5}, Stdout, []byte("a\nb\r\n\x1b[0m<é>")},
		`{"type":"output","at_ms":0,"stream":"stdout","base64":"YQpiDQr/"}`:             &Output{Stream: Stdout, Data: []byte("a\nb\r\n\377")},
		`{"type":"exit","at_ms":0,"id":2,"via":"wait","exit_code":0}`:                   &Exit{ID: 2, Via: ViaWait, ExitCode: new(0)},
		`{"type":"exit","at_ms":0,"id":2,"via":"sampler"}`:                              &Exit{ID: 2, Via: ViaSampler},
	} {
		if got := decompressed(t, written(t, r)); got != want+"\n" {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

func TestLongOutputIsCutBetweenCharacters(t *testing.T) {
	long := bytes.Repeat([]byte("€"), maxOutputBytes)
	var joined []byte
	for _, r := range readWhole(t, written(t, header(), &Output{Stream: Stdout, Data: long}, &End{})) {
		if output, ok := r.(*Output); ok {
			if len(output.Data) > maxOutputBytes || !utf8.Valid(output.Data) {
				t.Errorf("a record of %d bytes, valid text: %t", len(output.Data), utf8.Valid(output.Data))
			}
			joined = append(joined, output.Data...)
		}
	}
	if !bytes.Equal(joined, long) {
		t.Errorf("got %d bytes back, which are not the %d written", len(joined), len(long))
	}
}
