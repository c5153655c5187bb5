/** Stores which past moves added a Gmail label that their message already had. */

/** @import { HistoryMove } from "../../host/protocol.js" */

const MAX_MERGED_KEYS = 5_000;

/**
 * @param {string} name The name of the move's entry.
 * @param {HistoryMove} move
 */
export function getMergedKey(name, { digest }) {
  return `${name} ${digest}`;
}

/** @returns {Promise<string[]>} */
export async function loadMergedKeys() {
  return (await messenger.storage.local.get({ mergedMoves: [] })).mergedMoves;
}

/** @param {string[]} newKeys */
export async function storeMergedKeys(newKeys) {
  if (newKeys.length > 0) {
    const keys = [...(await loadMergedKeys()), ...newKeys];
    await messenger.storage.local.set({ mergedMoves: keys.slice(-MAX_MERGED_KEYS) });
  }
}
