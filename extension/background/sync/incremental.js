/**
 * Applies moves, deletions and renames to the model as they happen, in order. These events are only
 * hints: each also requests a reconciliation of its folders.
 */

import { splitIntoChunks } from "../../shared/arrays.js";
import { TaskQueue } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { findSpecialFolder, getRenamedFolderId } from "../mailbox/folder-roles.js";
import { getHeadersOnlyMail } from "../mailbox/messages.js";
import { wasSent } from "../moves/move.js";
import { selectNewest } from "./special-folders.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { HostConnection } from "../host/connection.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { Move } from "../moves/move.js"
 * @import { BodyBackfill } from "./body-backfill.js"
 * @import { FolderStates } from "./folder-state.js"
 * @import { SendBatch, TrainingClient } from "./training-client.js"
 *
 * @typedef {messenger.messages.MessageHeader} Header
 * @typedef {ReturnType<typeof createIncrementalSync>} IncrementalSync
 *
 * @typedef {object} Transfer
 * @property {string} [from] The id of the folder that the messages have left, if any.
 * @property {string} [to] The id of the folder that they have entered, if any.
 * @property {boolean} [chosen] Whether the user chose `to`.
 */

/** While the host is unavailable, changes beyond this number are left to the reconciliation. */
const MAX_QUEUE_LENGTH = 1_000;
const DELETION_BATCH_SIZE = 50;

/**
 * @param {object} dependencies
 * @param {BodyBackfill} dependencies.backfill
 * @param {HostConnection} dependencies.connection
 * @param {FolderTree} dependencies.folders
 * @param {HostClient} dependencies.host
 * @param {FolderStates} dependencies.states
 * @param {TrainingClient} dependencies.trainingClient
 */
export function createIncrementalSync(dependencies) {
  const { backfill, connection, folders, host, states, trainingClient } = dependencies;
  /** A change was sent to the host, which applies it before any request that is made from now on. */
  const onChangeSent = new Emitter();
  const queue = new TaskQueue();
  /** @type {WeakSet<Move>} The moves that were learned when they started. */
  const learnedEarly = new WeakSet();

  /** @param {() => Promise<void>} task Repeated if the connection to the host fails. */
  function enqueue(task) {
    if (queue.length < MAX_QUEUE_LENGTH) {
      queue.add(() => connection.runWithRetry(task));
    } else {
      states.requestAllCounts();
    }
  }

  /** @param {(Transfer & {header: Header})[]} transfers */
  function enqueueTransfers(transfers) {
    const groups = Map.groupBy(transfers, ({ from, to, chosen }) => `${from} ${to} ${chosen}`);
    for (const group of groups.values()) {
      const headers = group.map(({ header }) => header);
      enqueue(() => applyTransfer(headers, group[0]));
    }
  }

  /**
   * @param {Header[]} headers
   * @param {Transfer} transfer
   */
  async function applyTransfer(headers, transfer) {
    const tree = await folders.getClassifiedTree();
    const source = findSyncedFolder(tree, transfer.from);
    const target = findSyncedFolder(tree, transfer.to);
    if (!source && !target) {
      return;
    }
    // Clearing out Junk, drafts or sent mail says nothing about the mail that arrives.
    const chosen = transfer.chosen && Boolean(source || target?.isSuggestible);
    const isRemote = tree.get(headers[0].folder?.id ?? "")?.remote ?? true;

    /**
     * @param {Header[]} batchHeaders
     * @param {string} [to]
     */
    function sendTransfer(batchHeaders, to) {
      /** @type {SendBatch} */
      const sendBatch = (mails) =>
        host.updateMessages({
          from: source?.id,
          to,
          provisional: isRemote,
          mails: mails.map((mail) => ({ ...mail, chosen })),
        });
      return trainingClient.sendMessages(batchHeaders, sendBatch, { readBodies: !isRemote });
    }

    const learnable = selectLearnable(headers, target);
    const entering = headers.filter((header) => learnable.has(header));
    const onlyLeaving = source ? headers.filter((header) => !learnable.has(header)) : [];
    const replies = Promise.all([sendTransfer(entering, target?.id), sendTransfer(onlyLeaving)]);
    onChangeSent.emit();
    const [withoutBody] = await replies;
    if (source) {
      states.get(source.id).handleMessageRemoved();
    }
    if (target) {
      const targetState = states.get(target.id);
      if (withoutBody.length > 0) {
        backfill.markBodiesMissing(targetState);
      }
      targetState.markChanged();
    }
  }

  /**
   * @param {Header[]} headers Messages of one folder.
   * @param {boolean} byUser
   * @param {string} deliveryId Lets the host ignore a repeated request.
   */
  async function applyDeletion(headers, byUser, deliveryId) {
    const tree = await folders.getClassifiedTree();
    const source = findSyncedFolder(tree, headers[0].folder?.id);
    if (!source) {
      return;
    }
    const allMail = findSpecialFolder(tree, source.accountId, "all-mail");
    if (source.role !== "trash" && (!byUser || allMail)) {
      // On Gmail a deletion only removes a label, so mail deleted from the Inbox is archived.
      const to = byUser && source.role === "inbox" ? allMail?.id : undefined;
      await applyTransfer(headers, { from: source.id, to });
      return;
    }
    for (const [index, batch] of [...splitIntoChunks(headers, DELETION_BATCH_SIZE)].entries()) {
      const mails = batch.map((header) => ({ ...getHeadersOnlyMail(header), chosen: byUser }));
      await host.deleteMessages({ from: source.id, deliveryId: `${deliveryId} ${index}`, mails });
    }
    trainingClient.onModelChanged.emit();
    states.get(source.id).handleMessageRemoved();
  }

  /**
   * @param {string} from
   * @param {string} to
   */
  async function applyRename(from, to) {
    const learnedCounts = await host.getFolderCounts();
    const renames = [...learnedCounts.keys()]
      .map((id) => ({ from: id, to: getRenamedFolderId(id, from, to) }))
      .filter((rename) => rename.from !== rename.to);
    await host.renameFolders({ folders: renames });
    trainingClient.onModelChanged.emit();
    for (const rename of renames) {
      // The folder may have its old name again before a reconciliation has noticed its absence.
      states.get(rename.from).markChanged();
      states.get(rename.to).markChanged();
    }
  }

  return {
    onChangeSent,

    /** Resolves when the host has applied every change so far. */
    waitUntilApplied: () => queue.waitUntilEmpty(),

    /**
     * Learns the user's filings before the server confirms them, so that the suggestions for the
     * next message include them.
     * @param {Move[]} moves
     */
    handleMovesStarted(moves) {
      const chosenMoves = moves.filter((move) => move.isExplicit);
      chosenMoves.forEach((move) => learnedEarly.add(move));
      enqueueTransfers(chosenMoves.map(describeTransfer));
    },

    /**
     * Learns confirmed moves, and reverts filings that failed after they were learned.
     * @param {Move[]} moves
     */
    handleMovesChanged(moves) {
      const confirmed = moves.filter((move) => move.state === "confirmed");
      enqueueTransfers(confirmed.filter((move) => !learnedEarly.has(move)).map(describeTransfer));
      const failed = moves.filter((move) => wasSent(move) && move.isExplicit && move.failure);
      failed.forEach((move) => learnedEarly.delete(move));
      enqueueTransfers(
        failed.map(({ header, from, to }) => ({ header, from: to.id, to: from.id })),
      );
    },

    /**
     * @param {Header[]} headers Messages that have disappeared from their folders.
     * @param {boolean} byUser Whether the user has deleted them permanently.
     */
    handleMessagesDeleted(headers, byUser) {
      for (const group of Map.groupBy(headers, ({ folder }) => folder?.id).values()) {
        const deliveryId = crypto.randomUUID();
        enqueue(() => applyDeletion(group, byUser, deliveryId));
      }
    },

    /** @param {{from: string, to: string}} rename Thunderbird reports only the top folder. */
    handleFolderRenamed({ from, to }) {
      enqueue(() => applyRename(from, to));
    },
  };
}

/** @param {Move} move */
function describeTransfer({ header, targetHeader, from, to, isCopy, isExplicit }) {
  return {
    header: targetHeader ?? header,
    from: isCopy ? undefined : from.id,
    to: to.id,
    chosen: isExplicit,
  };
}

/**
 * @param {Map<string, Folder>} tree
 * @param {string} [folderId]
 */
function findSyncedFolder(tree, folderId = "") {
  const folder = tree.get(folderId);
  return folder?.isSynced ? folder : undefined;
}

/**
 * Returns those of `headers` that `target` learns. A special folder learns only the newest.
 * @param {Header[]} headers
 * @param {Folder | undefined} target
 * @returns {Set<Header>}
 */
function selectLearnable(headers, target) {
  if (!target) {
    return new Set();
  }
  return new Set(target.isSuggestible ? headers : selectNewest(headers));
}
