package sample

import "time"

const (
	// After a sweep the meter rests this many times as long as the sweep took.
	restPerSweep = 200
	shortestRest = 200 * time.Millisecond
	// sweepSlice is how long one pass goes on sweeping, so that a large tree does not make the next one late.
	sweepSlice = 10 * time.Millisecond
	// A share that moves by less than this fraction is only the host's other processes coming and going.
	steadyFraction = 32
)

// A sweep reads the PSS of every process of the tree, over as many passes as that takes.
type sweep struct {
	// stale says that something has run, come or gone since the last sweep began.
	stale     bool
	notBefore time.Time

	unread   []*share
	readings []reading
	spent    time.Duration
}

type reading struct {
	of               *share
	pss, rss, mapped uint64
}

func (w *sweep) isDue(now time.Time) bool {
	return w.stale && len(w.unread) == 0 && !now.Before(w.notBefore)
}

func (w *sweep) begin(shares []*share) {
	w.stale, w.unread, w.spent = false, append([]*share(nil), shares...), 0
}

// advance reads for one slice. The readings take effect together, since half a sweep would lose shared pages.
func (w *sweep) advance(reader pssReader, round int) {
	if len(w.unread) == 0 {
		return
	}
	began := time.Now()
	for ; len(w.unread) > 0 && time.Since(began) < sweepSlice; w.unread = w.unread[1:] {
		if s := w.unread[0]; s.round == round {
			if pss, err := reader.PSS(s.pid); err == nil {
				w.readings = append(w.readings, reading{s, pss, *s.rss, s.mapped})
			}
		}
	}
	if w.spent += time.Since(began); len(w.unread) > 0 {
		return
	}
	for _, r := range w.readings {
		if s := r.of; distance(r.pss, s.estimate(r.rss)) > r.pss/steadyFraction {
			s.pssThen, s.rssThen, s.mappedThen = r.pss, r.rss, r.mapped
		}
	}
	w.unread, w.readings, w.notBefore = nil, nil, time.Now().Add(max(w.spent*restPerSweep, shortestRest))
}
