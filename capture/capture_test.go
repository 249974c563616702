//go:build unix

package capture_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/capture/capture/capture"
	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/process"
	"github.com/capture/capture/record"
)

func script(t *testing.T, code string) capture.Options {
	dir := t.TempDir()
	return capture.Options{Argv: []string{"sh", "-c", code}, Dir: dir, File: filepath.Join(dir, "c")}
}

func TestRunsShareAProcessWithItsOtherChildren(t *testing.T) {
	other := exec.Command("sh", "-c", "exit 9")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for i := range 8 {
		options := script(t, `echo "$WORD"; echo e >&2; exit `+strconv.Itoa(i))
		runs.Go(func() {
			var stdout, stderr bytes.Buffer
			options.Stdout, options.Stderr, options.Env = &stdout, &stderr, []string{"WORD=" + strconv.Itoa(i)}
			result, err := capture.Run(t.Context(), options)
			if err != nil || result.End.ExitStatus != i || stdout.String() != strconv.Itoa(i)+"\n" || stderr.String() != "e\n" {
				t.Errorf("run %d: %v, %+v, %q, %q", i, err, result.End, &stdout, &stderr)
			}
			if result.Coverage.OrphansAdopted || result.End.LeakCheck != record.LeaksNone {
				t.Errorf("run %d: %+v, %+v", i, result.End, result.Coverage)
			}
		})
	}
	runs.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](other.Wait()); !ok || exit.ExitCode() != 9 {
		t.Errorf("the other child's status was taken: %v", exit)
	}
}

func TestContextStopsTheTree(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := script(t, "sleep 600; :")
	var told []record.Type
	options.Started = func(process.Identity) { cancel() }
	options.Notify = func(r record.Record) { told = append(told, r.Type()) }
	result, err := capture.Run(ctx, options)
	if err != nil || result.End.Reason != record.ReasonCanceled || result.End.Signal != "SIGTERM" || len(told) != 1 || told[0] != record.TypeStall {
		t.Errorf("%v, %+v, told of %v", err, result.End, told)
	}
}

func TestOrphanIsFoundByItsTokenWithoutAdoption(t *testing.T) {
	testkit.Need(t, "setsid")
	options := script(t, `(setsid sh -c 'echo >ready; exec sleep 603' >/dev/null 2>&1 &); until [ -e ready ]; do sleep 0.02; done`)
	options.KillLeaks = true
	var leaks []string
	options.Notify = func(r record.Record) {
		if leak, ok := r.(*record.Leak); ok {
			leaks = append(leaks, leak.Command+" "+string(leak.Fate))
		}
	}
	if _, err := capture.Run(t.Context(), options); err != nil || strings.Join(leaks, ",") != "sleep 603 killed" {
		t.Errorf("%v, leaks: %q", err, leaks)
	}
}

func TestRunLeavesNothingBehind(t *testing.T) {
	descriptors := func() int {
		entries, _ := os.ReadDir("/dev/fd")
		return len(entries)
	}
	once := func() {
		for _, argv := range [][]string{{"echo"}, {"./no-such-program"}} {
			options := script(t, "")
			options.Argv = argv
			_, _ = capture.Run(t.Context(), options)
		}
	}
	once()
	files, goroutines := descriptors(), runtime.NumGoroutine()
	for range 5 {
		once()
	}
	testkit.Eventually(t, "descriptors and goroutines are back where they were", func() bool {
		return descriptors() <= files && runtime.NumGoroutine() <= goroutines
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*capture.Options){
		"no command":        func(o *capture.Options) { o.Argv = nil },
		"no file":           func(o *capture.Options) { o.File = "" },
		"negative":          func(o *capture.Options) { o.Timeout = -1 },
		"hexadecimal":       func(o *capture.Options) { o.RunID = "abc" },
		"working directory": func(o *capture.Options) { o.Dir = "/no/such" },
		"OwnProcess":        func(o *capture.Options) { o.Trace = "ptrace" },
	} {
		options := script(t, "true")
		spoil(&options)
		result, err := capture.Run(t.Context(), options)
		if err == nil || !strings.Contains(err.Error(), want) || result.End.ExitStatus != capture.StatusRecorderError {
			t.Errorf("%s: status %d, %v", want, result.End.ExitStatus, err)
		}
	}
}
