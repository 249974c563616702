//go:build unix

package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/capture/capture/internal/testkit"
	"github.com/capture/capture/internal/testkit/browser"
	"github.com/capture/capture/record"
)

// A page is an export that is open in a tab of its own.
type page struct {
	*sandbox
	tab context.Context
}

// TestPage starts one browser for all its parts. Each part also fails on a script
// error, a refusal by the page's content policy, or a request.
func TestPage(t *testing.T) {
	t.Parallel()
	testkit.Need(t, browser.Program)
	first, end, err := browser.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer end()
	for name, part := range map[string]func(page){
		"opens on the failure":          page.opensOnTheFailure,
		"has one cursor":                page.hasOneCursor,
		"zooms and selects":             page.zoomsAndSelects,
		"follows the theme":             page.followsTheTheme,
		"enlarges a pane":               page.enlargesAPane,
		"fits a phone":                  page.fitsAPhone,
		"searches a long run":           page.searchesALongRun,
		"keeps text as text":            page.keepsTextAsText,
		"says what is unknown":          page.saysWhatIsUnknown,
		"survives a tangled tree":       page.survivesATangledTree,
		"says that its own file is cut": page.saysThatItIsCut,
		"reads without scripts":         page.readsWithoutScripts,
		"shows a real run":              page.showsARealRun,
	} {
		t.Run(name, func(t *testing.T) {
			tab, closeTab := chromedp.NewContext(first)
			defer closeTab()
			p := page{newSandbox(t), tab}
			faults := p.listenForFaults()
			p.do(chromedp.EmulateViewport(1440, 900))
			part(p)
			equal(t, "faults", faults(), "")
		})
	}
}

func (p page) listenForFaults() func() string {
	var mu sync.Mutex
	var faults strings.Builder
	err := chromedp.Listen(p.tab, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			fmt.Fprintf(&faults, "%+v\n", event.ExceptionDetails.Exception)
		case *log.EventEntryAdded:
			if event.Entry.Level == "error" {
				fmt.Fprintln(&faults, event.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; url != browser.URL(p.path("page.html")) && !strings.HasPrefix(url, "data:") {
				fmt.Fprintln(&faults, "request for", url)
			}
		}
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return faults.String()
	}
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.tab, testkit.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func (p page) export() {
	p.t.Helper()
	if got := p.capture("export", "c", "-o", "page.html"); got.status != 0 {
		p.t.Fatal(got.stderr)
	}
}

func (p page) navigate() { p.do(chromedp.Navigate(browser.URL(p.path("page.html")))) }

func (p page) open(records ...record.Record) {
	p.t.Helper()
	if len(records) > 0 {
		p.compose("c", records...)
	}
	p.export()
	p.navigate()
	p.yields(`document.body.ariaBusy`, "false")
}

func (p page) evaluate(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.tab, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p page) yields(expression string, texts ...string) {
	p.t.Helper()
	awaitTexts(p.t, func() string { return p.evaluate(expression) }, texts)
}

func (p page) shows(selector string, texts ...string) {
	p.t.Helper()
	p.yields(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((node) => node.innerText).join("\n")`, selector), texts...)
}

func (p page) click(selector string) { p.do(chromedp.Click(chromedp.CSS(selector))) }

func (p page) press(keys string) { p.do(chromedp.KeyEvent(keys)) }

// search deletes the slash, which chromedp types even though the page has taken the key.
func (p page) search(text string) { p.press("/" + kb.Backspace + text + kb.Enter) }

// point returns the place on a canvas at a fraction of its width, and some pixels down.
func (p page) point(selector string, across, down float64) (x, y float64) {
	edge := func(name string) float64 {
		value, _ := strconv.ParseFloat(p.evaluate(fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().%s`, selector, name)), 64)
		return value
	}
	return edge("left") + across*edge("width"), edge("top") + down
}

func (p page) clickAt(selector string, across, down float64) {
	p.do(chromedp.MouseClickXY(p.point(selector, across, down)))
}

// rowMiddle is how far down the waterfall a row is.
func rowMiddle(row float64) float64 { return 13 + 20*row }

func (p page) opensOnTheFailure() {
	p.open(failedBuild()...)
	p.shows("header", "exit 2", "make all", "16m40s", "70 MiB", "traced")
	p.shows("#findings", "Failed with exit 2", "ld main.o")
	p.shows("#selection", "ld", "exit 1", "make all")
	p.shows("#log", "compiling", "compiled", "undefined symbol", "!stolen", "!10%")
	p.yields(`[...document.querySelectorAll("#log span")].filter((span) => getComputedStyle(span).color === "rgb(255, 123, 114)").map((span) => span.innerText)`,
		"undefined", "!symbol")
}

func (p page) hasOneCursor() {
	p.open(failedBuild()...)
	p.clickAt("#charts", 0.155, 50)
	p.shows("#clock", "2:3")
	p.yields(`document.querySelector("#charts").ariaLabel`, "Memory 70 MiB")
	p.shows("#alive", "cc1 parser.c", "64 MiB", "!ld")
	p.shows("#log .later", "compiled", "undefined", "!compiling")
	p.click("#show-screen")
	p.shows("#screen", "10%", "!compiled")
	p.click("#show-log")
	p.shows("#log", "undefined")
	p.click("#log .line:last-child time")
	p.shows("#clock", "15:00.000")
	p.shows("#alive", "ld", "!cc1")
	p.click("#clock")
	p.press(kb.Home + kb.ArrowRight)
	p.shows("#clock", "0:10.150")
	p.press(" ")
	p.shows("#clock", "!0:10.150")
}

func (p page) zoomsAndSelects() {
	p.open(failedBuild()...)
	p.clickAt("#waterfall canvas", 0.2, rowMiddle(1))
	p.shows("#selection", "cc1 -O2 parser.c", "exit 0", "3m20s", "64 MiB")
	p.press("p")
	p.shows("#selection h3", "make all")
	p.press(kb.ArrowDown + kb.ArrowDown)
	p.shows("#selection h3", "ld")

	// Zoomed to about 810 to 910 s, with the two children of make in one lane.
	fromX, y := p.point("#charts", 0.8, 50)
	toX, _ := p.point("#charts", 0.9, 50)
	p.do(chromedp.DragAndDropXY(fromX, y, toX, y))
	p.press("r" + kb.Escape)
	p.shows("#selection", "Click a process")
	p.clickAt("#waterfall canvas", 0.25, rowMiddle(1))
	p.shows("#selection h3", "ld")
	p.shows("#clock", "13:5")
	p.press("0")
	p.clickAt("#waterfall canvas", 0.25, rowMiddle(1))
	p.shows("#selection h3", "cc1")
	p.click(`#findings [data-process="2"]`)
	p.shows("#selection h3", "ld")
}

func (p page) followsTheTheme() {
	const background = `getComputedStyle(document.querySelector("#timeline")).backgroundColor`
	p.open(failedBuild()...)
	p.yields(background, "rgb(255, 255, 255)")
	dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	if _, err := chromedp.Call(p.tab, emulation.SetEmulatedMedia, dark); err != nil {
		p.t.Fatal(err)
	}
	p.yields(background, "rgb(23, 27, 34)")
	p.press("t")
	p.yields(background, "rgb(255, 255, 255)")
}

func (p page) enlargesAPane() {
	const roomy = `document.querySelector("#log").clientHeight > 500`
	p.open(failedBuild()...)
	for _, want := range []string{"true", "false"} {
		p.click("#output .enlarge")
		p.yields(roomy, want)
	}
}

func (p page) fitsAPhone() {
	p.do(chromedp.EmulateViewport(360, 740))
	header := makeHeader()
	header.Argv = []string{strings.Repeat("long", 200)}
	p.open(append([]record.Record{header, printed(0, record.Stdout, strings.Repeat("wide", 200))}, failedBuild()...)...)
	p.shows("#log", "undefined symbol")
	p.yields(`document.documentElement.scrollWidth <= innerWidth`, "true")
}

// searchesALongRun has many blocks of each kind, and a log too tall for an unscaled scroll bar.
func (p page) searchesALongRun() {
	records := []record.Record{spawned(0, 1, 0, "make", "all")}
	for id := 2; id < 1000; id++ {
		text := fmt.Sprintf("unit %d\n%s", id, strings.Repeat(".\n", 250))
		if id == 123 || id == 877 {
			text = strings.Repeat("far ", 100) + "\x1b[1mNee\x1b[mdle (" + text
		}
		at := float64(id) * 1000
		records = append(records, spawned(at, id, 1, "cc", fmt.Sprintf("unit%d.c", id)), printed(at, record.Stdout, text), exited(at+500, id, 0))
	}
	p.open(append(records, printed(1000e3, record.Stdout, "the end\n"))...)
	p.shows("#log", "the end")
	p.search("needle (")
	p.shows("#found-lines", "1 of 2 matches", "!so far")
	p.shows("#log .current", "unit 123")
	p.shows("#log mark", "Nee\ndle (")
	p.shows("#clock", "2:03.000")
	p.yields(`document.querySelector("#log mark").getBoundingClientRect().right < document.querySelector("#log").getBoundingClientRect().right`, "true")
	p.press(kb.Escape + "n")
	p.shows("#log .current", "unit 877")
	p.search("unit700.c")
	p.shows("#found-processes", "1 of 1 match")
	p.shows("#selection", "cc unit700.c")
	p.evaluate(`document.querySelector("#log").scrollTop = 0`)
	p.shows("#log", "unit 2\n")
	p.evaluate(`document.querySelector("#log").scrollTop = 1e9`)
	p.shows("#log", "the end")
}

func (p page) keepsTextAsText() {
	const markup = `"'></script><!--<img src=x id=injected>${script}%s`
	header := makeHeader()
	header.Argv, header.Cwd, header.RunName, header.Labels = []string{"</title>" + markup}, markup, markup, map[string]string{markup: markup}
	root := spawned(0, 1, 0, markup, markup)
	root.Exe, root.Cwd = markup, markup
	p.open(header, root, printed(1, record.Stdout, markup+"\n"),
		&record.Stall{Stamp: stamp(2), Guess: markup, LastLines: []string{markup}, Processes: []record.Snapshot{{ID: 1, Command: markup}}},
		&record.Leak{Stamp: stamp(3), ID: 1, Program: root.Program, Ports: []string{markup}, Fate: markup},
		&record.End{Stamp: stamp(4), Reason: markup, Signal: markup, WallMS: 4})
	x, y := p.point("#waterfall canvas", 0.5, rowMiddle(0))
	p.do(chromedp.MouseEvent("mouseMoved", x, y))
	for _, selector := range []string{"header", "#findings", "#log", "#selection"} {
		p.shows(selector, markup)
	}
	p.shows("#tip", "injected")
	p.yields(`document.querySelectorAll("img, #injected").length === 0`, "true")
}

func (p page) saysWhatIsUnknown() {
	p.open(makeHeader())
	p.shows("header", "incomplete", "unknown", "!0 B")
	p.yields(`document.querySelector("#charts").ariaLabel`, "CPU not measured", "Memory not measured")
	p.press("frp" + kb.ArrowDown + "+a0")
	p.search("x")
	p.shows("#found-lines", "0 matches")
}

func (p page) survivesATangledTree() {
	const depth = 10000
	var records []record.Record
	for id := 1; id <= depth; id++ {
		records = append(records, spawned(float64(id), id, id-1, "sh", fmt.Sprint("level", id)))
	}
	p.open(append(records, spawned(1, depth+1, depth+2, "chicken"), spawned(1, depth+2, depth+1, "egg"))...)
	p.shows("#alive", "10,002")
	p.search("level10000")
	p.shows("#selection", "level10000", "… › ", "level9999")
}

func (p page) saysThatItIsCut() {
	p.compose("c", failedBuild()...)
	p.export()
	whole := p.read("page.html")
	p.write("page.html", whole[:strings.Index(whole, `id="block-log-0"`)+30])
	p.navigate()
	p.shows("#failure", "cut short")
}

func (p page) readsWithoutScripts() {
	if _, err := chromedp.Call(p.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		p.t.Fatal(err)
	}
	p.compose("c", failedBuild()...)
	p.export()
	p.navigate()
	p.shows("#findings", "need JavaScript", "Failed with exit 2")
}

func (p page) showsARealRun() {
	p.sh(`$R sh -c 'echo begun; sleep 1; exit 3'`)
	p.open()
	p.shows("header", "exit 3")
	p.shows("#log", "begun")
	p.search("sleep")
	p.shows("#found-processes", "1 of 2")
	p.press(kb.Enter)
	p.shows("#selection h3", "sleep")
}

// awaitTexts waits until what look returns has each text, and none of those that begin with "!".
func awaitTexts(t *testing.T, look func() string, texts []string) {
	t.Helper()
	for deadline := time.Now().Add(testkit.Patience); ; time.Sleep(10 * time.Millisecond) {
		seen, right := look(), true
		for _, text := range texts {
			text, absent := strings.CutPrefix(text, "!")
			right = right && strings.Contains(seen, text) != absent
		}
		if right {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("want %q in:\n%s", texts, seen)
		}
	}
}
