/** Finds the moves whose sender, subject, folders or rule contain every word of a query. */

import { normalizeText } from "../../shared/folder-search.js";
import { loadEntries, loadMoves } from "./entries.js";
import { getLocation, getMessageText, lookUpMessages } from "./locations.js";

/**
 * @import { ListHistoryRequest } from "../../background/host/protocol.js"
 * @import { EntryView, MoveView } from "../../background/ui/history.js"
 * @import { ListItem } from "./entry-list.js"
 */

/**
 * @typedef {object} SearchResult
 * @property {ListItem[]} items The entries that have matches.
 * @property {number} matchCount
 * @property {number} unknownCount The number of other moves whose message has not been found.
 * @property {boolean} isComplete
 */

/** The shortest time between two intermediate results. */
const PROGRESS_INTERVAL_MS = 300;

/** @type {WeakMap<MoveView, {source: unknown, text: string}>} */
const searchTexts = new WeakMap();

/**
 * Yields the matches so far, while it looks up the messages whose text is not known yet.
 * @param {string} query
 * @param {object} options
 * @param {ListHistoryRequest["origin"]} options.origin
 * @param {boolean} options.searchesAllFolders
 * @param {AbortSignal} options.signal
 * @returns {AsyncGenerator<SearchResult>}
 */
export async function* searchHistory(query, { origin, searchesAllFolders, signal }) {
  const terms = normalizeText(query).split(/\s+/).filter(Boolean);
  const { entries } = await loadEntries(origin);
  const moveLists = await Promise.all(entries.map(loadMoves));
  const listUnknownMoves = () => moveLists.flat().filter((move) => !getMessageText(move));
  const getResult = (/** @type {boolean} */ isComplete) => {
    return { ...findMatches(terms, entries, moveLists), isComplete };
  };

  let lastResultTime = -Infinity;
  for (const moves of Map.groupBy(listUnknownMoves(), ({ to }) => to).values()) {
    if (performance.now() - lastResultTime > PROGRESS_INTERVAL_MS) {
      yield getResult(false);
      lastResultTime = performance.now();
    }
    signal.throwIfAborted();
    await lookUpMessages(moves, { searchAllFolders: false });
  }
  if (searchesAllFolders) {
    yield getResult(false);
    await lookUpMessages(listUnknownMoves(), { searchAllFolders: true });
  }
  yield getResult(true);
}

/**
 * @param {string[]} terms Normalized.
 * @param {EntryView[]} entries
 * @param {MoveView[][]} moveLists The moves of each of `entries`.
 */
function findMatches(terms, entries, moveLists) {
  const items = [];
  let matchCount = 0;
  let unknownCount = 0;
  for (const [index, entry] of entries.entries()) {
    const matches = [];
    for (const move of moveLists[index]) {
      const text = getSearchText(entry, move);
      if (terms.every((term) => text.includes(term))) {
        matches.push(move);
      } else if (!getMessageText(move)) {
        unknownCount++;
      }
    }
    if (matches.length > 0) {
      items.push({ entry, matches });
      matchCount += matches.length;
    }
  }
  return { items, matchCount, unknownCount };
}

/**
 * @param {EntryView} entry
 * @param {MoveView} move
 */
function getSearchText({ ruleLabel }, move) {
  const source = getMessageText(move);
  const cached = searchTexts.get(move);
  if (cached && cached.source === source) {
    return cached.text;
  }
  const folderLabels = [move.fromLabel, move.toLabel, getLocation(move)?.folderLabel];
  const fields = [source?.author, source?.subject, ...folderLabels, ruleLabel];
  const text = normalizeText(fields.join("\n"));
  searchTexts.set(move, { source, text });
  return text;
}
