//go:build unix && !linux && !darwin && !freebsd

package ps

import "github.com/capture/capture/process"

// refine leaves the start time as ps gave it, in whole seconds.
func refine(*process.Facts) error { return nil }
