import { peek } from "./blocks.js";
import { byId, element } from "./dom.js";
import { clock, lastUpTo } from "./format.js";
import { Scroller } from "./scroller.js";
import { moveCursor, onDraw, state, update } from "./state.js";

const lineHeight = 18; // as in page.css

// A line is a string, or texts that alternate with indexes of styles. See lines.go.
export const plainText = (line) => (typeof line === "string" ? line : line.filter((_, i) => i % 2 === 0).join(""));

// styled returns the nodes of a line, with the matches of the search marked even where they cross styles.
function styled(line, styles) {
  const parts = typeof line === "string" ? [line, -1] : line;
  const matches = state.pattern ? [...plainText(line).matchAll(new RegExp(state.pattern, "gi"))].slice(0, 500) : [];
  const nodes = [];
  for (let i = 0, offset = 0; i < parts.length; offset += parts[i].length, i += 2) {
    const [text, span] = [parts[i], element("span")];
    Object.assign(span.style, styles?.[parts[i + 1]]);
    let done = 0;
    for (const match of matches) {
      const [from, to] = [Math.max(match.index - offset, 0), Math.min(match.index + match[0].length - offset, text.length)];
      if (from >= to) continue;
      span.append(text.slice(done, from), element("mark", {}, text.slice(from, to)));
      done = to;
    }
    span.append(text.slice(done));
    nodes.push(span);
  }
  return nodes;
}

export function startLog({ lineCount, firstLines, firstTimes }) {
  const scroller = new Scroller(byId("log"));
  const list = scroller.view.firstElementChild;
  // Rows are kept while they are in view, so that a selection of text survives scrolling.
  let rows = new Map();
  let pattern = null;
  // The log scrolls by itself only when its target differs from the one that it last followed.
  const target = () => `${state.cursor} ${state.foundLine} ${scroller.frame.offsetHeight}`;
  let followed = null;
  let matchUnseen = false;
  byId("no-output").hidden = lineCount > 0;

  // lastLineBy is undefined until the block is unpacked.
  function lastLineBy(ms) {
    const index = lastUpTo(firstTimes ?? [], ms);
    if (index < 0) return -1;
    const block = peek(`log-${index}`);
    return block && firstLines[index] + lastUpTo(block.times, ms);
  }

  function makeRow(n) {
    const index = lastUpTo(firstLines, n);
    const block = peek(`log-${index}`);
    if (!block) return null;
    const ms = block.times[n - firstLines[index]];
    const onclick = () => {
      moveCursor(ms);
      followed = target();
    };
    const time = element("time", { onclick, title: `Line ${n + 1}. Click to move the cursor here.` }, clock(ms));
    return element("div", { className: "line" }, time, element("code", {}, ...styled(block.lines[n - firstLines[index]], block.styles)));
  }

  onDraw(() => {
    if (scroller.frame.hidden) return (followed = null);
    scroller.setTotal(lineCount * lineHeight + 8);
    const reached = lastLineBy(state.cursor);
    if (reached === undefined) return;
    if (followed !== target()) {
      followed = target();
      matchUnseen = state.foundLine >= 0;
      if (matchUnseen) scroller.reveal(state.foundLine * lineHeight, lineHeight);
      else scroller.scrollTo((reached + 4) * lineHeight - scroller.height);
    }
    if (pattern !== state.pattern) [pattern, rows] = [state.pattern, new Map()];
    const first = Math.floor(scroller.offset / lineHeight);
    const end = Math.min(first + Math.ceil(scroller.height / lineHeight) + 1, lineCount);
    const wanted = new Map();
    for (let n = first; n < end; n++) {
      const row = rows.get(n) ?? makeRow(n);
      if (!row) return;
      row.classList.toggle("later", n > reached);
      row.classList.toggle("current", n === (state.foundLine >= 0 ? state.foundLine : reached));
      wanted.set(n, row);
    }
    rows = wanted;
    keepOnly(list, [...rows.values()]);
    list.style.marginTop = `${first * lineHeight - scroller.offset}px`;
    if (matchUnseen) revealSideways(scroller.frame, list.querySelector(".current mark"));
    matchUnseen = false;
  });
}

function revealSideways(frame, node) {
  if (!node) return;
  const right = node.getBoundingClientRect().right - frame.getBoundingClientRect().left + frame.scrollLeft;
  frame.scrollLeft = right < frame.clientWidth ? 0 : right - frame.clientWidth * 0.7;
}

// keepOnly makes nodes the children of parent, without moving those that already are.
function keepOnly(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
}

// startScreen shows the terminal as it stood at the cursor, for output that redraws itself.
export function startScreen(frameTimes, framesPerBlock) {
  const screen = byId("screen");
  let shown = null;
  byId("output-modes").hidden = frameTimes === null;
  byId("show-log").onclick = () => showScreen(false);
  byId("show-screen").onclick = () => showScreen(true);
  onDraw(() => {
    if (screen.hidden) return;
    const index = lastUpTo(frameTimes, state.cursor);
    const frame = index < 0 ? {} : peek(`frames-${Math.floor(index / framesPerBlock)}`)?.[index % framesPerBlock];
    if (!frame || frame === shown) return;
    shown = frame;
    screen.replaceChildren(...(frame.lines ?? []).map((line) => element("div", { className: "line" }, ...styled(line, frame.styles))));
    screen.scrollTop = screen.scrollHeight;
  });
}

export function showScreen(wanted) {
  byId("screen").hidden = !wanted;
  byId("log").hidden = wanted;
  byId("show-screen").ariaPressed = wanted;
  byId("show-log").ariaPressed = !wanted;
  update();
}
