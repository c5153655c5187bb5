/** Sends each confirmed move to the host, and marks it there when it is undone. */

/** @import { HostClient } from "../../host/client.js" */
/** @import { HistoryMove } from "../../host/protocol.js" */
/** @import { Filing, Move } from "../move.js" */
/** @import { Locator } from "./locator.js" */
import { TaskQueue } from "../../../shared/async.js";
import { Emitter } from "../../../shared/emitter.js";
import { MAX_HISTORY_ENTRIES } from "../../../shared/host-constants.js";
import { LruCache } from "../../../shared/lru-cache.js";
import { convertToHistoryMove } from "./convert.js";
import { getMergedKey, storeMergedKeys } from "./merged-labels.js";

/**
 * @typedef {ReturnType<typeof createRecorder>} Recorder
 *
 * @typedef {object} SessionEntry The tracker's moves that belong to an entry of the history.
 * @property {string} name
 * @property {Map<number, Move>} movesByPosition
 * @property {Filing} [filing] Set if the entry is that of one filing of this session.
 *
 * @typedef {{entry: SessionEntry, time: number, moveCount: number}} OpenEntry Takes further moves.
 */

/** A rule's further filings of the day start a new entry once one has this many moves. */
const MAX_MERGED_MOVES = 1_000;

/** @param {{client: HostClient, locator: Locator}} dependencies */
export function createRecorder({ client, locator }) {
  const onChanged = new Emitter();
  /** @type {LruCache<string, SessionEntry>} */
  const entriesByName = new LruCache(MAX_HISTORY_ENTRIES);
  /** @type {WeakMap<Filing, OpenEntry>} */
  const openEntriesByFiling = new WeakMap();
  /** @type {Map<string, OpenEntry>} */
  const openEntriesByRuleId = new Map();
  /** @type {WeakMap<Move, {name: string, position: number, digest: string}>} */
  const references = new WeakMap();
  /** Keeps the writes in order while their digests are computed. */
  const writeQueue = new TaskQueue();

  /** @param {Promise<unknown>} delivery The outbox resolves it when the host has the request. */
  function emitWhenStored(delivery) {
    delivery.then(() => onChanged.emit());
  }

  /**
   * @param {string} name
   * @returns {SessionEntry}
   */
  function getSessionEntry(name) {
    const entry = entriesByName.get(name) ?? { name, movesByPosition: new Map() };
    entriesByName.set(name, entry);
    return entry;
  }

  /**
   * Records that `move` is the one at `position` in `entry`.
   * @param {SessionEntry} entry
   * @param {Move} move
   * @param {{position: number, digest: string}} storedMove
   */
  function linkMove({ name, movesByPosition }, move, { position, digest }) {
    movesByPosition.set(position, move);
    references.set(move, { name, position, digest });
    locator.cacheHeader(digest, move.targetHeader ?? move.header);
  }

  /** @returns {OpenEntry} */
  function createOpenEntry() {
    return { entry: getSessionEntry(crypto.randomUUID()), time: Date.now(), moveCount: 0 };
  }

  /** @param {Filing} filing One by the user. */
  function getFilingEntry(filing) {
    const openEntry = openEntriesByFiling.get(filing) ?? createOpenEntry();
    openEntry.entry.filing = filing;
    openEntriesByFiling.set(filing, openEntry);
    return openEntry;
  }

  /**
   * A rule mostly files one message at a time, so its filings of a day share an entry.
   * @param {string} ruleId
   */
  function getRuleEntry(ruleId) {
    const lastEntry = openEntriesByRuleId.get(ruleId);
    const isReusable =
      lastEntry !== undefined &&
      lastEntry.moveCount < MAX_MERGED_MOVES &&
      new Date(lastEntry.time).toDateString() === new Date().toDateString();
    const openEntry = isReusable ? lastEntry : createOpenEntry();
    openEntry.time = Date.now();
    openEntriesByRuleId.set(ruleId, openEntry);
    return openEntry;
  }

  /**
   * @param {Filing} filing
   * @param {Move[]} newMoves
   */
  async function appendMoves(filing, newMoves) {
    const { ruleId } = filing;
    const openEntry = ruleId ? getRuleEntry(ruleId) : getFilingEntry(filing);
    const { entry, time, moveCount: start } = openEntry;
    const { name } = entry;
    const moves = await Promise.all(newMoves.map(convertToHistoryMove));
    for (const [index, { digest }] of moves.entries()) {
      linkMove(entry, newMoves[index], { position: start + index, digest });
    }
    openEntry.moveCount += moves.length;
    emitWhenStored(client.replaceHistory({ name, time, start, moves, ruleId }));
    const mergedMoves = moves.filter((_, index) => newMoves[index].isMerged);
    await storeMergedKeys(mergedMoves.map((move) => getMergedKey(name, move)));
  }

  /** @param {Move[]} changedMoves */
  async function recordNewMoves(changedMoves) {
    const newMoves = changedMoves.filter(
      (move) => move.state === "confirmed" && !move.isReturn && !references.has(move),
    );
    for (const [filing, moves] of Map.groupBy(new Set(newMoves), (move) => move.filing)) {
      if (filing) {
        await appendMoves(filing, moves);
      }
    }
  }

  /** @param {Move[]} changedMoves */
  function recordUndos(changedMoves) {
    const undoneReferences = [];
    for (const { undoOf, state, targetHeader } of changedMoves) {
      const reference = undoOf && references.get(undoOf);
      if (reference && state === "confirmed") {
        undoneReferences.push(reference);
        if (targetHeader) {
          locator.cacheHeader(reference.digest, targetHeader);
        }
      }
    }
    for (const [name, group] of Map.groupBy(undoneReferences, (reference) => reference.name)) {
      const positions = group.map(({ position }) => position);
      emitWhenStored(client.markHistoryUndone({ name, positions }));
    }
  }

  return {
    onChanged,
    getSessionEntry,
    linkMove,

    /** @param {Move[]} changedMoves */
    handleMoveChanges(changedMoves) {
      return writeQueue.add(async () => {
        await recordNewMoves(changedMoves);
        recordUndos(changedMoves);
      });
    },

    /**
     * Creates an entry for moves of an earlier session.
     * @param {{time: number, moves: HistoryMove[], ruleId?: string}} fields
     */
    addEntry(fields) {
      emitWhenStored(client.replaceHistory({ ...fields, name: crypto.randomUUID(), start: 0 }));
    },
  };
}
