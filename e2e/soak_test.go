//go:build soak && linux

package e2e

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/record"
)

var churnTime = flag.Duration("churn", 3*time.Minute, "how long the churning run lasts")

// churn makes brief processes, processes that a pass sees, orphans, and output, without end.
const churn = `while :; do
	for i in 1 2 3 4 5 6 7 8; do /bin/echo "step $i of $$" --token=abc; done
	sleep .07 & (sleep .1 &); (setsid sleep .02 &)
	seq 500
	sleep .01
done`

func TestSoakMemoryAndDescriptorsStayFlat(t *testing.T) {
	s := newBackground(t)
	id := s.detach("-o", "c", "--", "sh", "-c", churn)
	recorder, err := procfs.NewProc(s.onlyRun().RecorderPID)
	if err != nil {
		t.Fatal(err)
	}
	const looks = 120
	var resident, descriptors []int
	for range looks {
		time.Sleep(*churnTime / looks)
		stat, statErr := recorder.Stat()
		open, openErr := recorder.FileDescriptorsLen()
		if err := errors.Join(statErr, openErr); err != nil {
			t.Fatal(err)
		}
		resident, descriptors = append(resident, stat.ResidentMemory()>>10), append(descriptors, open)
	}
	equal(t, "stop", s.capture("stop", id).status, 0)
	// The first quarter is the warm-up.
	quarters := func(all []int) (second, last int) {
		median := func(part []int) int { return slices.Sorted(slices.Values(part))[len(part)/2] }
		return median(all[looks/4 : looks/2]), median(all[3*looks/4:])
	}
	earlyKiB, lateKiB := quarters(resident)
	earlyOpen, lateOpen := quarters(descriptors)
	t.Logf("%v, %d processes: the recorder's RSS went from %d to %d KiB, and its descriptors from %d to %d",
		*churnTime, only[*record.End](t, s.whole("c")).ProcessCount, earlyKiB, lateKiB, earlyOpen, lateOpen)
	// Descriptors follow the rate of forks, which follows the load of the host.
	if lateKiB > earlyKiB+earlyKiB/10 || lateOpen > 2*earlyOpen {
		t.Errorf("the recorder grew:\nKiB %v\ndescriptors %v", resident, descriptors)
	}
}

func TestSoakCleanRunsHaveNoLeaks(t *testing.T) { checkCleanRuns(t, 64) }

func TestSoakRecordersKilledAtRandom(t *testing.T) { killRecordersAtRandom(t, 500) }

// The capture and the ledger share a small tmpfs, in a mount namespace of the test's own.
func TestSoakFullDisk(t *testing.T) {
	s := newSandbox(t)
	s.write("job", `mount -t tmpfs -o size=256k none disk || exit
export CAPTURE_STATE_DIR=$PWD/disk/state
(capture run -q -o disk/c -- sh -c 'head -c 3000000 /dev/urandom; exit 4' 2>filling; echo $? >>statuses) | wc -c
cat /dev/zero >disk/filler 2>/dev/null
capture run -q -o disk/d -- sh -c 'echo hi; exit 5' 2>full; echo $? >>statuses
capture run --detach -o e -- touch ran 2>detached; echo $? >>statuses
capture ls --all --json >listed
cp disk/c c`)
	s.sh("mkdir disk")
	got := s.run(s.command(testkit.Need(t, "unshare"), "-rm", "sh", "job"))
	equal(t, "the commands' output", got, outcome{stdout: "3000000\nhi\n"})
	equal(t, "statuses", s.read("statuses"), "4\n5\n125\n")
	equal(t, "warnings while the disk fills", strings.Count(s.read("filling"), syscall.ENOSPC.Error()), 1)
	contains(t, s.read("full"), syscall.ENOSPC.Error())
	equal(t, "runs that are left", s.read("listed"), "[]\n")
	if all, err := s.records("c"); !errors.Is(err, record.ErrIncomplete) || len(all) == 0 {
		t.Errorf("the cut capture gave %d records and %v", len(all), err)
	}
}
