/** Lists one folder, so that the host learns its unknown messages and forgets the missing ones. */

import { pollUntil } from "../../shared/async.js";
import { iteratePages } from "../../shared/message-pages.js";
import { DAY_MS } from "../../shared/units.js";
import { getFolderCount } from "../mailbox/folder-loader.js";
import { listNewest } from "./special-folders.js";
import { MESSAGES_PER_PAGE } from "./training-client.js";

/**
 * @import { HostClient } from "../host/client.js"
 * @import { FolderCount } from "../mailbox/folder-loader.js"
 * @import { Folder } from "../mailbox/folder-roles.js"
 * @import { BacklogEntry } from "./backlog.js"
 * @import { BodyBackfill } from "./body-backfill.js"
 * @import { FolderState } from "./folder-state.js"
 * @import { StatusTracker } from "./status.js"
 * @import { TagScanner } from "./tag-scan.js"
 * @import { SendBatch, TrainingClient } from "./training-client.js"
 *
 * @typedef {messenger.messages.MessageHeader} Header
 * @typedef {ReturnType<typeof createFolderLister>} FolderLister
 *
 * @typedef {object} ListingJob
 * @property {FolderState} state
 * @property {Folder} folder
 * @property {FolderCount} count Thunderbird's count before the listing.
 * @property {number} accountMessageCount The total count of the account's synced folders.
 * @property {boolean} isOutdated Whether it is a part of an archive that is too old to learn.
 * @property {number} newestAgeInDays An upper bound for its newest message, set by `learnSample`.
 * @property {() => void} throwIfInterrupted
 */

const SAMPLE_SIZE = 12;
/** A sample comes from the first of these age ranges that has mail. */
const SAMPLE_MAX_AGES_IN_DAYS = [7, 60, 730, Infinity];
/** A listing that finds this many unknown messages has found old mail, not new arrivals. */
const MIN_BULK_DOWNLOAD_SIZE = 100;
/** How long a count that has fallen is watched before its missing messages are forgotten. */
const COUNT_DECREASE_POLL_OPTIONS = { timeoutMs: 1_500, intervalMs: 100 };

/**
 * @param {object} dependencies
 * @param {BodyBackfill} dependencies.backfill
 * @param {HostClient} dependencies.host
 * @param {StatusTracker} dependencies.status
 * @param {TagScanner} dependencies.tagScanner
 * @param {TrainingClient} dependencies.trainingClient
 */
export function createFolderLister({ backfill, host, status, tagScanner, trainingClient }) {
  /**
   * @param {ListingJob} job
   * @param {Header[]} headers
   * @returns {Promise<Header[]>} The messages whose bodies the host still lacks.
   */
  function learnMessages({ state, folder, throwIfInterrupted }, headers) {
    /** @type {SendBatch} */
    const sendBatch = async (mails) => {
      throwIfInterrupted();
      const reply = await host.updateMessages({ to: folder.id, provisional: folder.remote, mails });
      status.addProgress(state, reply.changedCount);
      return reply;
    };
    return trainingClient.sendMessages(headers, sendBatch, { readBodies: !folder.remote });
  }

  /**
   * Learns up to `SAMPLE_SIZE` of the folder's recent messages.
   * @param {ListingJob} job
   */
  async function learnSample(job) {
    for (const maxAge of SAMPLE_MAX_AGES_IN_DAYS) {
      job.newestAgeInDays = maxAge;
      const range = maxAge < Infinity ? { fromDate: new Date(Date.now() - maxAge * DAY_MS) } : {};
      const query = { folderId: job.folder.id, messagesPerPage: SAMPLE_SIZE, ...range };
      const pages = iteratePages(messenger.messages.query(query));
      const { value: headers = [] } = await pages.next();
      pages.return(undefined);
      if (headers.length > 0) {
        await learnMessages(job, headers);
        break;
      }
    }
    return true;
  }

  /**
   * @param {ListingJob} job
   * @returns {Promise<BacklogEntry[]>} One entry for each listed message.
   */
  async function learnListedMessages(job) {
    const entries = [];
    for await (const headers of iterateLearnableMessages(job)) {
      const withoutBody = new Set(await learnMessages(job, headers));
      for (const header of headers) {
        const { id, date, size } = header;
        entries.push({ id, date: +date, size, needsBody: withoutBody.has(header) });
      }
    }
    return entries;
  }

  /**
   * @param {ListingJob} job
   * @returns {Promise<boolean>} False if Thunderbird cannot supply the folder's mail.
   */
  async function listFolder(job) {
    const { state, folder, count } = job;
    const isNew = state.learnedCount === 0 && !state.isLoaded && !state.flags.has("emptied");
    state.isDirty = false;
    await host.beginFolderSync({ folder: folder.id });
    const entries = await learnListedMessages(job);
    // A listing that is made while the count changes can miss messages.
    const isStable = await isCountStable(job);
    const isComplete =
      isStable && (entries.length > 0 || job.isOutdated || state.detectEmpty(count));
    const reply = await host.finishFolderSync({ folder: folder.id, complete: isComplete });
    if (reply.changedCount > 0) {
      trainingClient.onModelChanged.emit();
    }
    if (entries.length > 0) {
      state.markLoaded();
    }
    if (folder.remote) {
      backfill.setListing(state, folder.accountId, entries, job.accountMessageCount);
    }

    // A Trash or an archive lists duplicates and sent mail that the host does not learn.
    const learnedCount = folder.isSuggestible
      ? reply.distinctCount
      : ((await host.getFolderCounts()).get(folder.id) ?? 0);
    state.surplusCount = isComplete ? Math.max(count.total - learnedCount, 0) : 0;
    state.unlistedCount = isComplete ? Math.max(count.total - entries.length, 0) : 0;
    state.remainingCount = undefined;
    // An event during the listing may have announced the download of the unlisted messages.
    if (!isStable || (state.isDirty && state.unlistedCount > 0)) {
      state.markChanged({ needsListing: true });
    }
    const addedCount = learnedCount - state.learnedCount;
    if (folder.isTagSource && addedCount >= (isNew ? 2 : MIN_BULK_DOWNLOAD_SIZE)) {
      await tagScanner.addFolder(state);
    }

    const hasUnreadableMail = !folder.remote && entries.some(({ needsBody }) => needsBody);
    return (isComplete || !isStable) && !hasUnreadableMail;
  }

  return { learnSample, listFolder };
}

/**
 * Returns whether the folder still has the count that it had before the listing.
 *
 * After a move to an IMAP folder, Thunderbird lists placeholder headers. At the folder's next update
 * it removes them first, and then downloads the real ones. In between, the mail seems deleted.
 * @param {ListingJob} job
 */
async function isCountStable({ state, folder, count }) {
  const hasChanged = async () => (await getFolderCount(folder.id))?.total !== count.total;
  const mayLackHeaders = folder.remote && state.hadTraffic && count.total < state.learnedCount;
  return !(await pollUntil(
    hasChanged,
    mayLackHeaders ? COUNT_DECREASE_POLL_OPTIONS : { timeoutMs: 0 },
  ));
}

/**
 * Yields all messages of a folder for filed mail, and the newest ones of a special folder.
 * @param {ListingJob} job
 * @returns {AsyncGenerator<Header[]>}
 */
async function* iterateLearnableMessages({ folder, count, isOutdated, throwIfInterrupted }) {
  const query = {
    folderId: folder.id,
    messagesPerPage: MESSAGES_PER_PAGE,
    autoPaginationTimeout: 0,
  };
  if (folder.isSuggestible) {
    yield* iteratePages(messenger.messages.query(query));
  } else if (!isOutdated) {
    yield await listNewest(query, count.total, throwIfInterrupted);
  }
}
