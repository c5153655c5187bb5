/** Migrates `storage.local` from earlier releases. Version 1 is 0.1.0, and version 2 is 0.2.0. */

const STORAGE_VERSION = 3;
const VERSION_1_KEYS = ["accountRoutes", "emptiedFolders", "accountsSeen"];

/** @type {Record<string, string>} The queued request types that protocol 3 renamed. */
const RENAMED_TYPES = {
  "history.add": "history.replace",
  "history.undone": "history.markUndone",
  "marks.set": "flags.set",
  "tagging.deleted": "tagging.drop",
};
/** @type {Record<string, string>} The fields of queued requests that protocol 3 renamed. */
const RENAMED_FIELDS = { delivery: "deliveryId", on: "enabled" };

/** @typedef {{type: string, fields: object}} QueuedRequest */

/** The outbox and the version are written together, so an interrupted migration can be repeated. */
export async function migrateStorage() {
  const storage = messenger.storage.local;
  const stored = await storage.get({
    version: 1,
    outbox: [],
    accountRoutes: {},
    emptiedFolders: [],
  });
  if (stored.version < STORAGE_VERSION) {
    /** @type {QueuedRequest[]} */
    let outbox = stored.outbox;
    if (stored.version < 2) {
      outbox = [...convertToRequests(stored.accountRoutes, stored.emptiedFolders), ...outbox];
    }
    await storage.set({ version: STORAGE_VERSION, outbox: outbox.map(convertToProtocol3) });
  }
  await storage.remove(VERSION_1_KEYS);
}

/**
 * Since version 2 the host stores the routes and the folder flags, so they are queued for it.
 * @param {Record<string, Record<string, number>>} accountRoutes Move counts by source and target.
 * @param {string[]} emptiedFolderIds
 * @returns {QueuedRequest[]} Requests of protocol 2.
 */
function convertToRequests(accountRoutes, emptiedFolderIds) {
  const requests = [];
  for (const [from, countsByTarget] of Object.entries(accountRoutes)) {
    for (const [to, count] of Object.entries(countsByTarget)) {
      const fields = { from, to, count, delivery: crypto.randomUUID() };
      requests.push({ type: "routes.count", fields });
    }
  }
  for (const name of emptiedFolderIds) {
    requests.push({ type: "marks.set", fields: { kind: "emptied", name, on: true } });
  }
  return requests;
}

/**
 * @param {QueuedRequest} request A request of protocol 1 or 2.
 * @returns {QueuedRequest}
 */
function convertToProtocol3(request) {
  const fields = Object.entries(request.fields).map(([name, value]) => [
    RENAMED_FIELDS[name] ?? name,
    value,
  ]);
  return {
    ...request,
    type: RENAMED_TYPES[request.type] ?? request.type,
    fields: Object.fromEntries(fields),
  };
}
