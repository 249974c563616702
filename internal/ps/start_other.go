//go:build unix && !linux

package ps

import "github.com/capture/capture/process"

func refine(*process.Facts) error { return nil }
