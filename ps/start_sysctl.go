//go:build darwin || freebsd

package ps

import (
	gopsutil "github.com/shirou/gopsutil/v3/process"

	"github.com/capture/capture/process"
)

// refine replaces the whole seconds of ps with the kernel's start time.
func refine(facts *process.Facts) error {
	ms, err := (&gopsutil.Process{Pid: int32(facts.PID)}).CreateTime()
	exact := process.Start{UnixMS: ms}
	// A start that differs belongs to a later owner of the pid than the row does.
	if err == nil && ms > 0 && !exact.Differs(facts.Start) {
		facts.Start = exact
	}
	return nil
}
