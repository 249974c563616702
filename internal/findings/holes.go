package findings

import (
	"cmp"

	"github.com/capture/capture/internal/words"
	"github.com/capture/capture/record"
)

// Holes lists the faults and limits that kept something out of a capture.
// What sampling misses by its nature is not among them.
func Holes(c *record.Coverage) []string {
	var f Finding
	switch c.RootCheck {
	case record.RootMismatch:
		f.fact("Nothing was sampled, because the root process was not the command: %s", cmp.Or(c.RootNote, "its identity differed"))
	case record.RootUnconfirmed:
		f.fact("Nothing was sampled, because the root process was never confirmed: %s", cmp.Or(c.RootNote, "it could not be read"))
	}
	if c.SamplingFailures > 0 {
		first := "its cause was not recorded"
		if c.FirstSamplingFailure != nil {
			first = *c.FirstSamplingFailure
		}
		f.fact("Sampling failed %s. The first: %s", words.Count(c.SamplingFailures, "time"), first)
	}
	if c.SampleLimitReached {
		f.fact("The limit of %s was reached, and later processes are missing (--max-samples).", words.Count(c.SampleLimit, "sample"))
	}
	if c.PassesTruncated > 0 {
		f.fact("%s stopped at the limit of processes (--max-processes).", words.Count(c.PassesTruncated, "pass"))
	}
	if c.SamplingPartial && len(f.Facts) == 0 {
		f.fact("Sampling was partial, so processes may be missing.")
	}
	if c.EventsLost > 0 {
		f.fact("The tracer lost %s.", words.Count(c.EventsLost, "event"))
	}
	if c.SubtreesHidden > 0 {
		f.fact("The tracer could not follow %s; what ran below was only sampled.", words.Count(c.SubtreesHidden, "setuid program"))
	}
	if c.UsageDropped > 0 {
		f.fact("The file was written too slowly, and lacks %s.", words.Count(c.UsageDropped, "usage record"))
	}
	if c.OutputDroppedBytes > 0 {
		f.fact("%s of output was not stored (--max-output).", words.Bytes(uint64(c.OutputDroppedBytes)))
	}
	return f.Facts
}
