/** The popup: a picker of the folder to file to, go to or send to, or of tags. */

import { getPluralText, getShortcutText, getText } from "../../shared/i18n.js";
import { loadSettings, saveSettings } from "../../shared/settings.js";
import { addClickListeners, getElement, localizePage, showNotice } from "../components/dom.js";
import { createFolderRowSearch } from "../components/folder-rows.js";
import { Picker } from "../components/picker.js";
import { callBackground } from "../components/rpc.js";
import { showPausedRule } from "./paused-rules.js";
import { createTagRowSearch } from "./tag-rows.js";
import { showUnseenFilings } from "./unseen-filings.js";

/**
 * @import { Target } from "../../background/actions.js"
 * @import { PickerFolders } from "../../background/suggestions/picker-folders.js"
 * @import { Notice } from "../../background/ui/notices.js"
 * @import { PopupContext, PopupReport, PopupUpdate } from "../../background/ui/popup.js"
 */

const queryInput = getElement("query", HTMLInputElement);
const fileAnsweredCheckbox = getElement("file-answered", HTMLInputElement);
const undoButton = getElement("undo", HTMLButtonElement);
const picker = new Picker(queryInput, getElement("results"));
const port = messenger.runtime.connect({ name: "popup" });

/** @type {Record<string, string[]>} By folder id. */
const reasons = {};
/** @type {PopupContext | undefined} */
let context;
let hasFolders = false;
let isShowingStatus = false;

/** @param {PopupReport} report */
function sendReport(report) {
  port.postMessage(report);
}

/** @param {PopupContext} context */
function getHeadingAndHint({ mode, messageCount, firstHeader }) {
  const subject =
    messageCount === 1
      ? firstHeader?.subject || getText("noSubject")
      : getPluralText("selected", messageCount);
  switch (mode) {
    case "go":
      return [getText("commandGoTo"), getShortcutText("hintGo")];
    case "send":
      return [getText("sendAndFile"), getShortcutText("hintSend")];
    case "tags":
      return [messageCount ? subject : getText("select_tags"), getShortcutText("hintTags")];
    default:
      return [subject, getShortcutText(messageCount === 1 ? "hintOne" : "hintMany")];
  }
}

/** @param {PopupContext} context */
async function renderContext(context) {
  const { mode, messageCount, firstHeader, canUndo } = context;
  const [heading, hint] = getHeadingAndHint(context);
  document.body.dataset.mode = mode === "tags" && messageCount !== 1 ? "idle" : mode;
  getElement("heading").textContent = heading;
  getElement("hint").textContent = hint;
  getElement("each").hidden = mode !== "folders" || messageCount < 2;
  undoButton.disabled = !canUndo;
  queryInput.placeholder = getText(mode === "tags" ? "find_tags" : "find_folders");
  queryInput.ariaLabel = queryInput.placeholder;
  if (mode !== "send") {
    showPausedRule(getElement("paused-rule", HTMLButtonElement));
    showUnseenFilings(getElement("unseen", HTMLButtonElement));
  }

  if (mode === "send") {
    // Sending cannot be undone, so the user must have seen the row.
    picker.acceptsEarlyEnter = false;
    fileAnsweredCheckbox.checked = (await loadSettings()).fileAnswered;
    getElement("answered").hidden = !firstHeader;
  } else if (mode === "tags") {
    await renderTagControls(context);
  }
}

/**
 * One message gets its list of tags. Several only get the button that accepts their suggested tags.
 * @param {PopupContext} context
 */
async function renderTagControls({ messageCount, firstHeader }) {
  if (!firstHeader) {
    getElement("triage").focus();
    return;
  }
  const acceptButton = getElement("accept-tags");
  acceptButton.hidden = false;
  if (messageCount > 1) {
    acceptButton.textContent = getText("commandAcceptTags");
    acceptButton.focus();
  } else {
    acceptButton.textContent = getText("acceptConversationTags");
    await renderTags(firstHeader);
  }
}

/** @param {messenger.messages.MessageHeader} header */
async function renderTags(header) {
  const chips = await callBackground("getChips", header);
  const search = createTagRowSearch(chips, async (key, isAccepted, event) => {
    const hasSucceeded = await callBackground("setTag", header, key, isAccepted);
    if (!hasSucceeded) {
      return;
    }
    if (event.ctrlKey || event.metaKey) {
      queryInput.value = "";
      await renderTags(header);
    } else {
      window.close();
    }
  });
  picker.setSearch(search);
}

/**
 * @param {Target} target
 * @param {MouseEvent | KeyboardEvent} event
 */
function chooseTarget(target, { altKey, ctrlKey, metaKey, shiftKey }) {
  if (context?.mode === "send") {
    sendReport({ type: "send", target });
  } else if (context?.mode === "go" || altKey) {
    sendReport({ type: "go", target });
  } else {
    const conversation = shiftKey || context?.conversation;
    sendReport({ type: "file", target, copy: ctrlKey || metaKey, conversation });
  }
}

/** @param {PickerFolders} folders */
function renderFolders(folders) {
  renderStatus(folders.statusText);
  if (context?.mode === "folders" && context.messageCount === 1) {
    // Reserve each reason's line, so that no row moves under the pointer when the reasons arrive.
    for (const { id } of [folders.suggestions, folders.outcome ?? []].flat()) {
      reasons[id] ??= [];
    }
  }
  const suggestionKeys = context?.mode === "folders" ? context.suggestionKeys : undefined;
  const search = createFolderRowSearch({ ...folders, suggestionKeys }, chooseTarget, reasons);
  if (hasFolders) {
    picker.updateSearch(search, context?.highlightIndex);
  } else {
    picker.setSearch(search, context?.highlightIndex);
  }
  hasFolders = true;

  // A timeout that is set in an animation frame runs after that frame has been painted.
  requestAnimationFrame(() => setTimeout(reportPaint));
}

function reportPaint() {
  sendReport({ type: "shown" });
  document.body.dataset.shown = String(Date.now());
}

/** @param {string} statusText Why there are no suggestions, or "". It never replaces a notice. */
function renderStatus(statusText) {
  const banner = getElement("notice");
  if (banner.hidden || isShowingStatus) {
    showNotice({ text: statusText });
    banner.hidden = !statusText;
    isShowingStatus = true;
  }
}

/** @param {Notice} notice */
function renderNotice(notice) {
  const isRelevant = notice.isProblem || !context?.messageCount;
  if (!isRelevant || context?.mode === "send") {
    return;
  }
  showNotice(notice);
  getElement("notice").title = notice.subject ?? "";
  isShowingStatus = false;
  if (notice.canUndo) {
    undoButton.disabled = false;
  }
}

/** @param {PopupUpdate} update */
function handleUpdate(update) {
  if (update.close) {
    window.close();
  }
  if (update.context) {
    context = update.context;
    renderContext(context);
  }
  if (update.notice) {
    renderNotice(update.notice);
  }
  if (update.folders) {
    renderFolders(update.folders);
  }
  if (update.reasons) {
    Object.assign(reasons, update.reasons);
    picker.rerender();
  }
}

/** @param {"openHistory" | "openTriage" | "openSettings"} method */
async function openPageAndClose(method) {
  await callBackground(method);
  window.close();
}

port.onMessage.addListener((update) => handleUpdate(/** @type {PopupUpdate} */ (update)));
addClickListeners({
  undo() {
    callBackground("undoLastAction");
    window.close();
  },
  history: () => openPageAndClose("openHistory"),
  triage: () => openPageAndClose("openTriage"),
  settings: () => openPageAndClose("openSettings"),
  "accept-tags": () => sendReport({ type: "accept-tags" }),
  each: () => sendReport({ type: "each" }),
});
fileAnsweredCheckbox.addEventListener("change", () => {
  saveSettings({ fileAnswered: fileAnsweredCheckbox.checked });
  queryInput.focus();
});
window.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") {
    window.close();
  }
});
if (location.search === "?window") {
  document.body.classList.add("window");
  // If it stayed open behind the main window, the filing shortcuts would still act on it.
  window.addEventListener("blur", () => window.close());
}
localizePage();
queryInput.focus();
