//go:build linux && !portable

package procfs

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/process"
)

func TestChildFromBirthToReaping(t *testing.T) {
	s, err := New("/proc")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	cmd := exec.Command("sleep", "60")
	cmd.Env = []string{process.TokenVariable + "=abc"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pid := cmd.Process.Pid
	var f process.Facts
	testkit.Eventually(t, "it sleeps", func() bool { _ = s.Refresh(); f, _ = s.Facts(pid); return f.State == process.Sleeping })
	children, _ := s.Children(os.Getpid())
	token, _ := s.Token(pid)
	pss, _ := s.PSS(pid)
	if !slices.Equal(f.Argv, cmd.Args) || !slices.Contains(children, pid) || token != "abc" || pss == 0 || f.IO == nil {
		t.Errorf("%+v, children %v, token %q, PSS %d", f, children, token, pss)
	}
	_ = cmd.Process.Kill()
	testkit.Eventually(t, "it is a zombie", func() bool { _ = s.Refresh(); f, _ = s.Facts(pid); return f.State == process.Zombie })
	_ = cmd.Wait()
	if _, err := s.Facts(pid); !errors.Is(err, process.ErrGone) {
		t.Errorf("after reaping: %v", err)
	}
}
