import assert from "node:assert/strict";
import { test } from "node:test";

import {
  DEFAULT_FEEDBACK_POLICY,
  DEFAULT_FEEDBACK_THRESHOLD,
} from "../../extension/shared/host-constants.js";
import { loadSettings } from "../../extension/shared/settings.js";

test("the add-on starts with the feedback defaults that the host evaluates", async () => {
  globalThis.messenger = { storage: { local: { get: async (defaults) => defaults } } };
  assert.partialDeepStrictEqual(await loadSettings(), {
    policy: DEFAULT_FEEDBACK_POLICY,
    threshold: DEFAULT_FEEDBACK_THRESHOLD,
  });
});
