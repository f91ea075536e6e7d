// The boxes of a flame graph. A box is a function on one path of calls, in all its tiers. Rows are
// made only as far down as the reader has scrolled, since stacks may be thousands of frames deep.
/** @import { Counts } from './counts.js' */
import { addTo } from './counts.js';

export const ROOT_BOX = -1;
// It stands for the callees that are too narrow to draw.
export const NARROW_BOXES = -2;
// It stands for a chain of calls that pass nearly all their time on, as a module loader's do.
export const FOLDED_CHAIN = -3;

const NEARLY_ALL = 0.97;
const SHORTEST_CHAIN = 8, LONGEST_CHAIN = 500;
// Of the graph's width. In a narrow box, a chain is more likely a matter of few samples.
const NARROWEST_CHAIN = 0.2;

/**
 * @typedef {object} Box
 * @property {number} fn
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} start in weight, from the left of the box that is zoomed to
 * @property {number} weight
 * @property {number[]} nodes the stacks that it merges
 * @property {number[]} weights of each of those
 * @property {Box[]} [chain] what a folded chain hides, and then the box at its end
 */

/**
 * @typedef {object} Graph
 * @property {Counts} counts
 * @property {boolean} isInverted
 * @property {boolean} folds
 * @property {Box} zoomed
 * @property {number} width in pixels
 * @property {number} leastWeight that of one pixel
 * @property {Box[][]} rows an empty one is the last
 */

/**
 * The heaviest first.
 * @param {{counts: Counts, isInverted: boolean}} graph
 * @param {Box} parent
 */
function boxesUnder({ counts: { tree, self, total }, isInverted }, parent) {
  /** @type {Map<number, Box>} */
  const boxes = new Map();
  /** @type {(node: number, weight: number) => void} */
  const add = (node, weight) => {
    if (!weight || node === tree.root) return;
    const fn = tree.fn[node];
    let box = boxes.get(fn);
    if (!box) boxes.set(fn, box = { fn, parent, depth: parent.depth + 1, start: 0, weight: 0, nodes: [], weights: [] });
    box.weight += weight;
    box.nodes.push(node);
    box.weights.push(weight);
  };
  if (isInverted && parent.fn === ROOT_BOX) self.forEach((weight, node) => add(node, weight));
  parent.nodes.forEach((node, i) => {
    if (isInverted) return parent.fn !== ROOT_BOX && add(tree.caller[node], parent.weights[i]);
    for (let callee = tree.firstCallee[node]; callee >= 0; callee = tree.nextCallee[callee]) add(callee, total[callee]);
  });
  return [...boxes.values()].sort((a, b) => b.weight - a.weight || a.fn - b.fn);
}

/**
 * It follows the path for as long as these samples have it.
 * @param {Counts} counts
 * @param {{isInverted: boolean, folds: boolean, path: number[], width: number}} options
 * @returns {Graph}
 */
export function makeGraph(counts, { isInverted, folds, path, width }) {
  /** @type {Box} */
  let zoomed = { fn: ROOT_BOX, parent: null, depth: 0, start: 0, weight: counts.weight, nodes: [counts.tree.root], weights: [counts.weight] };
  const rows = [[zoomed]];
  for (const fn of path) {
    const next = boxesUnder({ counts, isInverted }, zoomed).find(box => box.fn === fn);
    if (!next) break;
    rows.push([zoomed = next]);
  }
  return { counts, isInverted, folds, zoomed, width, leastWeight: zoomed.weight / width, rows };
}

/**
 * @param {Graph} graph
 * @param {Box} parent
 */
function foldChain(graph, parent) {
  const chain = [];
  const mayFold = graph.folds && parent.fn >= 0 && parent.weight >= NARROWEST_CHAIN * graph.zoomed.weight;
  for (let box = parent; mayFold && chain.length < LONGEST_CHAIN;) {
    [box] = boxesUnder(graph, box);
    if (!box || box.weight < NEARLY_ALL * parent.weight) break;
    chain.push(box);
  }
  return chain.length < SHORTEST_CHAIN ? null : { ...chain[0], fn: FOLDED_CHAIN, chain };
}

/**
 * @param {Graph} graph
 * @param {Box} parent
 * @returns {Box[]}
 */
function drawnUnder(graph, parent) {
  if (parent.chain) return [{ ...parent.chain[parent.chain.length - 1], parent, depth: parent.depth + 1 }];
  const folded = foldChain(graph, parent);
  if (folded) return [folded];
  const all = boxesUnder(graph, parent);
  const boxes = all.filter(box => box.weight >= graph.leastWeight);
  const weight = all.slice(boxes.length).reduce((sum, box) => sum + box.weight, 0);
  return weight && weight >= graph.leastWeight ? [...boxes, { ...all[0], fn: NARROW_BOXES, weight, nodes: [], weights: [] }] : boxes;
}

/**
 * @param {Graph} graph
 * @param {number} count
 */
export function growRows(graph, count) {
  for (let last = graph.rows[graph.rows.length - 1]; last.length && graph.rows.length < count;) {
    graph.rows.push(last = last.flatMap(parent => {
      const boxes = drawnUnder(graph, parent);
      boxes.reduce((start, box) => (box.start = start) + box.weight, parent.start);
      return boxes;
    }));
  }
}

/**
 * @param {Graph} graph
 * @param {Box} box
 */
export function tiersOfBox({ counts }, box) {
  /** @type {Map<number, number>} */
  const tiers = new Map();
  if (box.fn >= 0) box.nodes.forEach((node, i) => addTo(tiers, counts.tree.tier[node], box.weights[i]));
  return tiers;
}

/** @param {Box} box */
export function pathToBox(box) {
  const path = [];
  for (let at = box; at.parent; at = at.parent) {
    if (at.fn >= 0) path.push(at.fn);
    if (at.chain) path.push(...at.chain.slice(0, -1).map(hidden => hidden.fn).reverse());
  }
  return path.reverse();
}
