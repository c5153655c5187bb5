/** The popup's rows for tags: the message's chips, then every tag that can be added. */

import { createFolderSearch } from "../../shared/folder-search.js";
import { getText } from "../../shared/i18n.js";
import { createElement } from "../components/dom.js";

/** @import { MessageChips } from "../../background/feedback/chips.js" */
/** @import { RowSearch } from "../components/picker.js" */

/**
 * Choosing a row removes a tag that is set, and accepts any other. With Shift, it rejects the tag.
 * @param {MessageChips} messageChips
 * @param {(key: string, isAccepted: boolean, event: MouseEvent | KeyboardEvent) => void} setTag
 * @returns {RowSearch}
 */
export function createTagRowSearch({ chips, addableTags }, setTag) {
  const tags = [...chips, ...addableTags.map((tag) => ({ ...tag, state: "absent" }))];
  const searchTags = createFolderSearch(
    tags.map((tag) => ({ ...tag, names: [tag.name], account: "" })),
  );
  return (query) =>
    searchTags(query).map(({ key, name, color, state }) => ({
      key,
      render() {
        const swatch = createElement("span", { className: `swatch ${state}` });
        swatch.style.color = color;
        return [
          swatch,
          createElement("bdi", { className: "name" }, name),
          createElement("span", { className: "detail" }, getText(`tag_${state}`)),
        ];
      },
      choose(event) {
        const hasNothingToReject = state === "absent" && event.shiftKey;
        if (!hasNothingToReject) {
          setTag(key, state !== "set" && !event.shiftKey, event);
        }
      },
    }));
}
