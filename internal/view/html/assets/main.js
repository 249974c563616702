import { unpackJSON } from "./blocks.js";
import { startCharts } from "./charts.js";
import { startControls } from "./controls.js";
import { showFailure } from "./dom.js";
import { startInspector } from "./inspector.js";
import { startLog, startScreen } from "./output.js";
import { loadProcesses } from "./processes.js";
import { startSearch } from "./search.js";
import { onDraw, update } from "./state.js";
import { startWaterfall } from "./waterfall.js";

// Up to this many processes, each starts out with a row of its own.
const fewProcesses = 16;

async function main() {
  const run = await unpackJSON("run");
  await loadProcesses(run);
  update({ end: run.end, to: run.end, cursor: run.end, selected: run.selected, packed: run.processCount > fewProcesses });
  startWaterfall(run.programs ?? []);
  startCharts(run.charts);
  startLog(run.log);
  startScreen(run.frameTimes, run.framesPerBlock);
  startInspector();
  startControls(startSearch(run.log));
  onDraw(() => (document.body.ariaBusy = false));
}

main().catch(showFailure);
