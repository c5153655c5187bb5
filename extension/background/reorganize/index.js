/** The reorganizing feature: misfiled mail and retired folders. */

import { createMisfiledFinder } from "./misfiled.js";
import { trackRetiredFolders } from "./retired-folders.js";

/** @typedef {ReturnType<typeof createReorganizer>} Reorganizer */

/**
 * @param {object} dependencies
 * @param {import("../host/index.js").HostFeature} dependencies.host
 * @param {import("../mailbox/index.js").Mailbox} dependencies.mailbox
 * @param {import("../sync/index.js").Sync} dependencies.sync
 */
export function createReorganizer({ host, mailbox, sync }) {
  trackRetiredFolders({ events: mailbox.events, folders: mailbox.folders, sync });
  return createMisfiledFinder({ client: host.client, folders: mailbox.folders, sync });
}
