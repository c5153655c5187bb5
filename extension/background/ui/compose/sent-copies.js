/**
 * Moves a sent message's copy to the chosen folder if Thunderbird saved it elsewhere.
 * Thunderbird silently uses Sent if the Fcc names no folder when the message is delivered: because
 * the folder was renamed, or because a long Fcc field was folded in the Outbox, which
 * nsMsgSendLater::BuildHeaders does not unfold.
 */

import { TaskQueue, pollUntil } from "../../../shared/async.js";
import { getText } from "../../../shared/i18n.js";
import { collectMessages } from "../../../shared/message-pages.js";
import { getRenamedFolderId } from "../../mailbox/folder-roles.js";
import { getFieldValues } from "../../mailbox/header-fields.js";
import { readMail } from "../../mailbox/messages.js";

/** @import { SentMessage } from "../../mailbox/compose-tabs.js" */
/** @import { MailboxEvents } from "../../mailbox/events.js" */
/** @import { FolderLoader } from "../../mailbox/folder-loader.js" */
/** @import { Folder } from "../../mailbox/folder-roles.js" */

/** The Outbox can be sent after a restart, so the records are kept in `storage.local`. */
const STORAGE_KEY = "pendingSentCopies";
const POLL_INTERVAL_MS = 500;
/** How long the copy may take to be listed before the Sent folders are loaded, and after. */
const FIND_TIMEOUT_MS = { beforeLoading: 3_000, afterLoading: 60_000 };

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} PendingCopy
 * @property {string} headerMessageId
 * @property {string} targetFolderId Follows renames.
 * @property {string} [fccFolderId] The id that the Fcc names. Undefined if the field is unusable.
 * @property {string} [outboxId] Set if the message was queued.
 *
 * @typedef {object} SentCopyDependencies
 * @property {MailboxEvents} events
 * @property {() => Promise<Map<string, Folder>>} getFolderTree
 * @property {FolderLoader["loadFolders"]} loadFolders
 * @property {(header: MessageHeader, folderId: string) => Promise<unknown>} fileMessage
 * @property {(text: string) => unknown} showProblem
 */

/** @param {SentCopyDependencies} dependencies */
export function createSentCopyTracker(dependencies) {
  const { events, getFolderTree, loadFolders, fileMessage, showProblem } = dependencies;
  /** Serializes all access to `pendingCopies`. */
  const queue = new TaskQueue();
  /** @type {PendingCopy[]} */
  let pendingCopies = [];
  /** @type {Set<PendingCopy>} Those that have been delivered, and are being checked or moved. */
  const deliveredCopies = new Set();

  async function loadPendingCopies() {
    const stored = await messenger.storage.local.get(STORAGE_KEY);
    pendingCopies = stored[STORAGE_KEY] ?? [];
  }

  function savePendingCopies() {
    return pendingCopies.length
      ? messenger.storage.local.set({ [STORAGE_KEY]: pendingCopies })
      : messenger.storage.local.remove(STORAGE_KEY);
  }

  async function checkForDeliveries() {
    for (const copy of pendingCopies) {
      if (!deliveredCopies.has(copy) && !(await isInOutbox(copy))) {
        deliveredCopies.add(copy);
        ensureCopyIsFiled(copy).finally(() => queue.add(() => removePendingCopy(copy)));
      }
    }
  }

  /** @param {PendingCopy} copy */
  function removePendingCopy(copy) {
    pendingCopies = pendingCopies.filter((other) => other !== copy);
    deliveredCopies.delete(copy);
    return savePendingCopies();
  }

  /** @param {PendingCopy} copy */
  async function ensureCopyIsFiled(copy) {
    const tree = await getFolderTree();
    const target = tree.get(copy.targetFolderId);
    if (target && copy.fccFolderId === target.id) {
      return;
    }
    // Deleting a folder moves it to the Trash.
    if (!target || target.role === "trash") {
      showProblem(getText("sentCopyTargetMissing"));
      return;
    }
    const header = await findDeliveredCopy(copy, [...tree.values()]);
    if (!header) {
      showProblem(getText("sentCopyNotFound", target.names.join("/")));
    } else if (tree.get(header.folder?.id ?? "")?.role === "sent") {
      await fileMessage(header, copy.targetFolderId);
    }
  }

  /**
   * Also searches the Trash, in case the user has deleted the message from the Outbox.
   * @param {PendingCopy} copy
   * @param {Folder[]} folders
   * @returns {Promise<MessageHeader | undefined>}
   */
  async function findDeliveredCopy({ headerMessageId, targetFolderId }, folders) {
    const sentFolders = folders.filter(({ role }) => role === "sent");
    const trashFolders = folders.filter(({ role }) => role === "trash");
    const folderId = [targetFolderId, ...[...sentFolders, ...trashFolders].map(({ id }) => id)];

    async function findCopy() {
      const matches = await collectMessages(
        messenger.messages.query({ folderId, headerMessageId }),
      );
      return matches.find(({ folder }) => folder?.id === targetFolderId) ?? matches.at(0);
    }

    /** @param {number} timeoutMs */
    const waitForCopy = (timeoutMs) =>
      pollUntil(findCopy, { timeoutMs, intervalMs: POLL_INTERVAL_MS });

    const header = await waitForCopy(FIND_TIMEOUT_MS.beforeLoading);
    if (header) {
      return header;
    }
    // Thunderbird may not list a message that it has uploaded until the folder is displayed.
    await loadFolders(sentFolders);
    return waitForCopy(FIND_TIMEOUT_MS.afterLoading);
  }

  /** @param {{from: string, to: string}} rename */
  async function updateTargetFolderIds({ from, to }) {
    for (const copy of pendingCopies) {
      copy.targetFolderId = getRenamedFolderId(copy.targetFolderId, from, to);
    }
    await savePendingCopies();
  }

  events.onFolderRenamed.addListener((rename) => queue.add(() => updateTargetFolderIds(rename)));
  events.onFolderCountChanged.addListener(({ folderId }) => {
    if (pendingCopies.some(({ outboxId }) => outboxId === folderId)) {
      queue.add(checkForDeliveries);
    }
  });
  queue.add(loadPendingCopies);
  queue.add(checkForDeliveries);

  return {
    /**
     * @param {SentMessage} sentMessage
     * @param {{fccFolderId: string, targetFolderId: string}} folderIds The chosen folder's id when
     *   the send started, and its id now.
     */
    trackCopy({ headerMessageId, queuedHeader }, { fccFolderId, targetFolderId }) {
      return queue.add(async () => {
        const isFccUsable = !queuedHeader || (await hasUsableFcc(queuedHeader));
        pendingCopies.push({
          headerMessageId,
          targetFolderId,
          fccFolderId: isFccUsable ? fccFolderId : undefined,
          outboxId: queuedHeader?.folder?.id,
        });
        await savePendingCopies();
        await checkForDeliveries();
      });
    },
  };
}

/** @param {PendingCopy} copy */
async function isInOutbox({ outboxId, headerMessageId }) {
  if (!outboxId) {
    return false;
  }
  const query = { folderId: outboxId, headerMessageId };
  return (await collectMessages(messenger.messages.query(query))).length > 0;
}

/**
 * Thunderbird takes the field literally, so it must be neither folded nor MIME-encoded.
 * @param {MessageHeader} queuedHeader
 */
async function hasUsableFcc(queuedHeader) {
  const { raw = "" } = await readMail(queuedHeader);
  const [fcc] = getFieldValues(raw, "Fcc");
  return fcc !== undefined && !fcc.includes("\n") && !fcc.includes("=?");
}
