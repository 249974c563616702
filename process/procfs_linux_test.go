//go:build !portable

package process_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capture/capture/process"
	"github.com/capture/capture/procfs"
)

// fixtureProber reads a /proc that holds pid 7 alone.
func fixtureProber(t *testing.T, bootTime, startTicks int, bootID string) process.Prober {
	t.Helper()
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "7"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"stat":      fmt.Sprintf("btime %d\n", bootTime),
		"7/stat":    fmt.Sprintf("7 (sh) S 1 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 %d%s\n", startTicks, strings.Repeat(" 0", 30)),
		"7/cmdline": "sh\x00",
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	source, err := procfs.New(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return process.Prober{Source: source, Host: process.Host{Hostname: "here", BootID: bootID}}
}

func TestSettingTheClockLeavesAnIdentityAlone(t *testing.T) {
	id := fixtureProber(t, 1_700_000_000, 500, "first").Identify(7)[0]
	for name, c := range map[string]struct {
		later process.Prober
		want  process.Verdict
	}{
		"btime moved":  {fixtureProber(t, 1_700_003_600, 500, "first"), process.IdentityMatched},
		"other ticks":  {fixtureProber(t, 1_700_000_000, 501, "first"), process.IdentityMismatch},
		"another boot": {fixtureProber(t, 1_700_000_000, 500, "second"), process.IdentityMismatch},
	} {
		if got := c.later.Probe(id)[0]; got.Verdict != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
