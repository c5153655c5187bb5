/**
 * Finds the messages of past moves by their digests. Every search scans a whole folder, so the last
 * header of each message is cached, in memory only.
 */

/** @import { HistoryMove, RecordedMove } from "../../host/protocol.js" */
/** @import { FolderLoader } from "../../mailbox/folder-loader.js" */
/** @import { FolderTree } from "../../mailbox/folder-tree.js" */
import { splitIntoChunks } from "../../../shared/arrays.js";
import { pollUntil } from "../../../shared/async.js";
import { LruCache } from "../../../shared/lru-cache.js";
import { getFolderCount } from "../../mailbox/folder-loader.js";
import { findByDigest, refreshHeader } from "../../mailbox/message-identity.js";
import { listsAnyMessage } from "../../mailbox/messages.js";

/**
 * @typedef {messenger.messages.MessageHeader} MessageHeader
 * @typedef {ReturnType<typeof createLocator>} Locator
 */

/** How long a folder may take to list a message, after it has been displayed. */
const LOAD_TIMEOUT_MS = 3_000;
const LOAD_POLL_INTERVAL_MS = 500;
const MAX_CACHED_HEADERS = 20_000;
/**
 * For more than `SEARCH_CHUNK_SIZE` moves, `findByDigest` lists all mail between their dates. That
 * is slower than a scan for each move, up to about `MAX_CHUNKED_MOVES` moves.
 */
const SEARCH_CHUNK_SIZE = 8;
const MAX_CHUNKED_MOVES = 40;

/** @param {{folders: FolderTree, loader: FolderLoader}} dependencies */
export function createLocator({ folders, loader }) {
  /** @type {LruCache<string, MessageHeader>} By digest. The message can have moved since. */
  const lastHeaders = new LruCache(MAX_CACHED_HEADERS);
  /** @type {Map<string, Promise<void>>} By folder id. */
  const loadsForDisplay = new Map();

  /**
   * Has Thunderbird load a folder that lists nothing, as after a rename on IMAP. The history page
   * looks up many messages at once, so each folder is loaded only once.
   * @param {string} folderId
   */
  async function loadFolderForDisplay(folderId) {
    const folder = (await folders.getTree()).get(folderId);
    if (!folder || (await listsAnyMessage(folderId))) {
      return;
    }
    if (!folder.remote && (await getFolderCount(folderId))) {
      // It has an index, so it is really empty.
      return;
    }
    if (!loadsForDisplay.has(folderId)) {
      const loading = loader.loadFolders([folder]).then(async () => {
        await waitForFolder(() => listsAnyMessage(folderId));
      });
      loadsForDisplay.set(folderId, loading);
    }
    await loadsForDisplay.get(folderId);
  }

  /**
   * Returns the current header of the message of each of `moves`, or undefined if it is not found.
   * @param {RecordedMove[]} moves
   * @param {{searchAllFolders?: boolean}} [options] By default, only each move's source and target
   *   are searched.
   */
  async function locateMessages(moves, { searchAllFolders = false } = {}) {
    const tree = await folders.getTree();
    /** @type {Map<RecordedMove, MessageHeader>} */
    const results = new Map();
    const getUnfoundMoves = () => moves.filter((move) => !results.has(move));
    const isInTrash = (/** @type {MessageHeader} */ { folder }) =>
      tree.get(folder?.id ?? "")?.role === "trash";

    /**
     * @param {string | undefined} folderId If undefined, all folders are searched.
     * @param {RecordedMove[]} requestedMoves
     */
    async function searchFolder(folderId, requestedMoves) {
      if (folderId !== undefined && !tree.has(folderId)) {
        return;
      }
      // A folder that cannot be listed has no match.
      const matchLists = await findClosestMatches(folderId, requestedMoves).catch(() => []);
      for (const [index, matches] of matchLists.entries()) {
        const header = matches.find((match) => !isInTrash(match)) ?? matches[0];
        if (header) {
          results.set(requestedMoves[index], header);
          lastHeaders.set(requestedMoves[index].digest, header);
        }
      }
    }

    /** @param {(move: RecordedMove) => string} getFolderId */
    async function searchFolders(getFolderId) {
      const groups = Map.groupBy(getUnfoundMoves(), getFolderId);
      await Promise.all([...groups].map(([folderId, group]) => searchFolder(folderId, group)));
    }

    const cachedHeaders = await Promise.all(
      moves.map(({ digest }) => {
        const header = lastHeaders.get(digest);
        return header && refreshHeader(header);
      }),
    );
    /** @param {(header: MessageHeader, move: RecordedMove) => boolean} isAcceptable */
    function acceptCachedHeaders(isAcceptable) {
      for (const [index, move] of moves.entries()) {
        const header = cachedHeaders[index];
        if (header && !results.has(move) && isAcceptable(header, move)) {
          results.set(move, header);
        }
      }
    }

    // A cached header in another folder can be that of a copy, so the expected folder comes first.
    acceptCachedHeaders((header, move) => header.folder?.id === getExpectedFolderId(move));
    await searchFolders(getExpectedFolderId);
    acceptCachedHeaders(() => true);
    await searchFolders((move) => (move.undone ? move.to : move.from));
    for (const [folderId, group] of Map.groupBy(getUnfoundMoves(), getExpectedFolderId)) {
      await loadFolderForDisplay(folderId);
      if (loadsForDisplay.has(folderId)) {
        await searchFolder(folderId, group);
      }
    }
    if (searchAllFolders) {
      await searchFolder(undefined, getUnfoundMoves());
    }
    return moves.map((move) => results.get(move));
  }

  return {
    locateMessages,

    /**
     * Returns the last known header of a move's message, whose id and folder can be out of date.
     * @param {HistoryMove} move
     */
    getLastHeader: ({ digest }) => lastHeaders.get(digest),

    /**
     * @param {string} digest
     * @param {MessageHeader} header
     */
    cacheHeader: (digest, header) => void lastHeaders.set(digest, header),

    /**
     * Returns, for each of `moves`, its matches in their common target. If one is missing, the
     * folder is loaded and searched again.
     * @param {string} folderId
     * @param {HistoryMove[]} moves
     */
    async findInTarget(folderId, moves) {
      const folder = (await folders.getTree()).get(folderId);
      if (!folder) {
        return moves.map(() => []);
      }
      await loader.ensureIndexed(folder);
      let matchLists = await findClosestMatches(folderId, moves);
      const areAllFound = () => matchLists.every((matches) => matches.length > 0);
      if (!areAllFound() && folder.remote && navigator.onLine) {
        await loader.loadFolders([folder]);
        await waitForFolder(async () => {
          matchLists = await findClosestMatches(folderId, moves);
          return areAllFound();
        });
      }
      return matchLists;
    },
  };
}

/**
 * Returns the folder that has the message of `move`, unless it was moved again.
 * @param {RecordedMove} move
 */
export function getExpectedFolderId({ from, to, undone }) {
  return undone ? from : to;
}

/** @param {() => Promise<boolean>} isLoaded */
function waitForFolder(isLoaded) {
  return pollUntil(isLoaded, { timeoutMs: LOAD_TIMEOUT_MS, intervalMs: LOAD_POLL_INTERVAL_MS });
}

/**
 * Returns, for each of `moves`, the messages that have its digest, the closest in size first.
 * @param {string | undefined} folderId If undefined, all folders are searched.
 * @param {HistoryMove[]} moves
 */
async function findClosestMatches(folderId, moves) {
  const chunkSize = moves.length > MAX_CHUNKED_MOVES ? moves.length : SEARCH_CHUNK_SIZE;
  const matchLists = [];
  for (const chunk of splitIntoChunks(moves, chunkSize)) {
    matchLists.push(await findByDigest(folderId, chunk));
  }
  return matchLists.flat().map((matches, index) => {
    const { size } = moves[index];
    return matches.toSorted((a, b) => Math.abs(a.size - size) - Math.abs(b.size - size));
  });
}
