/**
 * Decides when the bars, the toolbar button and the popup request their suggestions again, so that
 * all of them show the same ones.
 */

/** Combines the model changes of one action, and lets the next message load first. */
const REFRESH_DELAY_MS = 300;
/** The shortest interval between two refreshes during a scan. */
const SCAN_REFRESH_DELAY_MS = 1_000;

/**
 * @param {object} dependencies
 * @param {import("./bar-controller.js").BarController} dependencies.bars
 * @param {import("../mailbox/folder-tree.js").FolderTree} dependencies.folders
 * @param {import("./popup.js").PopupController} dependencies.popup
 * @param {import("../suggestions/index.js").Suggestions} dependencies.suggestions
 * @param {import("../sync/index.js").Sync} dependencies.sync
 * @param {import("./toolbar.js").ToolbarButton} dependencies.toolbar
 */
export function keepSuggestionsCurrent({ bars, folders, popup, suggestions, sync, toolbar }) {
  /** @type {number | undefined} */
  let timerId;
  let wasScanning = false;

  function isScanRunning() {
    const { scanning, paused } = sync.getStatus();
    return scanning && !paused;
  }

  function refreshAll() {
    bars.refreshAll();
    toolbar.refreshSuggestions();
    popup.refreshSuggestions();
  }

  function scheduleRefresh() {
    const delayMs = isScanRunning() ? SCAN_REFRESH_DELAY_MS : REFRESH_DELAY_MS;
    timerId ??= setTimeout(() => {
      timerId = undefined;
      // A scan changes the model continuously, and buttons must not keep moving while they are
      // read. So only a clear improvement is shown before the scan ends.
      if (isScanRunning()) {
        // The scan may end before its start is reported, and its end must still refresh.
        wasScanning = true;
        if (bars.isAnyOutdatedByScan()) {
          bars.refreshButtons();
        }
      } else {
        bars.refreshButtons();
        toolbar.refreshSuggestions();
        popup.refreshSuggestions();
      }
    }, delayMs);
  }

  suggestions.onInvalidated.addListener(scheduleRefresh);
  suggestions.onSettingsChanged.addListener(refreshAll);
  folders.onChanged.addListener(refreshAll);
  sync.onStatusChanged.addListener(() => {
    const isScanning = isScanRunning();
    if (isScanning !== wasScanning) {
      wasScanning = isScanning;
      refreshAll();
    } else {
      // The status text of a bar without buttons depends on the scan's status.
      scheduleRefresh();
    }
  });

  // The popup always opens with current suggestions, whereas the others may be waiting for the
  // timer or the end of a scan. Their requests are served from the popup's cached reply.
  popup.onSuggestionsChanged.addListener(bars.refreshButtons, toolbar.refreshSuggestions);
  bars.onSuggestionsChanged.addListener(popup.refreshSuggestions);
}
