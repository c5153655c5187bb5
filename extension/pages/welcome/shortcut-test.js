/** Lets the user try the first shortcut, and offers other sets if it does not reach the add-on. */

import { getText } from "../../shared/i18n.js";
import {
  applyShortcutSet,
  findShortcutSet,
  formatShortcut,
  listCommands,
  listShortcutSets,
} from "../../shared/shortcut-sets.js";
import { addClickListeners, createElement, getElement } from "../components/dom.js";

/** If no command event follows a key press within this time, the shortcut does not work. */
const COMMAND_TIMEOUT_MS = 700;

export async function mountShortcutTest() {
  let timer = 0;
  let lastCommandTime = -Infinity;

  messenger.commands.onCommand.addListener((name) => {
    if (!document.hidden && /^file-\d$/.test(name)) {
      lastCommandTime = performance.now();
      clearTimeout(timer);
      renderState("works");
    }
  });
  // Where Alt+Shift switches the layout, the digit arrives without one of the modifiers.
  window.addEventListener("keydown", ({ code }) => {
    const isFirstKey = code === `Digit${getElement("first-key").textContent.at(-1)}`;
    if (isFirstKey && performance.now() - lastCommandTime > COMMAND_TIMEOUT_MS) {
      clearTimeout(timer);
      timer = setTimeout(renderState, COMMAND_TIMEOUT_MS, "missing");
    }
  });
  addClickListeners({
    "no-key"() {
      renderState("missing");
      getElement("key-sets").querySelector("input")?.focus();
    },
    "change-keys": () => messenger.commands.openShortcutSettings(),
  });
  messenger.commands.onChanged.addListener(renderShortcuts);

  const sets = await listShortcutSets();
  getElement("change-keys").before(...sets.map(createSetRadioButton));
  await renderShortcuts();
}

/** @param {"waiting" | "works" | "missing"} state */
function renderState(state) {
  const alternatives = getElement("key-sets");
  getElement("key-test").dataset.state = state;
  getElement("key-result").textContent = state === "waiting" ? "" : getText(`keyTest_${state}`);
  getElement("no-key").hidden = state !== "waiting" || !alternatives.hidden;
  if (state === "missing") {
    alternatives.hidden = false;
  }
}

async function renderShortcuts() {
  const commands = await listCommands();
  const firstCommand = commands.find(({ name }) => name === "file-1");
  getElement("first-key").textContent = formatShortcut(firstCommand?.shortcut);
  const set = await findShortcutSet(commands);
  for (const radioButton of getElement("key-sets").querySelectorAll("input")) {
    radioButton.checked = radioButton.value === set?.prefix;
  }
}

/** @param {import("../../shared/shortcut-sets.js").ShortcutSet} set */
function createSetRadioButton(set) {
  const { prefix, shortcuts } = set;
  const radioButton = createElement("input", { type: "radio", name: "key-set", value: prefix });
  radioButton.addEventListener("change", async () => {
    // Reset first: the user can try the first shortcut before the others have been set.
    renderState("waiting");
    await applyShortcutSet(set);
    await renderShortcuts();
  });
  const shortcut = createElement("kbd", {}, formatShortcut(shortcuts["file-1"]));
  return createElement("label", {}, radioButton, shortcut);
}
