package html

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"

	"github.com/capture/capture/internal/findings"
	"github.com/capture/capture/internal/timeline"
	"github.com/capture/capture/internal/words"
	"github.com/capture/capture/record"
)

// markup builds HTML. Every string that fills a format is escaped.
type markup struct{ strings.Builder }

func (m *markup) add(format string, values ...any) {
	for i, value := range values {
		if text, isText := value.(string); isText {
			values[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(m, format, values...)
}

func title(t *timeline.Timeline) string {
	return html.EscapeString(words.Cut(words.Command(t.Header.Argv), 80) + " · capture")
}

func tone(level findings.Level) string {
	return map[findings.Level]string{findings.Warning: "warning", findings.Error: "bad"}[level]
}

// verdict is the badge beside the command, and its tone.
func verdict(t *timeline.Timeline) (text, class string) {
	switch end := t.End; {
	case end == nil:
		return "incomplete", "warning"
	case end.Reason != record.ReasonExited && end.Reason != record.ReasonSignaled:
		return strings.ReplaceAll(words.Safe(string(end.Reason)), "_", " "), "bad"
	case end.ExitCode == nil || *end.ExitCode != 0:
		return cmp.Or(findings.Status(end.ExitCode, end.Signal), "exit unknown"), "bad"
	case end.ExitStatus != 0:
		return "leaked", "bad"
	}
	return "exit 0", "good"
}

func heading(t *timeline.Timeline) string {
	h := t.Header
	about := []string{h.RunName, h.StartedAt.UTC().Format("2006-01-02 15:04:05 UTC"), h.Hostname, h.OS + "/" + h.Arch, h.Cwd}
	for _, key := range slices.Sorted(maps.Keys(h.Labels)) {
		about = append(about, key+"="+h.Labels[key])
	}
	where := words.Safe(strings.Join(slices.DeleteFunc(about, func(part string) bool { return part == "" }), " · "))
	command, processes := words.Command(h.Argv), "unknown"
	if len(t.Processes) > 0 {
		processes = words.Number(len(t.Processes))
	}
	text, class := verdict(t)
	var m markup
	m.add(`<div class="title"><h1><span class="badge %s">%s</span> <span title="%s">%[3]s</span></h1>`, class, text, words.Cut(command, 4000))
	m.add(`<p class="muted" title="%s">%[1]s</p></div><dl class="figures">`, where)
	for _, figure := range [][2]string{
		{"Wall time", words.Duration(t.WallMS())},
		{"CPU time", words.Maybe(t.CPUMS(), words.Duration)},
		{"Peak memory", words.Maybe(t.PeakMemoryBytes(), words.Bytes)},
		{"Processes seen", processes},
		{"Coverage", t.Completeness()},
	} {
		m.add(`<div><dt>%s</dt><dd>%s</dd></div>`, figure[0], figure[1])
	}
	m.add(`</dl>`)
	return m.String()
}

// findingsWriter leaves out a finding's chart: the page has a better one.
type findingsWriter struct {
	markup
	timeline *timeline.Timeline
	bars     *waterfall
}

func findingsMarkup(t *timeline.Timeline, found []findings.Finding, bars *waterfall) string {
	w := findingsWriter{timeline: t, bars: bars}
	for _, f := range found {
		w.add(`<article class="%s"><h3>`, tone(f.Level))
		w.link(f.Title, f.ProcessID, f.AtMS)
		w.add(`</h3>`)
		for _, fact := range f.Facts {
			w.add(`<p>%s</p>`, fact)
		}
		w.table(f.Table)
		if f.Guess != "" {
			w.add(`<p><em>%s</em></p>`, f.Guess)
		}
		if len(f.Output) > 0 {
			w.add(`<pre>%s</pre>`, strings.Join(f.Output, "\n"))
		}
		if f.Hint != "" {
			w.add(`<p class="muted">%s</p>`, f.Hint)
		}
		w.add("</article>\n")
	}
	return w.String()
}

// link writes text as a way to a process or a moment, if there is one.
func (w *findingsWriter) link(text string, processID int, atMS *float64) {
	p := w.timeline.Process(processID)
	if p == nil && atMS == nil {
		w.add(`%s`, text)
		return
	}
	w.add(`<button class="link"`)
	if p != nil {
		w.add(` data-process="%d"`, w.bars.numbers[p])
	}
	if atMS != nil {
		w.add(` data-at="%.3f"`, *atMS)
	}
	w.add(`>%s</button>`, text)
}

func (w *findingsWriter) table(table findings.Table) {
	if len(table.Rows) == 0 {
		return
	}
	classes := map[findings.Style]string{findings.Figure: "amount", findings.Name: "name", findings.Prose: "prose"}
	linked := max(slices.IndexFunc(table.Columns, func(c findings.Column) bool { return c.Style == findings.Name }), 0)
	w.add(`<div class="table"><table><tr>`)
	for _, column := range table.Columns {
		w.add(`<th class="%s">%s`, classes[column.Style], column.Name)
	}
	for _, row := range table.Rows {
		w.add(`<tr>`)
		for i, cell := range row.Cells {
			text := strings.TrimLeft(cell, " ")
			w.add(`<td class="%s" style="--depth:%d">`, classes[table.Columns[i].Style], len(cell)-len(text))
			if i == linked {
				w.link(text, row.ProcessID, row.AtMS)
			} else {
				w.add(`%s`, text)
			}
		}
	}
	w.add(`</table></div>`)
}
