/** Finds the folder that a message goes to when it is deleted or archived. */

/** @import { Folder } from "./folder-roles.js" */
import { createFolder } from "./create-folder.js";
import { findSpecialFolder } from "./folder-roles.js";
import { listsAnyMessage } from "./messages.js";

/**
 * @typedef {"trash" | "archive"} Outcome Can be passed wherever a target's folder id can.
 *
 * @typedef {object} ArchiveLayout Thunderbird's archive settings, as they apply to one folder.
 * @property {string} rootId The archive folder, or the final folder if dates play no part.
 * @property {string} [rootPath] The archive folder's path below `rootId`, if it must be created.
 * @property {"single" | "year" | "month"} granularity
 * @property {string[]} subfolderNames The source's path, if the folder structure is kept.
 */

const DEFAULT_ARCHIVE_NAME = "Archives";

/**
 * @param {string} id
 * @returns {id is Outcome}
 */
export function isOutcome(id) {
  return id === "trash" || id === "archive";
}

/**
 * Returns the Trash of Local Folders.
 * @param {Map<string, Folder>} tree
 */
export function findLocalTrash(tree) {
  const localFolder = tree.values().find(({ accountType }) => accountType === "local");
  return findSpecialFolder(tree, localFolder?.accountId, "trash");
}

/**
 * Returns the folder that an account's deleted messages go to.
 * @param {Map<string, Folder>} tree
 * @param {string | undefined} accountId
 */
export function findTrash(tree, accountId) {
  return findSpecialFolder(tree, accountId, "trash") ?? findLocalTrash(tree);
}

/**
 * Returns the names of the year's and the month's folder, as MessageArchiver.sys.mjs forms them.
 * @param {Date | number | string} date
 */
function getDateFolderNames(date) {
  const localDate = new Date(date);
  const year = String(localDate.getFullYear());
  return { year, month: `${year}-${String(localDate.getMonth() + 1).padStart(2, "0")}` };
}

/**
 * Derives the archive settings, which add-ons cannot read, from where Thunderbird put a message.
 * @param {Date | number | string} date The date of the archived message.
 * @param {Folder} source The folder that it was in.
 * @param {string} targetId The folder that Thunderbird moved it to.
 * @returns {Promise<ArchiveLayout>}
 */
export async function inferArchiveLayout(date, source, targetId) {
  const target = await messenger.folders.get(targetId, false);
  const parents = await messenger.folders.getParentFolders(targetId, false);
  const path = [...parents.toReversed(), target];
  const names = path.map(({ name = "" }) => name);
  const { year, month } = getDateFolderNames(date);
  const yearIndex = names.indexOf(year, 1);
  // With the folder structure kept, a year can also be a part of the source's own path.
  const isFromSourcePath =
    source.names.includes(year) && !names.includes(year, yearIndex + 1) && path.length > 3;
  if (yearIndex < 0 || isFromSourcePath) {
    return { rootId: targetId, granularity: "single", subfolderNames: [] };
  }
  const isMonthly = names[yearIndex + 1] === month;
  return {
    rootId: path[yearIndex - 1].id ?? "",
    granularity: isMonthly ? "month" : "year",
    subfolderNames: names.slice(yearIndex + (isMonthly ? 2 : 1)),
  };
}

/**
 * Derives the archive settings from the account's existing folders, without moving a message. An
 * archive that is unused or missing gets Thunderbird's default, a folder for each year.
 * @param {Map<string, Folder>} tree
 * @param {string} accountId
 * @returns {Promise<ArchiveLayout>}
 */
export async function deriveArchiveLayout(tree, accountId) {
  const allMail = findSpecialFolder(tree, accountId, "all-mail");
  if (allMail) {
    return { rootId: allMail.id, granularity: "single", subfolderNames: [] };
  }
  const root = findSpecialFolder(tree, accountId, "archive");
  if (!root) {
    const account = await messenger.accounts.get(accountId, false);
    const rootId = account?.rootFolder.id ?? "";
    return { rootId, rootPath: DEFAULT_ARCHIVE_NAME, granularity: "year", subfolderNames: [] };
  }
  const datePaths = [...tree.values()]
    .filter(({ id }) => id.startsWith(`${root.id}/`))
    .map(({ names }) => names.slice(root.names.length).join("/"))
    .filter((path) => /^\d{4}(\/\d{4}-\d{2})?$/.test(path));
  const newestPath = datePaths.toSorted().at(-1);
  /** @type {ArchiveLayout["granularity"]} */
  let granularity = newestPath?.includes("/") ? "month" : "year";
  if (!newestPath && (await listsAnyMessage(root.id))) {
    granularity = "single";
  }
  return { rootId: root.id, granularity, subfolderNames: [] };
}

/**
 * Returns the path below `layout.rootId` for a message of the given date, or "" for the root.
 * @param {ArchiveLayout} layout
 * @param {Date | number | string} date
 */
export function getArchivePath({ rootPath, granularity, subfolderNames }, date) {
  const { year, month } = getDateFolderNames(date);
  const dateNames = { single: [], year: [year], month: [year, month] }[granularity];
  return [rootPath ?? [], dateNames, subfolderNames].flat().join("/");
}

/**
 * Returns the id of the folder at `path` below `layout.rootId`, and creates it if necessary.
 * @param {ArchiveLayout} layout
 * @param {string} path
 * @returns {ReturnType<typeof createFolder>}
 */
export async function ensureArchiveFolder({ rootId }, path) {
  return path ? createFolder(rootId, path) : { id: rootId };
}
