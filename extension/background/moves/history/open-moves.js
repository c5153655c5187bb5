/** Adds the moves to the history that a server made although Thunderbird closed meanwhile. */

/** @import { HistoryMove } from "../../host/protocol.js" */
/** @import { Move } from "../move.js" */
/** @import { Recorder } from "./recorder.js" */
import { computeDigest, findByDigest } from "../../mailbox/message-identity.js";
import { getEnvelope } from "../../mailbox/messages.js";
import { isPending } from "../move.js";
import { RecoveryStore } from "../recovery-store.js";
import { convertToHistoryMove } from "./convert.js";

/**
 * @typedef {HistoryMove & {time: number, ruleId?: string}} OpenMoveRecord A move that was sent and
 *   not confirmed.
 */

/** @param {{recorder: Recorder}} dependencies */
export function createOpenMoveJournal({ recorder }) {
  /** @type {RecoveryStore<OpenMoveRecord>} */
  const store = new RecoveryStore("openMoves", recordCompletedMoves);
  /** @type {WeakMap<Move, OpenMoveRecord>} */
  const recordsByMove = new WeakMap();

  /** @param {OpenMoveRecord[]} records Of an earlier session, with one source and one target. */
  async function recordCompletedMoves(records) {
    const [{ from, to }] = records;
    const sourceMatches = await findByDigest(from, records);
    const targetMatches = await findByDigest(to, records);
    const completedRecords = records.filter(
      (_, index) => sourceMatches[index].length === 0 && targetMatches[index].length > 0,
    );
    for (const [ruleId, group] of Map.groupBy(completedRecords, (record) => record.ruleId)) {
      const moves = group.map(({ date, digest, size, copy, unread }) => {
        return { date, digest, size, from, to, copy, unread };
      });
      recorder.addEntry({ time: group[0].time, moves, ruleId });
    }
    await store.update(() => {
      for (const record of completedRecords) {
        store.delete(record);
      }
      return completedRecords.length > 0;
    });
  }

  return {
    /** @param {string} [folderId] A folder whose listing has changed. By default, any folder. */
    scheduleSearch: (folderId) => store.scheduleSearch(folderId),

    /** @param {Move[]} moves Their first request is being sent. */
    addRecords(moves) {
      const filedMoves = moves.filter(({ isCopy, isReturn }) => !isCopy && !isReturn);
      store.update(async () => {
        for (const move of filedMoves) {
          const storedMove = await convertToHistoryMove(move);
          const record = { ...storedMove, time: Date.now(), ruleId: move.filing?.ruleId };
          recordsByMove.set(move, record);
          store.records.add(record);
        }
        return filedMoves.length > 0;
      });
    },

    /**
     * Deletes the records of moves that have ended, and of earlier moves of the same messages.
     * @param {Move[]} endedMoves
     */
    deleteRecords(endedMoves) {
      return store.update(async () => {
        const previousCount = store.records.size;
        for (const record of endedMoves.flatMap((move) => recordsByMove.get(move) ?? [])) {
          store.delete(record);
        }
        const recordsByDate = Map.groupBy(store.records, ({ date }) => date);
        for (const { header, state } of endedMoves) {
          const envelope = getEnvelope(header);
          const records = state === "confirmed" ? recordsByDate.get(envelope.date) : undefined;
          const digest = records && (await computeDigest(envelope));
          for (const record of records ?? []) {
            if (record.digest === digest && record.size === header.size) {
              store.delete(record);
            }
          }
        }
        return store.records.size < previousCount;
      });
    },
  };
}

/**
 * Whether the result of `move` is known.
 * @param {Move} move
 */
export function hasEnded(move) {
  return !isPending(move) && move.state !== "unconfirmed";
}
