//go:build unix && !linux && !darwin && !freebsd && !netbsd

package ps

import "errors"

// OpenBSD keeps both behind a sysctl that Go cannot name without cgo.

func arguments(int) ([]string, error) { return nil, errors.ErrUnsupported }

func environment(int) ([]string, error) { return nil, errors.ErrUnsupported }
