package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/capture/capture/internal/timeline"
	"github.com/capture/capture/internal/words"
	"github.com/capture/capture/record"
)

// parseMoment takes seconds, a Go duration, or a time as the views print it.
func parseMoment(text string) (float64, error) {
	duration := strings.ReplaceAll(text, " ", "")
	if _, err := strconv.ParseFloat(duration, 64); err == nil {
		duration += "s"
	}
	d, err := time.ParseDuration(duration)
	if err != nil || d < 0 {
		return 0, errors.New("--at takes a time after the launch, such as 250ms, 4.5 or 1m30s, not " + strconv.Quote(text))
	}
	return record.Milliseconds(d), nil
}

func checkMoment(t *timeline.Timeline, ms float64, typed string) error {
	if ms > t.LastMS && words.Duration(ms) != words.Duration(t.LastMS) {
		return fmt.Errorf("--at %s is past the end of the capture, at %s", typed, words.Duration(t.LastMS))
	}
	return nil
}
