/** Conversions between units. */

export const DAY_MS = 86_400_000;

/** No suggestion is displayed as certain. */
const MAX_DISPLAYED_PERCENT = 99;

/** @param {number} probability From 0 to 1. */
export function getDisplayedPercent(probability) {
  return Math.min(Math.floor(100 * probability), MAX_DISPLAYED_PERCENT);
}
