/**
 * Accepts the suggested tags of many messages, and reverts that. The user may not have seen each
 * message's chips, so the tags are learned as those on existing mail are, and not as corrections.
 */

import { splitIntoChunks } from "../../shared/arrays.js";
import { withTimeout } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { locateMessages, refreshHeader } from "../mailbox/message-identity.js";
import { fetchMail, getHeadersOnlyMail } from "../mailbox/messages.js";
import { requestTagPrediction } from "./tag-prediction.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createBulkTagger>} BulkTagger
 *
 * @typedef {object} AcceptedTags What was accepted for one message.
 * @property {MessageHeader} header With the tags that it had afterwards.
 * @property {string[]} addedKeys The predicted tags, which were written.
 * @property {string[]} confirmedKeys The automatic tags, which were already on the message.
 *
 * @typedef {object} AcceptanceResult
 * @property {AcceptedTags[]} accepted
 * @property {number} failedCount The number of messages that could not be changed.
 * @property {boolean} hasHostFailed If true, the remaining messages were skipped.
 */

const READ_BATCH_SIZE = 20;
const LEARN_BATCH_SIZE = 200;
/** A host that takes longer ends the operation, so that tags do not appear long after the key. */
const HOST_TIMEOUT_MS = 10_000;

/**
 * @param {object} dependencies
 * @param {import("../host/client.js").HostClient} dependencies.client
 * @param {import("../mailbox/folder-tree.js").FolderTree} dependencies.folders
 * @param {import("./reporter.js").Reporter} dependencies.reporter
 * @param {() => void} dependencies.requestReplay Schedules retraining in date order.
 * @param {import("../mailbox/tags.js").TagWriter} dependencies.tagWriter
 */
export function createBulkTagger({ client, folders, reporter, requestReplay, tagWriter }) {
  /** Tags of any number of messages were written, or learned. */
  const onTagsChanged = new Emitter();

  /**
   * Returns the tags to accept, or null if the message no longer exists. Rejects if the host fails.
   * @param {MessageHeader} listedHeader
   * @param {AbortSignal} signal
   */
  async function predictMessage(listedHeader, signal) {
    const header = await refreshHeader(listedHeader);
    if (!header) {
      return null;
    }
    const { predicted, unconfirmed } = await requestTagPrediction(header, {
      folders,
      suggestTags: (request) => withTimeout(HOST_TIMEOUT_MS, client.suggestTags(request)),
      readBody: async () => (await fetchMail(header, "prefetch", signal)).mail,
    });
    return { header, predicted, unconfirmed };
  }

  /**
   * Sends the messages' tags to the host. If that fails, the next scan finds them.
   * @param {{header: MessageHeader, unconfirmed: string[]}[]} changes
   */
  async function learnTags(changes) {
    onTagsChanged.emit();
    const tree = await folders.getTree();
    const items = changes.map(({ header, unconfirmed }) => ({
      mail: getHeadersOnlyMail(header),
      tags: header.tags,
      unconfirmed,
      isTagSource: tree.get(header.folder?.id ?? "")?.isTagSource,
    }));
    // The requests are sent together, so that those of a following undo cannot overtake them.
    const batches = splitIntoChunks(items, LEARN_BATCH_SIZE);
    await Promise.allSettled(batches.map((batch) => client.replaceTags({ items: batch })));
    requestReplay();
    onTagsChanged.emit();
  }

  return {
    onTagsChanged,

    /**
     * Gives each message its own predicted tags, and confirms its automatic ones.
     * @param {MessageHeader[]} headers
     * @param {object} options
     * @param {AbortSignal} options.signal An abort resolves with what was accepted until then.
     * @param {(doneCount: number) => void} options.reportProgress
     * @returns {Promise<AcceptanceResult>}
     */
    async acceptTags(headers, { signal, reportProgress }) {
      await reporter.waitForCorrections();
      // Thunderbird silently drops a key that it does not know.
      const knownKeys = new Set((await messenger.messages.tags.list()).map(({ key }) => key));
      /** @type {AcceptanceResult} */
      const result = { accepted: [], failedCount: 0, hasHostFailed: false };

      /** @param {Awaited<ReturnType<typeof predictMessage>>} prediction */
      async function applyPrediction(prediction) {
        if (!prediction) {
          result.failedCount++;
          return;
        }
        const addedKeys = prediction.predicted.filter((key) => knownKeys.has(key));
        const confirmedKeys = prediction.unconfirmed;
        if (addedKeys.length === 0 && confirmedKeys.length === 0) {
          return;
        }
        const header = await tagWriter
          .writeTags(prediction.header, addedKeys, true)
          .catch(() => null);
        if (header) {
          result.accepted.push({ header, addedKeys, confirmedKeys });
        } else {
          result.failedCount++;
        }
      }

      const aborted = waitForAbort(signal);
      let doneCount = 0;
      for (const batch of splitIntoChunks(headers, READ_BATCH_SIZE)) {
        const requests = Promise.all(batch.map((header) => predictMessage(header, signal)));
        const predictions = await Promise.race([requests, aborted]).catch(() => {
          result.hasHostFailed = true;
        });
        if (!predictions || signal.aborted) {
          break;
        }
        for (const prediction of predictions) {
          await applyPrediction(prediction);
        }
        doneCount += batch.length;
        reportProgress(doneCount);
      }
      // Learning comes last, so that the model's own output does not change its later predictions.
      if (result.accepted.length > 0) {
        learnTags(result.accepted.map(({ header }) => ({ header, unconfirmed: [] })));
      }
      return result;
    },

    /**
     * Removes the added tags, and makes the confirmed ones unconfirmed again. Other tags stay.
     * @param {AcceptedTags[]} accepted
     * @returns {Promise<number>} The number of messages that were found and reverted.
     */
    async revertTags(accepted) {
      const changes = [];
      const itemsByFolderId = Map.groupBy(accepted, ({ header }) => header.folder?.id ?? "");
      for (const [folderId, items] of itemsByFolderId) {
        // A message that was filed and moved back has a new id.
        const lastHeaders = items.map(({ header }) => header);
        const currentHeaders = await locateMessages(folderId, lastHeaders).catch(() => []);
        for (const [index, { addedKeys, confirmedKeys }] of items.entries()) {
          const current = currentHeaders[index];
          const header =
            current && (await tagWriter.writeTags(current, addedKeys, false).catch(() => null));
          if (header) {
            changes.push({ header, unconfirmed: confirmedKeys });
          }
        }
      }
      learnTags(changes);
      return changes.length;
    },
  };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<undefined>}
 */
function waitForAbort(signal) {
  return new Promise((resolve) => {
    if (signal.aborted) {
      resolve(undefined);
    }
    signal.addEventListener("abort", () => resolve(undefined));
  });
}
