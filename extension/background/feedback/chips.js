/** Computes a message's tag chips, and applies a click on one. Tags are identified by key. */

import { withTimeout } from "../../shared/async.js";
import { refreshHeader } from "../mailbox/message-identity.js";
import { readMail } from "../mailbox/messages.js";
import { requestTagPrediction } from "./tag-prediction.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { TagWriter } from "../mailbox/tags.js"
 * @import { Impressions } from "./impressions.js"
 * @import { Reporter } from "./reporter.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createChipService>} ChipService
 * @typedef {{key: string, name: string, color: string}} Tag
 * @typedef {Tag & {state: "set" | "predicted" | "unconfirmed"}} Chip An unconfirmed tag is on the
 *   message, but was written automatically.
 *
 * @typedef {object} MessageChips
 * @property {boolean} usesTags False if the user does not tag mail. The bar then shows no chips.
 * @property {Chip[]} chips
 * @property {Tag[]} addableTags All other tags.
 */

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {Impressions} dependencies.impressions
 * @param {Reporter} dependencies.reporter
 * @param {TagWriter} dependencies.tagWriter
 */
export function createChipService({ client, folders, impressions, reporter, tagWriter }) {
  /**
   * Returns undefined after an error.
   * @param {MessageHeader} header
   */
  function predictTags(header) {
    const { suggestTags } = client;
    const readBody = () => readMail(header);
    return requestTagPrediction(header, { folders, suggestTags, readBody }).catch(() => undefined);
  }

  /**
   * After `timeoutMs`, returns the last prediction for the message, which its bar displays.
   * @param {MessageHeader} header
   * @param {number} timeoutMs
   */
  function predictTagsWithTimeout(header, timeoutMs) {
    return withTimeout(timeoutMs, predictTags(header)).catch(() => {
      const predicted = impressions.get(header).predictedTagKeys;
      return predicted && { usesTags: true, predicted, unconfirmed: /** @type {string[]} */ ([]) };
    });
  }

  return {
    /**
     * If the host is unavailable, the chips are the message's real tags.
     * @param {MessageHeader} header
     * @param {{timeoutMs?: number}} [options] Limits the wait for the host's prediction.
     * @returns {Promise<MessageChips>}
     */
    async getChips(header, { timeoutMs } = {}) {
      await reporter.waitForCorrections();
      const [allTags, current] = await Promise.all([
        messenger.messages.tags.list(),
        refreshHeader(header),
      ]);
      if (!current?.folder) {
        return { usesTags: false, chips: [], addableTags: [] };
      }
      const prediction = timeoutMs
        ? await predictTagsWithTimeout(current, timeoutMs)
        : await predictTags(current);
      /** @type {Chip[]} */
      const chips = [];
      const addableTags = [];
      const predictedTagKeys = [];
      for (const { key, tag: name, color } of allTags) {
        if (current.tags.includes(key)) {
          const state = prediction?.unconfirmed.includes(key) ? "unconfirmed" : "set";
          chips.push({ key, name, color, state });
        } else if (prediction?.predicted.includes(key)) {
          chips.push({ key, name, color, state: "predicted" });
          predictedTagKeys.push(key);
        } else {
          addableTags.push({ key, name, color });
        }
      }
      impressions.update(current, { predictedTagKeys: prediction && predictedTagKeys });
      return { usesTags: prediction?.usesTags ?? current.tags.length > 0, chips, addableTags };
    },

    /**
     * Adds or accepts a tag, or removes or rejects it. A rejected tag is not predicted for this
     * message again.
     * @param {MessageHeader} header
     * @param {string} key
     * @param {boolean} present
     * @returns {Promise<boolean>} Whether the message could be updated.
     */
    async setTag(header, key, present) {
      const updated = await tagWriter.writeTags(header, [key], present).catch(() => null);
      if (updated) {
        reporter.reportCorrection(updated, key, present);
      }
      return updated !== null;
    },
  };
}
