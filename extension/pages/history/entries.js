/** Loads the history's entries and their moves from the background. */

import { callBackground } from "../components/rpc.js";

/**
 * @import { ListHistoryRequest } from "../../background/host/protocol.js"
 * @import { EntryView, HistoryPreload, MoveView } from "../../background/ui/history.js"
 */

/** @type {Map<string, {version: string, moves: MoveView[]}>} By the entry's name. */
const movesByEntry = new Map();

/** Returns the entries that the background loaded while it opened this page. A reload has none. */
export async function takeFirstEntries() {
  const preload = /** @type {HistoryPreload | null} */ (messenger.extension.getBackgroundPage());
  const firstPage = preload?.firstHistoryPage;
  delete preload?.firstHistoryPage;
  // The background's objects become unusable if Thunderbird suspends it.
  return structuredClone((await firstPage)?.entries ?? []);
}

/**
 * Returns the newest entries.
 * @param {ListHistoryRequest["origin"]} origin
 * @param {number} [limit] By default, all.
 */
export async function loadEntries(origin, limit) {
  /** @type {Map<string, EntryView>} A new filing can shift an entry into the next page too. */
  const entriesByName = new Map();
  /** @type {number | null} */
  let start = 0;
  while (start !== null && start < (limit ?? Infinity)) {
    /** @type {ListHistoryRequest} */
    const request = { origin, start, limit: limit && limit - start };
    const page = await callBackground("listHistoryEntries", request);
    for (const entry of page.entries) {
      entriesByName.set(entry.name, entry);
    }
    start = page.next;
  }
  return { entries: [...entriesByName.values()], hasMore: start !== null };
}

/**
 * Returns a string that changes whenever the moves of `entry` do.
 * @param {EntryView} entry
 */
export function getEntryVersion({ time, count, undoneCount, ruleLabel, targets, moves }) {
  const routes = moves.map(({ from, to }) => [from, to]);
  return JSON.stringify([time, count, undoneCount, ruleLabel, targets, routes]);
}

/**
 * Returns all stored moves of `entry`, or undefined if `loadMoves` has to fetch them.
 * @param {EntryView} entry
 */
export function getLoadedMoves(entry) {
  if (entry.count <= entry.moves.length) {
    return entry.moves;
  }
  const cached = movesByEntry.get(entry.name);
  return cached?.version === getEntryVersion(entry) ? cached.moves : undefined;
}

/** @param {EntryView} entry */
export async function loadMoves(entry) {
  const moves = getLoadedMoves(entry) ?? (await callBackground("listHistoryMoves", entry.name));
  movesByEntry.set(entry.name, { version: getEntryVersion(entry), moves });
  return moves;
}
