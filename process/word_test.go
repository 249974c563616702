package process

import (
	"regexp"
	"strings"
	"testing"
)

func TestWordIsStable(t *testing.T) {
	id := Identity{PID: 42, StartTicks: 7, StartUnixMS: 9, Token: "t", BootID: "b-1", PIDNamespace: "4", Hostname: "a,b $c"}
	const want = "42,ticks=7,ms=9,token=t,boot=b-1,pidns=4,host=a%2Cb+%24c"
	if got := id.String(); got != want {
		t.Errorf("got %s", got)
	}
	if got, err := ParseIdentity(" " + want + "\r\n"); got != id {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestBadWordsAreRefusedByName(t *testing.T) {
	for word, want := range map[string]string{
		"":                       `"" is not a pid`,
		"0":                      "not a pid",
		"-1,ticks=5":             "not a pid",
		"4294967297,ticks=5":     "not a pid",
		"7,":                     "no value",
		"7,ticks":                "no value",
		"7,ticks=x":              `"ticks=x": not a whole number`,
		"7,ms=-1":                "not a whole number",
		"7,ticks=1,ticks=2":      "given twice",
		"7,tick=1":               "the fields are",
		"7,host=%zz":             "escape",
		strings.Repeat("7", 1e4): "at most",
	} {
		if _, err := ParseIdentity(word); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", word, err, want)
		}
	}
}

func FuzzWord(f *testing.F) {
	f.Add("42,ticks=7,ms=9,token=t,boot=b,pidns=4,host=a%2C%00%ff'*")
	plain := regexp.MustCompile(`^[\w,=.~%+-]+$`)
	f.Fuzz(func(t *testing.T, word string) {
		id, err := ParseIdentity(word)
		if err != nil || len(id.String()) > maxWordBytes {
			return
		}
		if again, err := ParseIdentity(id.String()); again != id || !plain.MatchString(id.String()) {
			t.Errorf("%#v became %s, then %#v, %v", id, id, again, err)
		}
	})
}
