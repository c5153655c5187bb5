/**
 * Sends the tags of existing mail to the host, also from Inboxes and archives.
 *
 * Tagged mail is sent by every scan. Untagged mail is a negative example only if it has been read
 * and is not older than the oldest tagged message, and only once: in the first scan that finds
 * tags, or when its folder is loaded later. After that, the feedback policy decides what an
 * untagged message means.
 *
 * Nothing is downloaded. For remote mail, the host uses the terms that it has already.
 */

import { iteratePages } from "../../shared/message-pages.js";
import { getFingerprint } from "../mailbox/message-identity.js";
import { InterruptedError } from "./scheduler.js";
import { MESSAGES_PER_PAGE } from "./training-client.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { FolderTree } from "../mailbox/folder-tree.js"
 * @import { BodyBackfill } from "./body-backfill.js"
 * @import { FolderState, FolderStates } from "./folder-state.js"
 * @import { Scheduler } from "./scheduler.js"
 * @import { StatusTracker } from "./status.js"
 * @import { SendBatch, TrainingClient } from "./training-client.js"
 *
 * @typedef {messenger.messages.MessageHeader} Header
 * @typedef {ReturnType<typeof createTagScanner>} TagScanner
 *
 * @typedef {object} TaggedMail What the scan of tagged mail has found.
 * @property {Set<string>} fingerprints
 * @property {number} oldestTime The date of the oldest message, or Infinity if there is none.
 * @property {number} previousOldestTime The same without the folders flagged "untagged".
 * @property {boolean} isComplete False if some bodies are still to be downloaded.
 */

/**
 * @param {object} dependencies
 * @param {BodyBackfill} dependencies.backfill
 * @param {FolderTree} dependencies.folders
 * @param {HostClient} dependencies.host
 * @param {Scheduler} dependencies.scheduler
 * @param {FolderStates} dependencies.states
 * @param {StatusTracker} dependencies.status
 * @param {TrainingClient} dependencies.trainingClient
 */
export function createTagScanner(dependencies) {
  const { backfill, folders, host, scheduler, states, status, trainingClient } = dependencies;
  /** False while a scan runs, and after one that skipped mail whose body was still to come. */
  let isLastScanComplete = true;

  async function run() {
    isLastScanComplete = false;
    try {
      isLastScanComplete = await scanFolders();
    } finally {
      // The scan sends mail folder by folder, and the replay trains on it in date order.
      scheduler.schedule("replay");
    }
  }

  /** @returns {Promise<boolean>} False if some bodies are still to be downloaded. */
  async function scanFolders() {
    const tree = await folders.getClassifiedTree();
    const sources = [...tree.values()].filter(({ isTagSource }) => isTagSource);
    const tagged = await scanTaggedMail(sources);
    if (tagged.oldestTime === Infinity) {
      return true;
    }
    const isFirstScan = !(await host.getTagScanState()).done;
    const isUntaggedComplete = await scanUntaggedMail(sources, tagged, isFirstScan);
    if (!tagged.isComplete || !isUntaggedComplete) {
      return false;
    }
    if (isFirstScan) {
      await host.finishTagScan();
    }
    for (const { id } of sources) {
      states.get(id).flags.set("untagged", false);
    }
    return true;
  }

  /** @param {Folder[]} sources */
  async function scanTaggedMail(sources) {
    /** @type {TaggedMail} */
    const tagged = {
      fingerprints: new Set(),
      oldestTime: Infinity,
      previousOldestTime: Infinity,
      isComplete: true,
    };
    const knownTags = await messenger.messages.tags.list();
    if (knownTags.length === 0) {
      return tagged;
    }
    const tags = Object.fromEntries(knownTags.map(({ key }) => [key, true]));
    for (const folder of sources) {
      const isNewFolder = states.get(folder.id).flags.has("untagged");
      const isComplete = await scanFolder(folder, { tags: { mode: "any", tags } }, (header) => {
        const time = new Date(header.date).getTime();
        tagged.fingerprints.add(getFingerprint(header));
        tagged.oldestTime = Math.min(tagged.oldestTime, time);
        if (!isNewFolder) {
          tagged.previousOldestTime = Math.min(tagged.previousOldestTime, time);
        }
        return true;
      });
      tagged.isComplete &&= isComplete;
    }
    return tagged;
  }

  /**
   * @param {Folder[]} sources
   * @param {TaggedMail} tagged
   * @param {boolean} isFirstScan
   * @returns {Promise<boolean>} False if some bodies are still to be downloaded.
   */
  async function scanUntaggedMail(sources, tagged, isFirstScan) {
    const { fingerprints, oldestTime, previousOldestTime } = tagged;
    // The host keeps one example per message, which an untagged copy would overwrite.
    const isUntagged = (/** @type {Header} */ header) =>
      header.tags.length === 0 && !fingerprints.has(getFingerprint(header));
    let isComplete = true;
    for (const folder of sources) {
      // A folder that was scanned before only adds the period by which tagging now reaches back.
      const isNewFolder = isFirstScan || states.get(folder.id).flags.has("untagged");
      const endTime = isNewFolder ? Infinity : previousOldestTime;
      if (oldestTime < endTime) {
        const upperBound = endTime < Infinity ? { toDate: new Date(endTime - 1) } : {};
        const query = { read: true, fromDate: new Date(oldestTime), ...upperBound };
        isComplete = (await scanFolder(folder, query, isUntagged)) && isComplete;
      }
    }
    return isComplete;
  }

  /**
   * Sends the messages of `folder` that match `query` and `shouldSend`.
   * @param {Folder} folder
   * @param {object} query
   * @param {(header: Header) => boolean} shouldSend
   * @returns {Promise<boolean>} False if some bodies are still to be downloaded.
   */
  async function scanFolder(folder, query, shouldSend) {
    throwIfPaused();
    if (!(await folders.getClassifiedTree()).has(folder.id)) {
      return true;
    }
    // With `large`, the host accepts the envelope of a message whose body it lacks.
    const large = folder.remote && !states.get(folder.id).flags.has("shallow");
    /** @type {SendBatch} */
    const sendBatch = (mails, headers) => {
      throwIfPaused();
      return host.scanTags({
        mails: mails.map((mail, index) => ({ large, ...mail, tags: headers[index].tags })),
      });
    };
    const folderQuery = { ...query, folderId: folder.id, messagesPerPage: MESSAGES_PER_PAGE };
    let isComplete = true;
    for await (const page of iteratePages(messenger.messages.query(folderQuery))) {
      const withoutBody = await trainingClient.sendMessages(page.filter(shouldSend), sendBatch, {
        readBodies: !folder.remote,
      });
      if (folder.remote && withoutBody.length > 0) {
        isComplete = false;
      }
    }
    return isComplete;
  }

  function throwIfPaused() {
    if (status.isPaused) {
      throw new InterruptedError("The tag scan was paused");
    }
  }

  backfill.onProgress.addListener(() => {
    if (!isLastScanComplete) {
      scheduler.schedule("scanTags");
    }
  });

  return {
    task: { run, canRun: () => !status.isPaused && !backfill.isRunning() },

    /**
     * Schedules a scan that includes the untagged mail of a folder whose contents were just learned.
     * @param {FolderState} state
     */
    async addFolder(state) {
      if ((await host.getTagScanState()).done) {
        state.flags.set("untagged", true);
      }
      scheduler.schedule("scanTags");
    },
  };
}
