/** The list of the folders in which the bar is hidden. */

import { getText } from "../../shared/i18n.js";
import { addSettingsListener, loadSettings, setListMembership } from "../../shared/settings.js";
import { getElement } from "../components/dom.js";
import { createFolderOptions } from "../components/folder-options.js";
import { callBackground } from "../components/rpc.js";
import { renderRemovableItem } from "./removable-item.js";

/** @import { Folder } from "../../background/mailbox/folder-roles.js" */

/** @param {Folder[]} folders */
export async function mountHiddenBars(folders) {
  const folderSelect = getElement("hide-folder", HTMLSelectElement);
  const hideButton = getElement("hide", HTMLButtonElement);

  /**
   * @param {string} folderId
   * @param {boolean} isHidden
   */
  async function setBarHidden(folderId, isHidden) {
    await setListMembership("hiddenBarFolders", folderId, isHidden);
    folderSelect.value = "";
    folderSelect.focus();
    hideButton.disabled = true;
  }

  async function renderList() {
    const { hiddenBarFolders } = await loadSettings();
    const labels = await Promise.all(
      hiddenBarFolders.map((id) => callBackground("getFolderLabel", id)),
    );
    const items = labels
      .filter((label) => label !== undefined)
      .map(({ id, path }) =>
        renderRemovableItem({
          text: path,
          buttonLabel: getText("showBarIn", path),
          onRemove: () => setBarHidden(id, false),
        }),
      );
    getElement("hidden-bars").replaceChildren(...items);
    getElement("hide-state").textContent = getText(items.length ? "hideBarSome" : "hideBarNone");
  }

  folderSelect.append(...createFolderOptions(folders));
  folderSelect.addEventListener("change", () => (hideButton.disabled = !folderSelect.value));
  hideButton.addEventListener("click", () => setBarHidden(folderSelect.value, true));
  addSettingsListener((changes) => {
    if (changes.hiddenBarFolders) {
      renderList();
    }
  });
  await renderList();
}
