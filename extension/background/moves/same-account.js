/** Moves or copies messages with a single request: within an account, or between two on disk. */

/** @import { FolderLoader } from "../mailbox/folder-loader.js" */
/** @import { ListingWaiter } from "./imap-workarounds.js" */
/** @import { MoveApi, TransferRequest } from "./move-api.js" */
/** @import { MoveItem } from "./move.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { pollUntil } from "../../shared/async.js";
import { isGmailView } from "../mailbox/folder-roles.js";
import {
  findMatchesWithAnyDate,
  getIdWatermark,
  hasSameFlags,
  locateMessages,
  sortBySimilarity,
} from "../mailbox/message-identity.js";
import { relocateItems } from "./move-api.js";
import { getHeaders, getMoves, isAutomatic, isPending } from "./move.js";
import { getServerProfile, selectMoveMethod } from "./server-profiles.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createSameAccountMover>} SameAccountMover
 *
 * @typedef {object} ListedItem
 * @property {MoveItem} item
 * @property {MessageHeader} targetHeader
 */

/** Thunderbird reports most arrivals. The target is searched for the others at this interval. */
const SEARCH_INTERVAL_MS = 1_500;
/** The delay of the first search if Thunderbird has reported what may be a duplicate. */
const MISMATCH_SEARCH_DELAY_MS = 300;
/** How long to wait for the report of a move that has already been made. */
const REPORT_TIMEOUT_MS = 1_000;
const REPORT_TIMEOUT_PER_MESSAGE_MS = 5;

/**
 * @param {object} dependencies
 * @param {MoveApi} dependencies.api
 * @param {ListingWaiter} dependencies.listingWaiter
 * @param {FolderLoader} dependencies.loader
 * @param {MoveTracker} dependencies.tracker
 */
export function createSameAccountMover({ api, listingWaiter, loader, tracker }) {
  const waitForReport = (/** @type {number} */ timeoutMs) =>
    tracker.onArrivalReported.waitForEvent(timeoutMs);

  /**
   * Waits until the target of an accepted IMAP request lists its messages. A server also accepts
   * the move of a message that it no longer has, so only the listing confirms a move.
   * @param {TransferRequest} request
   * @param {object} options
   * @param {number} options.afterId The id watermark from before the request.
   * @param {(listedItems: ListedItem[]) => void} options.onListed Is called as they are listed.
   * @param {(missingItems: MoveItem[]) => Promise<ListedItem[]>} [options.resolveMissingItems] Is called
   *   with the items that a search did not find, and returns those that it can account for.
   * @returns {ReturnType<ListingWaiter["waitUntilListed"]>}
   */
  function waitUntilListed({ items, target }, { afterId, onListed, resolveMissingItems }) {
    const missingItems = new Set(items);
    let nextSearchTime = Date.now() + SEARCH_INTERVAL_MS;
    let hasSeenMismatch = false;

    /** @param {ListedItem[]} listedItems */
    function report(listedItems) {
      for (const { item } of listedItems) {
        missingItems.delete(item);
      }
      onListed(listedItems);
    }

    const getMissingItems = () => [...missingItems].filter(({ move }) => isPending(move));

    async function isListed() {
      // Thunderbird reports the first new message that has the Message-ID, which can be an older
      // duplicate that it had not yet downloaded.
      const reportedItems = [];
      for (const item of getMissingItems()) {
        const { arrival, header } = item;
        if (arrival?.size === header.size && hasSameFlags(arrival, header)) {
          reportedItems.push({ item, targetHeader: arrival });
        } else if (arrival && !hasSeenMismatch) {
          hasSeenMismatch = true;
          nextSearchTime = Date.now() + MISMATCH_SEARCH_DELAY_MS;
        }
      }
      report(reportedItems);

      if (getMissingItems().length > 0 && Date.now() >= nextSearchTime) {
        report(await searchTarget(getMissingItems(), target.id, afterId));
        report((await resolveMissingItems?.(getMissingItems())) ?? []);
        nextSearchTime = Date.now() + SEARCH_INTERVAL_MS;
      }
      return getMissingItems().length === 0;
    }

    const pollOptions = { intervalMs: MISMATCH_SEARCH_DELAY_MS, wait: waitForReport };
    const mayDisplay = !getMoves(items).some(isAutomatic);
    return listingWaiter.waitUntilListed(target, isListed, { ...pollOptions, mayDisplay });
  }

  /** @param {ListedItem[]} listedItems */
  function confirmListedItems(listedItems) {
    for (const { item, targetHeader } of listedItems) {
      tracker.annotate(item.move, { targetHeader });
    }
    tracker.confirm(listedItems.map(({ item }) => item.move));
  }

  /**
   * Makes a move whose result is final when the call ends.
   * @param {TransferRequest} request
   */
  async function moveNatively(request) {
    const { items, tree, source, target } = request;
    const afterId = getIdWatermark(getHeaders(items));
    if (getServerProfile(tree, source.accountId).listsLate) {
      tracker.addWarning(getMoves(items), "deferred");
    }
    const { failure, failedItems, vanishedItems, hadConnectionError } = await api.transfer(request);
    tracker.fail(getMoves(failedItems), failure ?? "failed");
    tracker.fail(getMoves(vanishedItems), "gone");

    const movedItems = items.filter(({ move }) => isPending(move));
    if (hadConnectionError && movedItems.length > 0) {
      // Thunderbird knows nothing of a move whose answer was lost until it updates the target.
      if (!isAutomatic(movedItems[0].move)) {
        await loader.loadFolders([target]);
      }
      await waitUntilListed(
        { ...request, items: movedItems },
        { afterId, onListed: confirmListedItems },
      );
      tracker.fail(getMoves(movedItems), "unconfirmed");
      return;
    }
    const timeoutMs = REPORT_TIMEOUT_MS + REPORT_TIMEOUT_PER_MESSAGE_MS * movedItems.length;
    const isReported = () => movedItems.every(({ arrival }) => arrival);
    await pollUntil(isReported, { timeoutMs, wait: waitForReport });
    for (const { move, arrival } of movedItems) {
      tracker.annotate(move, { targetHeader: arrival });
    }
    tracker.confirm(getMoves(movedItems));
  }

  /** @param {TransferRequest} request */
  async function moveOnServer(request) {
    const { items, tree, source, target, isCopy } = request;
    const afterId = getIdWatermark(getHeaders(items));
    const canMerge = getServerProfile(tree, target.accountId).hasLabels && !isGmailView(target);
    // The search runs during the request, whose result is listed a round trip later at the earliest.
    const [{ failure, failedItems, vanishedItems }, existingMatches] = await Promise.all([
      api.transfer(request),
      canMerge
        ? findMatchesWithAnyDate(target.id, getHeaders(items))
        : /** @type {MessageHeader[][]} */ ([]),
    ]);
    tracker.fail(getMoves(failedItems), failure ?? "failed");
    const acceptedItems = items.filter(({ move }) => isPending(move));
    if (isGmailView(target)) {
      // A view already lists the message, or lists it by rules of its own.
      tracker.fail(getMoves(vanishedItems), "gone");
      tracker.confirm(getMoves(acceptedItems));
      return;
    }

    /**
     * The first search of a long batch skips messages without a date, so they are sought again.
     * @param {MoveItem[]} missingItems
     */
    async function addRedatedMatches(missingItems) {
      const unmatchedItems = missingItems.filter(
        (item) => existingMatches[items.indexOf(item)].length === 0,
      );
      const matchLists = await findMatchesWithAnyDate(target.id, getHeaders(unmatchedItems));
      for (const [index, item] of unmatchedItems.entries()) {
        existingMatches[items.indexOf(item)] = matchLists[index].filter(({ id }) => id <= afterId);
      }
    }

    let canResend = !isCopy;
    /** @param {MoveItem[]} missingItems */
    async function resolveMissingItems(missingItems) {
      const goneItems = vanishedItems.filter((item) => missingItems.includes(item));
      tracker.fail(getMoves(goneItems), "gone");
      if (canMerge) {
        await addRedatedMatches(missingItems);
      }
      const mergedItems = [];
      const placeholderItems = [];
      for (const item of missingItems.filter(({ move }) => isPending(move))) {
        const matches = existingMatches[items.indexOf(item)] ?? [];
        const [targetHeader] = sortBySimilarity(matches, item.header);
        if (targetHeader) {
          mergedItems.push({ item, targetHeader });
        } else if (tracker.mayBePlaceholder(item.header)) {
          placeholderItems.push(item);
        }
      }
      // After the user's own move, a folder lists a placeholder whose UID the server does not know.
      // Moving that does nothing, and the source then lists the real message.
      const realItems = canResend ? await relocateItems(placeholderItems, source.id, afterId) : [];
      if (realItems.length > 0) {
        canResend = false;
        const result = await api.transfer({ ...request, items: realItems });
        tracker.fail(getMoves(result.failedItems), result.failure ?? "failed");
      }
      return mergedItems;
    }

    /** @param {ListedItem[]} listedItems */
    function onListed(listedItems) {
      const existingIds = new Set(existingMatches.flat().map(({ id }) => id));
      for (const { item, targetHeader } of listedItems) {
        tracker.annotate(item.move, { isMerged: existingIds.has(targetHeader.id) });
      }
      confirmListedItems(listedItems);
    }

    tracker.markAccepted(getMoves(acceptedItems));
    const options = { afterId, onListed, resolveMissingItems };
    const status = await waitUntilListed({ ...request, items: acceptedItems }, options);
    const unlistedMoves = getMoves(acceptedItems).filter(isPending);
    if (status === "blocked") {
      tracker.addWarning(unlistedMoves, "needs-restart");
    }
    tracker.fail(unlistedMoves, "unconfirmed");
  }

  return {
    waitUntilListed,
    confirmListedItems,

    /** @param {TransferRequest} request */
    move(request) {
      const method = selectMoveMethod(request.tree, request.source, request.target);
      return method === "native" ? moveNatively(request) : moveOnServer(request);
    },
  };
}

/**
 * Returns those of `items` that a folder has listed since the id watermark `afterId`.
 * @param {MoveItem[]} items
 * @param {string} folderId
 * @param {number} afterId
 * @returns {Promise<ListedItem[]>}
 */
async function searchTarget(items, folderId, afterId) {
  const targetHeaders = await locateMessages(folderId, getHeaders(items), { afterId });
  return items.flatMap((item, index) => {
    const targetHeader = targetHeaders[index];
    return targetHeader ? [{ item, targetHeader }] : [];
  });
}
