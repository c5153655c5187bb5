import assert from "node:assert/strict";
import { test } from "node:test";

globalThis.messenger = { i18n: { getMessage: () => "en" } };
const { getLabelsForTree } =
  await import("../../extension/background/suggestions/folder-labels.js");

/** Returns the paths in a tree with one folder for each account, which is named after its index. */
function listPaths(accountTypes) {
  const folders = accountTypes.map((accountType, index) => ({
    id: `folder${index}`,
    names: ["Taxes"],
    accountId: `account${index}`,
    accountName: String(index),
    accountType,
  }));
  const labels = getLabelsForTree(new Map(folders.map((folder) => [folder.id, folder])));
  return Array.from(labels.values(), ({ path }) => path);
}

test("the only mail account is not named, but Local Folders and feeds beside it are", () => {
  assert.deepEqual(listPaths(["local", "imap", "rss"]), ["Taxes (0)", "Taxes", "Taxes (2)"]);
});

test("Local Folders is not named if there is no other mail account", () => {
  assert.deepEqual(listPaths(["local", "nntp"]), ["Taxes", "Taxes (1)"]);
});

test("each of several mail accounts is named", () => {
  assert.deepEqual(listPaths(["imap", "pop3"]), ["Taxes (0)", "Taxes (1)"]);
});
