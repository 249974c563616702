import { drawCursor, drawGrid, ticks } from "./axis.js";
import { byId, prepareCanvas, showTip, themeColors } from "./dom.js";
import { bytes, clamp, clock } from "./format.js";
import { onPointer } from "./gestures.js";
import { detailsOf } from "./processes.js";
import { moveCursor, onDraw, showSpan, state, timeAt, update, xOf } from "./state.js";

const axisHeight = 22;
const titleHeight = 18;
const chartHeight = 62; // page.css reserves the room for two, with the axis
const scaleLeft = 140;

export function startCharts({ cores, memoryBytes, coresAvailable, memoryLimit, marks }) {
  const canvas = byId("charts");
  const largest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0);
  const peak = largest(memoryBytes);
  // A limit far above the peak would flatten the chart.
  const limit = memoryLimit !== null && memoryLimit <= 2 * peak ? memoryLimit : 0;
  // So would the cores of a large host that the run barely used.
  const fullCores = Math.min(coresAvailable || Infinity, Math.max(Math.ceil(2 * largest(cores)), 1));
  const charts = [
    {
      name: "CPU", color: "cpu", values: cores, full: fullCores, own: ownCores,
      say: (n) => `${n.toFixed(1)} cores`,
      scale: `top: ${+fullCores.toFixed(1)}${coresAvailable ? ` of ${+coresAvailable.toFixed(2)}` : ""} cores`,
    },
    {
      name: "Memory", color: "memory", values: memoryBytes, full: Math.max(peak, limit, 1), own: (history, i) => history[i][2],
      say: bytes, scale: limit >= peak && limit > 0 ? `top: the limit, ${bytes(limit)}` : `top: ${bytes(peak)}`,
    },
  ];
  let range = null; // being dragged out, to zoom to

  onDraw(() => {
    const [width, height] = [byId("waterfall").clientWidth, axisHeight + charts.length * chartHeight];
    const pen = prepareCanvas(canvas, width, height);
    const color = themeColors();
    drawGrid(pen, color, width, height);
    pen.fillStyle = color("muted");
    for (const { x, label } of ticks(width)) {
      if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, axisHeight / 2);
    }
    charts.forEach((chart, i) => drawChart(pen, color, chart, axisHeight + i * chartHeight, width));
    drawMarks(pen, color, marks, width, height);
    if (range) {
      pen.fillStyle = color("range");
      pen.fillRect(xOf(range[0], width), 0, xOf(range[1], width) - xOf(range[0], width), height);
    }
    drawCursor(pen, color, width, height);
    canvas.ariaLabel = `At ${clock(state.cursor)}: ${readings(state.cursor).join(", ")}`;
  });

  const readings = (ms) => charts.map((chart) => `${chart.name} ${reading(chart, ms)}`);
  onPointer(canvas, {
    hover({ event, x, ms }) {
      const near = marks.filter(({ start, end }) => x > xOf(start, canvas.clientWidth) - 6 && x < xOf(end, canvas.clientWidth) + 6);
      showTip(event, clock(ms), ...readings(ms), ...[...new Set(near.map((mark) => mark.text))].slice(0, 5));
    },
    click: ({ ms }) => moveCursor(ms),
    drag(pressed, at) {
      if (pressed.y < axisHeight) return moveCursor(clamp(at.ms, state.from, state.to));
      range = [pressed.ms, clamp(at.ms, state.from, state.to)].sort((a, b) => a - b);
      update();
    },
    drop() {
      if (range) showSpan(range[0], range[1] - range[0]);
      range = null;
    },
  });
}

const sliceAt = (values, ms) => clamp(Math.floor((ms / state.end) * values.length), 0, values.length - 1);

function reading(chart, ms) {
  const value = chart.values[sliceAt(chart.values, ms)];
  return value === null ? "not measured" : chart.say(value);
}

// ownCores is a process's CPU use up to one of its readings, over enough of them to be steady.
function ownCores(history, i) {
  const [before, now] = [history[Math.max(i - 4, 0)], history[i]];
  return now[0] > before[0] && before[1] !== null ? (now[1] - before[1]) / (now[0] - before[0]) : null;
}

function drawChart(pen, color, chart, top, width) {
  const bottom = top + chartHeight;
  const yOf = (value) => bottom - Math.min(value / chart.full, 1) * (chartHeight - titleHeight);
  const [area, edge, unknown] = [new Path2D(), new Path2D(), new Path2D()];
  for (let x = 0, joined = false; x < Math.min(xOf(state.end, width), width); x++) {
    const covered = chart.values.slice(sliceAt(chart.values, timeAt(x, width)), sliceAt(chart.values, timeAt(x + 1, width)) + 1);
    const measured = covered.filter((value) => value !== null);
    if (measured.length > 0) {
      const y = yOf(Math.max(...measured));
      area.rect(x, y, 1, bottom - y);
      edge[joined ? "lineTo" : "moveTo"](x, y);
    } else if (x % 4 === 0) {
      unknown.rect(x, top + titleHeight, 1, chartHeight - titleHeight);
    }
    joined = measured.length > 0;
  }
  pen.fillStyle = color("border");
  pen.fill(unknown);
  pen.fillRect(0, top, width, 1);
  pen.fillStyle = pen.strokeStyle = color(chart.color);
  pen.globalAlpha = 0.28;
  pen.fill(area);
  pen.globalAlpha = 1;
  pen.stroke(edge);

  const history = (state.selected >= 0 && detailsOf(state.selected)?.history) || [];
  pen.beginPath();
  history.forEach(([ms], i) => {
    const value = chart.own(history, i);
    if (value !== null) pen.lineTo(xOf(ms, width), yOf(value));
  });
  pen.strokeStyle = color("text");
  pen.setLineDash([3, 2]);
  pen.stroke();
  pen.setLineDash([]);

  const middle = top + titleHeight / 2 + 2;
  pen.fillStyle = color("text");
  pen.fillText(`${chart.name}  ${reading(chart, state.cursor)}`, 8, middle);
  if (chart.values.some((value) => value !== null)) {
    pen.fillStyle = color("muted");
    pen.fillText(chart.scale, scaleLeft, middle);
  }
}

function drawMarks(pen, color, marks, width, height) {
  for (const { start, end } of marks) {
    const [left, right] = [Math.min(xOf(start, width), width - 1), xOf(end, width)];
    if (start > state.to || end < state.from) continue;
    pen.fillStyle = color(end > start ? "warning" : "bad");
    pen.globalAlpha = end > start ? 0.2 : 0.7;
    pen.fillRect(left, axisHeight, Math.max(right - left, 1), height);
    pen.globalAlpha = 1;
    pen.fill(new Path2D(`M${left - 4.5} ${axisHeight} h10 l-5 7 z`));
  }
}
