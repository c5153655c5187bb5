/** Marks filed messages as read, if the user has enabled that, and as unread again after an undo. */

/** @import { Move } from "./move.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { TaskQueue } from "../../shared/async.js";
import { loadSettings } from "../../shared/settings.js";
import { locateMessages } from "../mailbox/message-identity.js";

/** @param {{tracker: MoveTracker}} dependencies */
export function createReadStateUpdater({ tracker }) {
  /** Keeps an undo behind its filing. */
  const queue = new TaskQueue();

  return {
    /**
     * Resolves when `markedRead` is final for `moves`. It never rejects.
     * @param {Move[]} moves
     */
    handleMoveChanges(moves) {
      const confirmedMoves = moves.filter(({ state }) => state === "confirmed");
      const unreadMoves = confirmedMoves.filter(
        ({ isExplicit, filing, targetHeader, header }) =>
          isExplicit && filing?.isCopy === false && !(targetHeader ?? header).read,
      );
      return queue.add(async () => {
        if (unreadMoves.length > 0 && (await loadSettings()).markRead) {
          for (const move of unreadMoves) {
            tracker.annotate(move, { markedRead: true });
          }
          await setReadState(unreadMoves, true).catch(console.warn);
        }
        const undos = confirmedMoves.filter(({ undoOf }) => undoOf?.markedRead);
        await setReadState(undos, false).catch(console.warn);
      });
    },
  };
}

/**
 * Sets the read flag of the messages of `moves` in their targets.
 * @param {Move[]} moves
 * @param {boolean} read
 */
async function setReadState(moves, read) {
  for (const [folderId, folderMoves] of Map.groupBy(moves, ({ to }) => to.id)) {
    const lastHeaders = folderMoves.map((move) => move.targetHeader ?? move.header);
    // A view of Gmail listed the message before it was moved there.
    for (const header of await locateMessages(folderId, lastHeaders, { afterId: 0 })) {
      if (header) {
        await messenger.messages.update(header.id, { read }).catch(console.warn);
      }
    }
  }
}
