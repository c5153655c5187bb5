/** Converts the draft in a compose tab to the form in which the host classifies mail. */

/** @import { Mail } from "../host/protocol.js" */

const MAX_BODY_LENGTH = 65_536;

/**
 * @typedef {messenger.compose.ComposeDetails} ComposeDetails
 * @typedef {{mail: Mail, accountId: string}} Draft
 */

/**
 * @param {number} tabId
 * @param {string} [answeredMessageId] The Message-ID of the message that the draft answers.
 * @returns {Promise<Draft>}
 */
export async function readDraft(tabId, answeredMessageId) {
  const details = await messenger.compose.getComposeDetails(tabId);
  const identity = await messenger.identities.get(details.identityId ?? "");
  return { mail: buildMail(details, answeredMessageId), accountId: identity?.accountId ?? "" };
}

/**
 * The body of a draft that will be encrypted is omitted.
 * @param {ComposeDetails} details
 * @param {string | undefined} answeredMessageId
 * @returns {Mail}
 */
function buildMail(details, answeredMessageId) {
  const author = collapseWhitespace(details.from);
  const subject = collapseWhitespace(details.subject);
  const to = getAddresses(details.to);
  const cc = getAddresses(details.cc);
  const fields = {
    From: author,
    To: to.join(),
    Cc: cc.join(),
    Subject: subject,
    References: answeredMessageId && `<${answeredMessageId}>`,
    "Content-Type": "text/plain; charset=utf-8",
  };
  const headerLines = Object.entries(fields)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name}: ${collapseWhitespace(value)}`);
  const isEncrypted = details.selectedEncryptionTechnology?.encryptBody;
  const body = isEncrypted ? "" : (details.plainTextBody ?? "").slice(0, MAX_BODY_LENGTH);
  const date = Math.floor(Date.now() / 1000);
  return {
    envelope: { messageId: "", date, author, subject, to, cc },
    raw: encodeAsBinaryString(`${headerLines.join("\n")}\n\n${body}`),
  };
}

/** @param {unknown} value */
function collapseWhitespace(value) {
  return String(value ?? "").replace(/\s+/g, " ");
}

/** @param {ComposeDetails["to"]} recipients */
function getAddresses(recipients) {
  return [recipients ?? []].flat().filter((recipient) => typeof recipient === "string");
}

/**
 * Returns one character for each UTF-8 byte of `text`.
 * @param {string} text
 */
function encodeAsBinaryString(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}
