// The table of functions.
/** @import { Counts } from './counts.js' */
/** @import { Scene } from './scene.js' */
import { colourOf, makeSwatch } from './colours.js';
import { heaviestFirst } from './counts.js';
import { asChoice, byId, fill, make, makeTable, titled } from './dom.js';
import { formatChange, formatCount, formatShare, formatWeight } from './format.js';
import { navigate, readState } from './state.js';

/**
 * A column with a value can be sorted by it, the largest first.
 * @typedef {{key: string, heading: string, help: string, cell: (fn: number) => Node | string,
 *     value?: (fn: number) => number}} Column
 */

/**
 * @param {Scene} scene
 * @param {number} fn
 */
export function makeName({ profile }, fn) {
  const { name, shorter, place } = profile.functions[fn];
  return titled(make('div.name', make('span', shorter ?? name), make('small', place)), `${name}\n${place}`);
}

/** @param {number} fn */
export function selectFunction(fn) {
  navigate({ fn: String(fn), part: '', tab: readState().tab === 'code' ? 'code' : 'function' });
}

/**
 * @param {Scene} scene
 * @param {Counts} counts
 * @param {number} fn
 */
export function tierShares({ profile }, counts, fn) {
  const tiers = heaviestFirst(counts.functionTiers[fn] ?? new Map());
  const whole = tiers.reduce((sum, [, weight]) => sum + weight, 0);
  return tiers.map(([tier, weight]) => ({ name: profile.tiers[tier].name, share: weight / whole }));
}

/** @param {ReturnType<typeof tierShares>} shares */
function makeTierBar(shares) {
  const bar = make('div.bar', ...shares.map(({ name, share }) => {
    const part = makeSwatch(colourOf(name));
    part.style.flexGrow = String(share);
    return part;
  }));
  bar.setAttribute('role', 'img');
  return titled(bar, shares.map(({ name, share }) => `${name} ${formatShare(share, 1, 0)}`).join(', '));
}

/**
 * @param {Scene} scene
 * @returns {Column[]}
 */
function profileColumns(scene) {
  const { counts } = scene;
  const compiled = new Uint32Array(scene.profile.functions.length);
  for (const { fn } of counts.compilations) compiled[fn]++;
  /** @param {Float64Array} weights */
  const shares = weights => ({
    value: (/** @type {number} */ fn) => weights[fn],
    cell: (/** @type {number} */ fn) =>
      titled(make('span', formatShare(weights[fn], counts.weight)), formatWeight(weights[fn], counts.recording)),
  });
  return [
    { key: 'self', heading: 'Self', help: 'Time in the function itself', ...shares(counts.functionSelf) },
    { key: 'total', heading: 'Total', help: 'Time in the function and in all that it calls', ...shares(counts.functionTotal) },
    { key: 'compiled', heading: 'Compiled', help: 'How often it was compiled, in any tier',
      value: fn => compiled[fn], cell: fn => compiled[fn] ? formatCount(compiled[fn]) : '' },
    { key: 'tiers', heading: 'Tiers', help: 'The tiers that its self time is in',
      cell: fn => makeTierBar(tierShares(scene, counts, fn)) },
  ];
}

/**
 * @param {Scene} scene
 * @param {number} fn
 */
export function makeVerdict({ changes }, fn) {
  const verdict = changes?.get(fn)?.verdict;
  return verdict ? make(`span.verdict.${verdict}`, verdict) : '';
}

/**
 * @param {Scene} scene
 * @returns {Column[]}
 */
function comparisonColumns(scene) {
  const { recording } = scene.counts;
  const [before, after] = scene.allCounts.map(counts => counts.functionSelf);
  return [
    { key: 'change', heading: 'Change', help: 'In self time',
      value: fn => Math.abs(after[fn] - before[fn]), cell: fn => formatChange(after[fn] - before[fn], recording) },
    { key: 'before', heading: 'Before', help: 'Self time', value: fn => before[fn], cell: fn => formatWeight(before[fn], recording) },
    { key: 'after', heading: 'After', help: 'Self time', value: fn => after[fn], cell: fn => formatWeight(after[fn], recording) },
    { key: 'verdict', heading: 'Verdict', help: 'Empty if the change is within noise. "moved" is time that went between a function and its callers.',
      value: fn => ['', 'moved', 'faster', 'slower'].indexOf(scene.changes?.get(fn)?.verdict ?? ''), cell: fn => makeVerdict(scene, fn) },
  ];
}

/**
 * The functions that have samples in or under them, by the column and then by their totals.
 * @param {Scene} scene
 * @param {Column} column
 */
function sortedFunctions({ profile, allCounts, counts, matches }, { value }) {
  const { functions } = profile;
  const [first, last = first] = allCounts.map(it => it.functionTotal);
  const list = [...functions.keys()].filter(fn => (first[fn] || last[fn]) && matches?.[fn] !== false);
  /** @type {(a: number, b: number) => number} */
  const byName = (a, b) => Number(functions[a].name > functions[b].name) - Number(functions[a].name < functions[b].name);
  return list.sort(value ? (a, b) => value(b) - value(a) || counts.functionTotal[b] - counts.functionTotal[a] || byName(a, b) : byName);
}

/**
 * @param {Column} column
 * @param {Column} sorted
 * @param {boolean} isReversed
 */
function makeHeading({ key, heading, help, value }, sorted, isReversed) {
  if (!value && key !== 'function') return titled(make(`th.${key}`, heading), help);
  const button = titled(make('button', heading), help);
  const cell = make(`th.${key}`, button);
  button.onclick = () => {
    navigate({ sort: key === sorted.key && !isReversed ? `-${key}` : key });
    /** @type {HTMLElement} */ (byId('functions').querySelector(`th.${key} button`)).focus();
  };
  if (key === sorted.key) cell.setAttribute('aria-sort', isReversed === Boolean(value) ? 'ascending' : 'descending');
  return cell;
}

// For the rows that are made later, as the reader scrolls.
let selectedRow = -1;

/** @param {Scene} scene */
export function showFunctions(scene) {
  const { sort } = scene.state;
  /** @type {Column[]} */
  const columns = [{ key: 'function', heading: 'Function', help: 'Sort by name', cell: fn => makeName(scene, fn) },
    ...(scene.isDiff ? comparisonColumns : profileColumns)(scene)];
  const sorted = columns.find(column => column.key === sort.replace(/^-/, '')) ?? columns[1];
  const list = sortedFunctions(scene, sorted);
  if (sort.startsWith('-')) list.reverse();
  const table = makeTable(columns.map(column => makeHeading(column, sorted, sort.startsWith('-'))), list, fn => {
    const row = asChoice(make('tr', ...columns.map(({ key, cell }) => make(`td.${key}`, cell(fn)))), () => selectFunction(fn));
    row.dataset.fn = String(fn);
    row.classList.toggle('has-code', scene.counts.code.functions?.some(listing => listing.fn === fn) ?? false);
    row.classList.toggle('selected', fn === selectedRow);
    return row;
  });
  const nothing = scene.matches ? 'No function here matches the search.' : 'There are no samples in this range of time and these threads.';
  fill(byId('functions'), [table, !list.length && make('p.empty', nothing)]).scrollTop = 0;
}

/** @param {number} fn */
export function markSelectedRow(fn) {
  selectedRow = fn;
  for (const row of byId('functions').querySelectorAll('.selected')) row.classList.remove('selected');
  byId('functions').querySelector(`[data-fn="${fn}"]`)?.classList.add('selected');
}
