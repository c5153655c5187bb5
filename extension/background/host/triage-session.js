/** The messages of one triage page, of which the host keeps a copy and computes the groups. */

import { splitIntoChunks } from "../../shared/arrays.js";
import { TaskQueue } from "../../shared/async.js";
import { HostError } from "./port.js";

/** @import { HostConnection } from "./connection.js" */
/** @import { TriageGroup, TriageItem } from "./protocol.js" */

/** The host answers nothing else while it adds a chunk, which takes about 10 ms. */
const CHUNK_SIZE = 200;

export class TriageSession {
  #connection;
  /** The host cancels a grouping when a message is added, so the requests must not interleave. */
  #queue = new TaskQueue();
  /** @type {string | undefined} */
  #triageId;
  /** @type {Map<number, TriageItem>} By id. They are sent again if the host has lost them. */
  #items = new Map();
  /** @type {Set<number>} The items that the host does not have yet. */
  #unsentIds = new Set();
  /** @type {Set<number>} The items that the host may still have. */
  #removedIds = new Set();

  /** @param {Pick<HostConnection, "request">} connection */
  constructor(connection) {
    this.#connection = connection;
  }

  /**
   * Never rejects: what could not be sent is sent by `group`, which reports the error.
   * @param {TriageItem[]} items
   */
  async add(items) {
    for (const item of items) {
      this.#items.set(item.id, item);
      this.#unsentIds.add(item.id);
      this.#removedIds.delete(item.id);
    }
    await this.#queue.add(() => this.#sendItems()).catch(() => {});
  }

  /** @param {Iterable<number>} ids */
  remove(ids) {
    for (const id of ids) {
      if (this.#items.delete(id)) {
        this.#unsentIds.delete(id);
        this.#removedIds.add(id);
      }
    }
  }

  /**
   * Returns a partition of the items as they were during this call, the best group first. Rejects
   * with a `HostError` if the host is unavailable.
   * @returns {Promise<TriageGroup[]>}
   */
  group() {
    return this.#queue.add(async () => {
      try {
        return await this.#requestGroups();
      } catch (error) {
        if (!(error instanceof HostError && error.code === "unknown-triage")) {
          throw error;
        }
        this.#triageId = undefined;
        return await this.#requestGroups();
      }
    });
  }

  /** Frees the host's copy. */
  async close() {
    this.remove([...this.#items.keys()]);
    await this.#queue.add(async () => {
      const triageId = this.#triageId;
      this.#triageId = undefined;
      if (triageId) {
        // A host that is unavailable has no copy.
        await this.#connection.request("triage.close", { triageId }).catch(() => {});
      }
    });
  }

  /** Resolves with the host's id of this session, when the host has every item. */
  async #sendItems() {
    if (!this.#triageId) {
      ({ triageId: this.#triageId } = await this.#connection.request("triage.open", {}));
      this.#unsentIds = new Set(this.#items.keys());
    }
    const triageId = this.#triageId;
    for (const ids of splitIntoChunks([...this.#unsentIds], CHUNK_SIZE)) {
      const items = ids.flatMap((id) => this.#items.get(id) ?? []);
      const removedIds = [...this.#removedIds];
      await this.#connection.request("triage.add", { triageId, items, removedIds });
      deleteAll(this.#removedIds, removedIds);
      deleteAll(this.#unsentIds, ids);
    }
    return triageId;
  }

  async #requestGroups() {
    const triageId = await this.#sendItems();
    const removedIds = [...this.#removedIds];
    let reply = await this.#connection.request("triage.group", { triageId, removedIds });
    deleteAll(this.#removedIds, removedIds);
    const groups = [...reply.groups];
    while (reply.pending) {
      reply = await this.#connection.request("triage.continue", { triageId });
      groups.push(...reply.groups);
    }
    return groups;
  }
}

/**
 * @param {Set<number>} ids
 * @param {number[]} deletedIds
 */
function deleteAll(ids, deletedIds) {
  for (const id of deletedIds) {
    ids.delete(id);
  }
}
