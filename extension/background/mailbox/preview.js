/** Extracts a message's plain text for a preview, without marking it as read or decrypting it. */

import { withTimeout } from "../../shared/async.js";
import { readMail } from "./messages.js";

const MAX_TEXT_LENGTH = 20_000;
const PARSE_TIMEOUT_MS = 5_000;

/**
 * @typedef {messenger.messages.MessagePart} MessagePart
 *
 * @typedef {object} Preview
 * @property {string} text
 * @property {string[]} attachments File names.
 * @property {"large" | "unread" | "encrypted"} [unavailableReason] Why `text` is empty. "unread"
 *   means that the body could not be downloaded or parsed.
 */

/**
 * @param {messenger.messages.MessageHeader} header
 * @returns {Promise<Preview>}
 */
export async function getPreview(header) {
  // readMail observes the download limits, and leaves the message in Thunderbird's cache.
  const { raw, large } = await readMail(header);
  const rootPart = raw ? await parseMessage(header.id) : undefined;
  if (!rootPart) {
    const unavailableReason = large && !header.headersOnly ? "large" : "unread";
    return { text: "", attachments: [], unavailableReason };
  }
  if (rootPart.decryptionStatus === "skipped") {
    return { text: "", attachments: [], unavailableReason: "encrypted" };
  }
  const truncatedText = (await extractText(rootPart)).slice(0, MAX_TEXT_LENGTH);
  const text = truncatedText.replace(/\n(\s*\n){2,}/g, "\n\n").trim();
  return { text, attachments: listAttachmentNames(rootPart) };
}

/**
 * Returns the message's MIME tree, or undefined after an error or a timeout.
 * @param {number} messageId
 */
function parseMessage(messageId) {
  const parsed = messenger.messages.getFull(messageId, { decrypt: false });
  return withTimeout(PARSE_TIMEOUT_MS, parsed).catch(() => undefined);
}

/**
 * @param {MessagePart} part
 * @returns {Promise<string>}
 */
async function extractText({ contentType, body = "", parts = [] }) {
  if (contentType === "text/html") {
    return messenger.messengerUtilities.convertToPlainText(body);
  }
  const ownText = contentType === "text/plain" ? body : "";
  const childTexts = await Promise.all(parts.map(extractText));
  const texts = [ownText, ...childTexts].filter((text) => text.trim());
  return contentType === "multipart/alternative" ? (texts[0] ?? "") : texts.join("\n\n");
}

/**
 * @param {MessagePart} part
 * @returns {string[]}
 */
function listAttachmentNames({ name, parts = [] }) {
  return name ? [name] : parts.flatMap(listAttachmentNames);
}
