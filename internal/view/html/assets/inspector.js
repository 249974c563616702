import { byId, element } from "./dom.js";
import { bytes, clock, countUpTo, duration, number } from "./format.js";
import { ancestors, detailsOf, flag, has, isAlive, lifetime, processes, visit } from "./processes.js";
import { onDraw, state } from "./state.js";

const ancestorsListed = 12;
const aliveListed = 100;

export function startInspector() {
  redrawOnChange("selection", () => [state.selected], drawDetails);
  redrawOnChange("alive", () => [state.cursor, state.selected], drawAlive);
}

// redrawOnChange leaves a pane alone while its inputs stay the same, to keep its focus and selection.
// draw returns nothing while it waits for a block.
function redrawOnChange(id, inputs, draw) {
  let drawn = null;
  onDraw(() => {
    const nodes = drawn !== inputs().join() && draw();
    if (!nodes) return;
    drawn = inputs().join();
    byId(id).replaceChildren(...nodes);
  });
}

const linkTo = (p) => element("button", { className: "link", onclick: () => visit(p) }, detailsOf(p).label);

const allUnpacked = (some) => some.map(detailsOf).every(Boolean);

function drawDetails() {
  const p = state.selected;
  if (p < 0) return [element("p", { className: "muted" }, "Click a process for its details.")];
  const chain = ancestors(p, ancestorsListed).reverse();
  if (!allUnpacked([p, ...chain])) return null;
  const { label, command, pid, outcome, facts } = detailsOf(p);
  const parents = chain.flatMap((above, i) => [i > 0 ? " › " : processes.parent[above] >= 0 ? "… › " : "", linkTo(above)]);
  const rows = [
    ["Ran", `${has(p, flag.unended) ? "at least " : ""}${duration(lifetime(p))}, from ${clock(processes.start[p])}`],
    ...(chain.length > 0 ? [["Parents", ...parents]] : []),
    ...facts,
    ["PID", String(pid)],
  ];
  const tone = has(p, flag.leaked) ? "warning" : has(p, flag.failed) ? "bad" : "";
  return [
    element("h3", {}, label, " ", element("span", { className: `badge ${tone}` }, outcome)),
    element("code", {}, command),
    element("dl", {}, ...rows.flatMap(([name, ...value]) => [element("dt", {}, name), element("dd", {}, ...value)])),
  ];
}

function drawAlive() {
  const depths = new Map();
  let count = 0;
  for (let p = 0; p < processes.count; p++) {
    if (isAlive(p, state.cursor) && count++ < aliveListed) depths.set(p, (depths.get(processes.parent[p]) ?? -1) + 1);
  }
  if (!allUnpacked([...depths.keys()])) return null;
  const items = [...depths].map(([p, depth]) => {
    const history = detailsOf(p).history ?? [];
    const resident = history[countUpTo(history.length, (i) => history[i][0], state.cursor) - 1]?.[2];
    const item = element("li", { className: p === state.selected ? "current" : "" },
      linkTo(p), element("span", { className: "muted" }, resident ? bytes(resident) : ""));
    item.style.paddingLeft = `${Math.min(depth, 12) * 10}px`;
    return item;
  });
  if (count > aliveListed) items.push(element("li", { className: "muted" }, `and ${number(count - aliveListed)} more`));
  return [element("h2", {}, `${count > 0 ? number(count) : "None"} seen alive at ${clock(state.cursor)}`), element("ul", {}, ...items)];
}
