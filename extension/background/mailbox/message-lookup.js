/** Lets the host's outbox persist a message as a reference without text, and find it again. */

import { computeDigest, findByDigest } from "./message-identity.js";
import { readMail } from "./messages.js";

/** @type {import("../host/outbox.js").MessageLookup} */
export const messageLookup = {
  async createReference({ envelope }) {
    return { date: envelope.date, digest: await computeDigest(envelope) };
  },

  async findMail(reference) {
    const [[header]] = await findByDigest(undefined, [reference]);
    return header && readMail(header);
  },
};
