/** Selects triage's messages by text, age and read state. */

import { normalizeText } from "../../shared/folder-search.js";
import { DAY_MS } from "../../shared/units.js";

/** @import { Group, Item, MessageHeader } from "./plan.js" */

/** The minimum and maximum age in days. A date in the future has a negative age. */
export const AGE_RANGES = {
  any: [-Infinity, Infinity],
  recent: [-Infinity, 7],
  week: [7, Infinity],
  month: [30, Infinity],
  quarter: [91, Infinity],
  year: [365, Infinity],
};
export const READ_STATES = /** @type {const} */ (["any", "unread", "read"]);

/**
 * @typedef {object} Filter
 * @property {string} text Each word must occur in the addresses, the subject or the group's heading.
 * @property {keyof typeof AGE_RANGES} age
 * @property {typeof READ_STATES[number]} readState
 */

/** @type {Filter} */
export const EMPTY_FILTER = { text: "", age: "any", readState: "any" };

/** @type {WeakMap<MessageHeader, string>} */
const searchTextCache = new WeakMap();

/**
 * Returns a function that selects the matching items of a group.
 * @param {Filter} filter
 * @returns {(group: Group) => Item[]}
 */
export function createGroupFilter({ text, age, readState }) {
  const words = normalizeText(text).split(/\s+/).filter(Boolean);
  const [minAgeDays, maxAgeDays] = AGE_RANGES[age];
  const now = Date.now();

  /**
   * @param {MessageHeader} header
   * @param {string[]} requiredWords
   */
  function isMatch(header, requiredWords) {
    const ageDays = (now - +header.date) / DAY_MS;
    return (
      !(ageDays < minAgeDays || ageDays >= maxAgeDays) &&
      (readState === "any" || header.read === (readState === "read")) &&
      requiredWords.every((word) => getSearchText(header).includes(word))
    );
  }

  return ({ items, shared, target }) => {
    const heading = words.length ? normalizeText(`${shared.text}\n${target?.label ?? ""}`) : "";
    const requiredWords = words.filter((word) => !heading.includes(word));
    return items.filter(({ header }) => isMatch(header, requiredWords));
  };
}

/** @param {MessageHeader} header */
function getSearchText(header) {
  let searchText = searchTextCache.get(header);
  if (searchText === undefined) {
    const { author, subject, recipients, ccList } = header;
    searchText = normalizeText([author, subject, ...recipients, ...ccList].join("\n"));
    searchTextCache.set(header, searchText);
  }
  return searchText;
}
