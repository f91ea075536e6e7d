// Everything that the parts of the page draw from: the profile, the reader's choices, and the sums.
/** @import { Profile, Recording } from './model.js' */
/** @import { State } from './state.js' */
/** @import { Counts } from './counts.js' */
import { addTo, countSamples, heaviestFirst } from './counts.js';
import { remembering } from './state.js';

/** @typedef {ReturnType<ReturnType<typeof sceneMaker>>} Scene */

/**
 * The choices that a thread belongs to, each as a key and a label. Ids differ from run to run, so
 * a comparison goes by names.
 * @param {Profile} profile
 * @param {Recording['threads'][number]} thread
 */
function choicesOfThread({ recordings }, { pid, tid, name, process }) {
  const byName = [`name:${name}`, `Threads named ${name}`];
  if (recordings.length > 1) return [byName];
  return [[`tid:${tid}`, `${name} (thread ${tid})`], byName, [`pid:${pid}`, `${process} (process ${pid})`]];
}

/**
 * The heaviest first. A choice that has the same threads as a narrower one is left out.
 * @param {Profile} profile
 */
export function threadChoices(profile) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  /** @type {Map<string, {label: string, size: number}>} */
  const groups = new Map();
  const threads = profile.recordings.flatMap(recording => recording.threads).filter(it => it.weight);
  for (const thread of threads) {
    for (const [key, label] of choicesOfThread(profile, thread)) {
      addTo(weights, key, thread.weight);
      groups.set(key, { label, size: (groups.get(key)?.size ?? 0) + 1 });
    }
  }
  const whole = threads.reduce((sum, thread) => sum + thread.weight, 0);
  return heaviestFirst(weights)
    .map(([key, weight]) => ({ key, share: weight / whole, label: '', size: 0, ...groups.get(key) }))
    .filter(({ key, size }) => size < threads.length &&
      (size > 1 || key.startsWith('tid:') || profile.recordings.length > 1));
}

/**
 * @param {string} seconds
 * @param {number} otherwise
 */
function nanosecondsOf(seconds, otherwise) {
  return seconds && Number.isFinite(Number(seconds)) ? Math.round(Number(seconds) * 1e9) : otherwise;
}

/** @param {Profile} profile */
export function sceneMaker(profile) {
  /** @type {(keys: unknown[], work: () => Counts[]) => Counts[]} */
  const countsFor = remembering();
  /** @type {(keys: unknown[], work: () => boolean[] | null) => boolean[] | null} */
  const matchesFor = remembering();
  const choices = new Set(threadChoices(profile).map(choice => choice.key));
  const usualView = profile.recordings.some(recording => recording.prefersGuest) ? 'guest' : 'all';
  const changesOf = new Map(profile.views.map(view =>
    [view, new Map(view.changes?.map(change => [change.fn, change]))]));

  /** @param {State} state */
  return state => {
    const view = profile.views.find(it => it.name === (state.view || usualView)) ?? profile.views[0];
    const threadChoice = choices.has(state.threads) ? state.threads : '';
    const from = nanosecondsOf(state.from, -Infinity);
    const to = nanosecondsOf(state.to, Infinity);
    const allCounts = countsFor([view, threadChoice, from, to], () => view.sides.map((side, i) => {
      const threads = threadChoice ? profile.recordings[i].threads.map(thread =>
        choicesOfThread(profile, thread).some(([key]) => key === threadChoice)) : null;
      return countSamples(profile, i, side, { from, to, threads });
    }));
    const wanted = state.search.trim().toLowerCase();
    const isDiff = allCounts.length > 1;
    return {
      profile, state, view, threadChoice, allCounts, isDiff,
      counts: allCounts[isDiff && state.side !== 'before' ? 1 : 0],
      // The command judged the whole recordings, so a part of them has no verdicts.
      changes: allCounts[0].isWhole ? changesOf.get(view) : undefined,
      selected: /^\d+$/.test(state.fn) && Number(state.fn) < profile.functions.length ? Number(state.fn) : -1,
      matches: matchesFor([wanted], () => wanted ? profile.functions.map(({ name, place }) =>
        `${name} ${place}`.toLowerCase().includes(wanted)) : null),
    };
  };
}
