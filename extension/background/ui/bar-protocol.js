/** The messages between the background page and the scripts in extension/bar/. */

import { formatPercent, getShortcutText, getText } from "../../shared/i18n.js";

/** @import { SuggestionView, ViewModel } from "../suggestions/view-model.js" */

/**
 * @typedef {object} BarUpdate From the background. The bar redraws only the sections that it has.
 * @property {FrameView} [frame] Sent once, together with the first buttons.
 * @property {ButtonsView} [buttons]
 * @property {Record<string, ReasonsView>} [reasons] By folder id, "trash" or "archive".
 * @property {import("../feedback/chips.js").MessageChips} [tags]
 * @property {{fraction: number, text: string} | null} [progress]
 * @property {import("./notices.js").Notice | null} [notice]
 *
 * @typedef {{type: "shown", folderIds: string[], tagKeys: string[]}
 *   | {type: "file", folderId: string, copy?: boolean, conversation?: boolean}
 *   | {type: "set-tag", key: string, present: boolean}
 *   | {type: "open-popup", mode: "folders" | "tags"}
 *   | {type: "accept-offer", offerId: string}
 *   | {type: "open-reason-link", linkId: string, folderId: string}
 *   | {type: "explain" | "undo" | "dismiss" | "retry" | "settings" | "printed"}
 * } BarReport From the bar.
 *
 * @typedef {Awaited<ReturnType<typeof loadFrameView>>} FrameView
 * @typedef {ReturnType<typeof createButtonsView>} ButtonsView
 * @typedef {{sentences: string[], probabilityText: string, links: {id: string, label: string}[]}}
 *   ReasonsView
 *
 * @typedef {object} ReasonLink A link that "Why?" shows below the reasons of a suggestion.
 * @property {string} id Also a class of the link's element.
 * @property {(header: messenger.messages.MessageHeader, folderId: string) =>
 *   string | undefined | Promise<string | undefined>} getLabel Undefined omits the link. `folderId`
 *   can be "trash" or "archive".
 * @property {(header: messenger.messages.MessageHeader, folderId: string,
 *   tab: messenger.tabs.Tab) => unknown} open
 */

/** A scan of fewer messages ends before its progress could be read. */
const MIN_MESSAGES_FOR_PROGRESS = 20;

/** Returns the style sheet and the texts that are the same for every bar. */
export async function loadFrameView() {
  const response = await fetch("/bar/bar.css");
  return {
    styleSheet: await response.text(),
    direction: getText("@@bidi_dir"),
    otherLabel: getText("other"),
    whyLabel: getText("why"),
    modifierHint: getShortcutText("buttonHint"),
  };
}

/**
 * The result has no probabilities, so a small change of the model does not redraw the buttons.
 * @param {ViewModel} viewModel
 */
export function createButtonsView(viewModel) {
  const { suggestions, suggestionKeys, outcome, pins, filedIn, status } = viewModel;
  const { isFileable, isHidden } = viewModel;
  return {
    suggestions: suggestions.map((suggestion, index) => {
      return { ...createSuggestionButton(suggestion), key: suggestionKeys[index] };
    }),
    outcome: outcome && { ...createSuggestionButton(outcome), accessibleName: outcome.label },
    pins: pins.map(({ id, label, path, key }) => {
      return { id, label, path, key, accessibleName: getText("moveTo", label) };
    }),
    filedInText: filedIn && getText("filedIn", filedIn),
    status,
    isFileable,
    isHidden,
  };
}

/** @param {SuggestionView} suggestion */
function createSuggestionButton({ id, label, path, weak }) {
  return { id, label, path, weak, accessibleName: getText(weak ? "moveToWeak" : "moveTo", label) };
}

/**
 * @param {{scanning: boolean, paused: boolean, done: number, total: number}} syncStatus
 * @param {{code: string, rebuilt: boolean}} hostState
 * @returns {BarUpdate["progress"]}
 */
export function createProgressView({ scanning, paused, done, total }, { code, rebuilt }) {
  if (code === "disk-full") {
    return { fraction: 0, text: getText("progressDiskFull") };
  }
  const isInProgress = code === "ready" && (scanning || paused) && done < total;
  if (!isInProgress || total < MIN_MESSAGES_FOR_PROGRESS) {
    return null;
  }
  const activeTextName = rebuilt ? "progressRebuilding" : "progress";
  const fraction = done / total;
  const text = getText(paused ? "progressPaused" : activeTextName, formatPercent(fraction));
  return { fraction, text };
}
