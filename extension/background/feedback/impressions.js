/** Records which suggestions were on screen for each message. Feedback refers to these. */

import { LruCache } from "../../shared/lru-cache.js";
import { getFingerprint } from "../mailbox/message-identity.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createImpressions>} Impressions
 *
 * @typedef {object} Impression
 * @property {string[]} [folderIds] The suggested folders. Unset if no bar was ever painted.
 * @property {string[]} [tagKeys] The visible chips, both real and predicted.
 * @property {string[]} [predictedTagKeys] The predicted tags, whether or not they fit in the bar.
 */

const MAX_MESSAGE_COUNT = 2_000;

export function createImpressions() {
  /** @type {LruCache<string, Impression>} By fingerprint, because a move changes a message's id. */
  const impressions = new LruCache(MAX_MESSAGE_COUNT);

  return {
    /**
     * @param {MessageHeader} header
     * @returns {Impression}
     */
    get: (header) => impressions.get(getFingerprint(header)) ?? {},

    /**
     * @param {MessageHeader} header
     * @param {Impression} changes Omitted fields keep their values.
     */
    update(header, changes) {
      const key = getFingerprint(header);
      impressions.set(key, { ...impressions.get(key), ...changes });
    },
  };
}
