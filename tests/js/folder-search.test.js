import assert from "node:assert/strict";
import { test } from "node:test";

import { computeFolderLabels } from "../../extension/shared/labels.js";
import { createFolderSearch } from "../../extension/shared/folder-search.js";

function createFolders(...paths) {
  return paths.map((id) => {
    const [path, account = "Local"] = id.split("@");
    return { id, names: path.split("/"), account };
  });
}

function searchPaths(query, ...paths) {
  return createFolderSearch(createFolders(...paths))(query).map(({ id }) => id);
}

test("case, accents and Unicode forms do not matter", () => {
  for (const query of ["resume", "RÉSUMÉ", "re\u0301sum", "ｒｅｓ"]) {
    assert.deepEqual(searchPaths(query, "Taxes", "Résumés"), ["Résumés"]);
  }
  assert.deepEqual(searchPaths("strasse lodz", "Straße/Łódź"), ["Straße/Łódź"]);
  assert.deepEqual(searchPaths("本語", "Taxes", "日本語"), ["日本語"]);
});

test("letters may be skipped but not swapped", () => {
  assert.deepEqual(searchPaths("rcpt", "Receipts", "Trips"), ["Receipts"]);
  assert.deepEqual(searchPaths("tpcr", "Receipts"), []);
});

test("a closer match comes first, and ties keep the order of the input", () => {
  const paths = ["Tea box", "Tax/Old", "Syntax", "Taxis", "Old taxes", "Tax"];
  assert.deepEqual(searchPaths("tax", ...paths), [
    "Tax",
    "Taxis",
    "Old taxes",
    "Syntax",
    "Tax/Old",
    "Tea box",
  ]);
  assert.deepEqual(searchPaths(" ", ...paths), paths);
});

test("further words narrow by parent or account", () => {
  const paths = ["Home/2026", "Work/2026", "Work/2026@office"];
  assert.deepEqual(searchPaths("ho/26", ...paths), ["Home/2026"]);
  assert.deepEqual(searchPaths("2026 office", ...paths), ["Work/2026@office"]);
});

test("a label is as short as it can be and still unique", () => {
  const labels = computeFolderLabels(
    createFolders("Home/Taxes", "Home/2026", "Work/2026", "Bills@a", "bills@b"),
  );
  assert.deepEqual(
    [...labels.values()],
    ["Taxes", "Home/2026", "Work/2026", "Bills (a)", "bills (b)"],
  );
});
