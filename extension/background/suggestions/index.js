/** The suggestions feature: requests, caches and formats the host's folder suggestions. */

import { BarStateStore } from "./bar-state.js";
import { createSuggestionCache } from "./cache.js";
import { createKeyLabels } from "./key-labels.js";
import { createPickerFolderLists } from "./picker-folders.js";
import { startPrefetching } from "./prefetch.js";
import { createViewModels } from "./view-model.js";

/** @typedef {ReturnType<typeof createSuggestionsFeature>} Suggestions */

/**
 * @param {object} dependencies
 * @param {import("../host/index.js").HostFeature} dependencies.host
 * @param {import("../mailbox/index.js").Mailbox} dependencies.mailbox
 * @param {import("../sync/index.js").Sync} dependencies.sync
 */
export function createSuggestionsFeature({ host, mailbox, sync }) {
  const { client, connection } = host;
  const { events, folders, selection } = mailbox;
  const { waitUntilChangesApplied } = sync;

  const barStates = new BarStateStore();
  const cache = createSuggestionCache({ client, folders, waitUntilChangesApplied });
  const keyLabels = createKeyLabels();
  const viewModels = createViewModels({ cache, client, connection, folders, keyLabels, sync });
  const pickerFolderLists = createPickerFolderLists({ cache, folders, viewModels });

  folders.onChanged.addListener(cache.invalidateAll);
  client.onRoutesChanged.addListener(cache.invalidateAll);
  sync.onChangeSent.addListener(cache.invalidateAll);
  sync.onModelChanged.addListener(cache.invalidateReceived);
  // Its listeners are added after those above, so that they see the invalidated cache.
  startPrefetching({ barStates, cache, events, selection, sync });

  return {
    ...viewModels,
    ...pickerFolderLists,
    barStates,
    getKeyLabels: keyLabels.getKeyLabels,
    onInvalidated: cache.onInvalidated,
    suggestForSelection: cache.suggestForSelection,
    handleModelChange: cache.invalidateReceived,
    hasCachedMail: cache.hasCachedMail,
  };
}
