/** The mailbox feature: Thunderbird's folders, events, selections and tags. */

import { addSettingsListener } from "../../shared/settings.js";
import { createMailboxEvents } from "./events.js";
import { protectExchangeDisplay } from "./exchange-display.js";
import { createFolderLoader } from "./folder-loader.js";
import { createFolderTree } from "./folder-tree.js";
import { createSelectionTracker } from "./selection.js";
import { createTagWriter } from "./tags.js";

/** @typedef {ReturnType<typeof createMailboxFeature>} Mailbox */

/** @param {{host: import("../host/index.js").HostFeature}} dependencies */
export function createMailboxFeature({ host }) {
  const selection = createSelectionTracker();
  const events = createMailboxEvents({ wereSelected: selection.wereSelected });
  const folders = createFolderTree({ host: host.client });

  protectExchangeDisplay({ events, selection });
  events.onUpdated.addListener(({ header }) => selection.updateHeader(header));
  events.onFolderTreeChanged.addListener(folders.invalidate);
  events.onFolderRenamed.addListener(({ from, to }) => folders.renameInSettings(from, to));
  // A host that has restarted must receive the folder tree again.
  host.connection.onChanged.addListener(folders.invalidate);
  addSettingsListener(({ excludedFolders, excludedAccounts }) => {
    if (excludedFolders || excludedAccounts) {
      folders.invalidate();
    }
  });

  return { events, selection, folders, loader: createFolderLoader(), tagWriter: createTagWriter() };
}
