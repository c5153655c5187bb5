import assert from "node:assert/strict";
import { test } from "node:test";

import { createNewFolderSearch } from "../../extension/pages/components/new-folders.js";

/** Folders are written "account:path". The message is in the account "work". */
function searchNewFolders(query, ...folderIds) {
  const folders = folderIds.map((id) => {
    const [account, path] = id.split(":");
    return { id, account, names: path.split("/") };
  });
  const search = createNewFolderSearch(folders, { id: "work:", path: "work" });
  return search(query).map(({ account, path }) => `${account}:${path}`);
}

test("a parent in the message's account comes first, however many others match better", () => {
  const otherParents = ["a:Clients", "b:Clients", "c:Clients"];
  assert.deepEqual(searchNewFolders("Clients/Acme", ...otherParents, "work:Old clients"), [
    "work:Old clients/Acme",
    "work:Clients/Acme",
    "a:Clients/Acme",
    "b:Clients/Acme",
  ]);
});

test("a new path in the message's account comes before a parent in another account", () => {
  assert.deepEqual(searchNewFolders("Garden/Roses", "private:Garden"), [
    "work:Garden/Roses",
    "private:Garden/Roses",
  ]);
});

test("existing folders, duplicates and empty names are not offered", () => {
  assert.deepEqual(searchNewFolders("inbox", "work:Inbox"), []);
  assert.deepEqual(searchNewFolders("inbox/Orders", "work:Inbox"), ["work:Inbox/Orders"]);
  for (const query of ["", "a/", "/a", "a/ /b"]) {
    assert.deepEqual(searchNewFolders(query, "work:a"), []);
  }
});
