import { unpackJSON } from "./blocks.js";
import { byId, showFailure } from "./dom.js";
import { lastUpTo, number } from "./format.js";
import { plainText, showScreen } from "./output.js";
import { processes, visit } from "./processes.js";
import { moveCursor, state, update } from "./state.js";

// Found is the matches in one pane, and the controls that step through them.
class Found {
  constructor(id, go) {
    Object.assign(this, { controls: byId(id), go });
    [this.label, this.back, this.forward] = this.controls.children;
    this.back.onclick = () => this.step(-1);
    this.forward.onclick = () => this.step(1);
    this.clear();
  }

  clear() {
    Object.assign(this, { matches: [], position: -1 });
    this.controls.hidden = true;
  }

  show(finished = this.finished) {
    const count = this.matches.length;
    const place = this.position >= 0 ? `${number(this.position + 1)} of ` : "";
    this.label.textContent = `${place}${number(count)} ${count === 1 ? "match" : "matches"}${finished ? "" : " so far"}`;
    this.finished = finished;
    this.controls.hidden = false;
    this.back.disabled = this.forward.disabled = count === 0;
  }

  step(by) {
    const count = this.matches.length;
    if (count === 0) return;
    this.position = this.position < 0 && by < 0 ? count - 1 : (this.position + by + count) % count;
    this.go(this.matches[this.position]);
    this.show();
  }
}

// startSearch returns a function that steps through the matches: those in the output, or else the processes.
export function startSearch({ firstLines }) {
  const input = byId("search");
  const foundProcesses = new Found("found-processes", visit);
  const foundLines = new Found("found-lines", (n) => goToLine(n).catch(showFailure));
  let wantedLine = -1;
  let searching = Promise.resolve();

  async function goToLine(n) {
    wantedLine = n;
    const index = lastUpTo(firstLines, n);
    const { times } = await unpackJSON(`log-${index}`);
    if (wantedLine !== n) return;
    showScreen(false);
    moveCursor(times[n - firstLines[index]]);
    update({ foundLine: n });
  }

  // scan reads blocks one by one and keeps none. It gives up when the pattern changes.
  async function scan(kind, blockCount, found, pattern, collect) {
    for (let index = 0; index < blockCount; index++) {
      const block = await unpackJSON(`${kind}-${index}`);
      if (state.pattern !== pattern) return;
      collect(block, index);
      found.show(false);
      update();
    }
    found.show(true);
  }

  function search(query) {
    foundProcesses.clear();
    foundLines.clear();
    const pattern = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i") : null;
    const matching = pattern && new Uint8Array(processes.count);
    update({ pattern, matching, foundLine: -1 });
    if (!pattern) return;
    searching = Promise.all([
      scan("details", Math.ceil(processes.count / processes.perBlock), foundProcesses, pattern, (block, index) => {
        block.forEach(({ label, command, pid, outcome }, i) => {
          if (![label, command, outcome].some((text) => pattern.test(text)) && String(pid) !== query) return;
          matching[index * processes.perBlock + i] = 1;
          foundProcesses.matches.push(index * processes.perBlock + i);
        });
      }),
      scan("log", firstLines?.length ?? 0, foundLines, pattern, (block, index) => {
        block.lines.forEach((line, i) => pattern.test(plainText(line)) && foundLines.matches.push(firstLines[index] + i));
      }),
    ]).catch(showFailure);
  }

  async function step(by) {
    if (foundLines.matches.length === 0) await searching;
    (foundLines.matches.length > 0 ? foundLines : foundProcesses).step(by);
  }

  input.addEventListener("input", () => search(input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") input.blur();
  });
  return step;
}
