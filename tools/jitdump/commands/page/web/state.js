// What the reader has chosen. It lives in the URL's fragment, so that Back and bookmarks work.

const DEFAULT_STATE = {
  view: '', // 'all' or 'guest'; empty for the one that suits the profile
  threads: '',
  from: '', // in seconds
  to: '',
  search: '',
  sort: '', // a column, with '-' before it for the reverse order
  fn: '',
  tab: 'flame',
  side: 'after',
  invert: '',
  unfold: '',
  zoom: '', // the functions from the flame graph's root, with dots between
  part: '',
};

/** @typedef {typeof DEFAULT_STATE} State */

/** @returns {State} */
export function readState() {
  return { ...DEFAULT_STATE, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} [replaces] for a change that is no step of its own, such as one more letter
 */
export function navigate(changes, replaces = false) {
  const entries = Object.entries({ ...readState(), ...changes })
    .filter(([key, value]) => value !== DEFAULT_STATE[/** @type {keyof State} */ (key)]);
  const fragment = String(new URLSearchParams(entries));
  if (fragment === location.hash.slice(1)) return;
  history[replaces ? 'replaceState' : 'pushState'](null, '', `#${fragment}`);
  dispatchEvent(new PopStateEvent('popstate'));
}

/**
 * Returns a function that does its work again only when one of the keys has changed.
 * @template Result
 * @returns {(keys: unknown[], work: () => Result) => Result}
 */
export function remembering() {
  /** @type {{keys: unknown[], result: Result} | undefined} */
  let last;
  return (keys, work) => {
    if (!last || last.keys.some((key, i) => key !== keys[i])) last = { keys, result: work() };
    return last.result;
  };
}
