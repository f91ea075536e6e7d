// Adds up the samples of one recording that lie in a range of time and a set of threads. The rules
// are those of `jitdump report`.
/** @import { Profile, Recording, Side, Tree } from './model.js' */
import { treeOf } from './model.js';

/**
 * A sample at `to` is outside. `threads` has an entry for each thread, or is null for all.
 * @typedef {{from: number, to: number, threads: boolean[] | null}} Filter
 * @typedef {ReturnType<typeof countSamples>} Counts
 */

/**
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
 * @param {number} weight
 */
export function addTo(sums, key, weight) {
  sums.set(key, (sums.get(key) ?? 0) + weight);
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 */
export function heaviestFirst(sums) {
  return [...sums].sort((a, b) => b[1] - a[1]);
}

/**
 * Only the part of a wait that is in the range counts.
 * @param {Recording} recording
 * @param {Filter} filter
 */
function weighSamples({ time, weight, thread, isWait }, { from, to, threads }) {
  const weights = new Float64Array(time.length);
  for (let i = 0; i < time.length; i++) {
    if (threads && !threads[thread[i]]) continue;
    if (isWait[i]) weights[i] = Math.max(Math.min(time[i] + weight[i], to) - Math.max(time[i], from), 0);
    else if (time[i] >= from && time[i] < to) weights[i] = weight[i];
  }
  return weights;
}

/**
 * A sample counts once towards a function's total, however often the function recurs.
 * @param {Tree} tree
 * @param {Float64Array} self of each stack
 * @param {number} functionCount
 */
function sumStacks(tree, self, functionCount) {
  const total = self.slice();
  const functionSelf = new Float64Array(functionCount);
  const functionTotal = new Float64Array(functionCount);
  /** @type {Map<number, number>[]} each function's self by tier */
  const functionTiers = [];
  for (let node = tree.root - 1; node >= 0; node--) {
    const fn = tree.fn[node];
    total[tree.caller[node]] += total[node];
    if (tree.isOutermost[node]) functionTotal[fn] += total[node];
    if (!self[node]) continue;
    functionSelf[fn] += self[node];
    addTo(functionTiers[fn] ??= new Map(), tree.tier[node], self[node]);
  }
  return { total, functionSelf, functionTotal, functionTiers };
}

/**
 * @param {Profile} profile
 * @param {number} index of the recording
 * @param {Side} side
 * @param {Filter} filter
 */
export function countSamples(profile, index, side, filter) {
  const recording = profile.recordings[index];
  const tree = treeOf(profile, side);
  const weights = weighSamples(recording, filter);
  const self = new Float64Array(tree.root + 1);
  let bands = recording.bands.map(() => 0);
  let samples = 0;
  for (let i = 0; i < weights.length; i++) {
    if (!weights[i]) continue;
    self[side.stack[i]] += weights[i];
    bands[recording.band[i]] += weights[i];
    samples += recording.count[i];
  }
  const sums = sumStacks(tree, self, profile.functions.length);
  const isWhole = !filter.threads && filter.from === -Infinity && filter.to === Infinity;
  if (isWhole && side.wholeTotals) {
    bands = recording.bands.map(band => band.weight);
    for (let i = 0; i < side.wholeTotals.length; i += 3) {
      sums.functionSelf[side.wholeTotals[i]] = sums.functionTotal[side.wholeTotals[i]] = 0;
    }
    for (let i = 0; i < side.wholeTotals.length; i += 3) {
      sums.functionSelf[side.wholeTotals[i]] += side.wholeTotals[i + 1];
      sums.functionTotal[side.wholeTotals[i]] += side.wholeTotals[i + 2];
    }
  }
  /** @param {{time: number}} item */
  const isInRange = item => item.time >= filter.from && item.time < filter.to;
  return {
    ...sums, recording, side, tree, filter, isWhole, weights, self, bands, samples,
    code: profile.code[index],
    weight: sums.total[tree.root],
    compilations: side.compilations.filter(isInRange),
    events: side.events.filter(isInRange),
  };
}

/**
 * Where the function recurs in a stack, its innermost frame counts. So the callers add up to its
 * total, and so do the callees with its self. -1 stands for no caller.
 * @param {Counts} counts
 * @param {number} fn
 */
export function neighboursOf({ tree, self }, fn) {
  const innermost = new Int32Array(tree.root + 1).fill(-1);
  const calleeOf = new Int32Array(tree.root + 1);
  /** @type {Map<number, number>} */
  const callers = new Map();
  /** @type {Map<number, number>} */
  const callees = new Map();
  for (let node = 0; node < tree.root; node++) {
    const caller = tree.caller[node];
    innermost[node] = tree.fn[node] === fn ? node : innermost[caller];
    calleeOf[node] = tree.fn[caller] === fn ? tree.fn[node] : calleeOf[caller];
    if (innermost[node] < 0 || !self[node]) continue;
    addTo(callers, tree.fn[tree.caller[innermost[node]]], self[node]);
    if (innermost[node] !== node) addTo(callees, calleeOf[node], self[node]);
  }
  return { callers: heaviestFirst(callers), callees: heaviestFirst(callees) };
}

/**
 * The weight of the samples that have a frame of any of these functions.
 * @param {Counts} counts
 * @param {boolean[]} isWanted
 */
export function weightUnder({ tree, total }, isWanted) {
  const isCovered = new Uint8Array(tree.root + 1);
  let weight = 0;
  for (let node = 0; node < tree.root; node++) {
    const isAbove = isCovered[tree.caller[node]];
    isCovered[node] = Number(isAbove || isWanted[tree.fn[node]]);
    if (isCovered[node] && !isAbove) weight += total[node];
  }
  return weight;
}

/** @param {Counts} counts */
export function weighHits({ code, weights }) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  code.hit?.forEach((hit, i) => hit && addTo(sums, hit, weights[i]));
  return sums;
}
