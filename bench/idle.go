//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/capture/capture/record"
)

const (
	interval = 50 * time.Millisecond
	settling = 1500 * time.Millisecond
	window   = 4 * time.Second
)

// A dormitory is a shell whose children all sleep until its input is closed.
type dormitory struct {
	*job
	shell int
	input io.Closer
}

func (b *bench) dormitory(children int, prefix ...string) dormitory {
	script := fmt.Sprintf(`exec 3<&0; i=0; while [ $((i+=1)) -le %d ]; do cat <&3 >/dev/null & done; echo $$; wait`, children)
	cmd := b.command(slices.Concat(prefix, []string{"sh", "-c", script})...)
	input, output := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	d := dormitory{job: b.launch(cmd), input: input}
	if _, err := fmt.Fscan(bufio.NewReader(output), &d.shell); err != nil {
		d.close()
		check(err)
	}
	return d
}

func (d dormitory) close() cost {
	check(d.input.Close())
	return d.finish()
}

// share is the percentage of a core that a job uses once it has settled.
func (b *bench) share(j *job) float64 {
	time.Sleep(settling)
	began, before := time.Now(), j.cpu()
	time.Sleep(window * time.Duration(b.repeat))
	return 100 * ratio(j.cpu()-before, time.Since(began))
}

// A vigil is the recording of a dormitory.
type vigil struct {
	cost
	*record.Coverage
	share float64
	seen  int
}

func (b *bench) vigil(children int, wrapper ...string) vigil {
	d := b.dormitory(children, append(wrapper, b.recorder("idle")...)...)
	v := vigil{share: b.share(d.job), cost: d.close()}
	measured := map[int]bool{}
	v.Coverage = b.scan("idle", func(r record.Record) {
		if usage, ok := r.(*record.Usage); ok {
			measured[usage.ID] = true
		}
	})
	v.seen = len(measured)
	return v
}

func (b *bench) idle() {
	tree := b.dormitory(100)
	library := b.libraryShare(tree.shell)
	tree.close()

	hundred := b.vigil(100)
	b.table.judge("100 idle processes: own CPU", "at most 0.1× a walk with prometheus/procfs", hundred.share <= library/10,
		"%.3f× (%.2f%% of a core against %.1f%%)", hundred.share/library, hundred.share, library)
	b.table.judge("100 idle processes: share of a core", "under 1%", hundred.share < 1, "%.2f%%", hundred.share)

	strangers := b.dormitory(2000)
	crowded := b.vigil(100)
	strangers.close()
	b.table.judge("The same among 2,000 unrelated processes", "unchanged (at most 1.25×)", crowded.share <= 1.25*hundred.share,
		"%.2f× (%.2f%% of a core)", crowded.share/hundred.share, crowded.share)

	thousand := b.vigil(1000)
	b.table.judge("1,000 idle processes: own CPU", "at most 10× that of 100", thousand.share <= 10*hundred.share,
		"%.1f× (%.2f%% of a core)", thousand.share/hundred.share, thousand.share)
	b.table.judge("1,000 idle processes: passes skipped", "none", thousand.PassesSkipped == 0, "%d of %d", thousand.PassesSkipped, thousand.Passes)
	cramped := b.vigil(1000, "sh", "-c", `ulimit -n 64; exec "$@"`, "sh")
	b.table.judge("The same under `ulimit -n 64`", "all sampled, no failure", cramped.seen == 1001 && cramped.SamplingFailures == 0,
		"%d of 1001 sampled, %d failures, %.2f%% of a core", cramped.seen, cramped.SamplingFailures, cramped.share)
	b.table.judge("Idle processes: peak RSS", "under 25 MB", max(hundred.peakRSS, thousand.peakRSS) < recorderMemory,
		"%s with 100, %s with 1,000", size(hundred.peakRSS), size(thousand.peakRSS))
}

func (b *bench) libraryShare(root int) float64 {
	j := b.launch(b.command(must(os.Executable()), "-walk", strconv.Itoa(root)))
	share := b.share(j)
	check(j.Process.Kill())
	j.finish(killed)
	return share
}

// walkWithLibrary is the plain way to sample a tree. It returns only if that fails.
func walkWithLibrary(root int) error {
	for {
		next := time.After(interval)
		for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
			children, err := readWithLibrary(queue[0])
			if err != nil {
				return err
			}
			queue = append(queue, children...)
		}
		<-next
	}
}

func readWithLibrary(pid int) (children []int, err error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return nil, err
	}
	if _, err := proc.Stat(); err != nil {
		return nil, err
	}
	if _, err := proc.CmdLine(); err != nil {
		return nil, err
	}
	// The library has no reader for these.
	tasks := fmt.Sprintf("/proc/%d/task", pid)
	threads, err := os.ReadDir(tasks)
	for _, thread := range threads {
		list, _ := os.ReadFile(filepath.Join(tasks, thread.Name(), "children"))
		for field := range strings.FieldsSeq(string(list)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children, err
}
