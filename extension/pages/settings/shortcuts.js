/** The list of keyboard shortcuts, and the selector for a whole set of them. */

import { getText } from "../../shared/i18n.js";
import {
  applyShortcutSet,
  findShortcutSet,
  formatShortcut,
  formatShortcutSet,
  listCommands,
  listShortcutSets,
} from "../../shared/shortcut-sets.js";
import { addClickListeners, createElement, getElement } from "../components/dom.js";

/** Must be called after `mountPins`, because it also labels each pin with its shortcut. */
export async function mountShortcuts() {
  const setSelect = getElement("key-set", HTMLSelectElement);
  const sets = await listShortcutSets();
  for (const set of sets) {
    setSelect.append(createElement("option", { value: set.prefix }, formatShortcutSet(set)));
  }
  // It is selected, and cannot be chosen, while the shortcuts match no set.
  setSelect.append(createElement("option", { value: "", hidden: true }, getText("keySetCustom")));
  setSelect.addEventListener("change", async () => {
    await applyShortcutSet(sets[setSelect.selectedIndex]);
    await renderShortcuts();
  });
  addClickListeners({ "change-keys": () => messenger.commands.openShortcutSettings() });
  messenger.commands.onChanged.addListener(renderShortcuts);
  await renderShortcuts();
}

async function renderShortcuts() {
  const commands = await listCommands();
  const set = await findShortcutSet(commands);
  getElement("key-set", HTMLSelectElement).value = set?.prefix ?? "";
  const list = getElement("keys");
  list.replaceChildren();
  for (const { name, description = "", shortcut } of commands) {
    const shortcutText = formatShortcut(shortcut);
    list.append(
      createElement("dt", {}, description),
      createElement("dd", {}, shortcut ? createElement("kbd", {}, shortcutText) : getText("noKey")),
    );
    if (name?.startsWith("pin-")) {
      Object.assign(getElement(`key-${name}`), { hidden: !shortcut, textContent: shortcutText });
    }
  }
}
