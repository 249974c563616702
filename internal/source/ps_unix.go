//go:build unix

package source

import (
	"errors"

	"github.com/capture/capture/internal/ps"
	"github.com/capture/capture/process"
)

func openPS() (process.Source, string, error) {
	return ps.New(), ps.Limits, nil
}

func openJob() (process.Source, string, error) {
	return nil, "", errors.New("the job source is only in the Windows build")
}
