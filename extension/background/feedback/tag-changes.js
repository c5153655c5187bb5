/**
 * Observes changes of tags and flags. The user's changes are reported as feedback. Tags that a
 * filter or a bulk action has set are learned as a scan would learn them.
 */

import { splitIntoChunks } from "../../shared/arrays.js";
import { sleep, TaskQueue } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { getHeadersOnlyMail, readMail } from "../mailbox/messages.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 *
 * @typedef {object} Change
 * @property {MessageHeader} header
 * @property {string | null} tag The tag's key, or null for the message's flag (star).
 * @property {boolean} present
 * @property {"single" | "multiple" | null} selectionKind How the message was selected at the time.
 */

/** Changes within this interval are attributed to one action. */
const GROUPING_INTERVAL_MS = 50;
const BATCH_SIZE = 20;

/**
 * @param {object} dependencies
 * @param {import("../host/index.js").HostFeature} dependencies.host
 * @param {import("./impressions.js").Impressions} dependencies.impressions
 * @param {import("../mailbox/index.js").Mailbox} dependencies.mailbox
 * @param {import("./reporter.js").Reporter} dependencies.reporter
 * @param {() => void} dependencies.requestReplay Schedules retraining in date order.
 */
export function watchTagChanges({ host, impressions, mailbox, reporter, requestReplay }) {
  const { client, connection } = host;
  const { events, folders, selection, tagWriter } = mailbox;
  /** @type {Emitter<number>} The tags of the message with this id changed, but not as feedback. */
  const onTagsObserved = new Emitter();
  /** @type {Change[]} */
  const pendingChanges = [];
  /** Holds the grouping interval and the attribution of each group. */
  const attributionQueue = new TaskQueue();
  const observationQueue = new TaskQueue();

  /**
   * @param {MessageHeader} header
   * @param {string | null} tag
   * @param {boolean} present
   */
  function addChange(header, tag, present) {
    const selectionKind = selection.getSelectionKind(header);
    pendingChanges.push({ header, tag, present, selectionKind });
    if (pendingChanges.length === 1) {
      const intervalElapsed = sleep(GROUPING_INTERVAL_MS);
      attributionQueue.add(async () => {
        await intervalElapsed;
        const groups = Map.groupBy(pendingChanges.splice(0), getActionKey);
        await Promise.all(groups.values().map(attributeChanges));
      });
    }
  }

  /** @param {Change[]} changes The changes of one action. */
  async function attributeChanges(changes) {
    const [{ tag, present }] = changes;
    // A filter that runs on a folder changes the selected message together with unselected ones.
    const byUser = changes.every(({ selectionKind }) => selectionKind !== null);
    if (tag === null) {
      // Thunderbird also reports the flags that another client sets, unlike its tags. The user is
      // then not at this computer, so no window has the focus.
      if (byUser && (await hasFocusedWindow())) {
        for (const { header } of changes) {
          reporter.reportEvent(header, present ? "flag-added" : "flag-removed");
        }
      }
      return;
    }
    /** @type {MessageHeader[]} */
    const observedHeaders = [];
    for (const { header, selectionKind } of changes) {
      if (byUser && (selectionKind === "single" || impressions.get(header).folderIds)) {
        reporter.reportCorrection(header, tag, present);
      } else {
        observedHeaders.push(header);
      }
    }
    if (observedHeaders.length > 0) {
      observationQueue.add(() => sendObservations(observedHeaders, tag, present));
    }
  }

  /**
   * @param {MessageHeader[]} headers Messages of one folder.
   * @param {string} tag
   * @param {boolean} present
   */
  async function sendObservations(headers, tag, present) {
    const tree = await folders.getTree();
    const isTagSource = tree.get(headers[0].folder?.id ?? "")?.isTagSource;
    headers.forEach(({ id }) => onTagsObserved.emit(id));
    for (const batch of splitIntoChunks(headers, BATCH_SIZE)) {
      if (!present) {
        const items = batch.map((header) => ({ mail: getHeadersOnlyMail(header), tags: [tag] }));
        await connection.runWithRetry(() => client.withdrawTags({ items, rejected: true }));
      }
      if (isTagSource) {
        const items = await Promise.all(
          batch.map(async (header) => ({ mail: await readMail(header), tags: header.tags })),
        );
        await connection.runWithRetry(() => client.observeTagChange({ items, changedTag: tag }));
        requestReplay();
      }
    }
  }

  events.onUpdated.addListener(({ header, newProperties, oldProperties }) => {
    if (newProperties.flagged !== undefined) {
      addChange(header, null, newProperties.flagged);
    }
    const newTags = new Set(newProperties.tags);
    for (const tag of newTags.symmetricDifference(new Set(oldProperties.tags))) {
      const present = newTags.has(tag);
      if (!tagWriter.consumeOwnWrite(header.id, tag, present)) {
        addChange(header, tag, present);
      }
    }
  });

  return {
    onTagsObserved,

    /** Resolves when every change so far has been passed to the reporter or sent to the host. */
    async waitUntilIdle() {
      await attributionQueue.waitUntilEmpty();
      await observationQueue.waitUntilEmpty();
    },
  };
}

/** @param {Change} change */
function getActionKey({ header, tag, present }) {
  return JSON.stringify([header.folder?.id, tag, present]);
}

async function hasFocusedWindow() {
  const windows = await messenger.windows.getAll();
  return windows.some(({ focused }) => focused);
}
