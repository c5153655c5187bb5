/** The keys that the buttons show: the last key of each shortcut, such as "1" or "F2". */

import { Emitter } from "../../shared/emitter.js";
import { PIN_COMMANDS, SUGGESTION_COMMANDS } from "../../shared/shortcut-sets.js";

export function createKeyLabels() {
  const onChanged = new Emitter();
  /** Cached, because every bar needs them. */
  let keyLabels = loadKeyLabels();

  messenger.commands.onChanged.addListener(({ name }) => {
    if ([...SUGGESTION_COMMANDS, ...PIN_COMMANDS].includes(name)) {
      keyLabels = loadKeyLabels();
      onChanged.emit();
    }
  });

  return { onChanged, getKeyLabels: () => keyLabels };
}

/** A command without a shortcut has the label "". */
async function loadKeyLabels() {
  const commands = await messenger.commands.getAll();
  /** @param {string} commandName */
  function getKeyLabel(commandName) {
    const shortcut = commands.find(({ name }) => name === commandName)?.shortcut ?? "";
    return shortcut.slice(shortcut.lastIndexOf("+") + 1);
  }
  return {
    suggestionKeys: SUGGESTION_COMMANDS.map(getKeyLabel),
    pinKeys: PIN_COMMANDS.map(getKeyLabel),
  };
}
