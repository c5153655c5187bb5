/** Reads header fields that Thunderbird does not list from a message's source. */

/** @import { ThreadingFields } from "../../shared/conversations.js" */

/** Thunderbird removes this prefix from the subjects that it lists. */
const REPLY_PREFIX = /^(re|aw|sv|odp|res|r)(\[\d+\])?\s*:/i;

/**
 * Returns the value of each occurrence of a field. Folded values keep their line breaks.
 * @param {string} raw A message's source.
 * @param {string} fieldName
 */
export function getFieldValues(raw, fieldName) {
  const [headerSection] = raw.split(/\n\r?\n/, 1);
  const field = new RegExp(String.raw`^${fieldName}[ \t]*:(.*(?:\r?\n[ \t].*)*)`, "gim");
  return [...headerSection.matchAll(field)].map((match) => match[1].trim());
}

/**
 * Returns the Message-IDs in a field, without their angle brackets.
 * @param {string} raw A message's source.
 * @param {string} fieldName
 */
export function getMessageIds(raw, fieldName) {
  const values = getFieldValues(raw, fieldName).join();
  return [...values.matchAll(/<([^<>\s]+)>/g)].map((match) => match[1]);
}

/**
 * @param {string} [raw] A message's source. Without it, the message is linked to no other.
 * @returns {ThreadingFields}
 */
export function parseThreadingFields(raw = "") {
  return {
    references: [...getMessageIds(raw, "References"), ...getMessageIds(raw, "In-Reply-To")],
    isReply: getFieldValues(raw, "Subject").some((subject) => REPLY_PREFIX.test(subject)),
  };
}
