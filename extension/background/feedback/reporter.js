/** Sends the user's actions on messages to the host, in order, with the tags that were visible. */

import { TaskQueue, waitForMessageLoad, withTimeout } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { loadSettings } from "../../shared/settings.js";
import { getHeadersOnlyMail, readMail } from "../mailbox/messages.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Mail } from "../host/protocol.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { Move } from "../moves/move.js"
 * @import { Impression, Impressions } from "./impressions.js"
 */

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createReporter>} Reporter
 * @typedef {"opened" | "read" | "flag-added" | "flag-removed" | "moved" | "copied" | "replied"
 *   | "forwarded" | "printed" | "attachment-saved"} EventKind
 */

/** How long a correction waits for the message's body, and the chips wait for the correction. */
const CORRECTION_TIMEOUT_MS = 1_000;

/**
 * @param {object} dependencies
 * @param {HostClient} dependencies.client
 * @param {FolderTree} dependencies.folders
 * @param {Impressions} dependencies.impressions
 */
export function createReporter({ client, folders, impressions }) {
  /** Implicit feedback has confirmed a message's folder, which changes the model. */
  const onFolderConfirmed = new Emitter();
  /** @type {Emitter<number>} A tag correction was sent for the message with this id. */
  const onCorrected = new Emitter();
  const queue = new TaskQueue();
  /** @type {Promise<unknown>} */
  let lastCorrection = Promise.resolve();

  /**
   * Resolves when the host has stored the event.
   * @param {MessageHeader} header
   * @param {{kind: EventKind | "tag-added" | "tag-removed", tag?: string}} event
   * @param {Mail | Promise<Mail>} mail
   */
  async function sendEvent(header, event, mail) {
    const confirmableTags = getConfirmableTags(header, impressions.get(header));
    const folder = header.folder?.id ?? "";
    const nextMessageLoaded = event.kind === "moved" ? waitForMessageLoad() : undefined;
    // The task returns the reply in an object, so that the queue does not wait for the host.
    const { reply } = await queue.add(async () => {
      const [{ policy, threshold }, tree] = await Promise.all([
        loadSettings(),
        folders.getTree(),
        nextMessageLoaded,
      ]);
      // In the Trash, Junk or an excluded folder, only a correction is learned.
      const isTagSource = tree.get(folder)?.isTagSource;
      if (!isTagSource && !event.tag) {
        return {};
      }
      const shown = isTagSource ? confirmableTags : null;
      const request = { ...event, mail: await mail, folder, shown, policy, threshold };
      return { reply: client.reportReadingEvent(request) };
    });
    if ((await reply)?.folderConfirmed) {
      onFolderConfirmed.emit();
    }
  }

  /**
   * Does nothing for a message whose suggestions were never on screen.
   * @param {MessageHeader} header
   * @param {EventKind} kind
   */
  function reportEvent(header, kind) {
    if (impressions.get(header).folderIds) {
      sendEvent(header, { kind }, getHeadersOnlyMail(header));
    }
  }

  return {
    onFolderConfirmed,
    onCorrected,
    reportEvent,

    /** Resolves when every event so far is in the outbox. */
    waitUntilIdle: () => queue.waitUntilEmpty(),

    /** Resolves when the host has stored all corrections so far, or after a timeout. */
    waitForCorrections: () => lastCorrection,

    /**
     * A correction counts even if no predictions were on screen, but then it confirms no other tag.
     * @param {MessageHeader} header
     * @param {string} tag
     * @param {boolean} present
     */
    reportCorrection(header, tag, present) {
      // The host may not have this message's body yet, and learns the tag better with it.
      const mail = readMail(header, CORRECTION_TIMEOUT_MS);
      const stored = sendEvent(header, { kind: present ? "tag-added" : "tag-removed", tag }, mail);
      lastCorrection = withTimeout(CORRECTION_TIMEOUT_MS, stored)
        .catch(() => {})
        .then(() => onCorrected.emit(header.id));
    },

    /** @param {readonly Move[]} moves Moves whose state has just changed. */
    async reportMoves(moves) {
      const userMoves = moves.filter((move) => move.state === "confirmed" && move.isExplicit);
      const tree = await folders.getTree();
      for (const move of userMoves) {
        const role = tree.get(move.to.id)?.role;
        // Discarding a message is no evidence that its tags are correct.
        if (role !== "trash" && role !== "junk") {
          reportEvent(move.header, move.isCopy ? "copied" : "moved");
        }
      }
    },
  };
}

/**
 * Returns the tags that the user has seen, or null if a predicted chip was not drawn or did not
 * fit. Confirming only the visible ones would then mark the others as wrong.
 * @param {MessageHeader} header
 * @param {Impression} impression
 */
function getConfirmableTags(header, { tagKeys, predictedTagKeys }) {
  if (!tagKeys || !predictedTagKeys) {
    return null;
  }
  const visibleKeys = new Set([...tagKeys, ...header.tags]);
  return predictedTagKeys.every((key) => visibleKeys.has(key)) ? [...visibleKeys] : null;
}
