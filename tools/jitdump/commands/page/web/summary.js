// The top of the page: what was recorded, the switches, and what the reader should be warned of.
/** @import { Profile } from './model.js' */
/** @import { Scene } from './scene.js' */
import { byId, fill, inputById, make } from './dom.js';
import { capitalise, formatCount, formatPlural, formatShare, formatWeight } from './format.js';
import { threadChoices } from './scene.js';
import { navigate, readState } from './state.js';

/**
 * Buttons of which one is pressed. Each has its value in data-KEY.
 * @param {string} id
 * @param {'view' | 'tab' | 'side'} key
 * @param {string} value
 */
export function showSwitch(id, key, value) {
  for (const button of byId(id).querySelectorAll('button')) {
    button.setAttribute('aria-pressed', String(button.dataset[key] === value));
    button.onclick = () => navigate({ [key]: button.dataset[key] });
  }
}

/** @param {Profile} profile */
export function setUpSummary(profile) {
  const names = profile.recordings.map(recording => recording.name).join(' → ');
  const title = profile.recordings.at(-1)?.title ?? '';
  const choices = threadChoices(profile);
  document.title = `${title} · ${names} · jitdump`;
  fill(byId('title'), [title, ' ', make('span', names)]).title = `Written by jitdump ${profile.version}`;
  byId('views').hidden = profile.views.length < 2;
  byId('sides').hidden = profile.recordings.length < 2;
  byId('threads').hidden = !choices.length;
  fill(byId('threads'), [new Option('All threads', ''),
    ...choices.map(({ key, label, share }) => new Option(`${formatShare(share, 1, 1)}  ${label}`, key))]);
  byId('threads').onchange = () => navigate({ threads: inputById('threads').value });

  const search = inputById('search');
  search.oninput = () => navigate({ search: search.value }, readState().search !== '');
  addEventListener('keydown', event => {
    if (event.key !== '/' || event.target === search) return;
    event.preventDefault();
    search.select();
  });
}

/** @param {Scene} scene */
function describeAmount({ allCounts, counts, isDiff }) {
  const { recording } = counts;
  const unit = { cpu: 'of CPU', wall: 'of wall time in threads', events: `of ${recording.event}` }[recording.unit];
  const amounts = allCounts.map(it => formatWeight(it.weight, recording)).join(' → ');
  if (!isDiff) return `${amounts} ${unit}, ${formatPlural(counts.samples, 'sample')}`;
  const [before, after] = allCounts.map(it => it.weight);
  const change = ` (${after < before ? '−' : '+'}${formatShare(Math.abs(after - before), before, 1)})`;
  return `${amounts} ${unit}${before ? change : ''}`;
}

/** @param {Scene['counts']} counts */
function warningsOf({ recording, side }) {
  const kept = recording.time.length;
  return [
    ...`${recording.messages}${side.messages}`.split('\n'),
    recording.lostSamples ? `warning: perf lost ${formatPlural(recording.lostSamples, 'sample')}, so times are too low` : '',
    kept < recording.samples ?
      `To stay quick, this page keeps ${formatCount(kept)} of the ${formatCount(recording.samples)} samples. ` +
      'Self, Total and where time went are exact for the whole recording; all else is estimated from those kept' : '',
    side.compilations.length < side.compilationCount ?
      `This page has ${formatCount(side.compilations.length)} of the ${formatCount(side.compilationCount)} ` +
      'compilations: those of the hottest functions' : '',
    side.events.length < side.eventCount ?
      `This page has the first ${formatCount(side.events.length)} of ${formatCount(side.eventCount)} events` : '',
  ].filter(Boolean).map(text => `${capitalise(text)}.`);
}

/** @param {Scene} scene */
function conclusionOf({ changes }) {
  if (!changes) return 'Only the whole recordings are judged for noise, so these changes have no verdicts.';
  const count = (/** @type {string} */ verdict) => [...changes.values()].filter(it => it.verdict === verdict).length;
  if (!count('slower') && !count('faster')) return 'No function is slower or faster by more than noise.';
  return `Beyond noise: ${formatPlural(count('slower'), 'function')} slower and ${count('faster')} faster.`;
}

/** @param {Scene} scene */
export function showSummary(scene) {
  const { allCounts, isDiff } = scene;
  byId('amount').textContent = describeAmount(scene);
  showSwitch('views', 'view', scene.view.name);
  inputById('threads').value = scene.threadChoice;
  if (inputById('search').value !== scene.state.search) inputById('search').value = scene.state.search;

  /** @param {string[][]} lists of each recording. What both have is said once. */
  const merge = lists => [...new Set(lists.flatMap((list, i) => list.map(text =>
    isDiff && !lists[1 - i].includes(text) ? `${i ? 'After' : 'Before'}: ${text}` : text)))];
  const hints = scene.counts.recording.hints.split('\n').filter(Boolean);
  fill(byId('notes'), [
    isDiff && make('li.hint', conclusionOf(scene)),
    ...merge(allCounts.map(warningsOf)).map(text => make('li.warning', text)),
    ...hints.map(text => make('li.hint', isDiff && (scene.counts === allCounts[0] ? 'Before: ' : 'After: '), text)),
  ]);
}
