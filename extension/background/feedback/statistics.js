/** Counts the user's moves, for the hit rate and for the routes between accounts. */

/** @import { HostClient } from "../host/client.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { Moves } from "../moves/index.js" */
/** @import { Move } from "../moves/move.js" */
/** @import { Impressions } from "./impressions.js" */
import { splitIntoChunks } from "../../shared/arrays.js";
import { TaskQueue, waitForMessageLoad } from "../../shared/async.js";
import { getHeadersOnlyMail } from "../mailbox/messages.js";
import { isCrossAccount } from "../moves/move.js";

const BUTTON_COUNT = 3;
const BATCH_SIZE = 200;

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {Impressions} dependencies.impressions
 * @param {Pick<Moves, "onChanged">} dependencies.moves
 */
export function createStatisticsRecorder({ client, folders, impressions, moves }) {
  /** Serializes the requests, so that an undo follows its filing. */
  const queue = new TaskQueue();

  /**
   * @param {Move[]} countedMoves
   * @param {1 | -1} sign
   */
  function countRoutes(countedMoves, sign) {
    const movesByRoute = Map.groupBy(
      countedMoves.filter(isCrossAccount),
      ({ from, to }) => `${from.accountId} ${to.accountId}`,
    );
    for (const routeMoves of movesByRoute.values()) {
      const [{ from, to }] = routeMoves;
      client.countRoute({
        from: from.accountId,
        to: to.accountId,
        count: sign * routeMoves.length,
      });
    }
  }

  /**
   * `button` is the number of the button that showed the target, 0 if none did, and null if no
   * suggestions were on screen.
   * @param {Move} move
   */
  function createFilingItem({ header, to, suggestedFolderIds }) {
    const folderIds = suggestedFolderIds ?? impressions.get(header).folderIds ?? [];
    const buttonIndex = folderIds.slice(0, BUTTON_COUNT).indexOf(to.id);
    return { mail: getHeadersOnlyMail(header), button: folderIds.length ? buttonIndex + 1 : null };
  }

  /** @param {Move[]} changedMoves */
  async function countMoves(changedMoves) {
    const confirmedMoves = changedMoves.filter(({ state }) => state === "confirmed");
    const tree = await folders.getTree();
    // Deleting and archiving can cross accounts too, but are not the choice of a folder.
    const isFiling = (/** @type {Move} */ { isExplicit, isCopy, to }) =>
      isExplicit && !isCopy && tree.get(to.id)?.role === "filed";
    const filedMoves = confirmedMoves.filter(isFiling);
    const undoneMoves = confirmedMoves.flatMap(({ undoOf }) => undoOf ?? []).filter(isFiling);
    if (filedMoves.length === 0 && undoneMoves.length === 0) {
      return;
    }
    countRoutes(filedMoves, 1);
    countRoutes(undoneMoves, -1);

    const suggestibleMoves = filedMoves.filter(({ to }) => tree.get(to.id)?.isSuggestible);
    const delay = waitForMessageLoad();
    const sending = queue.add(async () => {
      await delay;
      for (const batch of splitIntoChunks(suggestibleMoves, BATCH_SIZE)) {
        await client.recordFilings({ items: batch.map(createFilingItem) });
      }
      for (const batch of splitIntoChunks(undoneMoves, BATCH_SIZE)) {
        const items = batch.map(({ header }) => ({ mail: getHeadersOnlyMail(header) }));
        await client.removeFilings({ items });
      }
    });
    // The model learns nothing from these figures, so they are dropped if the host is unavailable.
    sending.catch(() => {});
  }

  moves.onChanged.addListener(countMoves);

  return {
    /** Rejects with a HostError if the host is unavailable. */
    getSummary: () => queue.add(() => client.getStatistics()),
  };
}
