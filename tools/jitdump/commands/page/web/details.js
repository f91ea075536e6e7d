// The panels of one function and of all events.
/** @import { CodeEvent } from './model.js' */
/** @import { Scene } from './scene.js' */
import { colourOf, makeSwatch } from './colours.js';
import { neighboursOf } from './counts.js';
import { asChoice, byId, fill, make, makeTable, titled } from './dom.js';
import { formatCount, formatMoment, formatShare, formatWeight } from './format.js';
import { makeName, makeVerdict, selectFunction, tierShares } from './functions.js';

const FIRST_ROWS = 8;

/**
 * @param {Scene} scene
 * @param {number} fn
 */
export function makeFunctionHeading(scene, fn) {
  const { name, place } = scene.profile.functions[fn];
  return make('div.heading', titled(make('h2', name), name), make('small', place), makeVerdict(scene, fn));
}

/**
 * @param {Scene} scene
 * @param {number} fn
 */
function makeFacts(scene, fn) {
  const { counts, allCounts, isDiff } = scene;
  /** @param {'functionSelf' | 'functionTotal'} key */
  const amount = key => allCounts.map(it => formatWeight(it[key][fn], it.recording)).join(' → ') +
    (isDiff ? '' : ` (${formatShare(counts[key][fn], counts.weight)})`);
  /** @type {(term: string, ...values: (Node | string)[]) => HTMLElement} */
  const fact = (term, ...values) => make('div', make('dt', term), make('dd.legend', ...values));
  const tiers = tierShares(scene, counts, fn).map(({ name, share }) =>
    make('span.key', makeSwatch(colourOf(name)), `${name} ${formatShare(share, 1, 0)}`));
  const remark = scene.changes?.get(fn)?.remark;
  return make('dl', fact('Self', amount('functionSelf')), fact('Total', amount('functionTotal')),
    tiers.length > 0 && fact('Self by tier', ...tiers), remark && fact('What else changed', remark));
}

/**
 * @param {Scene} scene
 * @param {string} heading
 * @param {[number, number][]} neighbours
 */
function makeNeighbours(scene, heading, neighbours) {
  const headings = [make('th', heading), titled(make('th.number', 'Share'), 'Of all time, in samples that have this call')];
  return make(`section.${heading.toLowerCase()}`, makeTable(headings, neighbours, ([fn, weight]) => {
    const row = make('tr', make('td', fn < 0 ? make('small', 'No caller was recorded') : makeName(scene, fn)),
      make('td.number', formatShare(weight, scene.counts.weight)));
    return fn < 0 ? row : asChoice(row, () => selectFunction(fn));
  }, FIRST_ROWS), !neighbours.length && make('p.empty', 'None in these samples.'));
}

/**
 * @param {Scene} scene
 * @param {number} fn
 */
function makeCompilations({ profile, counts }, fn) {
  const all = counts.compilations.filter(it => it.fn === fn);
  const hasDurations = all.some(it => it.took);
  const headings = [make('th.moment', 'Compiled at'), make('th.tier', 'Tier'), make('th.number', 'Bytes'),
    ...hasDurations ? [make('th.number', 'Took')] : [],
    ...counts.isWhole ? [titled(make('th.number', 'Ran for'), 'Its share of all time, with what is inlined into it and without what it calls')] : [],
    make('th', 'Ended')];
  return all.length > 0 && make('section.compilations', makeTable(headings, all, it => {
    const tier = profile.tiers[it.tier].name;
    const end = it.end ? `${it.end} at ${formatMoment(it.endTime ?? 0)}${it.reason ? `: ${it.reason}` : ''}` : '';
    return make('tr', make('td', formatMoment(it.time)), make('td', makeSwatch(colourOf(tier)), tier),
      make('td.number', formatCount(it.bytes)),
      hasDurations && make('td.number', it.took ? `${(it.took / 1e6).toFixed(2)} ms` : ''),
      counts.isWhole && make('td.number', formatShare(it.weight, counts.weight)), titled(make('td', end), end));
  }, 2 * FIRST_ROWS));
}

/**
 * Events that are alike are one row, and the commonest come first.
 * @param {Scene} scene
 * @param {CodeEvent[]} events
 * @param {boolean} namesFunctions
 */
function makeEvents(scene, events, namesFunctions) {
  /** @type {Map<string, {event: CodeEvent, count: number}>} */
  const rows = new Map();
  for (const event of events) {
    const key = JSON.stringify([event.kind, event.reason, event.fn, event.place]);
    rows.set(key, { event: rows.get(key)?.event ?? event, count: (rows.get(key)?.count ?? 0) + 1 });
  }
  const headings = [make('th.moment', 'Event'), make('th.count', 'Count'), make('th.number', 'First at'),
    ...namesFunctions ? [make('th', 'Function')] : [], make('th.line', 'Line'), make('th', 'Reason')];
  return make('section.events', makeTable(headings, [...rows.values()].sort((a, b) => b.count - a.count), ({ event, count }) => {
    const { kind, time, fn, place = '', reason = '' } = event;
    const { name = '', shorter = name } = fn === undefined ? {} : scene.profile.functions[fn];
    const row = make('tr', make('td', kind), make('td.count', formatCount(count)), make('td.number', formatMoment(time)),
      namesFunctions && titled(make('td', shorter), name), titled(make('td', make('small', place)), place), titled(make('td', reason), reason));
    return namesFunctions && fn !== undefined ? asChoice(row, () => selectFunction(fn)) : row;
  }));
}

/** @param {Scene} scene */
export function showFunction(scene) {
  const { counts, selected: fn } = scene;
  if (fn < 0) {
    fill(byId('function'), [make('p.empty', 'Choose a function in the table to see its callers, callees, compilations and events.')]);
    return;
  }
  const { callers, callees } = neighboursOf(counts, fn);
  const events = counts.events.filter(event => event.fn === fn);
  const hadFocus = byId('function').contains(document.activeElement);
  fill(byId('function'), [
    makeFunctionHeading(scene, fn),
    makeFacts(scene, fn),
    make('div.neighbours', makeNeighbours(scene, 'Callers', callers), makeNeighbours(scene, 'Callees', callees)),
    makeCompilations(scene, fn),
    events.length > 0 && makeEvents(scene, events, false),
  ]).scrollTop = 0;
  if (hadFocus) /** @type {HTMLElement | null} */ (byId('function').querySelector('.choice'))?.focus();
}

/** @param {Scene} scene */
export function showEvents(scene) {
  const events = scene.counts.events.filter(({ fn }) => !scene.matches || (fn !== undefined && scene.matches[fn]));
  const nothing = scene.counts.side.eventCount ? 'There are no events in this range of time that match the search.' :
    'No deoptimisations or other events were recorded. node, Java and LuaJIT tell them, and so does a JIT that calls jitdump_event().';
  fill(byId('events'), [events.length ? makeEvents(scene, events, true) : make('p.empty', nothing)]);
}
