/** Asks the host about the due messages of one Inbox, and files them, one small batch at a time. */

/** @import { HostFeature } from "../host/index.js" */
/** @import { Folder } from "../mailbox/folder-roles.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { Moves } from "../moves/index.js" */
/** @import { Filing } from "../moves/move.js" */
/** @import { Sync } from "../sync/index.js" */
/** @import { Candidate, Candidates } from "./candidates.js" */
/** @import { MoveReporter } from "./move-reporter.js" */
/** @import { UserActivity } from "./user-activity.js" */
import { sleep } from "../../shared/async.js";
import { getFingerprint, locateMessages, refreshHeader } from "../mailbox/message-identity.js";
import { fetchMail } from "../mailbox/messages.js";
import { createInboxItem } from "./inbox-listing.js";
import { logError } from "./rule-list.js";

/**
 * @typedef {{candidate: Candidate, identity: string, ruleId: string, target: string,
 *   wasRead?: boolean}} Match `wasRead` is the message's read flag when the host was asked.
 */

/** The user's own move waits for a batch that has started, so batches are small. */
const BATCH_SIZE = 25;
/** More than one batch would keep the connection busy, so it waits for a longer pause of the user. */
const BACKLOG_IDLE_MS = 15_000;
/** Computers that share an account start their moves at different times within this range. */
const MAX_JITTER_MS = 3_000;
const RETRY_DELAYS = { initialMs: 10_000, maxMs: 900_000 };
/** The wait for a message that is on screen although no event has reported that. */
const DISPLAY_RECHECK_MS = 5_000;
/** A timer does not advance while the computer sleeps, so none is set for longer than this. */
const MAX_TIMER_MS = 60_000;

/**
 * @param {object} dependencies
 * @param {Pick<Folder, "id" | "remote">} dependencies.inbox
 * @param {UserActivity} dependencies.activity
 * @param {Candidates} dependencies.candidates
 * @param {FolderTree} dependencies.folders
 * @param {HostFeature} dependencies.host
 * @param {Moves} dependencies.moves
 * @param {MoveReporter} dependencies.reporter
 * @param {Pick<Sync, "getStatus">} dependencies.sync
 * @param {() => void} dependencies.onBacklogEnded More than one batch was processed in a row.
 * @param {(filing: Filing) => void} dependencies.onFilingSettled
 */
export function startInboxFiler(dependencies) {
  const { inbox, activity, candidates, folders, host, moves, reporter, sync } = dependencies;
  const { client, connection } = host;
  /** @type {Set<string>} The fingerprints of the messages whose move will be retried. */
  const retryFingerprints = new Set();
  let isWorking = false;

  const isOffline = () => inbox.remote && !navigator.onLine;

  async function runForever() {
    for (;;) {
      await activity.waitUntilIdle();
      const delayMs = isOffline() ? Infinity : candidates.getNextDueTime() - Date.now();
      if (delayMs > 0) {
        await candidates.onChanged.waitForEvent(Math.min(delayMs, MAX_TIMER_MS));
        continue;
      }
      isWorking = true;
      await sleep(inbox.remote ? Math.random() * MAX_JITTER_MS : 0);
      try {
        let batchCount = 0;
        while (await connection.runWithRetry(processBatch)) {
          batchCount++;
        }
        if (batchCount > 1) {
          dependencies.onBacklogEnded();
        }
      } catch (error) {
        logError(error);
        await sleep(RETRY_DELAYS.initialMs);
      }
      isWorking = false;
    }
  }

  /** Waits until the user is neither changing the selection nor moving mail of this Inbox. */
  async function waitUntilInboxIdle() {
    await activity.waitUntilIdle();
    while (moves.getBusyFolderIds().has(inbox.id)) {
      await moves.onChanged.waitForEvent();
      await activity.waitUntilIdle();
    }
  }

  /** @returns {Promise<boolean>} Whether any message was due. */
  async function processBatch() {
    if (candidates.listDue().length > BATCH_SIZE) {
      await activity.waitUntilIdle(BACKLOG_IDLE_MS);
    }
    await waitUntilInboxIdle();
    const dueCandidates = isOffline() ? [] : candidates.listDue().slice(0, BATCH_SIZE);
    if (dueCandidates.length === 0) {
      return false;
    }
    await folders.getClassifiedTree();
    await reporter.waitUntilSent();
    const batch = await selectMovable(dueCandidates);
    const readFlags = batch.map(({ header }) => header.read);
    const decisions = await requestDecisions(batch);

    /** @type {Match[]} */
    const matches = [];
    const bodyCandidates = [];
    for (const [index, decision] of decisions.entries()) {
      const { action, identity = "", ruleId = "", target = "" } = decision;
      if (action === "file") {
        matches.push({
          candidate: batch[index],
          identity,
          ruleId,
          target,
          wasRead: readFlags[index],
        });
      } else if (action === "read-body") {
        bodyCandidates.push(batch[index]);
      }
    }
    for (const ruleMatches of Map.groupBy(matches, ({ ruleId }) => ruleId).values()) {
      await fileMatches(ruleMatches);
    }
    for (const candidate of bodyCandidates) {
      await sendBody(candidate);
    }
    return true;
  }

  /**
   * Returns those of `batch` that are still in the Inbox, and are neither protected nor on screen.
   * @param {Candidate[]} batch
   */
  async function selectMovable(batch) {
    const headers = await Promise.all(batch.map(({ header }) => refreshHeader(header)));
    const displayedIds = await activity.queryDisplayedIds();
    const movable = [];
    for (const [index, candidate] of batch.entries()) {
      const header = headers[index];
      // A failed move can give a message a new id, under which a listing has added it again.
      if (!header || retryFingerprints.has(getFingerprint(header))) {
        candidates.remove(candidate.header.id);
        continue;
      }
      candidate.header = header;
      if (displayedIds.has(header.id)) {
        candidate.notBefore = Date.now() + DISPLAY_RECHECK_MS;
      } else if (!candidates.isProtected(header)) {
        movable.push(candidate);
      }
    }
    return movable;
  }

  /**
   * Asks the host, and applies the decisions "ignore" and "wait".
   * @param {Candidate[]} batch
   * @param {string} [raw] The source of the only message of `batch`.
   */
  async function requestDecisions(batch, raw) {
    const items = batch.map((candidate) => {
      const { mail, ...item } = createInboxItem(candidate.header);
      return {
        ...item,
        mail: { ...mail, raw, large: mail.large || candidate.isLarge },
        isRead: candidates.isRead(candidate),
        isRetry: candidate.isRetry,
        isNew: candidate.isNew,
      };
    });
    const isScanning = sync.getStatus().scanning;
    const { decisions } = await client.rules.match({ items, isScanning });
    for (const [index, decision] of decisions.entries()) {
      if (decision.action === "ignore") {
        candidates.remove(batch[index].header.id);
      } else if (decision.action === "wait") {
        candidates.postpone(batch[index], decision);
      }
    }
    reporter.handleDecisions(decisions);
    return decisions;
  }

  /**
   * The host caches the body. A message that it then would file stays due, for the next batch.
   * @param {Candidate} candidate
   */
  async function sendBody(candidate) {
    await activity.waitUntilIdle();
    const { mail } = await fetchMail(candidate.header, "background");
    candidate.isLarge = mail.large;
    if (!mail.raw && !mail.large) {
      candidate.notBefore = Date.now() + takeRetryDelayMs(candidate);
    } else if (await refreshHeader(candidate.header)) {
      await requestDecisions([candidate], mail.raw);
    }
  }

  /** @param {Match[]} matches All of one rule. */
  async function fileMatches(matches) {
    const [{ ruleId }] = matches;
    await waitUntilInboxIdle();
    for (const { candidate } of matches) {
      // The host may store the start although its reply is lost.
      candidate.isRetry = true;
    }
    const reply = await client.rules.start({ ruleId, identities: getIdentities(matches) });
    const startedMatches = matches.filter(({ identity }) => reply.identities.includes(identity));

    // The user may have selected, starred or marked a message since the host was asked.
    const movable = await selectMovable(startedMatches.map(({ candidate }) => candidate));
    const { filed = [], skipped = [] } = Object.groupBy(startedMatches, (match) => {
      const isUnchanged = match.candidate.header.read === match.wasRead;
      return isUnchanged && movable.includes(match.candidate) ? "filed" : "skipped";
    });
    reporter.reportUnmoved(ruleId, getIdentities(skipped));
    if (filed.length === 0) {
      return;
    }

    for (const { candidate, identity } of filed) {
      candidates.remove(candidate.header.id);
      reporter.setIdentity(candidate.header, identity);
    }
    const steps = filed.map(({ candidate, target }) => {
      return { header: candidate.header, folderId: target, suggestedFolderIds: [] };
    });
    const filing = await moves.file(() => ({ steps }), { ruleId });
    await moves.waitUntilSettled(filing);
    for (const { header, state, failure } of filing.moves) {
      const match = filed.find(({ candidate }) => candidate.header === header);
      if (match && state !== "confirmed" && failure !== "gone") {
        retryMove(match.candidate).catch(console.warn);
      }
    }
    dependencies.onFilingSettled(filing);
  }

  /**
   * Makes the message a candidate again after a delay, if the Inbox then still lists it.
   * @param {Candidate} candidate
   */
  async function retryMove(candidate) {
    const fingerprint = getFingerprint(candidate.header);
    retryFingerprints.add(fingerprint);
    await sleep(takeRetryDelayMs(candidate));
    retryFingerprints.delete(fingerprint);
    const [header] = await locateMessages(inbox.id, [candidate.header], { requireSameSize: true });
    if (header) {
      candidates.insert({ ...candidate, header, checkAt: 0 });
    }
  }

  activity.onChanged.addListener(() => candidates.onChanged.emit());
  addEventListener("online", () => candidates.onChanged.emit());
  runForever();

  return { isIdle: () => !isWorking && retryFingerprints.size === 0 };
}

/** @param {Candidate} candidate */
function takeRetryDelayMs(candidate) {
  const delayMs = RETRY_DELAYS.initialMs * 2 ** candidate.failureCount++;
  return Math.min(delayMs, RETRY_DELAYS.maxMs);
}

/** @param {Match[]} matches */
function getIdentities(matches) {
  return matches.map(({ identity }) => identity);
}
