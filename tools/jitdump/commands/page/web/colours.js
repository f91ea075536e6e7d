// A colour is the name of a variable in page.css, which has a light and a dark value for it.
/** @import { Profile } from './model.js' */
import { make } from './dom.js';

// Tiers, and in lower case the bands that are not the guest's.
const USUAL_COLOURS = new Map(Object.entries({
  green: ['Optimized', 'C2', 'FTL', 'Compiled', 'JIT'],
  blue: ['Baseline', 'C1'],
  coral: ['Interpreter'],
  sand: ['Native', 'Runtime', 'runtime'],
  wheat: ['Builtin', 'Stub'],
  purple: ['Compiler', 'compiler'],
  slate: ['GC', 'collector'],
  orange: ['Kernel', 'kernel'],
  grey: ['Unknown', 'other programs'],
  mist: ['Off CPU', 'off CPU'],
}).flatMap(([colour, names]) => names.map(name => [name, colour])));
const SPARE_COLOURS = ['teal', 'pink', 'lime', 'indigo'];

/** @type {Map<string, string>} */
const chosenColours = new Map();

/**
 * The guest's heaviest tiers choose first, so that they differ if they can.
 * @param {Profile} profile
 */
export function chooseColours({ recordings, tiers }) {
  const names = new Set([...recordings.flatMap(it => it.bands), ...tiers].map(it => it.name));
  const taken = new Set([...names].map(name => USUAL_COLOURS.get(name)));
  const spare = [...['green', 'blue'].filter(colour => !taken.has(colour)), ...SPARE_COLOURS];
  let used = 0;
  for (const name of names) chosenColours.set(name, USUAL_COLOURS.get(name) ?? spare[used++ % spare.length]);
}

/** @param {string} name of a tier or a band */
export function colourOf(name) {
  return chosenColours.get(name) ?? 'grey';
}

/** For a canvas: gives a colour's value in the theme of the moment. */
export function readPalette() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const values = {};
  return (/** @type {string} */ colour) => values[colour] ??= style.getPropertyValue(`--${colour}`);
}

/** @param {string} colour */
export function makeSwatch(colour) {
  const swatch = make('i.swatch');
  swatch.style.background = `var(--${colour})`;
  return swatch;
}
