/** Creates a folder, for the folder picker's "Create" rows. */

import { pollUntil, sleep } from "../../shared/async.js";

/** If a server rejects a folder, `folders.create` never settles. */
const CREATE_TIMEOUT_MS = 6_000;
const POLL_INTERVAL_MS = 100;
/** An empty name, only dots, a control character, or 200 characters or more. */
const INVALID_NAME = /^\.*$|\p{Cc}|^.{200}/u;
/**
 * IMAP's wildcards and namespace prefixes, Thunderbird's escape for a slash (^), and dots that
 * would produce an empty path segment on a server whose hierarchy delimiter is a dot.
 */
const INVALID_IMAP_NAME = /[%*^]|^[~#.]|\.$|\.\s*\./;

/** @typedef {messenger.folders.MailFolder} MailFolder */

/**
 * Creates a folder and any missing ancestors, or finds the folder if it exists.
 * @param {string} parentId The id of a folder or of an account's root folder.
 * @param {string} path Folder names separated by "/", relative to the parent.
 * @returns {Promise<{id: string} | {failure: "bad-name" | "cannot-create"}>}
 */
export async function createFolder(parentId, path) {
  const names = path
    .normalize()
    .split("/")
    .map((name) => name.trim());
  try {
    let folder = await messenger.folders.get(parentId, false);
    const account = await messenger.accounts.get(folder.accountId ?? "", false);
    const isImap = account?.type === "imap";
    if (names.some((name) => INVALID_NAME.test(name) || (isImap && INVALID_IMAP_NAME.test(name)))) {
      return { failure: "bad-name" };
    }
    for (const name of names) {
      folder = await findOrCreateSubfolder(folder, name, isImap);
    }
    return { id: folder.id ?? "" };
  } catch {
    return { failure: "cannot-create" };
  }
}

/**
 * The result of `folders.create` is ignored: it is the parent's first new child (waitForOperation
 * in ext-folders.js), but a server may create the folder below the Inbox, or split `name` at dots.
 * @param {MailFolder} parent
 * @param {string} name
 * @param {boolean} isImap
 */
async function findOrCreateSubfolder({ id: parentId = "", isRoot }, name, isImap) {
  const possiblePaths = isImap ? [[name], name.split(".")] : [[name]];
  const listSubfolders = () => messenger.folders.getSubFolders(parentId, true);

  /** @param {MailFolder[]} subfolders */
  function findMatchingSubfolder(subfolders) {
    return possiblePaths.map((path) => findByPath(subfolders, path)).find(Boolean);
  }

  /** @param {MailFolder[]} subfolders */
  function findBelowInbox(subfolders) {
    const inbox = subfolders.find(({ specialUse }) => isRoot && specialUse?.includes("inbox"));
    return findMatchingSubfolder(inbox?.subFolders ?? []);
  }

  const initialSubfolders = await listSubfolders();
  const existingFolder = findMatchingSubfolder(initialSubfolders);
  if (existingFolder) {
    return existingFolder;
  }
  const existedBelowInbox = Boolean(findBelowInbox(initialSubfolders));

  async function findCreatedFolder() {
    const subfolders = await listSubfolders();
    return (
      findMatchingSubfolder(subfolders) ??
      (existedBelowInbox ? undefined : findBelowInbox(subfolders))
    );
  }

  // This promise rejects if the call does, and otherwise never settles.
  const rejection = messenger.folders.create(parentId, name).then(() => new Promise(() => {}));
  const createdFolder = await pollUntil(findCreatedFolder, {
    timeoutMs: CREATE_TIMEOUT_MS,
    intervalMs: POLL_INTERVAL_MS,
    wait: (durationMs) => Promise.race([sleep(durationMs), rejection]),
  });
  if (!createdFolder) {
    throw new Error(
      `Folder "${name}" did not appear in ${parentId} within ${CREATE_TIMEOUT_MS} ms`,
    );
  }
  return createdFolder;
}

/**
 * @param {MailFolder[]} folders
 * @param {string[]} path
 * @returns {MailFolder | undefined}
 */
function findByPath(folders, [name, ...remainingPath]) {
  // Thunderbird rejects a name that differs from a sibling's only in case.
  const match =
    folders.find((folder) => folder.name === name) ??
    folders.find((folder) => folder.name?.normalize().toLowerCase() === name.toLowerCase());
  return remainingPath.length ? findByPath(match?.subFolders ?? [], remainingPath) : match;
}
