/** Undoes the moves of a history entry, or some of them, also after a restart. */

/** @import { HostClient } from "../../host/client.js" */
/** @import { RecordedMove } from "../../host/protocol.js" */
/** @import { FolderTree } from "../../mailbox/folder-tree.js" */
/** @import { Filing, Move } from "../move.js" */
/** @import { MoveRequest, MoveTracker } from "../tracker.js" */
/** @import { Locator } from "./locator.js" */
/** @import { Recorder } from "./recorder.js" */
import { TaskQueue } from "../../../shared/async.js";
import { listsAnyMessage } from "../../mailbox/messages.js";
import { isPending, isUndoable } from "../move.js";
import { getMergedKey, loadMergedKeys } from "./merged-labels.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {{name: string, ruleId?: string | null}} EntryReference
 *
 * @typedef {object} UndoResult
 * @property {Filing} [undo] Undefined if there was nothing to revert.
 * @property {number} missingCount The number of messages that are no longer in their target.
 * @property {boolean} hasUnloadedTarget Whether messages were not found in a target that lists none.
 */

/** An id that no message has, and that is lower than every real one. */
const UNKNOWN_MESSAGE_ID = 0;

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {Locator} dependencies.locator
 * @param {Recorder} dependencies.recorder
 * @param {MoveTracker} dependencies.tracker
 */
export function createHistoryUndo({ client, folders, locator, recorder, tracker }) {
  /** Two undos of one entry that searched at the same time would both revert its moves. */
  const queue = new TaskQueue();

  /**
   * Gives the tracker those of `storedMoves` whose message is still in its target.
   * @param {EntryReference} entry
   * @param {RecordedMove[]} storedMoves
   * @param {Move[]} trackedMoves The entry's other moves, whose messages must not be taken.
   */
  async function restoreMoves({ name, ruleId }, storedMoves, trackedMoves) {
    const tree = await folders.getTree();
    const getEndpoint = (/** @type {string} */ id, /** @type {MessageHeader} */ header) => {
      const accountId = tree.get(id)?.accountId ?? header.folder?.accountId ?? "";
      return { id, accountId, isRemote: tree.get(id)?.remote };
    };

    /** @type {Map<RecordedMove, MoveRequest>} */
    const requests = new Map();
    const assignedIds = new Set(trackedMoves.map(({ targetHeader }) => targetHeader?.id));
    const mergedKeys = new Set(await loadMergedKeys());
    let missingCount = 0;
    let hasUnloadedTarget = false;
    for (const [folderId, targetMoves] of Map.groupBy(storedMoves, ({ to }) => to)) {
      const matchLists = await locator.findInTarget(folderId, targetMoves);
      const isLoaded = !tree.get(folderId)?.remote || (await listsAnyMessage(folderId));
      for (const [index, move] of targetMoves.entries()) {
        // The undo of a copy removes the match, so a duplicate of another size must not be taken.
        const targetHeader = matchLists[index].find(
          ({ id, size }) => !assignedIds.has(id) && (!move.copy || size === move.size),
        );
        if (targetHeader) {
          assignedIds.add(targetHeader.id);
          requests.set(move, {
            header: { ...targetHeader, id: UNKNOWN_MESSAGE_ID },
            targetHeader,
            from: getEndpoint(move.from, targetHeader),
            to: getEndpoint(move.to, targetHeader),
            isCopy: move.copy,
            isExplicit: !ruleId,
            markedRead: move.unread,
            isMerged: mergedKeys.has(getMergedKey(name, move)),
          });
        } else if (isLoaded) {
          missingCount++;
        } else {
          hasUnloadedTarget = true;
        }
      }
    }
    const details = { ruleId: ruleId ?? undefined };
    const filing = tracker.registerExternalMoves([...requests.values()], details);
    const sessionEntry = recorder.getSessionEntry(name);
    for (const [index, storedMove] of [...requests.keys()].entries()) {
      recorder.linkMove(sessionEntry, filing.moves[index], storedMove);
    }
    return { filing, missingCount, hasUnloadedTarget };
  }

  /**
   * @param {EntryReference} entry
   * @param {number[] | undefined} positions
   * @returns {Promise<UndoResult>}
   */
  async function startUndo(entry, positions) {
    const selectedPositions = positions && new Set(positions);
    const storedMoves = (await client.getHistoryMoves(entry.name)).filter(
      ({ position, undone }) => !undone && (selectedPositions?.has(position) ?? true),
    );
    const { filing, movesByPosition } = recorder.getSessionEntry(entry.name);
    // A filing of this session can have moves that are pending, or beyond the history's limit.
    const trackedMoves = new Set(positions ? [] : filing?.moves.filter(canRevert));
    const untrackedMoves = [];
    for (const storedMove of storedMoves) {
      const move = movesByPosition.get(storedMove.position);
      if (move && canRevert(move)) {
        trackedMoves.add(move);
      } else if (!move || !isRevertedOrReverting(move)) {
        untrackedMoves.push(storedMove);
      }
    }
    const { filing: restoredFiling, ...problems } = await restoreMoves(entry, untrackedMoves, [
      ...trackedMoves,
    ]);
    const moves = [...trackedMoves, ...restoredFiling.moves].filter(isUndoable);
    const undo =
      moves.length > 0 ? tracker.enqueueUndo(filing ?? restoredFiling, moves) : undefined;
    return { undo, ...problems };
  }

  return {
    /**
     * Resolves when the undo is queued.
     * @param {EntryReference} entry
     * @param {number[]} [positions] Of the moves to revert. By default, all.
     */
    undoMoves: (entry, positions) => queue.add(() => startUndo(entry, positions)),
  };
}

/**
 * Whether the tracker can revert `move`, and knows of no later move of its message.
 * @param {Move} move
 */
function canRevert(move) {
  return isUndoable(move) && move.nextMove?.state !== "confirmed";
}

/** @param {Move} move */
function isRevertedOrReverting(move) {
  return move.state === "undone" || (move.nextMove?.undoOf === move && isPending(move.nextMove));
}
