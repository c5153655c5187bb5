/**
 * Archives messages where Thunderbird's own Archive command would put them.
 *
 * Add-ons cannot read the archive settings, and `messages.archive` neither reports the server's
 * answer nor verifies a copy. So it is used for one message, whose target shows the settings. The
 * others are redirected to their archive folders, and are moved like any filing.
 */

/** @import { FolderLoader } from "../mailbox/folder-loader.js" */
/** @import { Folder } from "../mailbox/folder-roles.js" */
/** @import { FolderTree } from "../mailbox/folder-tree.js" */
/** @import { ArchiveLayout } from "../mailbox/outcome-folders.js" */
/** @import { MoveApi } from "./move-api.js" */
/** @import { Failure, Move, MoveItem } from "./move.js" */
/** @import { SameAccountMover } from "./same-account.js" */
/** @import { MoveTracker } from "./tracker.js" */
import { pollUntil, sleep } from "../../shared/async.js";
import { findSpecialFolder, isGmailView } from "../mailbox/folder-roles.js";
import { getIdWatermark, refreshHeader } from "../mailbox/message-identity.js";
import { listsAnyMessage } from "../mailbox/messages.js";
import {
  deriveArchiveLayout,
  ensureArchiveFolder,
  getArchivePath,
  inferArchiveLayout,
} from "../mailbox/outcome-folders.js";
import { getMoves, isAutomatic } from "./move.js";
import { getServerProfile, selectMoveMethod } from "./server-profiles.js";
import { readFullMessage } from "./verify-copy.js";

/** @typedef {ReturnType<typeof createArchiver>} Archiver */

/** A change of the archive settings takes effect after this time at the latest. */
const LAYOUT_MAX_AGE_MS = 3_600_000;
const REPORT_TIMEOUT_MS = 28_000;
/** Thunderbird sends a user's IMAP move to the server 500 ms after it has changed its listing. */
const PLAYBACK_DELAY_MS = 1_000;

/**
 * @param {object} dependencies
 * @param {MoveApi} dependencies.api
 * @param {FolderTree} dependencies.folders
 * @param {FolderLoader} dependencies.loader
 * @param {SameAccountMover} dependencies.sameAccountMover
 * @param {MoveTracker} dependencies.tracker
 */
export function createArchiver({ api, folders, loader, sameAccountMover, tracker }) {
  /** @type {Map<string, {layout: ArchiveLayout, time: number}>} By source folder and identity. */
  const knownLayouts = new Map();

  /**
   * Returns a folder that may have been created a moment ago.
   * @param {string} folderId
   */
  async function getFolder(folderId) {
    if (!(await folders.getTree()).has(folderId)) {
      folders.invalidate();
    }
    const tree = await folders.getTree();
    return { tree, folder: tree.get(folderId) };
  }

  /**
   * Has Thunderbird archive one message, and waits for its report.
   * @param {MoveItem} item
   * @param {Folder} source
   * @returns {Promise<Failure | undefined>}
   */
  async function archiveNatively(item, source) {
    if (!(await messenger.folders.getFolderCapabilities(source.id)).canDeleteMessages) {
      return "source-read-only";
    }
    // The archive may be in another account. Thunderbird then deletes the original without
    // checking its copy, so it must copy from the cache, and there must be a spare if it fails.
    const tree = await folders.getTree();
    const profile = getServerProfile(tree, source.accountId);
    const content = await readFullMessage(item.header, profile);
    if (typeof content === "string") {
      return navigator.onLine ? content : "offline";
    }
    const failure = (await keepSpareCopy(item, tree, source)) ?? (await api.archiveMessage(item));
    if (failure) {
      return failure;
    }
    // The message stays if archiving is disabled, or if it is already in its archive folder.
    if (await refreshHeader(item.header)) {
      return "failed";
    }
    const arrival = await pollUntil(() => item.arrival, {
      timeoutMs: REPORT_TIMEOUT_MS,
      wait: (durationMs) => tracker.onArrivalReported.waitForEvent(durationMs),
    });
    if (!arrival) {
      return "unconfirmed";
    }
    if (arrival.folder?.accountId === source.accountId) {
      return undefined;
    }
    const copy = await readFullMessage(arrival, getServerProfile(tree, item.move.to.accountId));
    const isComplete = typeof copy !== "string" && copy.body.length >= content.body.length;
    return isComplete ? undefined : "unconfirmed";
  }

  /**
   * Copies a message to its own Trash, on the server, if it is likely to be archived to another
   * account: that is, if another account has an archive, and its own has none in use.
   * @param {MoveItem} item
   * @param {Map<string, Folder>} tree
   * @param {Folder} source
   * @returns {Promise<Failure | undefined>}
   */
  async function keepSpareCopy({ move, header }, tree, source) {
    const trash = findSpecialFolder(tree, source.accountId, "trash");
    // Gmail keeps the message in All Mail, and an upload from disk is confirmed by its server.
    if (
      !trash ||
      trash === source ||
      !source.remote ||
      getServerProfile(tree, source.accountId).hasLabels
    ) {
      return undefined;
    }
    const archives = [...tree.values()].filter(({ role }) => role === "archive");
    const ownArchives = archives.filter(({ accountId }) => accountId === source.accountId);
    const areInUse = await Promise.all(ownArchives.map(({ id }) => listsAnyMessage(id)));
    if (archives.length === ownArchives.length || areInUse.includes(true)) {
      return undefined;
    }
    const items = [{ move, header }];
    const { failure } = await api.transfer({ items, tree, source, target: trash, isCopy: true });
    return failure === "unconfirmed" ? "unreachable" : failure;
  }

  /**
   * Confirms the move that Thunderbird has made. Within an IMAP account its target lists only a
   * placeholder, until the folder is displayed and thereby updated from the server.
   * @param {MoveItem} item
   * @param {Folder} source
   * @param {number} afterId
   */
  async function confirmNativeMove({ move, header, arrival }, source, afterId) {
    const { tree, folder: target } = await getFolder(move.to.id);
    tracker.annotate(move, { targetHeader: arrival });
    if (
      !target ||
      isGmailView(target) ||
      selectMoveMethod(tree, source, target) !== "server-first"
    ) {
      if (source.remote && !navigator.onLine) {
        tracker.addWarning([move], "deferred");
      }
      tracker.confirm([move]);
      return;
    }
    await sleep(PLAYBACK_DELAY_MS);
    await loader.loadFolders([target]);
    const request = { items: [{ move, header }], tree, source, target };
    const onListed = sameAccountMover.confirmListedItems;
    await sameAccountMover.waitUntilListed(request, { afterId, onListed });
    tracker.fail([move], "unconfirmed");
  }

  /**
   * @param {Move[]} moves
   * @param {Folder} source
   * @param {ArchiveLayout} layout
   */
  async function redirectMoves(moves, source, layout) {
    const movesByPath = Map.groupBy(moves, ({ header }) => getArchivePath(layout, header.date));
    for (const [path, pathMoves] of movesByPath) {
      const result = await ensureArchiveFolder(layout, path);
      if ("failure" in result) {
        tracker.fail(pathMoves, result.failure);
        continue;
      }
      const { tree, folder: target } = await getFolder(result.id);
      if (!target || target.id === source.id) {
        tracker.fail(pathMoves, target ? "failed" : "target-missing");
        continue;
      }
      const endpoint = { id: target.id, accountId: target.accountId, isRemote: target.remote };
      tracker.redirect(pathMoves, endpoint, selectMoveMethod(tree, source, target) === "native");
    }
  }

  /**
   * @param {MoveItem[]} items Messages to which the same archive settings apply.
   * @param {Folder} source
   * @param {string} layoutKey
   */
  async function archiveGroup(items, source, layoutKey) {
    const known = knownLayouts.get(layoutKey);
    const tree = await folders.getTree();
    if (known && Date.now() - known.time < LAYOUT_MAX_AGE_MS && tree.has(known.layout.rootId)) {
      await redirectMoves(getMoves(items), source, known.layout);
      return;
    }
    if (isAutomatic(items[0].move)) {
      // Thunderbird's own Archive is on its undo stack, and is confirmed by displaying its target.
      // A rule never moves mail to another account's server.
      const root = tree.get(known?.layout.rootId ?? "");
      const isUsable = root && (root.accountId === source.accountId || !root.remote);
      const layout = isUsable ? known?.layout : undefined;
      await redirectMoves(
        getMoves(items),
        source,
        layout ?? (await deriveArchiveLayout(tree, source.accountId)),
      );
      return;
    }
    const [firstItem, ...otherItems] = items;
    const afterId = getIdWatermark([firstItem.header]);
    const failure = await archiveNatively(firstItem, source);
    if (failure) {
      tracker.fail([firstItem.move], failure);
      tracker.fail(getMoves(otherItems), failure === "unconfirmed" ? "unreachable" : failure);
      return;
    }
    const layout = await inferArchiveLayout(firstItem.header.date, source, firstItem.move.to.id);
    knownLayouts.set(layoutKey, { layout, time: Date.now() });
    await confirmNativeMove(firstItem, source, afterId);
    await redirectMoves(getMoves(otherItems), source, layout);
  }

  return {
    /**
     * @param {MoveItem[]} items
     * @param {Folder} source
     */
    async archive(items, source) {
      // Each identity has its own settings, and Thunderbird chooses one by the recipients.
      const identities = await messenger.identities.list(source.accountId);
      const getLayoutKey = (/** @type {MoveItem} */ { header }) => {
        const recipients = [...header.recipients, ...header.ccList].join().toLowerCase();
        const identity = identities.find(
          ({ email }) => email && recipients.includes(email.toLowerCase()),
        );
        return `${source.id} ${(identity ?? identities[0])?.id}`;
      };
      for (const [layoutKey, groupItems] of Map.groupBy(items, getLayoutKey)) {
        await archiveGroup(groupItems, source, layoutKey);
      }
    },
  };
}
