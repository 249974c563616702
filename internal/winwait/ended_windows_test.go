package winwait

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/capture/capture/internal/job"
	"github.com/capture/capture/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A job announces a process in the middle of its creation. Not every look comes that early, so there are many children.
func TestAProcessHasNotEndedWhileItIsCreated(t *testing.T) {
	const children = 50
	family, err := job.New()
	check(t, err)
	defer family.Close()
	check(t, family.Add(os.Getpid()))
	port, err := family.Listen()
	check(t, err)
	defer port.Close()

	for i := range children {
		child := exec.Command("cmd")
		child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.DETACHED_PROCESS}
		started := make(chan error, 1)
		go func() { started <- child.Start() }()
		handle := openNewborn(t, port)
		endedAtBirth := Ended(handle, 0)
		check(t, <-started)
		check(t, child.Process.Kill())
		endedOnceKilled := Ended(handle, testkit.Patience)
		_, _ = child.Wait(), windows.CloseHandle(handle)
		if endedAtBirth || !endedOnceKilled {
			t.Fatalf("child %d: ended at birth %t, once killed %t", i, endedAtBirth, endedOnceKilled)
		}
	}
}

// openNewborn polls, since a thread that slept would wake too late.
func openNewborn(t *testing.T, port *job.Port) windows.Handle {
	t.Helper()
	for deadline := time.Now().Add(testkit.Patience); time.Now().Before(deadline); {
		message, err := port.Next(0)
		check(t, err)
		if message.Kind == job.Started && message.PID != os.Getpid() {
			handle, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(message.PID))
			check(t, err)
			return handle
		}
	}
	t.Fatal("the job announced no child")
	return 0
}
