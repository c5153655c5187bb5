/**
 * Requests suggestions from the host, and caches the replies until the model or the folders change.
 * Every request rejects with a HostError if the host is unavailable.
 */

import { splitIntoChunks } from "../../shared/arrays.js";
import { withTimeout } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { LruCache } from "../../shared/lru-cache.js";
import {
  fetchMail,
  getHeadersOnlyMail,
  readMail,
  withHeadersOnlyFallback,
} from "../mailbox/messages.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Mail } from "../host/protocol.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createSuggestionCache>} SuggestionCache
 * @typedef {Parameters<HostClient["suggestForSelection"]>[0]} SuggestionRequest
 * @typedef {Awaited<ReturnType<HostClient["suggestForSelection"]>>} SuggestionReply
 * @typedef {{mail: Mail, accountId: string}} Draft A message that is being composed.
 *
 * @typedef {object} QueryOptions
 * @property {number} [count] The number of folders to suggest.
 * @property {boolean} [explain] Whether the reply includes reasons.
 * @property {boolean} [anyAccount] Whether to include accounts to which there is no route.
 *
 * @typedef {object} CacheEntry
 * @property {Promise<SuggestionReply>} reply
 * @property {number} [modelVersion] The version when the reply arrived. Unset while it is pending.
 */

const DEFAULT_OPTIONS = { count: 3, explain: false, anyAccount: false };
/** A larger selection is represented by this many evenly spaced messages. */
const SAMPLE_SIZE = 20;
/** A sampled message that takes longer to download is represented by its envelope. */
const SAMPLE_READ_TIMEOUT_MS = 1_000;
const BATCH_SIZE = { withBodies: 20, envelopesOnly: 100 };
/** How long a request waits for the moves before it to reach the model. */
const PENDING_CHANGES_TIMEOUT_MS = 150;
/** Enough for the selected message and its neighbors. */
const MAIL_CACHE_SIZE = 8;

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {() => Promise<unknown>} dependencies.waitUntilChangesApplied
 */
export function createSuggestionCache({ client, folders, waitUntilChangesApplied }) {
  /** Suggestions that were returned earlier may be out of date. */
  const onInvalidated = new Emitter();
  /** @type {LruCache<number, ReturnType<typeof fetchMail>>} By message id. */
  const mailCache = new LruCache(MAIL_CACHE_SIZE);
  /** @type {WeakMap<Mail, Map<string, CacheEntry>>} By first message, then by serialized query. */
  let replyCache = new WeakMap();
  let modelVersion = 0;

  /**
   * Reads a message through `mailCache`. A failed read is evicted, so the next request retries it.
   * @param {MessageHeader} header
   * @param {boolean} isPrefetch If false, a slow read yields the envelope alone.
   */
  async function getMail(header, isPrefetch) {
    const read =
      mailCache.get(header.id) ?? fetchMail(header, isPrefetch ? "prefetch" : "interactive");
    mailCache.set(header.id, read);
    const completeMail = read.then(({ mail }) => {
      const isFinal = mail.raw || (mail.large && !header.headersOnly);
      if (!isFinal) {
        mailCache.delete(header.id);
      }
      return mail;
    });
    if (isPrefetch) {
      return completeMail;
    }
    const mail = await withHeadersOnlyFallback(header, read);
    if (!mail.raw) {
      // If the body arrives after the timeout, it can change the suggestions.
      completeMail.then(({ raw }) => raw && onInvalidated.emit());
    }
    return mail;
  }

  /**
   * The host replies in order, so a pending reply reflects every change that it has acknowledged.
   * @param {Mail[]} mails
   * @param {Omit<SuggestionRequest, "mails">} query
   */
  function getReply(mails, query) {
    /** @type {Map<string, CacheEntry>} */
    const entries = replyCache.get(mails[0]) ?? new Map();
    replyCache.set(mails[0], entries);
    const key = JSON.stringify(query);
    const cached = entries.get(key);
    if (cached && (cached.modelVersion ?? modelVersion) === modelVersion) {
      return cached.reply;
    }
    /** @type {CacheEntry} */
    const entry = { reply: client.suggestForSelection({ ...query, mails }) };
    entries.set(key, entry);
    entry.reply.then(
      () => (entry.modelVersion = modelVersion),
      () => entries.delete(key),
    );
    return entry.reply;
  }

  /** Lets the next request reflect the move or folder rename that came just before it. */
  async function waitForPendingChanges() {
    await withTimeout(PENDING_CHANGES_TIMEOUT_MS, waitUntilChangesApplied()).catch(() => {});
    await folders.getClassifiedTree();
  }

  return {
    onInvalidated,

    /** Discards all replies, including pending ones, which precede a change that was just sent. */
    invalidateAll() {
      replyCache = new WeakMap();
      onInvalidated.emit();
    },

    /** Discards the replies that arrived before the host acknowledged a change of the model. */
    invalidateReceived() {
      modelVersion++;
      onInvalidated.emit();
    },

    /** @param {number} messageId False if the message's last read failed, or if it was evicted. */
    hasCachedMail: (messageId) => mailCache.has(messageId),

    /**
     * Ranks folders for one message or for a selection as a whole, excluding its current folder.
     * @param {MessageHeader[]} headers
     * @param {QueryOptions} [options]
     */
    async suggestForSelection(headers, options) {
      const stride = Math.ceil(headers.length / SAMPLE_SIZE);
      const sample = headers.filter((_, index) => index % stride === 0);
      const mails =
        sample.length === 1
          ? [await getMail(sample[0], false)]
          : await Promise.all(sample.map((header) => readMail(header, SAMPLE_READ_TIMEOUT_MS)));
      await waitForPendingChanges();
      return getReply(mails, { ...getSource(headers), ...DEFAULT_OPTIONS, ...options });
    },

    /**
     * Fills the cache for a later `suggestForSelection([header])`. It does not wait for pending
     * changes, because they invalidate the entry anyway.
     * @param {MessageHeader} header
     */
    async prefetch(header) {
      const mail = await getMail(header, true);
      await folders.getClassifiedTree();
      await getReply([mail], { ...getSource([header]), ...DEFAULT_OPTIONS });
    },

    /**
     * @param {Draft} draft
     * @param {QueryOptions} [options]
     */
    async suggestForDraft({ mail, accountId }, options) {
      await waitForPendingChanges();
      const query = { sourceAccounts: [accountId], ...DEFAULT_OPTIONS, ...options };
      return client.suggestForSelection({ ...query, mails: [mail] });
    },

    /**
     * Ranks folders for each message separately, without caching.
     * @param {MessageHeader[]} headers
     * @param {object} options
     * @param {boolean} options.readBodies If false, the host uses the envelope and what it stored.
     * @param {AbortSignal} [options.signal] An abort rejects the result and starts no further read.
     */
    async suggestForEach(headers, { readBodies, signal }) {
      /** @param {MessageHeader} header */
      async function createItem(header) {
        const mail = readBodies
          ? (await fetchMail(header, "prefetch", signal)).mail
          : getHeadersOnlyMail(header);
        return { mail, ...getSource([header]), count: DEFAULT_OPTIONS.count };
      }

      const results = [];
      const batchSize = readBodies ? BATCH_SIZE.withBodies : BATCH_SIZE.envelopesOnly;
      for (const batch of splitIntoChunks(headers, batchSize)) {
        const items = await Promise.all(batch.map(createItem));
        await waitForPendingChanges();
        const { suggestions, outcomes } = await client.suggestForEach({ items });
        // The check follows the request, so that the host stores what was already downloaded.
        signal?.throwIfAborted();
        for (const [index, { mail }] of items.entries()) {
          results.push({ mail, suggestions: suggestions[index], outcome: outcomes[index] });
        }
      }
      return results;
    },
  };
}

/**
 * Returns the accounts of `headers`, and their folder if they are all in the same one.
 * @param {MessageHeader[]} headers
 */
export function getSource(headers) {
  const firstFolderId = headers[0]?.folder?.id;
  const shareFolder = headers.every(({ folder }) => folder?.id === firstFolderId);
  return {
    sourceAccounts: [...new Set(headers.map(({ folder }) => folder?.accountId ?? ""))],
    currentFolder: shareFolder ? firstFolderId : undefined,
  };
}
