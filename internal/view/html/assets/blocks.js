import { byId, showFailure } from "./dom.js";
import { update } from "./state.js";

// The data is in gzipped blocks at the end of the file. The page starts before the browser has read them all.

async function packedBlock(name) {
  for (;;) {
    const whole = document.readyState !== "loading";
    const holder = byId(`block-${name}`);
    if (holder?.nextSibling) return holder.textContent;
    if (whole) throw new Error("the file is cut short.");
    await new Promise((resume) => setTimeout(resume, 10));
  }
}

export async function unpack(name) {
  const text = atob(await packedBlock(name));
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  return new Response(new Response(packed).body.pipeThrough(new DecompressionStream("gzip")));
}

export const unpackJSON = async (name) => (await unpack(name)).json();

const unpacked = new Map();
const blocksKept = 48;
const keptAtLeastMS = 2000;

// peek returns a block if it is at hand. If not, the page is drawn again once it is.
export function peek(name) {
  const now = performance.now();
  if (!unpacked.has(name)) {
    for (const [other, { used }] of unpacked) {
      if (unpacked.size > blocksKept && now - used > keptAtLeastMS) unpacked.delete(other);
    }
    const entry = {};
    unpacked.set(name, entry);
    unpackJSON(name).then((value) => {
      entry.value = value;
      update();
    }, showFailure);
  }
  return Object.assign(unpacked.get(name), { used: now }).value;
}
