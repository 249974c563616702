//go:build unix

package source

import (
	"github.com/capture/capture/internal/ps"
	"github.com/capture/capture/process"
)

func openPS() (process.Source, string, error) {
	return ps.New(), ps.Limits, nil
}
