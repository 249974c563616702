package html

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLanesFollowParallelismNotCount(t *testing.T) {
	// Two jobs at a time, each a driver that runs two programs in turn.
	bars := []bar{{0, 1000, -1}}
	for job := range 200 {
		start, driver := float64(job/2*10), len(bars)
		bars = append(bars, bar{start, start + 10, 0}, bar{start, start + 6, driver}, bar{start + 6, start + 10, driver})
	}
	if height := slices.Max(packLanes(bars)) + 1; height != 5 {
		t.Errorf("%d lanes, want 5", height)
	}
}

func TestBarsLieBelowTheirParentsAndNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		count, parents := 60, 60
		if round == 0 {
			count, parents = 5*maxShelvesSearched, 3
		}
		bars := make([]bar, count)
		for i := range bars {
			start := float64(random.IntN(100))
			bars[i] = bar{start, start + float64(random.IntN(100)), random.IntN(min(i, parents)+1) - 1}
		}
		lanes := packLanes(bars)
		for i, a := range bars {
			if a.parent >= 0 && lanes[i] <= lanes[a.parent] {
				t.Fatalf("bar %d is in lane %d, and its parent in %d", i, lanes[i], lanes[a.parent])
			}
			for j, b := range bars[:i] {
				if lanes[i] == lanes[j] && a.startMS < b.endMS && b.startMS < a.endMS {
					t.Fatalf("%v and %v share lane %d", a, b, lanes[i])
				}
			}
		}
	}
}
