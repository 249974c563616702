// Package html writes a capture as one page that works offline.
//
// The heading and the findings are plain markup, which reads without scripts.
// The rest is drawn by the script in assets from gzipped blocks that follow it.
package html

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/capture/capture/internal/findings"
	"github.com/capture/capture/internal/terminal"
	"github.com/capture/capture/internal/timeline"
	"github.com/capture/capture/record"
)

var (
	//go:embed assets/page.html
	skeleton string
	//go:embed assets/page.css
	style string
	//go:embed assets/*.js
	modules embed.FS
)

// run is the block that the page reads first.
type run struct {
	EndMS           float64   `json:"end"`
	ProcessCount    int       `json:"processCount"`
	DetailsPerBlock int       `json:"detailsPerBlock"`
	Programs        []string  `json:"programs"`
	Selected        int       `json:"selected"`
	Charts          charts    `json:"charts"`
	Log             logIndex  `json:"log"`
	FrameTimes      []float64 `json:"frameTimes"`
	FramesPerBlock  int       `json:"framesPerBlock"`
}

// Write converts a capture. For one that is cut or damaged it writes the page, and returns the reason.
func Write(out io.Writer, capture io.Reader) error {
	var p packer
	var screen *terminal.Screen
	log, screens := logWriter{packer: &p}, film{stepMS: 10}
	t, err := timeline.Read(capture, func(_ *timeline.Timeline, r record.Record) error {
		switch r := r.(type) {
		case *record.Header:
			screen = terminal.NewScreen(r)
			screen.OnLine = log.add
		case *record.Output:
			screens.beforeChange(screen, r.AtMS)
		}
		screen.Apply(r)
		return nil
	})
	if err != nil {
		return err
	}
	screens.shoot(screen)
	screen.Finish()
	log.flush()

	found, bars := findings.Of(t), newWaterfall(t)
	endMS := max(t.LastMS, 1)
	first := run{
		EndMS: endMS, ProcessCount: len(bars.processes), DetailsPerBlock: detailsPerBlock, Programs: bars.programs,
		Selected: firstSelected(t, found, bars), Charts: newCharts(t, endMS), Log: log.index, FramesPerBlock: framesPerBlock,
	}
	var frames []block
	if screen.Redrawn() {
		first.FrameTimes, frames = screens.pack(&p)
	}
	// The page opens on the end of the log, so that comes early.
	slices.Reverse(log.blocks)
	tail := min(len(log.blocks), 2)
	blocks := slices.Concat(
		[]block{p.packJSON("run", first), p.pack("bars", func(w io.Writer) error { return bars.writeColumns(w, findings.CriticalPath(t)) })},
		log.blocks[:tail], packDetails(&p, bars.processes), log.blocks[tail:], frames)
	if p.err != nil {
		return p.err
	}
	if err := writeDocument(out, t, found, bars); err != nil {
		return err
	}
	return cmp.Or(writeBlocks(out, blocks...), t.Damage)
}

// firstSelected is the process of the first finding of trouble that has one, or else the first process.
func firstSelected(t *timeline.Timeline, found []findings.Finding, bars *waterfall) int {
	for _, f := range found {
		if p := t.Process(f.ProcessID); p != nil && f.Level != findings.Info && f.Kind != findings.KindEnding {
			return bars.numbers[p]
		}
	}
	return min(0, len(bars.processes)-1)
}

func writeDocument(out io.Writer, t *timeline.Timeline, found []findings.Finding, bars *waterfall) error {
	script, err := bundle()
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	parts := map[string]string{
		"title": title(t), "heading": heading(t), "findings": findingsMarkup(t, found, bars),
		"style": style, "script": script, "scriptHash": base64.StdEncoding.EncodeToString(hash[:]),
	}
	_, err = io.WriteString(out, os.Expand(skeleton, func(name string) string { return parts[name] }))
	return err
}

// bundle joins the modules into one, so their top-level names must differ and
// each import must be one line. Only main.js uses another module while it loads.
func bundle() (string, error) {
	const entry = "assets/main.js"
	names, err := fs.Glob(modules, "assets/*.js")
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == entry }), entry) {
		source, err := modules.ReadFile(name)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(string(source)) {
			if !strings.HasPrefix(line, "import ") {
				// A browser drops the carriage returns of a Windows checkout before it checks the hash.
				script.WriteString(strings.TrimRight(line, "\r\n") + "\n")
			}
		}
	}
	return script.String(), nil
}
