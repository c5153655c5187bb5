import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { afterEach, beforeEach, mock, test } from "node:test";

import { createHostFeature } from "../../extension/background/host/index.js";
import { migrateStorage } from "../../extension/background/host/storage-migration.js";
import { advanceClock } from "./clock.js";

const HANG = Symbol("the host does not reply");
const CRASH = Symbol("the host exits");
const MAIL = { envelope: { date: 1, subject: "confidential" }, raw: "confidential" };
const messageLookup = {
  createReference: async () => ({ date: 1, digest: "digest" }),
  findMail: async () => MAIL,
};

/** The fake host's behavior: it maps a request to a result, HANG or CRASH. */
let handleRequest;
let hostStartCount;
let receivedRequests;
let storage;

function connectNative() {
  const listeners = {};
  const createEvent = (name) => ({ addListener: (listener) => (listeners[name] = listener) });
  let isHung = false;
  hostStartCount++;
  return {
    onMessage: createEvent("message"),
    onDisconnect: createEvent("disconnect"),
    disconnect() {},
    postMessage(request) {
      let result = {};
      if (!["hello", "store.checkpoint"].includes(request.type)) {
        receivedRequests.push(request);
        result = handleRequest(request);
      }
      isHung ||= result === HANG;
      if (result === CRASH) {
        queueMicrotask(() => listeners.disconnect({}));
      } else if (!isHung) {
        queueMicrotask(() => listeners.message({ result }));
      }
    },
  };
}

globalThis.messenger = {
  accounts: { get: async () => ({ type: "local" }) },
  runtime: { connectNative },
  messages: { getRaw: async () => "Subject: poison\n\nText" },
  storage: {
    local: {
      async get(defaults) {
        const entries = Object.entries(defaults).map(([key, value]) => [
          key,
          storage[key] ?? value,
        ]);
        return structuredClone(Object.fromEntries(entries));
      },
      remove: async (keys) => keys.forEach((key) => delete storage[key]),
      set: async (changes) => Object.assign(storage, structuredClone(changes)),
    },
  },
};

beforeEach(() => {
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  handleRequest = () => ({});
  hostStartCount = 0;
  receivedRequests = [];
  storage = {};
});
afterEach(() => mock.timers.reset());

function advanceSeconds(seconds) {
  return advanceClock(mock.timers, seconds * 1000, 1000);
}

async function startFeature() {
  const feature = createHostFeature({ messageLookup });
  await advanceSeconds(1);
  return feature;
}

function readReleasedStorage(version) {
  const file = new URL(`../e2e/released/storage-${version}.json`, import.meta.url);
  return JSON.parse(readFileSync(file, "utf8"));
}

test("the host is restarted if a request has no reply for two minutes", async () => {
  const { client, connection } = await startFeature();
  handleRequest = () => HANG;
  let errorCode;
  client.suggestForSelection({}).catch((error) => (errorCode = error.code));
  await advanceSeconds(119);
  assert.deepEqual([errorCode, hostStartCount], [undefined, 1]);
  await advanceSeconds(2);
  assert.deepEqual([errorCode, hostStartCount, connection.state.code], ["dead", 2, "ready"]);
});

test("the host is not restarted while no request is pending", async () => {
  const { client } = await startFeature();
  await client.getStatistics();
  await advanceSeconds(600);
  assert.equal(hostStartCount, 1);
});

test("a queued request that keeps crashing the host is postponed, and later ones are sent", async () => {
  const { client } = await startFeature();
  handleRequest = ({ tag }) => (tag === "poison" ? CRASH : { stored: tag });
  const replies = ["poison", "harmless"].map((tag) => client.dropTag({ tag }));
  await advanceSeconds(60);
  assert.deepEqual(await Promise.all(replies), [undefined, { stored: "harmless" }]);
  assert.equal(receivedRequests.filter(({ tag }) => tag === "poison").length, 5);
  assert.deepEqual(
    storage.outbox.map(({ fields }) => fields.tag),
    ["poison"],
  );
});

test("a queued request is persisted without mail text, and sent after a restart", async () => {
  const { client } = await startFeature();
  handleRequest = () => HANG;
  client.reportReadingEvent({ mail: MAIL, kind: "read" });
  await advanceSeconds(1);
  assert.doesNotMatch(JSON.stringify(storage), /confidential/);

  handleRequest = () => ({});
  await startFeature();
  const [firstAttempt, secondAttempt] = receivedRequests;
  assert.deepEqual(secondAttempt, firstAttempt);
  assert.deepEqual(storage.outbox, []);
});

test("confirmed moves are persisted without a delay", async () => {
  const { client } = await startFeature();
  handleRequest = () => HANG;
  client.replaceHistory({ name: "a", time: 1, moves: [] });
  await advanceSeconds(0);
  assert.deepEqual(
    storage.outbox.map(({ type }) => type),
    ["history.replace"],
  );
});

const WORK_FOLDER = { accountId: "work", accountType: "imap" };
const HOME_FOLDER = { accountId: "home", accountType: "imap" };
const LOCAL_FOLDER = { accountId: "disk", accountType: "local" };

function findAllowedAccounts(client, ...sourceAccountIds) {
  return [WORK_FOLDER, HOME_FOLDER, LOCAL_FOLDER]
    .filter((folder) => client.isRouteAllowed(sourceAccountIds, folder))
    .map(({ accountId }) => accountId);
}

test("routes follow the host's decision, and allow no other server before it", async () => {
  const { client } = await startFeature();
  const listener = mock.fn();
  client.onRoutesChanged.addListener(listener);
  assert.deepEqual(findAllowedAccounts(client, "work"), ["work", "disk"]);

  const allowedAccounts = { work: ["disk", "home", "work"], home: ["disk", "home"] };
  handleRequest = () => ({ allowedAccounts, policies: {} });
  await client.describeFolders({ accounts: [], folders: [] });
  assert.deepEqual(findAllowedAccounts(client, "work"), ["work", "home", "disk"]);
  assert.deepEqual(findAllowedAccounts(client, "work", "home"), ["home", "disk"]);

  handleRequest = () => ({ allowedAccounts: { work: ["disk", "work"] } });
  await client.clearRoute({ from: "work", to: "home" });
  assert.deepEqual(findAllowedAccounts(client, "work"), ["work", "disk"]);
  assert.equal(listener.mock.callCount(), 2);
});

test("an undo suspends its route while the host does not reply", async () => {
  const { client } = await startFeature();
  handleRequest = () => ({ allowedAccounts: { work: ["disk", "home", "work"] } });
  await client.countRoute({ from: "work", to: "home", count: 1 });
  assert.deepEqual(findAllowedAccounts(client, "work"), ["work", "home", "disk"]);
  handleRequest = () => HANG;
  client.countRoute({ from: "work", to: "home", count: -1 });
  assert.deepEqual(findAllowedAccounts(client, "work"), ["work", "disk"]);
});

for (const version of ["0.1.0", "0.2.0"]) {
  test(`the migration from ${version} can be repeated after an interruption`, async (context) => {
    const releasedStorage = readReleasedStorage(version);
    storage = structuredClone(releasedStorage);
    const remove = context.mock.method(globalThis.messenger.storage.local, "remove");
    remove.mock.mockImplementationOnce(() => Promise.reject(new Error("interrupted")));
    await assert.rejects(migrateStorage(), /interrupted/);
    const migratedOutbox = storage.outbox;

    await migrateStorage();
    const { accountRoutes, accountsSeen, emptiedFolders, ...unchangedValues } = releasedStorage;
    assert.deepEqual(storage, { ...unchangedValues, version: 3, outbox: migratedOutbox });
    // The delivery id must not change, because the host may have stored the request already.
    const { delivery, ...otherFields } = releasedStorage.outbox.at(-1).fields;
    assert.deepEqual(storage.outbox.at(-1).fields, { ...otherFields, deliveryId: delivery });
  });
}

test("every request that 0.2.0 left in the outbox is sent, with a type of this protocol", async () => {
  storage = readReleasedStorage("0.2.0");
  const queuedCount = storage.outbox.length;
  await startFeature();
  const declarationsFile = new URL(
    "../../extension/background/host/protocol.d.ts",
    import.meta.url,
  );
  const declarations = readFileSync(declarationsFile, "utf8");
  assert.equal(receivedRequests.length, queuedCount);
  for (const { type } of receivedRequests) {
    assert.ok(declarations.includes(`"${type}": {`), `unknown request type ${type}`);
  }
});
