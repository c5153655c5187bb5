/** The host feature: the connection to the native host, the outbox, and the typed client. */

import { createHostClient } from "./client.js";
import { createHostConnection } from "./connection.js";
import { createOutbox } from "./outbox.js";

/** @import { MessageLookup } from "./outbox.js" */

/** @typedef {ReturnType<typeof createHostFeature>} HostFeature */

/**
 * Creates the feature and starts the host.
 * @param {{messageLookup: MessageLookup}} dependencies
 */
export function createHostFeature({ messageLookup }) {
  const connection = createHostConnection();
  const outbox = createOutbox({ connection, messageLookup });
  const client = createHostClient({ connection, outbox });
  // Deferred, so that the features that are created next see the first change of state.
  queueMicrotask(connection.connect);
  return { connection, outbox, client };
}
