/**
 * A persistent queue for requests that must not be lost, such as feedback. They are sent in order,
 * and repeated until the host has stored them, across restarts of the host and of Thunderbird.
 */

import { TaskQueue } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { isConnectionError } from "./port.js";
import { migrateStorage } from "./storage-migration.js";

/**
 * @import { HostConnection } from "./connection.js"
 * @import { Mail, Protocol } from "./protocol.js"
 */

/** Above this length the oldest requests are dropped. It takes days without a host to reach it. */
const MAX_QUEUE_LENGTH = 5_000;
/** A request about a message is persisted only if the host has not stored it within this time. */
const SAVE_DELAY_MS = 200;
/** A request that cannot be sent is retried at this many starts, because its folder may yet load. */
const MAX_POSTPONEMENTS = 5;
/** A request that crashes the host this often is postponed, because it blocks the queue. */
const MAX_HOST_CRASHES = 5;

/**
 * @typedef {ReturnType<typeof createOutbox>} Outbox
 *
 * @typedef {"flags.set" | "history.markUndone" | "history.rename" | "history.replace"
 *   | "reading.event" | "routes.count" | "rules.rename"
 *   | "tagging.drop"} QueuedType These requests are persisted,
 *   so a change to their types or fields needs a step in storage-migration.js.
 *
 * @typedef {{date: number, digest: string}} MessageReference
 *
 * @typedef {object} MessageLookup
 * @property {(mail: Mail) => Promise<MessageReference>} createReference
 * @property {(reference: MessageReference) => Promise<Mail | undefined>} findMail
 *
 * @typedef {object} StoredRequest The format in `storage.local`. It has no mail text.
 * @property {QueuedType} type
 * @property {object} fields Without `mail`.
 * @property {MessageReference} [about] Identifies the message for the field `mail`.
 * @property {number} [misses] The number of times that the request was postponed.
 *
 * @typedef {object} QueueEntry
 * @property {StoredRequest} request
 * @property {Mail} [mail] Kept in memory only.
 * @property {(reply: any) => void} [resolve]
 */

/**
 * @template {QueuedType} Type
 * @typedef {Omit<Protocol[Type]["request"], "deliveryId">} QueuedFields
 */

/** @param {{connection: HostConnection, messageLookup: MessageLookup}} dependencies */
export function createOutbox({ connection, messageLookup }) {
  /** @type {QueueEntry[]} The first entry is the one that is being sent. */
  const queue = [];
  /** @type {StoredRequest[]} These are retried at the next start. */
  const postponedRequests = [];
  const onQueueChanged = new Emitter();
  /** Preserves the order of requests while their references are computed. */
  const insertions = new TaskQueue();
  let saveTimer = 0;
  let isStorageEmpty = true;

  insertions.add(async () => {
    await migrateStorage();
    const { outbox } = await messenger.storage.local.get({ outbox: [] });
    queue.push(...outbox.map((/** @type {StoredRequest} */ request) => ({ request })));
    isStorageEmpty = !queue.length;
    runSendLoop();
  });

  async function runSendLoop() {
    for (;;) {
      while (!queue.length) {
        await onQueueChanged.waitForEvent();
      }
      const [entry] = queue;
      const reply = await sendEntry(entry).catch((error) => {
        console.error(`The host rejected the queued request ${entry.request.type}`, error);
      });
      queue.shift();
      entry.resolve?.(reply);
      handleQueueChange();
    }
  }

  /**
   * @param {QueueEntry} entry
   * @returns {Promise<unknown>} The host's reply, or undefined if the request was postponed.
   */
  async function sendEntry(entry) {
    const { type, fields, about: reference } = entry.request;
    await connection.waitUntilReady();
    if (reference && !entry.mail) {
      await restoreMail(reference);
      if (!entry.mail) {
        return postponeRequest(entry.request);
      }
    }
    let crashCount = 0;
    while (crashCount < MAX_HOST_CRASHES) {
      await connection.waitUntilReady();
      try {
        // `enqueue` has checked the fields against `type`.
        return await connection.request(type, /** @type {any} */ ({ ...fields, mail: entry.mail }));
      } catch (error) {
        if (!isConnectionError(error)) {
          throw error;
        }
        if (error.code === "dead") {
          crashCount++;
        }
      }
    }
    return postponeRequest(entry.request);
  }

  /**
   * Finds a message after a restart. The search is slow, so it serves all entries of that message.
   * @param {MessageReference} reference
   */
  async function restoreMail(reference) {
    const mail = await messageLookup.findMail(reference).catch(() => undefined);
    for (const entry of queue) {
      if (entry.request.about?.digest === reference.digest) {
        entry.mail ??= mail;
      }
    }
  }

  /** @param {StoredRequest} request */
  function postponeRequest(request) {
    const postponementCount = request.misses ?? 0;
    if (postponementCount < MAX_POSTPONEMENTS) {
      postponedRequests.push({ ...request, misses: postponementCount + 1 });
    }
  }

  function handleQueueChange() {
    onQueueChanged.emit();
    saveTimer ||= setTimeout(saveQueue, SAVE_DELAY_MS);
  }

  function saveQueue() {
    clearTimeout(saveTimer);
    saveTimer = 0;
    const outbox = [...postponedRequests, ...queue.map(({ request }) => request)];
    if (outbox.length || !isStorageEmpty) {
      isStorageEmpty = !outbox.length;
      messenger.storage.local.set({ outbox });
    }
  }

  /**
   * Queues a request, and adds a `deliveryId` by which the host recognizes a repetition.
   * @template {QueuedType} Type
   * @param {Type} type
   * @param {QueuedFields<Type>} fields Only the field `mail` may contain mail text.
   * @returns {Promise<Protocol[Type]["reply"] | undefined>} The host's reply, or undefined if the
   *   request was rejected, postponed or dropped.
   */
  function enqueue(type, fields) {
    const { mail, ...storedFields } = /** @type {{mail?: Mail}} */ (fields);
    const { promise, resolve } = Promise.withResolvers();
    insertions.add(async () => {
      const request = {
        type,
        fields: { ...storedFields, deliveryId: crypto.randomUUID() },
        about: mail && (await messageLookup.createReference(mail)),
      };
      queue.push({ request, mail, resolve });
      if (queue.length > MAX_QUEUE_LENGTH) {
        const [oldestUnsentEntry] = queue.splice(1, 1);
        oldestUnsentEntry.resolve?.(undefined);
      }
      handleQueueChange();
      if (type === "history.replace") {
        // Thunderbird can quit during a filing, and the moves so far must remain undoable.
        saveQueue();
      }
    });
    return promise;
  }

  /** Resolves when every request has been sent or postponed. */
  async function waitUntilEmpty() {
    await insertions.waitUntilEmpty();
    while (queue.length) {
      await onQueueChanged.waitForEvent();
    }
  }

  return {
    enqueue,
    waitUntilEmpty,
  };
}
