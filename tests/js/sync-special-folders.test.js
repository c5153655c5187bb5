import assert from "node:assert/strict";
import { test } from "node:test";

import {
  findOutdatedArchives,
  listNewest,
} from "../../extension/background/sync/special-folders.js";
import { SPECIAL_FOLDER_SCAN_LIMIT } from "../../extension/shared/host-constants.js";

const HOUR_MS = 3_600_000;

for (const [description, newestAgeInHours, maxListedCount] of [
  ["that is in use", 0, 6_000],
  ["that was last used years ago", 50_000, 20_000],
]) {
  test(`a huge folder ${description} gives its newest mail, without junk`, async () => {
    const headers = Array.from({ length: 20_000 }, (_, id) => ({
      id,
      date: new Date(Date.now() - (newestAgeInHours + id) * HOUR_MS),
      junk: id === 7,
    }));
    let listedCount = 0;
    const query = ({ fromDate = -Infinity, toDate = Infinity }) => {
      const messages = headers.filter(({ date }) => fromDate <= date && date <= toDate).reverse();
      listedCount += messages.length;
      return { messages };
    };
    globalThis.messenger = { messages: { query } };
    const actual = await listNewest({ folderId: "Trash" }, headers.length, () => {});
    const expected = headers.filter(({ junk }) => !junk).slice(0, SPECIAL_FOLDER_SCAN_LIMIT);
    assert.deepEqual(actual, expected);
    assert.ok(listedCount <= maxListedCount);
  });
}

test("an archive's older years are skipped once the later ones reach the scan limit", () => {
  const counts = { A: 9_000, "A/2023": 5, "A/2024": 1_500, "A/2025": 900 };
  const folders = Object.keys(counts).map((id) => ({ id, role: "archive", names: id.split("/") }));
  assert.deepEqual([...findOutdatedArchives(folders, (id) => counts[id])], ["A/2023"]);
});
