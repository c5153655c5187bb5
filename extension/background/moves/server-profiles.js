/** What differs between mail on disk, plain IMAP, Gmail and Exchange when it is moved. */

/** @import { Folder } from "../mailbox/folder-roles.js" */
import { GMAIL_ROOT_NAMES } from "../../shared/host-constants.js";
import { findSpecialFolder, isGmailView } from "../mailbox/folder-roles.js";
import { findLocalTrash } from "../mailbox/outcome-folders.js";

/**
 * @typedef {object} ServerProfile
 * @property {boolean} listsLate Whether a folder lists a message only some time after the request
 *   has ended, and a move with `isUserAction` ends before the server has been asked.
 * @property {boolean} reportsWireSize Whether a listed size is normally the size of the message's
 *   source with CRLF line ends.
 * @property {boolean} rewritesMessages Whether an upload can come back with another encoding.
 * @property {boolean} resendsRequests Whether Thunderbird silently resends a request whose answer
 *   was lost. A move that was made is then reported as an error, and changes no listing.
 * @property {boolean} needsSerialReads Whether a download aborts any other in the same folder.
 * @property {boolean} hasLabels Whether a message is stored once and its folders are labels. Then
 *   a second copy is merged with the first, and the Trash removes a message from all its folders.
 */

/** @type {ServerProfile} */
const DISK = {
  listsLate: false,
  reportsWireSize: false,
  rewritesMessages: false,
  resendsRequests: false,
  needsSerialReads: false,
  hasLabels: false,
};
const IMAP = { ...DISK, listsLate: true, reportsWireSize: true };
const GMAIL = { ...IMAP, hasLabels: true };
const EXCHANGE = { ...DISK, rewritesMessages: true, resendsRequests: true, needsSerialReads: true };

const GMAIL_ADDRESS = /@(gmail|googlemail)\.com$/i;

/** @type {WeakMap<Map<string, Folder>, Map<string, ServerProfile>>} By tree and account id. */
const profileCache = new WeakMap();

/**
 * @param {Map<string, Folder>} tree
 * @param {string} accountId
 * @returns {ServerProfile}
 */
export function getServerProfile(tree, accountId) {
  let profiles = profileCache.get(tree);
  if (!profiles) {
    const foldersByAccount = Map.groupBy(tree.values(), (folder) => folder.accountId);
    profiles = new Map([...foldersByAccount].map(([id, folders]) => [id, detectProfile(folders)]));
    profileCache.set(tree, profiles);
  }
  return profiles.get(accountId) ?? DISK;
}

/** @param {Folder[]} folders All folders of one account. */
function detectProfile(folders) {
  const [{ remote, accountType, accountName }] = folders;
  if (!remote) {
    return DISK;
  }
  // Graph accounts, and Exchange accounts of other add-ons, also move on the server first.
  if (accountType !== "imap") {
    return EXCHANGE;
  }
  // All Mail can be hidden, so any of Gmail's special folders identifies it. A folder that was only
  // copied from Gmail has its name, but no special use.
  const isGmail =
    GMAIL_ADDRESS.test(accountName) ||
    folders.some(
      ({ names, specialUse }) =>
        GMAIL_ROOT_NAMES.includes(names[0].toLowerCase()) && specialUse.length > 0,
    );
  return isGmail ? GMAIL : IMAP;
}

/**
 * Returns how a message gets from `source` to `target`.
 * - "native": Thunderbird's own move, whose result is final when the call ends. Also IMAP while
 *   offline, where there is no other kind.
 * - "server-first": a move that the IMAP server makes before Thunderbird's listing changes.
 * - "copy-and-verify": a copy, its verification, and then the removal of the original.
 * @param {Map<string, Folder>} tree
 * @param {Folder} source
 * @param {Folder} target
 * @returns {"native" | "server-first" | "copy-and-verify"}
 */
export function selectMoveMethod(tree, source, target) {
  if (source.accountId !== target.accountId) {
    return source.remote || target.remote ? "copy-and-verify" : "native";
  }
  const { listsLate } = getServerProfile(tree, source.accountId);
  return listsLate && navigator.onLine ? "server-first" : "native";
}

/**
 * Whether `source` goes on listing a message that is filed to `target`. Such a filing is a copy.
 * Gmail's All Mail, Starred and Important do. So does the Trash of Local Folders for a target on a
 * server, because that Trash is where the original would go.
 * @param {Map<string, Folder>} tree
 * @param {Folder} source
 * @param {Folder | undefined} target
 */
export function keepsFiledMessage(tree, source, target) {
  if (source.role === "trash" && target?.remote) {
    return source === findLocalTrash(tree);
  }
  return isGmailView(source) && target?.role !== "trash";
}

/**
 * Returns the folders that can take a redundant message of an account, in order of preference.
 * Gmail's Trash is never among them, because it would also remove the message's other labels.
 * @param {Map<string, Folder>} tree
 * @param {string} accountId
 */
export function getDisposalFolders(tree, accountId) {
  const { hasLabels } = getServerProfile(tree, accountId);
  const ownTrash = hasLabels ? undefined : findSpecialFolder(tree, accountId, "trash");
  return [...new Set([ownTrash, findLocalTrash(tree)])].filter((folder) => folder !== undefined);
}

/**
 * Returns the folder to move a message to so that Gmail removes only the label `folder`. It is
 * undefined on other servers, and if All Mail is hidden.
 * @param {Map<string, Folder>} tree
 * @param {Folder} folder
 */
export function findUnlabelTarget(tree, folder) {
  // A move to All Mail would restore a message from the Trash or from Spam.
  const isLabel = folder.role !== "trash" && folder.role !== "junk";
  return isLabel ? findSpecialFolder(tree, folder.accountId, "all-mail") : undefined;
}
