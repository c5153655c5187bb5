/** Finds the reason why a move must fail or has failed, as Thunderbird itself gives none. */

/** @import { Failure } from "./move.js" */
import { sumNumbers } from "../../shared/arrays.js";

/** @typedef {messenger.messages.MessageHeader} MessageHeader */

/**
 * Checks the folders' permissions. Thunderbird does not: from a read-only folder it silently copies.
 * @param {MessageHeader[]} headers All in one folder.
 * @param {string} targetId
 * @param {boolean} isCopy
 * @returns {Promise<Failure | undefined>}
 */
export async function checkPreconditions(headers, targetId, isCopy) {
  const source = headers[0].folder;
  const [target, targetCapabilities, sourceCapabilities] = await Promise.all([
    messenger.folders.get(targetId, false).catch(() => null),
    getCapabilities(targetId),
    getCapabilities(source?.id),
  ]);
  if (!target || !targetCapabilities) {
    return "target-missing";
  }
  if (!isCopy && !sourceCapabilities?.canDeleteMessages) {
    return source ? "source-read-only" : "external";
  }
  if (!targetCapabilities.canAddMessages || target.isVirtual || target.isRoot) {
    return "target-read-only";
  }
  return undefined;
}

/**
 * Returns the most specific reason for a request that was rejected.
 * @param {MessageHeader[]} headers
 * @param {string} targetId
 * @param {boolean} isCopy
 * @returns {Promise<Failure>}
 */
export async function diagnoseFailure(headers, targetId, isCopy) {
  const failure = await checkPreconditions(headers, targetId, isCopy);
  if (failure) {
    return failure;
  }
  if (!navigator.onLine) {
    return "offline";
  }
  return (await exceedsQuota(headers, targetId)) ? "over-quota" : "failed";
}

/** @param {string | undefined} folderId */
async function getCapabilities(folderId) {
  return folderId ? messenger.folders.getFolderCapabilities(folderId).catch(() => null) : null;
}

/**
 * @param {MessageHeader[]} headers
 * @param {string} targetId
 */
async function exceedsQuota(headers, targetId) {
  const target = await messenger.folders.get(targetId, false);
  // Thunderbird reads the quota when it opens a folder, and it opens the Inbox most often.
  const { accountId } = target;
  const inboxes = await messenger.folders.query({ accountId, specialUse: ["inbox"] });
  const folderInfos = await Promise.all(
    [...inboxes, target].map(({ id = "" }) =>
      messenger.folders.getFolderInfo(id).catch(() => null),
    ),
  );
  const quotas = folderInfos.find((info) => info?.quota)?.quota ?? [];
  const byteCount = sumNumbers(headers.map(({ size }) => size));
  return quotas.some(
    ({ type, limit, unused }) =>
      limit && unused < (type === "STORAGE" ? byteCount : headers.length),
  );
}
