package sample

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capture/capture/internal/tree"
	"github.com/capture/capture/process"
)

// slowPages is a host on which every process has a PSS of 10 bytes, which takes 2 ms to read.
type slowPages struct{}

func (slowPages) PSS(int) (uint64, error)       { time.Sleep(2 * time.Millisecond); return 10, nil }
func (slowPages) MappedRSS(int) (uint64, error) { return 0, nil }

func TestSweepIsSpreadOverPassesAndTakesEffectAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter := memoryMeter{reader: slowPages{}}
		rows := make([]tree.Row, 12)
		for i := range rows {
			rows[i].Facts = process.Facts{PID: 10 + i, RSS: new(uint64(100))}
		}
		var totals []uint64
		var costs []time.Duration
		for range 5 {
			began, total := time.Now(), uint64(0)
			meter.measure(rows, began)
			for _, row := range rows {
				total += *row.Memory
			}
			totals, costs = append(totals, total), append(costs, time.Since(began)/time.Millisecond)
		}
		if !slices.Equal(totals, []uint64{1200, 1200, 1200, 120, 120}) || !slices.Equal(costs, []time.Duration{0, 10, 10, 4, 0}) {
			t.Errorf("totals %d, at costs of %d ms", totals, costs)
		}
	})
}
