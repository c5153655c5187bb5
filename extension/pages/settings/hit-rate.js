/** Aggregates daily filing counts into the points of the hit-rate chart. */

import { sumNumbers } from "../../shared/arrays.js";

/** A rate from fewer filings than this is mostly noise. */
const MIN_FILINGS_PER_PERIOD = 10;
const MAX_PERIOD_COUNT = 26;

/**
 * @typedef {object} Period One or more consecutive days.
 * @property {string} day Its last day, as YYYY-MM-DD.
 * @property {number} filings
 * @property {number} first How many filings went to the first suggestion.
 * @property {number} offered How many went to any of the suggestions.
 */

/** @param {Period[]} periods */
export function sumCounts(periods) {
  return {
    filings: sumNumbers(periods.map(({ filings }) => filings)),
    first: sumNumbers(periods.map(({ first }) => first)),
    offered: sumNumbers(periods.map(({ offered }) => offered)),
  };
}

/**
 * Merges days until each period has enough filings. A small remainder joins the last period.
 * @param {Period[]} days Oldest first.
 * @returns {Period[]}
 */
export function groupIntoPeriods(days) {
  const targetSize = Math.max(MIN_FILINGS_PER_PERIOD, sumCounts(days).filings / MAX_PERIOD_COUNT);
  /** @type {Period[]} */
  const periods = [];

  function mergeLastTwoPeriods() {
    const [earlier, later] = periods.splice(-2);
    periods.push({ day: later.day, ...sumCounts([earlier, later]) });
  }

  for (const day of days) {
    const previousPeriod = periods.at(-1);
    periods.push(day);
    if (previousPeriod && previousPeriod.filings < targetSize) {
      mergeLastTwoPeriods();
    }
  }
  if (periods.length > 1 && periods[periods.length - 1].filings < MIN_FILINGS_PER_PERIOD) {
    mergeLastTwoPeriods();
  }
  return periods;
}
