/**
 * Distinguishes Shift+Delete from the other ways in which mail disappears. Thunderbird reports all
 * of them alike: a move or deletion by another client or by a filter, and the undo of a copy.
 */

/**
 * @import { Selection, SelectionTracker } from "../mailbox/selection.js"
 * @typedef {messenger.messages.MessageHeader} Header
 */

/** Thunderbird selects the next message up to this long before it reports the deletion. */
const MAX_EVENT_DELAY_MS = 3_000;
/** A message that was selected for longer was probably left on screen, and deleted elsewhere. */
const MAX_SELECTION_AGE_MS = 300_000;
const RECENT_SELECTION_COUNT = 8;

/**
 * @param {object} dependencies
 * @param {{isDeletionCausedByMove: (header: Header) => boolean}} dependencies.moves
 * @param {SelectionTracker} dependencies.selection
 */
export function createUserDeletionDetector({ moves, selection: selectionTracker }) {
  /** @type {{selection: Selection, endedAt: number}[]} Newest first. */
  let recent = [];

  selectionTracker.onChanged.addListener(({ selection, previous }) => {
    for (const entry of recent) {
      if (entry.selection === previous) {
        entry.endedAt = Date.now();
      }
    }
    recent = [{ selection, endedAt: Infinity }, ...recent].slice(0, RECENT_SELECTION_COUNT);
  });

  return {
    /**
     * Returns whether the user has just deleted these messages permanently, in this Thunderbird.
     * @param {Header[]} headers
     */
    isUserDeletion(headers) {
      const deletedIds = new Set(headers.map(({ id }) => id));
      const wereSelected = recent.some(({ selection, endedAt }) => {
        const isRecent =
          Date.now() - endedAt < MAX_EVENT_DELAY_MS &&
          Date.now() - selection.selectedAt < MAX_SELECTION_AGE_MS;
        return isRecent && matchesSelection(deletedIds, selection);
      });
      return wereSelected && !headers.some((header) => moves.isDeletionCausedByMove(header));
    },
  };
}

/**
 * @param {Set<number>} messageIds
 * @param {Selection} selection Of a long selection, only the first page is known.
 */
function matchesSelection(messageIds, { headers, isComplete }) {
  const hasSameSize = !isComplete || headers.length === messageIds.size;
  return hasSameSize && headers.every(({ id }) => messageIds.has(id));
}
