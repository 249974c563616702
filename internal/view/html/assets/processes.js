import { peek, unpack } from "./blocks.js";
import { clamp } from "./format.js";
import { moveCursor, showSpan, state, update, visibleSpan } from "./state.js";

export const flag = { failed: 1, leaked: 2, unended: 4 };

// An array for each column, indexed by the process's number. See waterfall.go.
export const processes = { count: 0, perBlock: 1 };

// The steps of the critical path, in order of time.
export const steps = { count: 0 };

export async function loadProcesses() {
  const buffer = await (await unpack("bars")).arrayBuffer();
  const columns = [
    [processes, Float64Array, "start", "end"],
    [steps, Float64Array, "start", "end"],
    [steps, Int32Array, "process"],
    [processes, Int32Array, "parent", "lane", "byLane"],
    [processes, Uint8Array, "color", "flags"],
  ];
  let offset = 0;
  for (const [table, Column, ...names] of columns) {
    for (const name of names) {
      table[name] = new Column(buffer, offset, table.count);
      offset += table[name].byteLength;
    }
  }
}

// detailsOf returns undefined until the block is unpacked.
export const detailsOf = (p) => peek(`details-${Math.floor(p / processes.perBlock)}`)?.[p % processes.perBlock];

export const has = (p, wanted) => (processes.flags[p] & wanted) !== 0;

export const lifetime = (p) => processes.end[p] - processes.start[p];

export const isAlive = (p, ms) => processes.start[p] <= ms && (ms < processes.end[p] || has(p, flag.unended));

// ancestors returns up to limit of them, the parent first.
export function ancestors(p, limit) {
  const found = [];
  for (let above = processes.parent[p]; above >= 0 && found.length < limit; above = processes.parent[above]) found.push(above);
  return found;
}

export function zoomTo(p, margin = 0.05) {
  showSpan(processes.start[p] - lifetime(p) * margin, lifetime(p) * (1 + 2 * margin));
}

// visit selects a process, and moves the cursor and the view as far as it takes to see it.
export function visit(p) {
  if (p < 0 || p >= processes.count) return;
  moveCursor(clamp(state.cursor, processes.start[p], processes.end[p] - lifetime(p) / 1000));
  if (lifetime(p) > 0 && lifetime(p) < visibleSpan() / 300) zoomTo(p, 20);
  update({ selected: p });
}
