/** Carries out one batch of moves: finds its messages, and passes them to the right method. */

/** @import { FolderLoader } from "../mailbox/folder-loader.js" */
/** @import { Folder } from "../mailbox/folder-roles.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { Move, MoveItem } from "./move.js" */
/** @import { RecoveryJournal } from "./recovery-journal.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { pollUntil } from "../../shared/async.js";
import { getFolderCount } from "../mailbox/folder-loader.js";
import { isGmailView } from "../mailbox/folder-roles.js";
import { locateMessages } from "../mailbox/message-identity.js";
import { listsAnyMessage } from "../mailbox/messages.js";
import { createArchiver } from "./archiver.js";
import { createCrossAccountMover } from "./cross-account.js";
import { createDisposal } from "./disposal.js";
import { createListingWaiter } from "./imap-workarounds.js";
import { createMoveApi } from "./move-api.js";
import { getHeaders, getMoves, isAutomatic } from "./move.js";
import { checkPreconditions } from "./preconditions.js";
import { createSameAccountMover } from "./same-account.js";
import { selectMoveMethod } from "./server-profiles.js";

/** @typedef {messenger.messages.MessageHeader} MessageHeader */

/** How long a folder may take to list the messages of an undo, after it has been displayed. */
const LOAD_TIMEOUT_MS = 3_000;
const LOAD_POLL_INTERVAL_MS = 500;

/**
 * @param {object} dependencies
 * @param {FolderTree} dependencies.folders
 * @param {RecoveryJournal} dependencies.journal
 * @param {FolderLoader} dependencies.loader
 * @param {MoveTracker} dependencies.tracker
 */
export function createExecutor({ folders, journal, loader, tracker }) {
  const api = createMoveApi({ loader, tracker });
  const listingWaiter = createListingWaiter({ loader });
  const sameAccountMover = createSameAccountMover({ api, listingWaiter, loader, tracker });
  const disposal = createDisposal({ api, sameAccountMover, tracker });
  const archiver = createArchiver({ api, folders, loader, sameAccountMover, tracker });
  const crossAccountMover = createCrossAccountMover({
    api,
    disposal,
    journal,
    listingWaiter,
    tracker,
  });

  /**
   * Whether `match` must not be taken for the message of `move`, which was last seen as `header`.
   * @param {MessageHeader} match
   * @param {MessageHeader} header
   * @param {Move} move
   */
  function isLikelyDuplicate(match, header, { undoOf }) {
    if (match.id === header.id) {
      return false;
    }
    if (undoOf?.isCopy) {
      // The match would be removed, and an unconfirmed copy may never have been made.
      return match.size !== header.size || (undoOf.state === "unconfirmed" && !undoOf.targetHeader);
    }
    // A size can change, but a match of another size that another move has brought is a duplicate.
    return match.size !== header.size && tracker.isKnownArrival(match);
  }

  /**
   * Returns the current headers of the moves' messages, and ends the moves whose message is missing.
   * @param {Move[]} moves
   * @param {Folder} source
   * @returns {Promise<MoveItem[]>}
   */
  async function findMessages(moves, source) {
    const lastHeaders = moves.map((move) => move.undoOf?.targetHeader ?? move.header);
    // A view of Gmail listed the message before it was moved there.
    const options = isGmailView(source) ? { afterId: 0 } : {};
    const locateHeaders = async () => {
      const matches = await locateMessages(source.id, lastHeaders, options);
      return matches.map((match, index) =>
        match && isLikelyDuplicate(match, lastHeaders[index], moves[index]) ? undefined : match,
      );
    };
    let headers = await locateHeaders();
    const isUndo = moves[0].undoOf !== undefined;
    // A folder on a server lists nothing after a rename, and can lag behind an unconfirmed move.
    if (isUndo && !headers.every(Boolean) && source.remote && navigator.onLine) {
      await loader.loadFolders([source]);
      const areAllListed = async () => {
        headers = await locateHeaders();
        return headers.every(Boolean);
      };
      await pollUntil(areAllListed, {
        timeoutMs: LOAD_TIMEOUT_MS,
        intervalMs: LOAD_POLL_INTERVAL_MS,
      });
    }

    const missingMoves = moves.filter((_, index) => !headers[index]);
    if (missingMoves.length > 0) {
      const doubtfulMoves = missingMoves.filter(({ undoOf }) => undoOf?.state === "unconfirmed");
      tracker.fail(doubtfulMoves, "unconfirmed");
      const isLoaded = !source.remote || !isUndo || (await listsAnyMessage(source.id));
      tracker.fail(missingMoves, isLoaded ? "gone" : "not-listed");
    }
    return moves.flatMap((move, index) => {
      const header = headers[index];
      return header ? [{ move, header }] : [];
    });
  }

  /**
   * Undoes copies by removing them, except those whose original no longer exists.
   * @param {MoveItem[]} items
   * @param {Map<string, Folder>} tree
   * @param {Folder} source The folder of the copies.
   * @param {Folder} originalFolder
   */
  async function removeCopies(items, tree, source, originalFolder) {
    const moves = getMoves(items);
    if (moves[0].undoOf?.isMerged) {
      // The message had the label before the copy, so the copy changed nothing.
      tracker.confirm(moves);
      return;
    }
    let removableItems = items;
    if (!isGmailView(originalFolder)) {
      const lastHeaders = moves.map(({ header }) => header);
      const originals = await locateMessages(originalFolder.id, lastHeaders);
      removableItems = items.filter((_, index) => originals[index]);
      const orphanedMoves = moves.filter((_, index) => !originals[index]);
      tracker.fail(orphanedMoves, "gone");
    }
    const result = await disposal.remove({ items: removableItems, tree, source });
    tracker.fail(getMoves(result.failedItems), result.failure ?? "failed");
    const removedItems = removableItems.filter((item) => !result.failedItems.includes(item));
    tracker.confirm(getMoves(removedItems));
  }

  /** @param {Move[]} moves All of one filing, from one folder to one other. */
  async function executeBatch(moves) {
    const [{ from, to, undoOf }] = moves;
    const tree = await folders.getTree();
    const source = tree.get(from.id);
    const target = tree.get(to.id);
    if (!source) {
      tracker.fail(moves, from.id ? "gone" : "external");
      return;
    }
    if (to.id === "archive") {
      await archiver.archive(await findMessages(moves, source), source);
      return;
    }
    if (!target) {
      tracker.fail(moves, "target-missing");
      return;
    }

    // A local folder without an index accepts messages, but lists none to verify or to undo.
    const isCrossServer = selectMoveMethod(tree, source, target) === "copy-and-verify";
    const listedFolders = undoOf ? [source] : [];
    if (isCrossServer || undoOf?.isCopy) {
      listedFolders.push(target);
    }
    for (const folder of listedFolders) {
      const isIndexed = isAutomatic(moves[0])
        ? folder.remote || (await getFolderCount(folder.id))
        : await loader.ensureIndexed(folder);
      if (!isIndexed) {
        tracker.fail(moves, "failed");
        return;
      }
    }

    const items = await findMessages(moves, source);
    if (items.length === 0) {
      return;
    }
    if (undoOf?.isCopy) {
      await removeCopies(items, tree, source, target);
      return;
    }
    // An undo leaves the label that the message already had before it was filed.
    const isCopy = moves[0].isCopy || Boolean(undoOf?.isMerged);
    const failure = await checkPreconditions(getHeaders(items), target.id, isCopy);
    if (failure) {
      tracker.fail(moves, failure);
      return;
    }
    const mover = isCrossServer ? crossAccountMover : sameAccountMover;
    await mover.move({ items, tree, source, target, isCopy });
  }

  tracker.onChanged.addListener(disposal.handleMoveChanges);
  return { executeBatch, handleFolderChange: disposal.handleFolderChange };
}
