// Numbers as text, with as many digits as the text reports have.
/** @import { Recording } from './model.js' */

const wholeNumbers = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @param {number} number */
export function formatCount(number) {
  return wholeNumbers.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole, digits = 2) {
  return `${(Math.round(whole ? 100 * part / whole * 10 ** digits : 0) / 10 ** digits).toFixed(digits)}%`;
}

/**
 * @param {number} weight
 * @param {Recording} recording
 */
export function formatWeight(weight, { unit }) {
  if (unit === 'events') return formatCount(weight);
  return weight < 1e9 ? `${(Math.round(weight / 1e5) / 10).toFixed(1)} ms` : `${(Math.round(weight / 1e7) / 100).toFixed(2)} s`;
}

/**
 * @param {number} change
 * @param {Recording} recording
 */
export function formatChange(change, recording) {
  return `${change < 0 ? '−' : '+'}${formatWeight(Math.abs(change), recording)}`;
}

/** @param {number} time */
export function formatMoment(time) {
  return time < -86400e9 ? 'earlier' : `${(time / 1e9).toFixed(3)} s`;
}

/** @param {string} text */
export function capitalise(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
