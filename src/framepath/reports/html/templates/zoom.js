"use strict";

// As in plotly.py.
const TICKS_A_SECOND = 10000;
const US_PER_MS = 1000;
// A view is cut into this many stretches, and the lowest and highest frame of each is drawn.
const STRETCHES = 1200;
const FEW_FRAMES = 150;
const NARROWEST_S = 1 / TICKS_A_SECOND;

async function unpack({ packed, ...rest }) {
  const deflated = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const size = planes.length / 4;
  const rows = new Float32Array(planes.map((_, at) => planes[(at % 4) * size + (at >> 2)]).buffer);
  const [steps, valuesUs, noteOf] = [0, 1, 2].map((row) => rows.subarray((row * size) / 3, ((row + 1) * size) / 3));
  let ticks = 0;
  const time = Float64Array.from(steps, (step) => (ticks += step) / TICKS_A_SECOND);
  return { ...rest, time, ms: Float64Array.from(valuesUs, (us) => us / US_PER_MS), noteOf };
}

function firstFrom(time, seconds) {
  let [low, high] = [0, time.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (time[middle] < seconds) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The rows of each stretch's lowest and highest value, so that no spike is lost, and of one gap if it has any.
function thinned(ms, start, end, stretches = STRETCHES) {
  const size = end - start > 2 * stretches ? Math.ceil((end - start) / stretches) : 1;
  const rows = [];
  for (let first = start; first < end; first += size) {
    let lowest, highest, gap;
    for (let row = first; row < Math.min(first + size, end); row++) {
      if (Number.isNaN(ms[row])) gap = row;
      else {
        if (!(ms[lowest] <= ms[row])) lowest = row;
        if (!(ms[highest] >= ms[row])) highest = row;
      }
    }
    rows.push(...[...new Set([lowest, highest, gap])].filter((row) => row !== undefined).sort((a, b) => a - b));
  }
  return rows;
}

// When a frame came, with any pauses that the chart leaves out, and what is known of it.
function about({ time, stretches, notes, noteOf }, row) {
  const [drawnFrom, trulyFrom] = stretches.findLast(([start]) => start <= time[row] + NARROWEST_S) ?? [0, 0];
  return `at ${(time[row] - drawnFrom + trulyFrom).toFixed(3)} s${notes[noteOf[row]]}`;
}

// The part of a chart's time that is in view. `series` has each trace's unpacked samples, where it has any.
class Zoom {
  constructor(chart, series, redraw) {
    Object.assign(this, { series, redraw, counted: [] });
    const times = series.filter(Boolean).flatMap(({ time }) => [time[0], time.at(-1)]);
    const margin = (Math.max(...times) - Math.min(...times)) / 100 || 0.01;
    this.range = this.whole = [Math.min(...times) - margin, Math.max(...times) + margin];
    this.status = element("p", { className: "in-view", role: "status" });
    const actions = [
      ["Zoom in", ["+", "="], () => this.around(this.nearest(this.centre), this.width / 2)],
      ["Zoom out", ["-"], () => this.around(this.centre, this.width * 2)],
      ["Earlier", ["ArrowLeft"], () => this.around(this.centre - this.width / 4, this.width)],
      ["Later", ["ArrowRight"], () => this.around(this.centre + this.width / 4, this.width)],
      ["Worst frame", ["w"], () => this.toWorst()],
      ["Show all", ["0"], () => this.show(this.whole)],
    ];
    const hint = element("small", {}, "Or drag across the chart. Keys: + − ← → W 0");
    const buttons = actions.map(([name, , onclick]) => element("button", { onclick }, name));
    chart.before(element("div", { className: "zoom" }, ...buttons, ...(touch ? [] : [hint])));
    chart.after(this.status);
    chart.tabIndex = 0;
    chart.closest("figure").addEventListener("keydown", (event) => {
      const action = actions.find(([, keys]) => keys.includes(event.key) || keys.includes(event.key.toLowerCase()));
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action[2]();
    });
  }

  get width() { return this.range[1] - this.range[0]; }
  get centre() { return this.range[0] + this.width / 2; }

  show(range) {
    this.range = range;
    this.redraw();
  }

  around(centre, width) {
    const [first, last] = this.whole;
    const half = Math.max(width, NARROWEST_S) / 2;
    const middle = Math.min(Math.max(centre, first), last);
    this.show(2 * half >= last - first ? this.whole : [middle - half, middle + half]);
  }

  // The middle of a run may lie between two blocks, where there is nothing to zoom in on.
  nearest(seconds) {
    const near = this.counted.flatMap(({ time }) => [-1, 0].map((step) => time[firstFrom(time, seconds) + step]));
    return near.filter(Number.isFinite).sort((a, b) => Math.abs(a - seconds) - Math.abs(b - seconds))[0] ?? seconds;
  }

  // The worst is the frame furthest above its own series' typical time.
  framesIn([from, to]) {
    let [count, worst] = [0, undefined];
    for (const samples of this.counted) {
      const { time, ms, typical_ms } = samples;
      for (let row = firstFrom(time, from); time[row] <= to; row++) {
        if (Number.isNaN(ms[row])) continue;
        const excess = ms[row] - typical_ms;
        if (!(worst?.excess >= excess)) worst = { excess, ms: ms[row], seconds: time[row], samples, row };
        count++;
      }
    }
    return { count, worst };
  }

  toWorst() {
    const worst = this.framesIn(this.range).worst ?? this.framesIn(this.whole).worst;
    if (worst) this.around(worst.seconds, Math.min(this.width, Math.max(0.25, (4 * worst.ms) / 1000)));
  }

  // Gives a figure its points for the view.
  fill({ data, layout }) {
    // A hidden line's frames are not in view. Another line of the same frames stands in for it.
    const shown = this.series.filter((each, place) => each && data[place].visible !== false);
    this.counted = shown.some((each) => each.counted) ? shown.filter((each) => each.counted) : shown.slice(0, 1);
    const { count, worst } = this.framesIn(this.range);
    this.series.forEach((samples, place) => {
      if (!samples) return;
      const { time, ms } = samples;
      const [start, end] = this.range.map((seconds) => firstFrom(time, seconds));
      // One frame either side of the view, so that the line runs to its edges.
      const rows = thinned(ms, Math.max(start - 1, 0), Math.min(end + 1, time.length));
      const each = (read) => rows.map(read);
      Object.assign(data[place], { x: each((r) => time[r]), y: each((r) => ms[r]), text: each((r) => about(samples, r)) });
      if (rows.length <= FEW_FRAMES) data[place].marker.size = 7;
    });
    layout.xaxis.range = [...this.range];
    const frame = worst && `${worst.ms.toFixed(3)} ms ${about(worst.samples, worst.row)}.`;
    const many = `${count.toLocaleString("en")} frames are in view. The worst took ${frame}`;
    this.status.textContent = ["No frame is in view.", `One frame is in view. It took ${frame}`][count] ?? many;
  }
}
