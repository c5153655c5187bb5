/** The history stores no mail text, so the page looks each message up, and keeps the results. */

import { callBackground } from "../components/rpc.js";

/** @import { MessageLocation, MoveView } from "../../background/ui/history.js" */

/** @type {Map<string, MessageLocation>} By `getKey`. */
const locations = new Map();
/** @type {Map<string, {searchedAllFolders: boolean}>} By `getKey`. */
const failedLookups = new Map();

/**
 * The moves of one message can have different results, because each prefers its own folders.
 * @param {MoveView} move
 */
function getKey({ digest, from, to, undone }) {
  return JSON.stringify([digest, from, to, undone]);
}

/** @param {MoveView} move */
export function getLocation(move) {
  return locations.get(getKey(move));
}

/**
 * Returns the sender and subject of the message of `move`, if they are known.
 * @param {MoveView} move
 */
export function getMessageText(move) {
  return getLocation(move) ?? move.text;
}

/**
 * Whether the last lookup of `move` has failed.
 * @param {MoveView} move
 * @param {{searchAllFolders: boolean}} options If true, only a search of all folders counts.
 */
export function isMissing(move, { searchAllFolders }) {
  const lookup = failedLookups.get(getKey(move));
  return lookup !== undefined && (lookup.searchedAllFolders || !searchAllFolders);
}

/**
 * Updates the locations of `moves`. A lookup that has failed is slow, and is not repeated.
 * @param {MoveView[]} moves
 * @param {{searchAllFolders: boolean}} options
 */
export async function lookUpMessages(moves, options) {
  const requestedMoves = moves.filter((move) => !isMissing(move, options));
  if (requestedMoves.length === 0) {
    return;
  }
  const results = await callBackground("locateHistoryMessages", requestedMoves, options);
  for (const [index, location] of results.entries()) {
    const key = getKey(requestedMoves[index]);
    if (location) {
      locations.set(key, location);
      failedLookups.delete(key);
    } else {
      locations.delete(key);
      failedLookups.set(key, { searchedAllFolders: options.searchAllFolders });
    }
  }
}
