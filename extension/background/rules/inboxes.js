/** Watches each Inbox to which a rule applies, and routes Thunderbird's events to it. */

/** @import { HostFeature } from "../host/index.js" */
/** @import { Folder } from "../mailbox/folder-roles.js" */
/** @import { Mailbox } from "../mailbox/index.js" */
/** @import { Moves } from "../moves/index.js" */
/** @import { Filing, Move } from "../moves/move.js" */
/** @import { Sync } from "../sync/index.js" */
/** @import { RuleList } from "./rule-list.js" */
import { Emitter } from "../../shared/emitter.js";
import { isAutomatic } from "../moves/move.js";
import { Candidates } from "./candidates.js";
import { startInboxFiler } from "./inbox-filer.js";
import { createInboxListing, selectArrivals } from "./inbox-listing.js";
import { createMoveReporter } from "./move-reporter.js";
import { createUserActivity } from "./user-activity.js";

/**
 * Returns the Inboxes of `accountIds`, without those that the user has excluded.
 * @param {Map<string, Folder>} tree
 * @param {string[]} accountIds
 */
export function findInboxes(tree, accountIds) {
  return [...tree.values()].filter(
    ({ role, excluded, accountId }) =>
      role === "inbox" && !excluded && accountIds.includes(accountId),
  );
}

/**
 * @param {object} dependencies
 * @param {HostFeature} dependencies.host
 * @param {Mailbox} dependencies.mailbox
 * @param {Moves} dependencies.moves
 * @param {RuleList} dependencies.ruleList
 * @param {Pick<Sync, "getStatus">} dependencies.sync
 */
export function watchInboxes({ host, mailbox, moves, ruleList, sync }) {
  const { events, folders, selection } = mailbox;
  /** @type {Emitter<Filing>} Every move of a rule's filing has ended. */
  const onFilingSettled = new Emitter();
  const activity = createUserActivity({ selection });
  const reporter = createMoveReporter({ folders, host, ruleList });
  /** @type {Map<string, ReturnType<typeof createWatcher>>} By folder id. None is ever removed. */
  const watchers = new Map();
  /** @type {Map<string, ReturnType<typeof createWatcher>>} Those to which a rule applies now. */
  let activeWatchers = new Map();

  const listActiveRules = () =>
    ruleList.getCachedRules()?.filter(({ pauseReason }) => !pauseReason) ?? [];

  /** @param {Folder} inbox */
  function createWatcher(inbox) {
    const candidates = new Candidates(activity);
    function getEnabledAtMs() {
      const rules = listActiveRules().filter(({ accounts }) => accounts.includes(inbox.accountId));
      const times = rules.map(({ enabledAt }) => enabledAt * 1000);
      return times.length > 0 && activeWatchers.has(inbox.id) ? Math.min(...times) : undefined;
    }
    const listing = createInboxListing({
      folderId: inbox.id,
      activity,
      candidates,
      getEnabledAtMs,
    });
    const filer = startInboxFiler({
      inbox,
      activity,
      candidates,
      folders,
      host,
      moves,
      reporter,
      sync,
      // This finds any message of a burst that Thunderbird has listed but not reported as new.
      onBacklogEnded: listing.scheduleFullListing,
      onFilingSettled: (filing) => onFilingSettled.emit(filing),
    });
    return { candidates, listing, filer };
  }

  async function updateWatchers() {
    if (listActiveRules().length === 0 && activeWatchers.size === 0) {
      return;
    }
    const tree = await folders.getTree();
    const accountIds = listActiveRules().flatMap(({ accounts }) => accounts);
    const previousWatchers = activeWatchers;
    activeWatchers = new Map();
    for (const inbox of findInboxes(tree, accountIds)) {
      const watcher = watchers.get(inbox.id) ?? createWatcher(inbox);
      watchers.set(inbox.id, watcher);
      activeWatchers.set(inbox.id, watcher);
      if (!previousWatchers.has(inbox.id)) {
        watcher.listing.scheduleFullListing();
      }
    }
    for (const [folderId, { candidates }] of previousWatchers) {
      if (!activeWatchers.has(folderId)) {
        candidates.clear();
      }
    }
  }

  /** @param {Move[]} changedMoves */
  async function handleMoveChanges(changedMoves) {
    reporter.reportRuleMoves(changedMoves);
    const confirmedMoves = changedMoves.filter(
      (move) => move.state === "confirmed" && !isAutomatic(move),
    );
    if (confirmedMoves.length === 0 || ruleList.getCachedRules()?.length === 0) {
      return;
    }
    const tree = await folders.getTree();
    const isInbox = (/** @type {{id: string}} */ { id }) => tree.get(id)?.role === "inbox";
    const observedMoves = [];
    for (const { header, targetHeader, from, to, isCopy, isExplicit, undoOf } of confirmedMoves) {
      const isByFilter = !isExplicit && !undoOf;
      if (isByFilter && isInbox(from) && isInbox(to)) {
        // A filter that collects mail in one Inbox delivers it there.
        activeWatchers.get(to.id)?.candidates.add(targetHeader ? [targetHeader] : []);
      } else if (!isCopy || isInbox(to)) {
        observedMoves.push({ header: targetHeader ?? header, target: to.id });
      }
    }
    reporter.reportObservedMoves(observedMoves);
  }

  /** @param {messenger.messages.MessageHeader[]} headers They have left for an unknown folder. */
  function handleDeletion(headers) {
    const departedHeaders = headers.filter(
      (header) =>
        activeWatchers.get(header.folder?.id ?? "")?.candidates.remove(header.id) &&
        !moves.isDeletionCausedByMove(header),
    );
    if (departedHeaders.length > 0) {
      reporter.reportObservedMoves(departedHeaders.map((header) => ({ header, target: "" })));
    }
  }

  ruleList.onChanged.addListener(updateWatchers);
  folders.onChanged.addListener(updateWatchers);
  moves.onChanged.addListener(handleMoveChanges);
  events.onDeleted.addListener(({ headers }) => handleDeletion(headers));
  events.onDeparted.addListener((messageIds) => {
    for (const { candidates } of activeWatchers.values()) {
      for (const messageId of messageIds) {
        candidates.remove(messageId);
      }
    }
  });
  events.onNewMail.addListener(async ({ folderId, headers }) => {
    const newHeaders = await headers;
    activeWatchers.get(folderId)?.candidates.add(selectArrivals(newHeaders), { isNew: true });
  });
  events.onUpdated.addListener(({ header }) => {
    activeWatchers.get(header.folder?.id ?? "")?.candidates.update(header);
  });
  events.onFolderCountChanged.addListener(({ folderId, messageCount }) => {
    activeWatchers.get(folderId)?.listing.handleCountChanged(messageCount);
  });

  return {
    onFilingSettled,

    /** Has the host decide on every waiting message again, after a rule has changed. */
    resetDecisions() {
      for (const { candidates } of activeWatchers.values()) {
        candidates.resetDecisions();
      }
    },

    /** Whether nothing is in progress, and the host has decided on every unprotected message. */
    isIdle: () =>
      reporter.isIdle() &&
      activeWatchers.values().every(({ candidates, listing, filer }) => {
        return listing.isIdle() && filer.isIdle() && !candidates.hasUndecided();
      }),
  };
}
