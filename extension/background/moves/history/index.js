/**
 * Keeps the latest filings in the host, so that they can be listed and undone after a restart. The
 * host stores a date and a digest for each message, and no mail text.
 */

/** @import { HostClient } from "../../host/client.js" */
/** @import { FolderLoader } from "../../mailbox/folder-loader.js" */
/** @import { FolderTree } from "../../mailbox/folder-tree.js" */
/** @import { Move } from "../move.js" */
/** @import { MoveTracker } from "../tracker.js" */
import { createLocator } from "./locator.js";
import { createOpenMoveJournal, hasEnded } from "./open-moves.js";
import { createRecorder } from "./recorder.js";
import { createHistoryUndo } from "./undo.js";

/** @typedef {ReturnType<typeof createHistory>} History */

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {FolderLoader} dependencies.loader
 * @param {MoveTracker} dependencies.tracker
 */
export function createHistory({ client, folders, loader, tracker }) {
  const locator = createLocator({ folders, loader });
  const recorder = createRecorder({ client, locator });
  const openMoves = createOpenMoveJournal({ recorder });
  const { undoMoves } = createHistoryUndo({ client, folders, locator, recorder, tracker });

  return {
    onChanged: recorder.onChanged,
    getLastHeader: locator.getLastHeader,
    locateMessages: locator.locateMessages,
    undoMoves,
    scheduleSearch: openMoves.scheduleSearch,
    handleMovesStarted: openMoves.addRecords,

    /** @param {Move[]} changedMoves */
    async handleMoveChanges(changedMoves) {
      // A move that ends later has its own event. Its record must stay until that is handled.
      const endedMoves = changedMoves.filter(hasEnded);
      await recorder.handleMoveChanges(endedMoves);
      await openMoves.deleteRecords(endedMoves);
    },
  };
}
