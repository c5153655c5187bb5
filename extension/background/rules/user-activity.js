/** What the user has selected, and when that last changed. Rules wait for the user. */

/** @import { SelectionTracker } from "../mailbox/selection.js" */
import { sleep } from "../../shared/async.js";
import { Emitter } from "../../shared/emitter.js";
import { releaseList } from "../../shared/message-pages.js";
import { queryDisplayedList } from "../mailbox/selection.js";

/** @typedef {ReturnType<typeof createUserActivity>} UserActivity */

/** Rules do no work for this long after a change of the selection. */
const SELECTION_DELAY_MS = 2_000;

/** @param {{selection: SelectionTracker}} dependencies */
export function createUserActivity({ selection }) {
  const onChanged = new Emitter();
  let lastChangeTime = -Infinity;

  function handleChange() {
    lastChangeTime = Date.now();
    onChanged.emit();
  }

  selection.onChanged.addListener(handleChange);
  messenger.tabs.onRemoved.addListener(handleChange);

  return {
    onChanged,
    getLastChangeTime: () => lastChangeTime,

    /** @param {messenger.messages.MessageHeader} header */
    isSelected: (header) => selection.getSelectionKind(header) !== null,

    /** @param {number} [idleMs] How long the selection must have been unchanged. */
    async waitUntilIdle(idleMs = SELECTION_DELAY_MS) {
      while (Date.now() < lastChangeTime + idleMs) {
        await sleep(Math.min(lastChangeTime + idleMs - Date.now(), idleMs));
      }
    },

    /**
     * Asks Thunderbird for the messages on screen. `isSelected` lacks a selection that was restored
     * at the start, and one whose event is still delayed.
     */
    async queryDisplayedIds() {
      const tabs = await messenger.tabs.query({ type: ["mail", "messageDisplay"] });
      const results = await Promise.all(
        tabs.map(({ id, type }) =>
          type === "mail"
            ? messenger.mailTabs.getSelectedMessages(id)
            : queryDisplayedList(id ?? -1),
        ),
      );
      const lists = results.filter((list) => list !== undefined);
      for (const list of lists) {
        releaseList(list);
      }
      return new Set(lists.flatMap(({ messages }) => messages.map(({ id }) => id)));
    },
  };
}
