/** Keeps the bar and the popup usable while the host is slow or does not respond. */

import { TimeoutError, withTimeout } from "../../shared/async.js";

/** The longest time for which a control waits for suggestions before it works without them. */
export const SUGGESTION_TIMEOUT_MS = 1_000;

/**
 * Resolves to true if `result` is still pending after `SUGGESTION_TIMEOUT_MS`, and to false as soon
 * as it settles.
 * @param {Promise<unknown>} result
 */
export function isOverdue(result) {
  return withTimeout(SUGGESTION_TIMEOUT_MS, result).then(
    () => false,
    (error) => error instanceof TimeoutError,
  );
}
