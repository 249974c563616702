package sample

import (
	"time"

	"github.com/capture/capture/internal/tree"
	"github.com/capture/capture/process"
	"github.com/capture/capture/record"
)

const (
	// After a sweep the meter rests this many times as long as the sweep took.
	restPerSweep = 200
	shortestRest = 200 * time.Millisecond
	// A share that moves by less than this fraction is only the host's other processes coming and going.
	steadyFraction = 32
	// An RSS that has moved this far is worth a look at how much of it is mapped.
	mappedStep = 8 << 20
)

// pssReader is a source that knows a process's proportional share of its pages.
type pssReader interface {
	PSS(pid int) (uint64, error)
	MappedRSS(pid int) (uint64, error)
}

// A memoryMeter counts shared pages once. That takes a walk of every page, so
// it sweeps the tree on a budget, and follows the changes in RSS in between.
type memoryMeter struct {
	reader    pssReader
	shares    map[int]*share
	round     int
	nextSweep time.Time
	// stale says that something has run, come or gone since the last sweep.
	stale bool
}

// share is a process's memory at the time when its RSS was rssThen.
type share struct {
	start            process.Start
	forkedOnly       bool
	exe              string
	pssThen, rssThen uint64
	// mapped is the RSS in files and shared memory, read when the whole RSS was mappedAt.
	mapped, mappedAt, mappedThen uint64
	cpu                          time.Duration
	rss, current                 *uint64
	round                        int
}

// measure fills in the Memory of each row.
func (m *memoryMeter) measure(rows []tree.Row, now time.Time) record.MemoryMethod {
	if m.reader == nil {
		for i := range rows {
			rows[i].Memory = rows[i].RSS
		}
		return record.MemoryRSS
	}
	if m.round++; m.shares == nil {
		m.shares = make(map[int]*share)
	}
	// The first pass makes no sweep, so that a brief command pays for none.
	sweep := m.stale && !now.Before(m.nextSweep)
	m.stale = m.stale && !sweep
	began, measured := time.Now(), 0
	var widest *tree.Row
	var mapped, mappedThen uint64
	for i := range rows {
		if row := &rows[i]; row.RSS != nil && row.State != process.Zombie {
			s := m.measureOne(row, sweep)
			if row.Memory, mappedThen = s.current, max(mappedThen, s.mappedThen); s.mapped > mapped {
				widest, mapped = row, s.mapped
			}
			measured++
		}
	}
	// Pages mapped since the sweep may be the same ones in every process. Only the rise of the largest is sure.
	if mapped > mappedThen {
		widest.Memory = new(min(*widest.RSS, *widest.Memory+mapped-mappedThen))
	}
	if sweep {
		m.nextSweep = now.Add(max(time.Since(began)*restPerSweep, shortestRest))
	}
	if measured != len(m.shares) {
		m.forgetGone()
	}
	return record.MemoryPSS
}

func (m *memoryMeter) measureOne(row *tree.Row, sweep bool) *share {
	s, rss := m.shares[row.PID], *row.RSS
	if s == nil || s.start != row.Start || s.forkedOnly != row.ForkedOnly || s.exe != row.Exe {
		s = &share{start: row.Start, forkedOnly: row.ForkedOnly, exe: row.Exe}
		// What a fork holds at first is its parent's, and is already counted.
		if row.ForkedOnly && m.shares[row.ParentPID] != nil {
			s.rssThen = min(rss, *m.shares[row.ParentPID].rss)
		}
		m.shares[row.PID], m.stale = s, true
	}
	if row.CPU != nil && *row.CPU != s.cpu {
		s.cpu, m.stale = *row.CPU, true
	}
	s.round, s.rss = m.round, row.RSS
	if distance(rss, s.mappedAt) >= mappedStep {
		if mapped, err := m.reader.MappedRSS(row.PID); err == nil {
			s.mapped, s.mappedAt = min(mapped, rss), rss
		}
	}
	if sweep {
		if pss, err := m.reader.PSS(row.PID); err == nil && distance(pss, s.estimate(rss)) > pss/steadyFraction {
			s.pssThen, s.rssThen, s.mappedThen = pss, rss, s.mapped
		}
	}
	if estimate := s.estimate(rss); s.current == nil || *s.current != estimate {
		s.current = &estimate
	}
	return s
}

func (m *memoryMeter) forgetGone() {
	m.stale = true
	for pid, s := range m.shares {
		if s.round != m.round {
			delete(m.shares, pid)
		}
	}
}

// estimate takes the pages gained or lost since the sweep to be private, and leaves out those newly mapped.
func (s *share) estimate(rss uint64) uint64 {
	counted := s.rssThen + max(s.mapped, s.mappedThen) - s.mappedThen
	return min(rss, max(s.pssThen+rss, counted)-counted)
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }
