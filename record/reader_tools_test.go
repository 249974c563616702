//go:build unix

package record

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/capture/capture/internal/testkit"
)

func filtered(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(testkit.Need(t, program), args...)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	must(t, err)
	return output
}

func TestCaptureThroughZstdAndJQ(t *testing.T) {
	sorted := filtered(t, filtered(t, written(t, shortRun()...), "zstd", "-dc"), "jq", "-cS", ".")
	same(t, readWhole(t, filtered(t, sorted, "zstd", "--long")), shortRun())

	_, err := readAll(bytes.NewReader(filtered(t, sorted, "zstd", "--long=28")))
	failsWith(t, err, ErrTooLarge, "window is over 128 MiB")
}
