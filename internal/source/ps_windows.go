package source

import (
	"errors"

	"github.com/capture/capture/process"
)

func openPS() (process.Source, string, error) {
	return nil, "", errors.New("the ps source is not available on Windows")
}
