/** Offers, in the notice of a filing, the source folder's other mail of the same list or sender. */

import { getText } from "../../shared/i18n.js";
import { collectMessages } from "../../shared/message-pages.js";
import { getEnvelope } from "../mailbox/messages.js";

/** @import { HostClient } from "../host/client.js" */
/** @import { MailSource } from "../host/protocol.js" */
/** @import { Filing } from "../moves/move.js" */
/** @import { OfferProvider } from "./notices.js" */
/** @import { TriageService } from "./triage.js" */

const MIN_WAITING_COUNT = 2;
/** A larger filing comes from a selection or from triage, where the user has seen the rest. */
const MAX_FILED_COUNT = 20;

/**
 * The host counts from what it has learned, because a query blocks Thunderbird for the whole
 * folder. The query runs only when the offer is accepted.
 * @param {{client: Pick<HostClient, "findWaitingMail">, openTriage: TriageService["open"]}} dependencies
 * @returns {OfferProvider}
 */
export function createSimilarOfferProvider({ client, openTriage }) {
  return async (filing) => {
    const folder = getSourceFolderId(filing);
    if (!folder) {
      return undefined;
    }
    const envelopes = filing.moves.map(({ header }) => getEnvelope(header));
    // The notice needs no offer if the host is unavailable.
    const reply = await client.findWaitingMail({ folder, envelopes }).catch(() => undefined);
    if (!reply?.source || reply.count < MIN_WAITING_COUNT) {
      return undefined;
    }
    const { source, count, examinedCount } = reply;
    const { totalMessageCount = 0 } = await messenger.folders.getFolderInfo(folder);
    const isLowerBound = totalMessageCount > examinedCount + envelopes.length;
    const countText = `${count.toLocaleString()}${isLowerBound ? "+" : ""}`;
    return {
      label: getText(`offerMore_${source.kind}`, countText),
      accept: async (tab) => openTriage(tab, { headers: await listMessages(folder, source) }),
    };
  };
}

/**
 * Returns the id of the folder that the messages have left, if they all went to one other folder.
 * @param {Filing} filing
 */
function getSourceFolderId({ moves, isCopy }) {
  if (isCopy || moves.length === 0 || moves.length > MAX_FILED_COUNT) {
    return undefined;
  }
  const [{ from, to }] = moves;
  const isUniform = moves.every((move) => move.from.id === from.id && move.to.id === to.id);
  return isUniform ? from.id : undefined;
}

/**
 * @param {string} folderId
 * @param {MailSource} source
 */
function listMessages(folderId, { kind, address }) {
  const condition = kind === "list" ? { recipients: address } : { author: address };
  return collectMessages(
    messenger.messages.query({ folderId, ...condition, autoPaginationTimeout: 0 }),
  );
}
