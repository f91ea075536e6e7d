// A track for each recording: where time went, as a legend and over time, with marks for
// compilations and events below. Dragging over a track chooses a range of time.
/** @import { Profile, Recording } from './model.js' */
/** @import { Counts } from './counts.js' */
/** @import { Scene } from './scene.js' */
import { colourOf, makeSwatch, readPalette } from './colours.js';
import { addTo, heaviestFirst } from './counts.js';
import { byId, fill, hideTooltip, inputById, make, prepareCanvas, showTooltip } from './dom.js';
import { capitalise, formatMoment, formatPlural, formatShare } from './format.js';
import { navigate } from './state.js';

// In pixels.
const GUTTER = 84, LANE = 14, AXIS = 18, NARROWEST_BIN = 3, SHORTEST_DRAG = 4, TICK_SPACING = 90;
// With fewer, the stacked bands would show mostly noise.
const SAMPLES_PER_BIN = 20;

/** @typedef {{start: number, end: number}} Span */
/** @typedef {{legend: HTMLElement, canvas: HTMLCanvasElement, tell?: (x: number, y: number) => (Node | string)[]}} Track */

/** @type {Track[]} */
const tracks = [];
/** @type {Span} of all recordings */
const wholeSpan = { start: Infinity, end: -Infinity };

/** @param {HTMLElement} canvas */
function timeScale(canvas) {
  const perPixel = (wholeSpan.end - wholeSpan.start) / Math.max(canvas.clientWidth - GUTTER, 1);
  return {
    perPixel,
    timeAt: (/** @type {number} */ x) => wholeSpan.start + (x - GUTTER) * perPixel,
    xOf: (/** @type {number} */ time) =>
      GUTTER + (Math.min(Math.max(time, wholeSpan.start), wholeSpan.end) - wholeSpan.start) / perPixel,
  };
}

/**
 * Each bin has a weight for each band. A wait is spread over the bins that it lasts through.
 * @param {Counts} counts
 * @param {number} binCount
 */
function fillBins({ recording, filter }, binCount) {
  const { time, weight, band, thread, isWait } = recording;
  const length = (wholeSpan.end - wholeSpan.start) / binCount;
  const bins = Array.from({ length: binCount }, () => recording.bands.map(() => 0));
  for (let i = 0; i < time.length; i++) {
    if (filter.threads && !filter.threads[thread[i]]) continue;
    const start = time[i] - wholeSpan.start;
    let bin = Math.min(Math.floor(start / length), binCount - 1);
    if (!isWait[i]) bins[bin][band[i]] += weight[i];
    for (; isWait[i] && bin < binCount && bin * length < start + weight[i]; bin++) {
      bins[bin][band[i]] += Math.min((bin + 1) * length, start + weight[i]) - Math.max(bin * length, start);
    }
  }
  return bins;
}

/** @param {number[]} weights */
const sumOf = weights => weights.reduce((sum, weight) => sum + weight, 0);

/**
 * @param {Recording} recording
 * @param {number[]} weights of each band
 * @param {boolean} isGuest
 */
function legendKeys({ bands }, weights, isGuest) {
  const whole = sumOf(weights);
  return bands.flatMap((band, i) => band.isGuest !== isGuest || !(weights[i] >= 0.0005 * whole && whole) ? [] :
    [make('span.key', makeSwatch(colourOf(band.name)), `${capitalise(band.name)} `, make('b', formatShare(weights[i], whole, 1)))]);
}

/**
 * @param {Track} track
 * @param {Counts} counts
 * @param {string} heading
 */
function showLegend(track, { recording, bands }, heading) {
  const guest = sumOf(bands.filter((_, i) => recording.bands[i].isGuest));
  fill(track.legend, [
    make('h2', heading),
    guest > 0 && make('span.group', make('span', "The program's code ", make('b', formatShare(guest, sumOf(bands), 1))),
      ...legendKeys(recording, bands, true)),
    ...legendKeys(recording, bands, false),
  ]);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {ReturnType<typeof timeScale>} scale
 * @param {number} y
 */
function drawAxis(context, scale, y) {
  const least = TICK_SPACING * scale.perPixel;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find(factor => power * factor >= least) ?? 10);
  const digits = Math.max(9 - Math.floor(Math.log10(step)), 0);
  for (let time = Math.ceil(wholeSpan.start / step) * step; time < wholeSpan.end - least / 2; time += step) {
    context.fillRect(Math.round(scale.xOf(time)), y, 1, 5);
    context.fillText(`${(time / 1e9).toFixed(digits)} s`, scale.xOf(time) + 4, y + 10);
  }
}

/**
 * The lanes of marks. A mark is drawn once for each pixel and colour, however many fall there.
 * @param {Scene} scene
 * @param {Counts} counts
 */
function lanesOf({ profile, isDiff }, { side }) {
  const compiled = side.compilations.map(({ time, fn, tier }) =>
    ({ time, fn, what: profile.tiers[tier].name, colour: colourOf(profile.tiers[tier].name) }));
  const events = side.events.map(({ time, fn, kind, reason }) =>
    ({ time, fn, what: reason ? `${kind}: ${reason}` : kind, colour: kind === 'deopt' ? 'slower' : 'faint' }));
  return [{ label: 'Compiled', noun: 'compilation', marks: compiled },
    { label: 'Deoptimised', noun: 'deoptimisation', marks: events.filter(mark => mark.colour === 'slower') },
    { label: 'Other events', noun: 'event', marks: events.filter(mark => mark.colour !== 'slower' && !isDiff) }]
    .map(lane => ({ ...lane, marks: lane.marks.filter(mark => mark.time >= wholeSpan.start - 1e6) }))
    .filter(lane => lane.marks.length);
}

/**
 * A mark's height tells how many fall on its pixel. The selected function's stand out.
 * @param {CanvasRenderingContext2D} context
 * @param {ReturnType<typeof lanesOf>[number]} lane
 * @param {{xOf: (time: number) => number, bottom: number, selected: number}} options
 */
function drawLane(context, lane, { xOf, bottom, selected }) {
  const paint = readPalette();
  /** @type {Map<number, Map<string, number>>} */
  const columns = new Map();
  for (const mark of lane.marks) {
    const x = NARROWEST_BIN * Math.floor(xOf(mark.time) / NARROWEST_BIN);
    addTo(columns.get(x) ?? columns.set(x, new Map()).get(x) ?? new Map(), mark.colour, 1);
  }
  const most = Math.max(...[...columns.values()].map(column => sumOf([...column.values()])));
  for (const [x, column] of columns) {
    const count = sumOf([...column.values()]);
    const height = 4 + (LANE - 7) * Math.sqrt(count / most);
    let y = bottom;
    for (const [colour, part] of [...column].sort()) {
      context.fillStyle = paint(colour);
      context.fillRect(x, y -= height * part / count, NARROWEST_BIN - 1, height * part / count);
    }
  }
  context.fillStyle = paint('text');
  for (const mark of lane.marks) {
    if (mark.fn === selected) context.fillRect(Math.floor(xOf(mark.time)), bottom - LANE + 2, 2, LANE - 1);
  }
  context.fillStyle = paint('faint');
  context.fillText(lane.label, 0, bottom - LANE / 2 + 2);
}

/**
 * @param {Scene} scene
 * @param {ReturnType<typeof lanesOf>[number]} lane
 * @param {Span} span
 */
function tellMarks({ profile }, lane, span) {
  const near = lane.marks.filter(mark => mark.time >= span.start && mark.time <= span.end);
  /** @type {Map<string, number>} */
  const kinds = new Map();
  for (const { fn, what } of near) {
    addTo(kinds, fn === undefined ? what : `${profile.functions[fn].shorter ?? profile.functions[fn].name}: ${what}`, 1);
  }
  const lines = heaviestFirst(kinds).slice(0, 6).map(([text, count]) => count > 1 ? `${text} (${count} times)` : text);
  return near.length ? [make('b', `${formatPlural(near.length, lane.noun)} near ${formatMoment(near[0].time)}`), ...lines] : [];
}

/**
 * @param {Track} track
 * @param {Scene} scene
 * @param {Counts} counts
 * @param {{bins: number[][], tallest: number, height: number, hasAxis: boolean}} plot
 */
function drawTrack(track, scene, counts, { bins, tallest, height, hasAxis }) {
  const { recording, filter } = counts;
  const lanes = recording.hasTimes ? lanesOf(scene, counts) : [];
  const bottom = height + LANE * lanes.length + 2;
  const width = track.canvas.clientWidth;
  const context = prepareCanvas(track.canvas, width, bottom + (hasAxis ? AXIS : 2));
  const scale = timeScale(track.canvas);
  const paint = readPalette();
  const binWidth = (width - GUTTER) / bins.length;
  const binLength = binWidth * scale.perPixel;
  bins.forEach((bin, i) => {
    const [left, right] = [i, i + 1].map(edge => Math.round(GUTTER + edge * binWidth));
    let y = height;
    bin.forEach((weight, band) => {
      const top = y - height * weight / tallest;
      context.fillStyle = paint(colourOf(recording.bands[band].name));
      context.fillRect(left, Math.round(top), right - left, Math.round(y) - Math.round(top));
      y = top;
    });
  });
  lanes.forEach((lane, i) => drawLane(context, lane, { ...scale, bottom: height + LANE * (i + 1), selected: scene.selected }));
  context.fillStyle = paint('faint');
  if (recording.unit !== 'events' && recording.hasTimes) {
    context.fillText(`${(tallest / binLength).toFixed(1)} ${recording.unit === 'cpu' ? 'cores' : 'threads'}`, 0, 7);
  }
  if (hasAxis && recording.hasTimes) drawAxis(context, scale, bottom);
  shadeOutside(context, [scale.xOf(filter.from), scale.xOf(filter.to)], width, bottom);

  track.tell = (x, y) => {
    const lane = lanes[Math.floor((y - height) / LANE)];
    if (lane) return tellMarks(scene, lane, { start: scale.timeAt(x - NARROWEST_BIN), end: scale.timeAt(x + NARROWEST_BIN) });
    const bin = bins[Math.floor((x - GUTTER) / binWidth)];
    return bin ? [make('b', formatMoment(scale.timeAt(x))), ...legendKeys(recording, bin, true), ...legendKeys(recording, bin, false)] : [];
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} edges
 * @param {number} width
 * @param {number} height
 */
function shadeOutside(context, [left, right], width, height) {
  if (left <= GUTTER && right >= width - 0.5) return;
  const paint = readPalette();
  context.fillStyle = paint('veil');
  context.fillRect(GUTTER, 0, left - GUTTER, height);
  context.fillRect(right, 0, width - right, height);
  context.strokeStyle = paint('accent');
  context.strokeRect(Math.round(left) + 0.5, 0.5, Math.round(right - left) - 1, height - 1);
}

/**
 * A range is rounded to what a pixel can tell, and is open at an end of the recording.
 * @param {HTMLElement} canvas
 * @param {number[]} edges
 */
function chooseRange(canvas, edges) {
  const { timeAt, perPixel } = timeScale(canvas);
  const digits = Math.min(Math.max(9 - Math.floor(Math.log10(perPixel)), 0), 9);
  const [from, to] = edges.sort((a, b) => a - b).map(x =>
    x <= GUTTER || x >= canvas.clientWidth ? '' : String(Number((timeAt(x) / 1e9).toFixed(digits))));
  navigate({ from, to });
}

/** @param {Track} track */
function listenToPointer(track) {
  const { canvas } = track;
  const band = make('div.dragged');
  let start = NaN;
  const stop = () => {
    start = NaN;
    band.remove();
  };
  canvas.onpointerdown = event => {
    if (event.button) return;
    start = Math.max(event.offsetX, GUTTER);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const lines = Number.isNaN(start) ? track.tell?.(event.offsetX, event.offsetY) : [];
    if (lines?.length) showTooltip(event.clientX, event.clientY, lines);
    else hideTooltip();
    if (Number.isNaN(start)) return;
    const x = Math.min(Math.max(event.offsetX, GUTTER), canvas.clientWidth);
    band.style.left = `${Math.min(start, x)}px`;
    band.style.width = `${Math.abs(x - start)}px`;
    canvas.after(band);
  };
  canvas.onpointerup = event => {
    const edges = [start, Math.max(event.offsetX, GUTTER)];
    stop();
    if (Math.abs(edges[1] - edges[0]) >= SHORTEST_DRAG) chooseRange(canvas, edges);
  };
  canvas.onpointercancel = stop;
  canvas.onpointerleave = hideTooltip;
  canvas.ondblclick = () => navigate({ from: '', to: '' });
}

/** @param {Profile} profile */
export function setUpTimeline({ recordings }) {
  for (const { time, weight, isWait } of recordings) {
    wholeSpan.start = Math.min(wholeSpan.start, time[0]);
    wholeSpan.end = time.reduce((end, it, i) => Math.max(end, it + (isWait[i] ? weight[i] : 0)), wholeSpan.end);
    const track = { legend: make('div.legend'), canvas: document.createElement('canvas') };
    track.canvas.setAttribute('role', 'img');
    track.canvas.setAttribute('aria-label', 'Timeline');
    tracks.push(track);
    listenToPointer(track);
    byId('tracks').append(track.legend, make('div.track', track.canvas));
  }
  wholeSpan.end = Math.max(wholeSpan.end, wholeSpan.start + 1e6);
  inputById('from').placeholder = (wholeSpan.start / 1e9).toFixed(2);
  inputById('to').placeholder = (wholeSpan.end / 1e9).toFixed(2);
  byId('range').onchange = () => navigate({ from: inputById('from').value, to: inputById('to').value });
  byId('whole').onclick = () => navigate({ from: '', to: '' });
}

/** @param {Scene} scene */
export function showTimeline(scene) {
  const { allCounts, isDiff, state } = scene;
  // A wait has its exact length, so wall time needs no wide bins.
  const samples = Math.max(...allCounts.map(({ recording }) => recording.unit === 'wall' ? Infinity : recording.time.length));
  const room = (tracks[0].canvas.clientWidth - GUTTER) / NARROWEST_BIN;
  const allBins = allCounts.map(counts => fillBins(counts, Math.max(Math.floor(Math.min(room, samples / SAMPLES_PER_BIN)), 1)));
  const tallest = Math.max(...allBins.flat().map(sumOf), 1);
  allCounts.forEach((counts, i) => {
    showLegend(tracks[i], counts, isDiff ? ['Before', 'After'][i] : 'Where time went');
    drawTrack(tracks[i], scene, counts, { bins: allBins[i], tallest, height: isDiff ? 36 : 72, hasAxis: i === tracks.length - 1 });
  });
  inputById('from').value = state.from;
  inputById('to').value = state.to;
  inputById('whole').disabled = !state.from && !state.to;
}
