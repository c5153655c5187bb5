import assert from "node:assert/strict";
import { beforeEach, mock, test } from "node:test";

import {
  findSpecialFolder,
  getRenamedFolderId,
} from "../../extension/background/mailbox/folder-roles.js";
import { createFolderTree } from "../../extension/background/mailbox/folder-tree.js";
import { DELETED_FOLDER_POLICY, POLICY_BY_ROLE } from "../../extension/shared/host-constants.js";

const FOLDERS = {
  INBOX: { specialUse: ["inbox"] },
  "INBOX/Project": {},
  "Deleted Messages": {},
  Trash: { specialUse: ["trash"] },
  "Trash/Old": {},
  Archives: { specialUse: ["archives"] },
  Search: { isVirtual: true },
  Shared: {},
  "Shared/2024": {},
  "[Gmail]": {},
  "[Gmail]/Pob Neges": { specialUse: ["archives"] },
};
const HOST_POLICIES = {
  INBOX: POLICY_BY_ROLE.inbox,
  "Deleted Messages": POLICY_BY_ROLE.trash,
  Trash: POLICY_BY_ROLE.trash,
  "Trash/Old": DELETED_FOLDER_POLICY,
  Archives: POLICY_BY_ROLE.archive,
  "[Gmail]": POLICY_BY_ROLE.view,
  "[Gmail]/Pob Neges": POLICY_BY_ROLE["all-mail"],
};
const RESPONSIVE_HOST = { describeFolders: async () => HOST_POLICIES };
const HUNG_HOST = { describeFolders: () => new Promise(() => {}) };

let storage;

function listAccounts() {
  const foldersById = { "": { subFolders: [] } };
  for (const [id, properties] of Object.entries(FOLDERS)) {
    const names = id.split("/");
    foldersById[id] = { id, name: names.pop(), subFolders: [], ...properties };
    foldersById[names.join("/")].subFolders.push(foldersById[id]);
  }
  return [{ id: "one", name: "One", type: "imap", identities: [], rootFolder: foldersById[""] }];
}

globalThis.messenger = {
  accounts: { list: async () => listAccounts() },
  // The query is for the folders that accept no messages.
  folders: { query: async () => [{ id: "Shared" }] },
  storage: {
    local: {
      get: async (defaults) => ({ ...defaults, ...storage }),
      set: async (changes) => Object.assign(storage, changes),
    },
  },
};

beforeEach(() => {
  storage = {};
});

async function findIdsWith(flag, settings = {}) {
  storage = { ...settings };
  const tree = await createFolderTree({ host: RESPONSIVE_HOST }).getClassifiedTree();
  return [...tree.values()].filter((folder) => folder[flag]).map(({ id }) => id);
}

test("fileable ordinary folders are suggestible, and tag sources with the Inbox and archives", async () => {
  assert.deepEqual(await findIdsWith("isSuggestible"), ["INBOX/Project", "Shared/2024"]);
  const expectedTagSources = ["INBOX", "INBOX/Project", "Archives", "Shared/2024"];
  assert.deepEqual(await findIdsWith("isTagSource"), expectedTagSources);
});

test("the Inbox, archives and Trashes are synced too, but deleted folders are not", async () => {
  const suggestibleIds = await findIdsWith("isSuggestible");
  const otherIds = (await findIdsWith("isSynced")).filter((id) => !suggestibleIds.includes(id));
  const expectedIds = ["INBOX", "Deleted Messages", "Trash", "Archives", "[Gmail]/Pob Neges"];
  assert.deepEqual(otherIds, expectedIds);
});

test("an exclusion applies to a subtree or an account", async () => {
  const suggestibleIds = await findIdsWith("isSuggestible", { excludedFolders: ["INBOX"] });
  assert.deepEqual(suggestibleIds, ["Shared/2024"]);
  assert.deepEqual(await findIdsWith("isTagSource", { excludedAccounts: ["one"] }), []);
});

test("an account's Trash is the one that Thunderbird uses, with or without the host", async () => {
  const provisionalTree = await createFolderTree({ host: HUNG_HOST }).getTree();
  const classifiedTree = await createFolderTree({ host: RESPONSIVE_HOST }).getClassifiedTree();
  for (const tree of [provisionalTree, classifiedTree]) {
    assert.equal(findSpecialFolder(tree, "one", "trash").id, "Trash");
  }
});

test("getTree does not wait for a hung host, and uses Thunderbird's flags", async (context) => {
  // No timer can fire, so a wait with a timeout would never end.
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const tree = await createFolderTree({ host: HUNG_HOST }).getTree();
  const roles = ["INBOX", "Trash/Old", "[Gmail]/Pob Neges"].map((id) => tree.get(id).role);
  assert.deepEqual(roles, ["inbox", "trash", "all-mail"]);
  assert.equal(tree.get("Trash/Old").isSynced, false);
});

test("the host's decisions apply after a restart, and a new exclusion overrides them", async () => {
  await createFolderTree({ host: RESPONSIVE_HOST }).getClassifiedTree();
  storage.excludedFolders = ["INBOX"];
  const tree = await createFolderTree({ host: HUNG_HOST }).getTree();
  assert.equal(tree.get("Deleted Messages").role, "trash");
  assert.equal(tree.get("INBOX").isTagSource, false);
});

test("onChanged is emitted only if the host corrects a role that was read", async () => {
  const reply = Promise.withResolvers();
  const folders = createFolderTree({ host: { describeFolders: () => reply.promise } });
  const listener = mock.fn();
  folders.onChanged.addListener(listener);
  assert.equal((await folders.getTree()).get("Deleted Messages").role, "filed");
  reply.resolve(HOST_POLICIES);
  await folders.getClassifiedTree();
  assert.equal((await folders.getTree()).get("Deleted Messages").role, "trash");
  assert.equal(listener.mock.callCount(), 1);

  folders.invalidate();
  listener.mock.resetCalls();
  await Promise.all([folders.getTree(), folders.getClassifiedTree()]);
  assert.equal(listener.mock.callCount(), 0);
});

test("a rename applies to subfolders, but not to a folder with the same name prefix", () => {
  const ids = ["a://Tax", "a://Tax/24", "a://Taxi"];
  const renamedIds = ids.map((id) => getRenamedFolderId(id, "a://Tax", "a://T"));
  assert.deepEqual(renamedIds, ["a://T", "a://T/24", "a://Taxi"]);
});
