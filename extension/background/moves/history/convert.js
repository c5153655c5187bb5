/** Converts a move to the form in which it is stored, which has no mail text. */

/** @import { HistoryMove } from "../../host/protocol.js" */
/** @import { Move } from "../move.js" */
import { computeDigest } from "../../mailbox/message-identity.js";
import { getEnvelope } from "../../mailbox/messages.js";

/**
 * @param {Move} move
 * @returns {Promise<HistoryMove>}
 */
export async function convertToHistoryMove(move) {
  // An undo searches the target, which can list other header values than the source did.
  const header = move.targetHeader ?? move.header;
  const envelope = getEnvelope(header);
  return {
    date: envelope.date,
    digest: await computeDigest(envelope),
    size: header.size,
    from: move.from.id,
    to: move.to.id,
    copy: move.isCopy,
    unread: Boolean(move.markedRead),
  };
}
