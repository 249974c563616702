package record

import "github.com/capture/capture/process"

// Via is how a fact about a process became known.
type Via string

// The witnesses.
const (
	ViaSampler Via = "sampler" // the time is that of a pass
	ViaFork    Via = "fork"    // a tracer saw the fork; the program is still the parent's
	ViaExec    Via = "exec"    // a tracer saw this exec
	ViaTracer  Via = "tracer"  // a tracer saw the exit
	ViaWait    Via = "wait"    // the recorder reaped the process
)

// Sample says who a process is. One is written when the process is first seen,
// for each exec that a tracer sees, and when another of its fields changes.
type Sample struct {
	Stamp
	// ID is unique in the capture, unlike a pid. The root is 1.
	ID int `json:"id"`
	// ParentID is who spawned the process, whoever adopted it later. It is nil
	// for the root, and for an orphan whose parent was never seen.
	ParentID *int `json:"parent_id,omitempty"`

	PID            int `json:"pid"`
	ParentPID      int `json:"parent_pid"`
	ProcessGroupID int `json:"process_group_id,omitempty"`
	SessionID      int `json:"session_id,omitempty"`

	// StartMS is exact from a tracer, and an estimate from the sampler.
	StartMS float64 `json:"start_ms"`
	// StartTicks and StartUnixMS are the start time of [process.Identity].
	StartTicks  uint64 `json:"start_ticks,omitempty"`
	StartUnixMS int64  `json:"start_unix_ms,omitempty"`

	Via Via `json:"via"`
	Program
}

// Usage is what a process has used so far. It is written only on change.
type Usage struct {
	Stamp
	ID    int      `json:"id"`
	CPUMS *float64 `json:"cpu_ms,omitempty"`
	// ChildrenCPUMS is the time of every descendant that was waited for, seen or not.
	ChildrenCPUMS *float64 `json:"children_cpu_ms,omitempty"`
	RSSBytes      *uint64  `json:"rss_bytes,omitempty"`
	// MemoryBytes is the process's part of [Totals.MemoryBytes].
	MemoryBytes *uint64 `json:"memory_bytes,omitempty"`
	// The I/O counts include children that were waited for.
	ReadBytes      *uint64       `json:"read_bytes,omitempty"`
	WriteBytes     *uint64       `json:"write_bytes,omitempty"`
	DiskReadBytes  *uint64       `json:"disk_read_bytes,omitempty"`
	DiskWriteBytes *uint64       `json:"disk_write_bytes,omitempty"`
	Threads        int           `json:"threads,omitempty"`
	State          process.State `json:"state,omitempty"`
}

// Exit is the end of a process. Where a figure is nil, the last [Usage] stands.
type Exit struct {
	Stamp
	ID  int `json:"id"`
	Via Via `json:"via"`
	// At most one of ExitCode and Signal is set. Signals go by name, as "SIGKILL".
	ExitCode      *int     `json:"exit_code,omitempty"`
	Signal        string   `json:"signal,omitempty"`
	CPUMS         *float64 `json:"cpu_ms,omitempty"`
	ChildrenCPUMS *float64 `json:"children_cpu_ms,omitempty"`
	PeakRSSBytes  *uint64  `json:"peak_rss_bytes,omitempty"`
}

// MemoryMethod is how the memory of a tree was added up.
type MemoryMethod string

// The methods.
const (
	MemoryPSS MemoryMethod = "pss" // shared pages count once
	MemoryRSS MemoryMethod = "rss" // shared pages count once for each process
)

// Totals is the whole tree at one moment. It is written only on change.
type Totals struct {
	Stamp
	// CPUMS never falls, and includes processes that have exited or were never seen.
	CPUMS        *float64     `json:"cpu_ms,omitempty"`
	MemoryBytes  *uint64      `json:"memory_bytes,omitempty"`
	MemoryMethod MemoryMethod `json:"memory_method,omitempty"`
	ProcessCount int          `json:"process_count"`
}
