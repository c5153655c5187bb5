/** The list of the retired folders, and the form that retires one in favor of another. */

import { getText } from "../../shared/i18n.js";
import { addSettingsListener, loadSettings, saveSettings } from "../../shared/settings.js";
import { createElement, getElement } from "../components/dom.js";
import { createFolderOptions } from "../components/folder-options.js";
import { callBackground } from "../components/rpc.js";
import { renderRemovableItem } from "./removable-item.js";

/** @import { Folder } from "../../background/mailbox/folder-roles.js" */

export async function mountRetiredFolders() {
  const retiredSelect = getElement("retire-folder", HTMLSelectElement);
  const successorSelect = getElement("retire-successor", HTMLSelectElement);
  const retireButton = getElement("retire", HTMLButtonElement);

  function updateButton() {
    const { value } = retiredSelect;
    retireButton.disabled = !value || !successorSelect.value || value === successorSelect.value;
  }

  /**
   * @param {string} folderId
   * @param {string} [successorId] Without it, the folder is reinstated.
   */
  async function setSuccessor(folderId, successorId) {
    const { [folderId]: _previous, ...others } = (await loadSettings()).retiredFolders;
    await saveSettings({
      retiredFolders: successorId ? { ...others, [folderId]: successorId } : others,
    });
    retiredSelect.focus();
  }

  /**
   * @param {string} folderId
   * @param {string} successorId
   */
  async function renderItem(folderId, successorId) {
    const [retired, successor] = await Promise.all(
      [folderId, successorId].map((id) => callBackground("getFolderLabel", id)),
    );
    if (!retired) {
      return [];
    }
    return renderRemovableItem({
      text: getText("retiredItem", retired.path, successor?.path ?? "—"),
      buttonLabel: getText("reinstateFolder", retired.path),
      buttonText: getText("reinstate"),
      onRemove: () => setSuccessor(folderId),
    });
  }

  /** A retired folder cannot be chosen as a successor, so no cycle can be entered. */
  async function renderSection() {
    const [{ retiredFolders }, folders] = await Promise.all([
      loadSettings(),
      callBackground("listFolders"),
    ]);
    const pairs = Object.entries(retiredFolders);
    const items = await Promise.all(pairs.map((pair) => renderItem(...pair)));
    getElement("retired-folders").replaceChildren(...items.flat());
    const activeFolders = folders.filter(
      ({ id, isSuggestible }) => isSuggestible && !Object.hasOwn(retiredFolders, id),
    );
    fillSelect(retiredSelect, getText("retireChooseFolder"), activeFolders);
    fillSelect(successorSelect, getText("retireChooseSuccessor"), activeFolders);
    updateButton();
  }

  retiredSelect.addEventListener("change", updateButton);
  successorSelect.addEventListener("change", updateButton);
  retireButton.addEventListener("click", () => {
    setSuccessor(retiredSelect.value, successorSelect.value);
  });
  addSettingsListener(({ retiredFolders, excludedFolders, excludedAccounts }) => {
    if (retiredFolders || excludedFolders || excludedAccounts) {
      renderSection();
    }
  });
  // The successor is often created while this page is open in another tab.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) {
      renderSection();
    }
  });
  await renderSection();
}

/**
 * Replaces the options of `select`, and keeps its choice if that is among `folders`.
 * @param {HTMLSelectElement} select
 * @param {string} placeholder
 * @param {Folder[]} folders
 */
function fillSelect(select, placeholder, folders) {
  const chosenId = select.value;
  const placeholderOption = createElement("option", { value: "" }, placeholder);
  select.replaceChildren(placeholderOption, ...createFolderOptions(folders));
  select.value = folders.some(({ id }) => id === chosenId) ? chosenId : "";
}
