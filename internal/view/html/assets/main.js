import { peek } from "./blocks.js";
import { startCharts } from "./charts.js";
import { startControls } from "./controls.js";
import { byId, showFailure } from "./dom.js";
import { startInspector } from "./inspector.js";
import { startLog, startScreen } from "./output.js";
import { detailsOf, loadProcesses, processes, steps } from "./processes.js";
import { startSearch } from "./search.js";
import { onDraw, showSpan, update, wholeSpan } from "./state.js";
import { startWaterfall } from "./waterfall.js";

// Up to this many processes, each starts out with a row of its own.
const fewProcesses = 16;

async function main() {
  const run = JSON.parse(byId("run").textContent);
  Object.assign(processes, { count: run.processCount, perBlock: run.detailsPerBlock });
  steps.count = run.stepCount;
  // While the browser reads on, each wait for a block is long, so those of the first view are unpacked together.
  for (const index of [...(run.log.firstLines ?? []).keys()].slice(-2)) peek(`log-${index}`);
  if (run.selected >= 0) [0, run.selected].forEach(detailsOf);
  await loadProcesses();
  update({ end: run.end, cursor: run.cursor, selected: run.selected, packed: run.processCount > fewProcesses });
  showSpan(0, wholeSpan());
  startWaterfall(run.programs ?? []);
  startCharts(run.charts);
  startLog(run.log);
  startScreen(run.frameTimes, run.framesPerBlock);
  startInspector();
  startControls(startSearch(run.log));
  onDraw(() => (document.body.ariaBusy = false));
}

main().catch(showFailure);
