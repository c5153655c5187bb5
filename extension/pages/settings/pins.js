/** The selectors for the pinned folders. */

import { getText } from "../../shared/i18n.js";
import { addSettingsListener, loadSettings, saveSettings } from "../../shared/settings.js";
import { PIN_COMMANDS } from "../../shared/shortcut-sets.js";
import { createElement, getElement } from "../components/dom.js";
import { createFolderOptions } from "../components/folder-options.js";

/** @import { Folder } from "../../background/mailbox/folder-roles.js" */

/** Further rows appear one at a time, as the rows before them are used. */
const MIN_ROW_COUNT = 3;
/** A single key press must not delete a message, or send it from the Outbox. */
const UNPINNABLE_ROLES = ["trash", "junk", "unsent", "view"];

/** @param {Folder[]} folders */
export async function mountPins(folders) {
  const pinnableFolders = folders.filter(
    ({ fileable, role }) => fileable && !UNPINNABLE_ROLES.includes(role),
  );
  const selects = PIN_COMMANDS.map((commandName) =>
    createElement(
      "select",
      { id: commandName, onchange: savePins },
      createElement("option", { value: "" }, getText("pinNone")),
      ...createFolderOptions(pinnableFolders),
    ),
  );

  /** An unused pin is stored as "", so that the following pins keep their shortcuts. */
  function savePins() {
    const folderIds = selects.map(({ value }) => value);
    return saveSettings({
      pinnedFolders: folderIds.slice(0, folderIds.findLastIndex(Boolean) + 1),
    });
  }

  async function renderPins() {
    const { pinnedFolders } = await loadSettings();
    for (const [index, select] of selects.entries()) {
      select.value = pinnableFolders.find(({ id }) => id === pinnedFolders[index])?.id ?? "";
      rows[index].hidden = index >= Math.max(MIN_ROW_COUNT, pinnedFolders.length + 1);
    }
  }

  const rows = selects.map((select, index) =>
    createElement(
      "div",
      { className: "line" },
      createElement("label", { htmlFor: select.id }, getText("pinNumber", index + 1)),
      createElement("kbd", { id: `key-${select.id}`, hidden: true }),
      select,
    ),
  );
  getElement("pins").append(...rows);
  addSettingsListener((changes) => {
    if (changes.pinnedFolders) {
      renderPins();
    }
  });
  await renderPins();
}
