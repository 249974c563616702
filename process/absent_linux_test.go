package process

import (
	"os"
	"strconv"
	"testing"
)

func TestThreadIsNotAProcess(t *testing.T) {
	threads, err := os.ReadDir("/proc/self/task")
	if len(threads) < 2 {
		t.Fatalf("%d threads, %v", len(threads), err)
	}
	for _, thread := range threads {
		tid, _ := strconv.Atoi(thread.Name())
		if got, want := absent(tid), tid != os.Getpid(); got != want {
			t.Errorf("absent(%d) = %v in process %d", tid, got, os.Getpid())
		}
	}
}
