/**
 * The selector for the messages to triage: a selection, all Inboxes, one folder, a saved search or a
 * unified folder; or the mail that probably belongs elsewhere, in one filed folder or in all.
 */

import { splitIntoChunks } from "../../shared/arrays.js";
import { getPluralText, getText } from "../../shared/i18n.js";
import { iteratePages } from "../../shared/message-pages.js";
import { loadSettings } from "../../shared/settings.js";
import { createElement, getElement } from "../components/dom.js";
import { createFolderOptions } from "../components/folder-options.js";
import { callBackground } from "../components/rpc.js";
import { focusListAfterPointerChange } from "./filter-controls.js";

/** @import { Scope } from "./group-loader.js" */

/** The values of the options that are not a folder's id. */
const SELECTION = "selection";
const ALL_INBOXES = "";
const ALL_MISFILED = "misfiled";
const SELECTION_PAGE_SIZE = 500;

/**
 * Fills the selector, and sets it from the URL's parameter `selection` or `folder`.
 * @returns {Promise<() => Scope>} A function that reads the controls.
 */
export async function mountScopeControls() {
  const select = getElement("scope", HTMLSelectElement);
  const misfiledCheckbox = getElement("only-misfiled", HTMLInputElement);
  const parameters = new URLSearchParams(location.search);
  const selectionId = parameters.get("selection");
  const [folders, virtualFolders, selectedHeaders, { pinnedFolders }] = await Promise.all([
    callBackground("listFolders"),
    callBackground("listVirtualFolders"),
    callBackground("getTriageSelection", selectionId ?? ""),
    loadSettings(),
  ]);

  if (selectionId) {
    select.append(
      createOption(SELECTION, getPluralText("triageSelection", selectedHeaders.length)),
    );
  }
  select.append(
    createOption(ALL_INBOXES, getText("triageAllInboxes")),
    createOption(ALL_MISFILED, getText("triageAllMisfiled")),
    ...createFolderOptions(folders),
  );
  if (virtualFolders.length > 0) {
    const options = virtualFolders.map(({ id, path }) => createOption(id, path));
    select.append(createElement("optgroup", { label: getText("triageSearches") }, ...options));
  }
  select.value = selectionId ? SELECTION : (parameters.get("folder") ?? ALL_INBOXES);
  // The folder of a restored tab may no longer exist.
  if (select.selectedIndex === -1) {
    select.value = ALL_INBOXES;
  }

  function resetMisfiledCheckbox() {
    const isFiledFolder = folders.some(({ id, isSuggestible }) => {
      return id === select.value && isSuggestible;
    });
    getElement("misfiled-label").hidden = !isFiledFolder;
    // A pinned folder, such as Waiting, is temporary, so its mail is treated as unfiled.
    misfiledCheckbox.checked = isFiledFolder && !pinnedFolders.includes(select.value);
  }

  resetMisfiledCheckbox();
  select.addEventListener("change", resetMisfiledCheckbox);
  focusListAfterPointerChange(select);
  misfiledCheckbox.addEventListener("change", () => getElement("list").focus());

  return () => {
    if (select.value === SELECTION) {
      const listPages = () => [...splitIntoChunks(selectedHeaders, SELECTION_PAGE_SIZE)];
      return { kind: "listed", folderIds: [], listPages };
    }
    if (select.value === ALL_MISFILED || misfiledCheckbox.checked) {
      const folderIds = select.value === ALL_MISFILED ? [] : [select.value];
      return { kind: "misfiled", folderIds, listPages: () => [] };
    }
    const inboxes = folders.filter(({ specialUse }) => specialUse.includes("inbox"));
    const folderIds = select.value === ALL_INBOXES ? inboxes.map(({ id }) => id) : [select.value];
    return { kind: "listed", folderIds, listPages: () => iterateFolderPages(folderIds) };
  };
}

/**
 * @param {string} value
 * @param {string} label
 */
function createOption(value, label) {
  return createElement("option", { value }, label);
}

/** @param {string[]} folderIds */
async function* iterateFolderPages(folderIds) {
  for (const folderId of folderIds) {
    yield* iteratePages(messenger.messages.list(folderId));
  }
}
