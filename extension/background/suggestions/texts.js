/** Localized texts for the reasons of a suggestion, and for the absence of suggestions. */

import { formatList, formatPercent, getPluralText, getText } from "../../shared/i18n.js";
import { getHostCommand, getInstallerFileName } from "../../shared/installer.js";

/** @import { Reason } from "../host/protocol.js" */

/**
 * @typedef {object} Status Replaces the folder buttons when there are none.
 * @property {string} text
 * @property {"retry" | "settings"} [action] The button beside the text.
 */

const MAX_REASON_COUNT = 3;
/** Reasons of the form "`count` of `total` messages of this group are in the folder". */
const GROUP_REASON_KINDS = ["sender", "domain", "people", "list", "receiver", "subject"];
/** Reasons that only apply to a folder, and not to deleting or archiving. */
const FOLDER_REASON_KINDS = ["name", "recent"];
/** For these codes, connecting to the host again would not help. */
const CODES_WITHOUT_RETRY = ["none", "external", "starting"];
/** The texts of these codes name the `swiftfile` command. Others can name the installer. */
const CODES_WITH_COMMAND = ["dead", "update-addon", "store-error"];

/**
 * Returns one to three sentences.
 * @param {Reason[]} reasons Strongest first.
 * @param {"trash" | "archive"} [outcome] What the reasons support, if it is not a folder.
 */
export function formatReasons(reasons, outcome) {
  const sentences = reasons.flatMap((reason) => formatReason(reason, outcome) ?? []);
  if (sentences.length === 0) {
    return [getText(outcome ? `reason_${outcome}_none` : "reason_none")];
  }
  return [...new Set(sentences)].slice(0, MAX_REASON_COUNT);
}

/**
 * Like `formatReasons`, for the folder that is proposed for a misfiled message. That folder was
 * chosen for its similar mail, and not for its size or its recent use.
 * @param {Reason[]} reasons
 */
export function formatMisfiledReasons(reasons) {
  const evidence = reasons.filter(({ kind }) => kind !== "recent" && kind !== "frequent");
  return evidence.length > 0 ? formatReasons(evidence) : [getText("reason_similar")];
}

/**
 * @param {Reason} reason
 * @param {"trash" | "archive"} [outcome]
 */
function formatReason({ kind, count, total, words }, outcome) {
  if (GROUP_REASON_KINDS.includes(kind)) {
    // The texts for a folder say "here", which has no meaning for an outcome.
    return outcome
      ? getText(`reason_${outcome}`, getText(`group_${kind}`), count, total)
      : getPluralText(`reason_${kind}`, total, count);
  }
  if (outcome && kind !== "words") {
    return FOLDER_REASON_KINDS.includes(kind) ? undefined : getText(`reason_${outcome}_similar`);
  }
  if (kind === "folder_sender") {
    return getText("reason_folder_sender", count, total);
  }
  if (kind === "frequent") {
    return getText("reason_frequent", formatPercent(count / total));
  }
  return getText(`reason_${kind}`, formatList(words.map((word) => getText("quoted", word))));
}

/**
 * @param {string} code A connection state, or "failed" (the request failed), "external" (the
 *   message is in no folder) or "none" (there is no other folder).
 * @returns {Status}
 */
export function formatStatus(code) {
  const program = CODES_WITH_COMMAND.includes(code) ? getHostCommand() : getInstallerFileName();
  const text = getText(`status_${code.replaceAll("-", "_")}`, program);
  return CODES_WITHOUT_RETRY.includes(code) ? { text } : { text, action: "retry" };
}

/**
 * Explains why the model has not learned any message.
 * @param {{scanning: boolean, paused: boolean, waiting: string[]}} syncStatus
 * @returns {Status}
 */
export function formatEmptyModelStatus({ scanning, paused, waiting }) {
  if (paused) {
    return { text: getText("status_paused"), action: "settings" };
  }
  if (scanning) {
    return { text: getText("status_scanning") };
  }
  if (waiting.length > 0) {
    return { text: getText("status_waiting"), action: "settings" };
  }
  return { text: getText("status_empty") };
}
