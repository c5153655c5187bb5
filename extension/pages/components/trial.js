/** The trial is the accuracy that the host measures while it replays filed mail in date order. */

import { formatPercent, getPluralText } from "../../shared/i18n.js";

/**
 * @typedef {object} Trial
 * @property {number} messages
 * @property {number} first How many of them were filed in the first suggestion.
 * @property {number} offered How many were filed in any of the suggestions.
 */

/** @param {Trial} trial */
export function formatTrial({ messages, first, offered }) {
  const rates = [first, offered].map((count) => formatPercent(count / messages));
  return getPluralText("trial", messages, ...rates);
}
