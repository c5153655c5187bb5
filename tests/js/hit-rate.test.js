import assert from "node:assert/strict";
import { test } from "node:test";

import { groupIntoPeriods, sumCounts } from "../../extension/pages/settings/hit-rate.js";

const createDays = (...counts) =>
  counts.map((filings, day) => ({ day, filings, first: 1, offered: filings }));

test("days with few filings are merged, and a small remainder joins the last period", () => {
  const periods = groupIntoPeriods(createDays(4, 6, 30, 2));
  assert.deepEqual(
    periods.map(({ day, filings }) => [day, filings]),
    [
      [1, 10],
      [3, 32],
    ],
  );
});

test("years of filing give few periods, with the same totals", () => {
  const days = createDays(...Array(2000).fill(25));
  assert.ok(groupIntoPeriods(days).length <= 27);
  assert.deepEqual(sumCounts(groupIntoPeriods(days)), sumCounts(days));
});
