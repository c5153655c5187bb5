/** Finds the message that a compose tab replies to, forwards or redirects. */

import { collectMessages } from "../../shared/message-pages.js";
import { getMessageIds } from "./header-fields.js";
import { readMail } from "./messages.js";

/** @import { Folder } from "./folder-roles.js" */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {{header: MessageHeader, type: "reply" | "forward" | "redirect"}} AnsweredMessage
 */

/** A copy of the answered message in such a folder is not the one that the user would file. */
const IGNORED_ROLES = ["all-mail", "junk", "trash", "unsent", "view"];

/**
 * @param {number} tabId A compose tab.
 * @param {Map<string, Folder>} folderTree
 * @returns {Promise<AnsweredMessage | undefined>} Undefined if there is none, or it was not found.
 */
export async function findAnsweredMessage(tabId, folderTree) {
  try {
    const { type, relatedMessageId, subject } = await messenger.compose.getComposeDetails(tabId);
    if (!relatedMessageId || !type || type === "new") {
      return undefined;
    }
    const related = await messenger.messages.get(relatedMessageId);
    if (type !== "draft") {
      return { header: related, type };
    }
    // For a reopened draft, the related message is the answered one if this profile saved the
    // draft, and otherwise the draft itself (nsMsgCompose::CreateMessage).
    if (getRole(related, folderTree) === "unsent") {
      return await findByDraftHeaders(related, folderTree);
    }
    return { header: related, type: hasForwardPrefix(subject) ? "forward" : "reply" };
  } catch {
    // The tab was closed, or the related message was moved.
    return undefined;
  }
}

/**
 * @param {MessageHeader} header
 * @param {Map<string, Folder>} folderTree
 */
function getRole({ folder }, folderTree) {
  return folderTree.get(folder?.id ?? "")?.role ?? "filed";
}

/** Thunderbird's default prefix for a forward is the same in every language. */
function hasForwardPrefix(subject = "") {
  return /^\[?fwd?:/i.test(subject);
}

/**
 * @param {MessageHeader} draft
 * @param {Map<string, Folder>} folderTree
 * @returns {Promise<AnsweredMessage | undefined>}
 */
async function findByDraftHeaders(draft, folderTree) {
  const { raw = "" } = await readMail(draft);
  const [forwardedId] = getMessageIds(raw, "X-Forwarded-Message-Id");
  const [repliedToId] = getMessageIds(raw, "In-Reply-To");
  const headerMessageId = forwardedId ?? repliedToId;
  if (!headerMessageId) {
    return undefined;
  }
  const matches = await collectMessages(messenger.messages.query({ headerMessageId }));
  const candidates = matches.filter((match) => !IGNORED_ROLES.includes(getRole(match, folderTree)));
  const inInbox = candidates.filter((candidate) => getRole(candidate, folderTree) === "inbox");
  const preferred = inInbox.length ? inInbox : candidates;
  // Several messages can share a Message-ID, and filing the wrong one is worse than filing none.
  if (preferred.length !== 1) {
    return undefined;
  }
  return { header: preferred[0], type: forwardedId ? "forward" : "reply" };
}
