//go:build linux && !portable

package procfs

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/capture/capture/internal/guard"
	"github.com/capture/capture/process"
)

// errReplaced means that the process that was watched is gone, and its pid may be in use again.
var errReplaced = errors.New("the pid has changed hands")

// Facts describes pid. It is cheapest when asked of parents before their children.
func (s *Source) Facts(pid int) (process.Facts, error) {
	if pid <= 0 || pid > maxPID {
		return process.Facts{}, process.ErrGone
	}
	w := s.watch(pid)
	err := s.update(w)
	if errors.Is(err, errReplaced) {
		before := w.stat.startTicks
		s.forget(w)
		w = s.watch(pid)
		// Callers tell processes apart by their start. Where that cannot
		// work, a round without the pid shows them that the first one ended.
		if err = s.update(w); err == nil && w.stat.startTicks == before {
			w.replacedIn = s.round
		}
	}
	if errors.Is(err, errReplaced) || w.replacedIn == s.round && err == nil {
		return process.Facts{}, process.ErrGone
	}
	if err != nil {
		if err = s.explain(pid, err); errors.Is(err, process.ErrGone) {
			s.forget(w)
		}
		return process.Facts{}, err
	}
	w.seenIn = s.round
	return w.facts, nil
}

// update brings w.facts up to date with as few reads as it can.
func (s *Source) update(w *watch) error {
	var clock time.Duration
	if s.clocked {
		var errno unix.Errno
		if clock, errno = cpuClock(w.pid); errno == unix.EINVAL {
			return unix.ESRCH
		}
	}
	slept := w.slept(clock)
	if slept {
		w.idleIn = s.round
		if s.now.Sub(w.readAt) < rescanEvery && s.leftAlone(w) {
			return nil
		}
	} else {
		w.idleIn, w.listedAt = 0, time.Time{}
	}

	fd := w.statFD
	if fd == closed {
		var err error
		if fd, err = open(s.path(w.pid, "stat"), unix.O_NONBLOCK); err != nil {
			return err
		}
		defer func() { w.statFD = s.files.keep(fd) }()
	}
	if slept && w.thread == 0 {
		// A sleeper is in no exec, so this read needs no guard.
		now, err := readStat(fd, s.path(w.pid, "stat"))
		if err == nil && now.startTicks == w.stat.startTicks && now.image == w.stat.image && !now.reaped() {
			now.image = w.stat.image // a string compares with itself without being read
			s.setStat(w, now, clock)
			return nil
		}
	}
	return s.readAll(w, fd, clock)
}

// readAll reads the details of w between two looks at stat that show the same
// process running the same program. The last round's look serves as the first.
func (s *Source) readAll(w *watch, fd int, clock time.Duration) error {
	var err error
	if w.readAt.IsZero() {
		if w.stat, err = s.look(w, fd); err != nil {
			return err
		}
	}
	const attempts = 3
	var found details
	var failure error
	for range attempts {
		before, thread := w.stat.image, w.thread
		folder, threadFolder := s.path(w.pid, ""), s.threadFolder(w.pid)
		found, failure = guard.Read(&s.guard, threadFolder+"cmdline", func() (details, error) {
			return readDetails(folder, threadFolder)
		})
		now, err := s.look(w, fd)
		if vanished(err) || err == nil && now.startTicks != w.stat.startTicks {
			return errReplaced
		}
		if err != nil {
			return err
		}
		if w.stat = now; now.image == before && w.thread == thread {
			break
		}
		found = details{io: found.io}
	}
	w.facts = process.Facts{
		Argv: found.argv, ArgvTruncated: found.truncated, Exe: found.exe, IO: found.io, Failure: failure,
	}
	s.setStat(w, w.stat, clock)
	return nil
}

// look reads stat, which waits for an exec in progress. Where the first thread
// has exited and others run on, one of those speaks for the process.
func (s *Source) look(w *watch, fd int) (stat, error) {
	path := s.path(w.pid, "stat")
	whole, err := guard.Read(&s.guard, path, func() (stat, error) { return readStat(fd, path) })
	if err != nil {
		return stat{}, err
	}
	if whole.reaped() {
		return stat{}, unix.ESRCH
	}
	w.thread = 0
	if !whole.exiting || whole.threads == 1 {
		return whole, nil
	}
	threads, _ := numberedEntries(s.path(w.pid, "task"))
	for _, tid := range threads {
		path := s.path(w.pid, taskFile(tid, "stat"))
		thread, err := guard.Read(&s.guard, path, func() (stat, error) { return readStatFile(path) })
		if err == nil && !thread.exiting {
			w.thread = tid
			whole.state, whole.exiting, whole.residentPages = thread.state, false, thread.residentPages
			break
		}
	}
	return whole, nil
}

func (s *Source) setStat(w *watch, now stat, clock time.Duration) {
	w.stat, w.clock, w.readAt = now, clock, s.now
	f := &w.facts
	f.PID, f.ParentPID, f.GroupID, f.SessionID = w.pid, now.parent, now.group, now.session
	f.Start = process.Start{Ticks: now.startTicks}
	f.Name, f.ForkedOnly = now.name, now.forkedOnly
	f.State, f.Exiting, f.Threads = now.processState(), now.exiting || now.state == 'Z', now.threads
	f.CPU = new(max(clock, time.Duration(now.ticks)*tick))
	f.ChildrenCPU = new(time.Duration(now.childrenTicks) * tick)
	f.RSS = new(now.residentPages * uint64(os.Getpagesize()))
	if f.Exiting {
		s.noteExit(w)
	}
}
