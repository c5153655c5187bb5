/** Keeps the selection in the message list where the user expects it while moves are in progress. */

/** @import { SelectionTracker } from "../mailbox/selection.js" */
/** @import { Moves } from "../moves/index.js" */
/** @import { Filing, Move } from "../moves/move.js" */
import { sleep } from "../../shared/async.js";
import { locateMessages } from "../mailbox/message-identity.js";
import { listTopRows } from "../mailbox/messages.js";
import { queryDisplayedList } from "../mailbox/selection.js";
import { isAutomatic, isPending, isRestored, wasSent } from "../moves/move.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createCursor>} Cursor
 */

/** Thunderbird selects the next message by itself when a move ends. This is how long that may take. */
const ADVANCE_DELAY_MS = 150;
/** Listing takes a millisecond for each row, so below this row the selection waits for the server. */
const MAX_LISTED_ROWS = 1_000;
/** Within this time, the rows that were listed for the previous filing are still valid. */
const ROW_CACHE_MS = 2_000;
/** For this long after an undo, filing keys wait for its message to be selected again. */
const RESTORE_KEY_LOCK_MS = 3_000;
/** An undo that takes longer than this no longer changes the selection. */
const RESTORE_TIMEOUT_MS = 6_000;

/** @param {{moves: Moves, selection: SelectionTracker}} dependencies */
export function createCursor({ moves, selection }) {
  /** @type {WeakSet<Filing>} */
  const handledFilings = new WeakSet();
  /** @type {WeakMap<Filing, number>} The tab in whose list a filing's messages were selected. */
  const originTabIds = new WeakMap();
  /** @type {Set<{startTime: number}>} Oldest first. */
  const restorations = new Set();
  /** @type {{time: number, selectedId: number, rows: MessageHeader[]}} */
  let lastAdvance = { time: 0, selectedId: -1, rows: [] };

  /**
   * Selects the messages that an undo brings back, unless the user has turned to another folder.
   * @param {number} tabId
   * @param {Move[]} undos
   */
  async function restoreSelection(tabId, undos) {
    const restoration = { startTime: Date.now() };
    restorations.add(restoration);
    try {
      const folderBefore = (await messenger.mailTabs.get(tabId)).displayedFolder;
      while (undos.some(isPending)) {
        await moves.onChanged.waitForEvent();
      }
      const folderId = undos[0].to.id;
      const lastHeaders = undos
        .filter((move) => isRestored(move) && move.to.id === folderId)
        .map((move) => move.targetHeader ?? move.header);
      const headers = await locateMessages(folderId, lastHeaders);
      const messageIds = headers.flatMap((header) => header?.id ?? []);

      const folderNow = (await messenger.mailTabs.get(tabId)).displayedFolder;
      const isInView =
        folderNow?.id === folderBefore?.id && (folderNow?.id === folderId || folderNow?.isVirtual);
      const isLatest = [...restorations].at(-1) === restoration;
      const isInTime = Date.now() - restoration.startTime < RESTORE_TIMEOUT_MS;
      if (messageIds.length > 0 && isInView && isLatest && isInTime) {
        await messenger.mailTabs.setSelectedMessages(tabId, messageIds);
      }
    } finally {
      restorations.delete(restoration);
    }
  }

  /**
   * Selects the next message if the selected ones are slow to leave.
   * @param {number} tabId
   * @param {Filing} filing
   */
  async function advanceSelection(tabId, filing) {
    const filedIds = new Set(filing.moves.map(({ header }) => header.id));
    const selected = selection.getSelection(tabId);
    const isStillNeeded = () =>
      selection.getSelection(tabId) === selected &&
      filing.moves.some((move) => isPending(move) || move.isCopy);
    const continuesSeries =
      filedIds.has(lastAdvance.selectedId) && Date.now() - lastAdvance.time < ROW_CACHE_MS;
    await sleep(continuesSeries ? 0 : ADVANCE_DELAY_MS);
    const selectedIds = selected?.headers.map(({ id }) => id) ?? [];
    if (selectedIds.length === 0 || !selectedIds.every((id) => filedIds.has(id))) {
      return;
    }
    if (!isStillNeeded()) {
      return;
    }

    const remainsInFolder = (/** @type {MessageHeader} */ { id }) =>
      !filedIds.has(id) && !moves.isMoving(id);
    const findSelectedIndex = (/** @type {MessageHeader[]} */ rows) =>
      rows.findIndex(({ id }) => id === selectedIds[0]);
    const findRowBelow = (/** @type {MessageHeader[]} */ rows) => {
      const selectedIndex = findSelectedIndex(rows);
      return selectedIndex < 0 ? undefined : rows.slice(selectedIndex).find(remainsInFolder);
    };

    let rows = lastAdvance.rows;
    if (!continuesSeries || !findRowBelow(rows)) {
      rows = await listTopRows(
        tabId,
        (listed) => listed.length >= MAX_LISTED_ROWS || findRowBelow(listed) !== undefined,
      );
    }
    const rowsAbove = rows.slice(0, Math.max(findSelectedIndex(rows), 0));
    const nextHeader = findRowBelow(rows) ?? rowsAbove.findLast(remainsInFolder);
    if (nextHeader && isStillNeeded()) {
      lastAdvance = { time: Date.now(), selectedId: nextHeader.id, rows };
      await messenger.mailTabs.setSelectedMessages(tabId, [nextHeader.id]);
    }
  }

  /** A move that fails on IMAP gives its messages new ids, and no event reports that. */
  async function refreshSelections() {
    for (const tab of await messenger.tabs.query({ type: ["mail", "messageDisplay"] })) {
      const list =
        tab.type === "mail"
          ? await messenger.mailTabs.getSelectedMessages(tab.id)
          : await queryDisplayedList(tab.id ?? -1);
      if (list) {
        selection.setSelection(tab, list);
      }
    }
  }

  /** @param {Move[]} allChangedMoves */
  function handleMoveChanges(allChangedMoves) {
    const changedMoves = allChangedMoves.filter((move) => !isAutomatic(move));
    for (const { filing, header } of changedMoves) {
      if (!filing || filing.undoOf || filing.isCopy || handledFilings.has(filing)) {
        continue;
      }
      handledFilings.add(filing);
      const tabId = selection.findSelectingTabId(header);
      if (tabId !== undefined) {
        originTabIds.set(filing, tabId);
        if (!filing.moves.every(({ isNative }) => isNative)) {
          advanceSelection(tabId, filing).catch(console.warn);
        }
      }
    }

    // SwiftFile's undo is first reported when it is queued, and Thunderbird's when it is done.
    const undos = changedMoves.filter(
      ({ undoOf, filing }) => undoOf && !(filing && handledFilings.has(filing)),
    );
    for (const filing of undos.flatMap((move) => move.filing ?? [])) {
      handledFilings.add(filing);
    }
    const undoneFiling = undos[0]?.undoOf?.filing;
    const originTabId = undoneFiling && originTabIds.get(undoneFiling);
    if (originTabId !== undefined) {
      restoreSelection(originTabId, undos).catch(console.warn);
    }

    if (changedMoves.some((move) => wasSent(move) && move.failure)) {
      refreshSelections().catch(console.warn);
    }
  }

  moves.onChanged.addListener(handleMoveChanges);

  return {
    /** Whether a message is on its way back, and a filing key would be meant for it. */
    isRestoring: () =>
      restorations.values().some(({ startTime }) => Date.now() - startTime < RESTORE_KEY_LOCK_MS),
  };
}
