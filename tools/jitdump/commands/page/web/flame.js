// Draws the flame graph, and answers the pointer and the keys. Callees hang below their callers.
/** @import { Box, Graph } from './boxes.js' */
/** @import { Scene } from './scene.js' */
import { NARROW_BOXES, ROOT_BOX, growRows, makeGraph, pathToBox, tiersOfBox } from './boxes.js';
import { colourOf, makeSwatch, readPalette } from './colours.js';
import { addTo, heaviestFirst, weightUnder } from './counts.js';
import { byId, fill, hideTooltip, inputById, make, prepareCanvas, showTooltip } from './dom.js';
import { formatShare, formatWeight } from './format.js';
import { navigate, remembering } from './state.js';

// In pixels.
const FLAME_ROW = 20, LABEL_PADDING = 4, NARROWEST_LABEL = 26, TIER_STRIP = 3;
// A smaller change in a function's total, as a share of all time, gets no tint.
const LEAST_TINTED = 0.03;
// A graph with no more rows than this is seen nearly whole, so its chains are not folded.
const SHALLOW_GRAPH = 24;

/** @type {{scene: Scene, graph: Graph, cursor: Box | undefined}} */
let flame;
/** @type {(keys: unknown[], work: () => Graph) => Graph} */
const graphFor = remembering();

/** @param {Box} box */
function extentOf(box) {
  const { zoomed, width } = flame.graph;
  const scale = width / (zoomed.weight || 1);
  return box.depth <= zoomed.depth ? { x: 0, width } : { x: box.start * scale, width: box.weight * scale };
}

/**
 * A verdict is about self time. The tint of a change in total time shows the way down to it.
 * @param {number} fn
 */
function changeColour(fn) {
  const verdict = flame.scene.changes?.get(fn)?.verdict;
  if (verdict === 'slower' || verdict === 'faster') return `${verdict}-fill`;
  const [before, after] = flame.scene.allCounts;
  const change = after.functionTotal[fn] - before.functionTotal[fn];
  const isLarge = Math.abs(change) >= Math.max(LEAST_TINTED * before.weight, before.functionTotal[fn] / 10);
  return !isLarge ? 'mist' : change > 0 ? 'slower-tint' : 'faster-tint';
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} room
 */
function labelOf(context, box, room) {
  if (box.chain) return `⋯ ${box.chain.length - 1} calls`;
  if (box.fn < 0) return box.fn === ROOT_BOX ? 'all' : '';
  const { name, shorter = name, shortest = name } = flame.scene.profile.functions[box.fn];
  const whole = [name, shorter, shortest].find(text => text.length < room / 3 && context.measureText(text).width <= room);
  if (whole) return whole;
  const letters = [...shortest.slice(0, room / 3)];
  while (letters.length && context.measureText(`${letters.join('')}…`).width > room) {
    letters.length = Math.min(letters.length - 1, Math.ceil(letters.length * room / context.measureText(letters.join('')).width));
  }
  return letters.length > 1 ? `${letters.join('')}…` : '';
}

/**
 * A box has the colour of the tier with most of its time, and a strip at its foot has all of them.
 * @param {CanvasRenderingContext2D} context
 * @param {(colour: string) => string} paint
 * @param {Box} box
 * @param {number} y
 */
function drawBox(context, paint, box, y) {
  const { scene, graph, cursor } = flame;
  const { x, width: outer } = extentOf(box);
  const width = outer > 3 ? outer - 1 : outer;
  const tiers = scene.isDiff ? [] : heaviestFirst(tiersOfBox(graph, box))
    .map(([tier, weight]) => ({ colour: colourOf(scene.profile.tiers[tier].name), weight }));
  const isDimmed = scene.matches && !scene.matches[box.fn];
  context.globalAlpha = isDimmed ? 0.3 : box.depth < graph.zoomed.depth || box.fn === NARROW_BOXES ? 0.55 : 1;
  context.fillStyle = paint(box.fn < 0 ? 'mist' : scene.isDiff ? changeColour(box.fn) : tiers[0].colour);
  context.fillRect(x, y, width, FLAME_ROW - 1);
  tiers.reduce((left, { colour, weight }) => {
    context.fillStyle = paint(colour);
    context.fillRect(left, y + FLAME_ROW - 1 - TIER_STRIP, width * weight / box.weight, TIER_STRIP);
    return left + width * weight / box.weight;
  }, x);
  context.fillStyle = paint('text');
  if (width >= NARROWEST_LABEL) context.fillText(labelOf(context, box, width - 2 * LABEL_PADDING), x + LABEL_PADDING, y + FLAME_ROW / 2);
  context.globalAlpha = 1;
  if (box !== cursor && (box.fn < 0 || box.fn !== scene.selected)) return;
  context.strokeStyle = paint(box === cursor ? 'accent' : 'text');
  context.lineWidth = box === cursor ? 2 : 1;
  context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 1, 0.5), FLAME_ROW - 2);
}

/** @param {number} depth of a row that is to be near the top, with two callers above it */
const topOfRow = depth => Math.max(depth - 2, 0) * FLAME_ROW;

function drawFlame() {
  const { clientWidth, clientHeight, scrollTop } = byId('flame-scroller');
  const { graph } = flame;
  const end = Math.ceil((scrollTop + clientHeight) / FLAME_ROW);
  growRows(graph, end + 2);
  // There is room to scroll on to rows not yet made, and to have the zoomed box near the top.
  const known = (graph.rows.length - 1) * FLAME_ROW + (graph.rows.at(-1)?.length ? clientHeight : 0);
  byId('flame-height').style.height = `${Math.max(known, topOfRow(graph.zoomed.depth) + clientHeight)}px`;
  const context = prepareCanvas(/** @type {HTMLCanvasElement} */ (byId('flame-canvas')), clientWidth, clientHeight);
  const paint = readPalette();
  for (const row of graph.rows.slice(Math.floor(scrollTop / FLAME_ROW), end)) {
    for (const box of row) drawBox(context, paint, box, box.depth * FLAME_ROW - scrollTop);
  }
}

/** @param {Box} box */
function describeBox(box) {
  const { scene, graph } = flame;
  const { recording, weight, tree } = graph.counts;
  const amount = `${formatWeight(box.weight, recording)}, ${formatShare(box.weight, weight)} of all`;
  const hidden = box.chain?.slice(0, -1).map(it => scene.profile.functions[it.fn]).map(it => it.shortest ?? it.name);
  if (hidden) return [make('b', 'A chain of calls; click to unfold it'), make('small', hidden.join(' → ').slice(0, 400)), amount];
  if (box.fn < 0) return [make('b', box.fn === ROOT_BOX ? 'All samples' : 'Functions too narrow to draw; click to zoom in'), amount];
  const { name, place } = scene.profile.functions[box.fn];
  const [before, after] = scene.allCounts.map(counts =>
    ({ self: formatWeight(counts.functionSelf[box.fn], recording), total: formatWeight(counts.functionTotal[box.fn], recording) }));
  return [
    make('b', name.slice(0, 400)),
    make('small', place, box.nodes.every(node => tree.isInlined[node]) && ', inlined here'),
    amount,
    make('span.legend', ...heaviestFirst(tiersOfBox(graph, box)).map(([tier, part]) =>
      make('span.key', makeSwatch(colourOf(scene.profile.tiers[tier].name)), `${scene.profile.tiers[tier].name} ${formatShare(part, box.weight, 0)}`))),
    after && `Everywhere: self ${before.self} → ${after.self}, total ${before.total} → ${after.total}`,
  ];
}

/** @param {MouseEvent} event */
function boxAtPointer({ offsetX, offsetY }) {
  return flame.graph.rows[Math.floor((offsetY + byId('flame-scroller').scrollTop) / FLAME_ROW)]?.find(box => {
    const { x, width } = extentOf(box);
    return offsetX >= x && offsetX < x + width;
  });
}

/** @param {Box | undefined} box */
function zoomToBox(box) {
  if (box?.chain) navigate({ unfold: '1' });
  else if (box) navigate({ zoom: pathToBox(box).join('.'), ...(box.fn >= 0 && { fn: String(box.fn), part: '' }) });
}

/** @param {number} depth */
function scrollToRow(depth) {
  const scroller = byId('flame-scroller');
  byId('flame-height').style.height = `${depth * FLAME_ROW + scroller.clientHeight}px`;
  scroller.scrollTop = topOfRow(depth);
}

/** @param {KeyboardEvent} event */
function takeFlameKey(event) {
  const { graph } = flame;
  const box = flame.cursor ?? graph.zoomed;
  growRows(graph, box.depth + 2);
  const row = graph.rows[box.depth];
  const moves = {
    ArrowUp: box.parent, ArrowDown: graph.rows[box.depth + 1]?.find(it => it.parent === box),
    ArrowLeft: row[row.indexOf(box) - 1], ArrowRight: row[row.indexOf(box) + 1],
  };
  if (event.key === 'Enter') zoomToBox(box);
  if (event.key === 'Escape') navigate({ zoom: '' });
  if (!Object.hasOwn(moves, event.key) || event.altKey) return;
  event.preventDefault();
  const next = flame.cursor = moves[/** @type {keyof moves} */ (event.key)] ?? box;
  const scroller = byId('flame-scroller');
  const y = next.depth * FLAME_ROW - scroller.scrollTop;
  if (y < 0 || y + FLAME_ROW > scroller.clientHeight) scrollToRow(next.depth);
  drawFlame();
  const { left, top } = scroller.getBoundingClientRect();
  showTooltip(left + extentOf(next).x, top + next.depth * FLAME_ROW - scroller.scrollTop + FLAME_ROW / 2, describeBox(next));
}

export function setUpFlame() {
  const canvas = byId('flame-canvas');
  canvas.onpointermove = event => {
    const box = boxAtPointer(event);
    canvas.style.cursor = box ? 'pointer' : '';
    if (box) showTooltip(event.clientX, event.clientY, describeBox(box));
    else hideTooltip();
  };
  canvas.onpointerleave = hideTooltip;
  canvas.onclick = event => zoomToBox(boxAtPointer(event));
  byId('flame-scroller').onscroll = drawFlame;
  byId('flame-scroller').onkeydown = takeFlameKey;
  byId('flame-scroller').onblur = hideTooltip;
  byId('invert').onchange = () => navigate({ invert: inputById('invert').checked ? '1' : '', zoom: '' });
  byId('fold').onchange = () => navigate({ unfold: inputById('fold').checked ? '' : '1' });
  byId('unzoom').onclick = () => navigate({ zoom: '' });
}

/** @param {Scene} scene */
function flameKeys({ profile, counts, isDiff }) {
  if (isDiff) return [['slower-fill', 'slower'], ['faster-fill', 'faster'], ['slower-tint', 'total grew'], ['faster-tint', 'total shrank']];
  /** @type {Map<number, number>} */
  const tiers = new Map();
  counts.functionTiers.forEach(parts => parts.forEach((weight, tier) => addTo(tiers, tier, weight)));
  return heaviestFirst(tiers).slice(0, 7).map(([tier]) => [colourOf(profile.tiers[tier].name), profile.tiers[tier].name]);
}

/** @param {Scene} scene */
export function showFlame(scene) {
  const { counts, state, matches } = scene;
  inputById('invert').checked = Boolean(state.invert);
  inputById('fold').checked = !state.unfold;
  inputById('fold').disabled = Boolean(state.invert || matches) || counts.tree.deepest <= SHALLOW_GRAPH;
  byId('matched').textContent = matches ? `Matched ${formatShare(weightUnder(counts, matches), counts.weight)}` : '';
  fill(byId('flame-legend'), flameKeys(scene).map(([colour, name]) => make('span.key', makeSwatch(colour), name)));

  const width = byId('flame-scroller').clientWidth;
  const folds = !state.unfold && !inputById('fold').disabled;
  const path = state.zoom ? state.zoom.split('.').map(Number) : [];
  const graph = graphFor([counts, state.invert, folds, state.zoom, width], () =>
    makeGraph(counts, { isInverted: Boolean(state.invert), folds, path, width }));
  if (flame?.graph !== graph) scrollToRow(graph.zoomed.depth);
  flame = { scene, graph, cursor: flame?.graph === graph ? flame.cursor : undefined };
  inputById('unzoom').disabled = !graph.zoomed.depth;
  drawFlame();
}
