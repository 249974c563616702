//go:build unix

package e2e

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

// storedText returns all that a capture holds, with its output also joined up and decoded.
func (s *sandbox) storedText(name string) string {
	s.t.Helper()
	decoder, err := zstd.NewReader(strings.NewReader(s.read(name)))
	if err != nil {
		s.t.Fatal(err)
	}
	defer decoder.Close()
	text, err := io.ReadAll(decoder)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, output := range every[*record.Output](s.whole(name)) {
		text = append(text, output.Data...)
	}
	return string(text)
}

func lacksSecrets(t *testing.T, what, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if at := strings.Index(text, secret); at >= 0 {
			t.Errorf("%s holds %q: %q", what, secret, text[max(0, at-200):at+len(secret)])
		}
	}
}

func TestSecretIsShownLiveAndNotStored(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.env = append(s.env, "MY_TOKEN=canary12345")
	got := s.sh(`capture run -q -o c --label "note=$MY_TOKEN" -- sh -c 'echo "$MY_TOKEN"; printf "\377%s\n" "$1" >&2; sh -c "sleep .3; :" "$1"' - "$MY_TOKEN"`)
	equal(t, "the outcome", got, outcome{stdout: "canary12345\n", stderr: "\xffcanary12345\n"})
	lacksSecrets(t, "the capture", s.storedText("c"), "canary12345")
	contains(t, s.storedText("c"), "[redacted]\n", "\xff[redacted]\n")
}

func TestSecretIsCaughtAcrossWritesAndPauses(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.env = append(s.env, "MY_TOKEN=canary12345")
	s.write("job", `for piece in 'a cana' 'ry12' '345 https://me:hun' 'ter2@host/ cust-12' '34 --token=xy' 'zzy end cana'; do printf %s "$piece"; sleep .25; done`)
	s.sh(`capture run -q -o c --redact 'cust-\d+' -- sh job`)
	contains(t, s.storedText("c"), "a [redacted] https://me:[redacted]@host/ [redacted] --token=[redacted] end cana")
}

// The pty is what makes jq colour its output.
func TestSecretIsCaughtInColourAndInTheHeader(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "jq")
	s := newSandbox(t)
	s.env = append(s.env, "MY_TOKEN=canary12345", "NO_COLOR=")
	s.write("token.json", `{"access_token": "from-a-file"}`)
	got := s.sh(`capture run -q -o c --label api_token=in-a-label --allow-leak "agent $MY_TOKEN" -- jq -C . token.json`)
	contains(t, got.stdout, "\x1b[", "from-a-file")
	lacksSecrets(t, "the capture", s.storedText("c"), "from-a-file", "in-a-label", "canary12345")
}

// A timeout and a leak copy arguments and output into reports, and leave a ledger entry.
func TestSecretsStayOutOfReportsAndTheLedger(t *testing.T) {
	t.Parallel()
	s := newBackground(t)
	s.env = append(s.env, "MY_TOKEN=canary12345")
	s.write("tool", `echo "using $2 and $MY_TOKEN"; sleep 600`)
	s.write("daemon", `setsid sh tool --password hunter22 "$MY_TOKEN" https://me:in-the-url@host/ >/dev/null & sleep .3`)
	id := s.detach("-o", "hung", "--timeout", "700ms", "--", "sh", "tool", "--password", "hunter22", "canary12345")
	waited := s.capture("wait", id)
	equal(t, "status", waited.status, 124)
	printed := waited.stderr + s.capture("run", "-o", "leaky", "--", "sh", "daemon").stderr +
		s.capture("ls", "--all", "--json").stdout + s.capture("reap", "--kill", "--min-age", "0", "--json").stdout
	secrets := []string{"canary12345", "hunter22", "in-the-url"}
	lacksSecrets(t, "what capture printed", printed, secrets...)
	lacksSecrets(t, "a capture", s.storedText("hung")+s.storedText("leaky"), secrets...)
	files, _ := os.ReadDir(s.path("state/runs"))
	state := s.read("state/reap-audit.ndjson")
	for _, file := range files {
		state += s.read("state/runs/" + file.Name())
	}
	contains(t, state, id)
	lacksSecrets(t, "the state folder", state, secrets...)
}

func TestNoRedactKeepsOnlyYourOwnPatterns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.capture("run", "-q", "-o", "c", "--no-redact", "--redact", `pin=(\d+)`, "--", "echo", "--password=hunter22", "pin=987654321")
	contains(t, s.storedText("c"), "--password=hunter22 pin=[redacted]\n")
	lacksSecrets(t, "the capture", s.storedText("c"), "987654321")
}
