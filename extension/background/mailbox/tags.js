/** The only code that writes tags. It records its writes, to distinguish them from the user's. */

import { TaskQueue, withTimeout } from "../../shared/async.js";
import { refreshHeader } from "./message-identity.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createTagWriter>} TagWriter
 */

/** The time allowed for Thunderbird to complete a write, and again to report it. */
const WRITE_TIMEOUT_MS = 5_000;

export function createTagWriter() {
  /** @type {Set<{messageId: number, key: string, present: boolean}>} */
  const unreportedWrites = new Set();
  /** Thunderbird only accepts a message's whole tag list, so concurrent writes would lose tags. */
  const queue = new TaskQueue();

  /**
   * @param {MessageHeader} header
   * @param {string[]} keys
   * @param {boolean} present
   */
  async function applyWrite(header, keys, present) {
    const current = await refreshHeader(header);
    if (!current) {
      return null;
    }
    const changedKeys = keys.filter((key) => current.tags.includes(key) !== present);
    if (changedKeys.length === 0) {
      return current;
    }
    const tags = present
      ? [...current.tags, ...changedKeys]
      : current.tags.filter((key) => !changedKeys.includes(key));
    const writes = changedKeys.map((key) => ({ messageId: current.id, key, present }));
    writes.forEach((write) => unreportedWrites.add(write));
    try {
      await withTimeout(WRITE_TIMEOUT_MS, messenger.messages.update(current.id, { tags }));
    } finally {
      setTimeout(() => writes.forEach((write) => unreportedWrites.delete(write)), WRITE_TIMEOUT_MS);
    }
    return { ...current, tags };
  }

  return {
    /**
     * Adds or removes the tags `keys`, and keeps the message's other tags.
     * @param {MessageHeader} header
     * @param {string[]} keys
     * @param {boolean} present True to add the tags, false to remove them.
     * @returns {Promise<MessageHeader | null>} The updated header, or null if the message no longer
     *   exists in its folder.
     */
    writeTags: (header, keys, present) => queue.add(() => applyWrite(header, keys, present)),

    /**
     * Whether a change that Thunderbird reports came from `writeTags`. True once for each write.
     * @param {number} messageId
     * @param {string} key
     * @param {boolean} present
     */
    consumeOwnWrite(messageId, key, present) {
      for (const write of unreportedWrites) {
        if (write.messageId === messageId && write.key === key && write.present === present) {
          return unreportedWrites.delete(write);
        }
      }
      return false;
    },
  };
}
