import assert from "node:assert/strict";
import { test } from "node:test";

import {
  removeFolder,
  renameFolder,
} from "../../extension/background/reorganize/retired-folders.js";

const CHAIN = { "a://Tax/1": "a://Tax/2", "a://Tax/2": "a://Taxes" };

test("a rename applies to retired folders, successors and subfolders", () => {
  assert.deepEqual(renameFolder(CHAIN, "a://Tax", "a://Old"), {
    "a://Old/1": "a://Old/2",
    "a://Old/2": "a://Taxes",
  });
});

test("a deletion removes one link of a chain", () => {
  assert.deepEqual(removeFolder(CHAIN, "a://Tax/1"), { "a://Tax/2": "a://Taxes" });
  assert.deepEqual(removeFolder(CHAIN, "a://Tax/2"), { "a://Tax/1": "a://Taxes" });
  assert.deepEqual(removeFolder(CHAIN, "a://Taxes"), { "a://Tax/1": "a://Tax/2" });
});

test("the deletion of a parent removes all of its subfolders from a chain", () => {
  const chain = { ...CHAIN, "a://First": "a://Tax/1" };
  assert.deepEqual(removeFolder(chain, "a://Tax"), { "a://First": "a://Taxes" });
});
