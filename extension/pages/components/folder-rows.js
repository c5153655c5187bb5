/** The folder picker's rows: the suggestions, then all other folders, then folders to create. */

import { createFolderSearch } from "../../shared/folder-search.js";
import { getText } from "../../shared/i18n.js";
import { createElement } from "./dom.js";
import { createNewFolderSearch } from "./new-folders.js";

/**
 * @import { Target } from "../../background/actions.js"
 * @import { FolderLabel } from "../../background/suggestions/folder-labels.js"
 * @import { PickerFolders } from "../../background/suggestions/picker-folders.js"
 * @import { NewFolder } from "./new-folders.js"
 * @import { PickerRow, RowSearch } from "./picker.js"
 */

/**
 * @param {PickerFolders} pickerFolders
 * @param {(target: Target, event: MouseEvent | KeyboardEvent) => void} chooseTarget
 * @param {Record<string, string[]>} [reasons] By folder id. It is read each time a row is rendered.
 * @returns {RowSearch}
 */
export function createFolderRowSearch(pickerFolders, chooseTarget, reasons = {}) {
  const { suggestions, outcome, otherFolders, currentFolder, accountRoot } = pickerFolders;
  /** @type {FolderLabel[]} */
  const folders = [...suggestions, ...(outcome ? [outcome] : []), ...otherFolders];
  const searchFolders = createFolderSearch(folders);
  // The message's own folder is not a target, but it can be the parent of a new folder.
  const searchNewFolders = createNewFolderSearch(
    currentFolder ? [currentFolder, ...folders] : folders,
    accountRoot,
  );
  const impliedAccount = [currentFolder, ...folders].find(
    (folder) => folder?.isAccountImplied,
  )?.account;

  /** @param {string} account */
  function formatAccount(account) {
    return account === impliedAccount ? "" : account;
  }

  /** @param {number} index Of a suggestion. */
  function createKeyBadge(index) {
    const key = pickerFolders.suggestionKeys?.[index] ?? `${index + 1}`;
    return createElement("span", { className: key ? "number" : "", ariaHidden: "true" }, key);
  }

  /** @param {FolderLabel} folder */
  function renderFolder(folder) {
    const { id, names, account } = folder;
    const index = suggestions.findIndex((suggestion) => suggestion.id === id);
    const isOutcome = folder === outcome;
    const location = [formatAccount(account), names.slice(0, -1).join("/")];
    const cells = [
      index >= 0
        ? createKeyBadge(index)
        : createElement("span", { className: isOutcome ? "" : "icon folder", ariaHidden: "true" }),
      createElement(
        "bdi",
        { className: suggestions[index]?.weak ? "name weak" : "name" },
        names.at(-1) ?? "",
      ),
      createElement("bdi", { className: "detail" }, location.filter(Boolean).join(" · ")),
    ];
    const suggestion = isOutcome ? outcome : suggestions[index];
    if (suggestion) {
      cells.push(createElement("span", { className: "probability" }, suggestion.probabilityText));
    }
    if (suggestion && id in reasons) {
      const title = reasons[id].join("\n");
      cells.push(createElement("span", { className: "reason", title }, reasons[id][0] ?? ""));
    }
    return cells;
  }

  /**
   * @param {FolderLabel} folder
   * @returns {PickerRow}
   */
  function createFolderRow(folder) {
    return {
      key: folder.id,
      name: folder === outcome ? undefined : folder.names.at(-1),
      needsExplicitChoice: folder === outcome,
      render: () => renderFolder(folder),
      choose: (event) => chooseTarget({ id: folder.id }, event),
    };
  }

  /**
   * @param {NewFolder} newFolder
   * @returns {PickerRow}
   */
  function createNewFolderRow({ parentId, name, path, account }) {
    return {
      key: `${parentId}\n${name}`,
      render: () => [
        createElement("span", { className: "icon plus" }),
        createElement("span", { className: "name" }, getText("createFolder", path)),
        createElement("bdi", { className: "detail" }, formatAccount(account)),
      ],
      choose: (event) => chooseTarget({ parentId, name }, event),
    };
  }

  return (query) => [
    ...searchFolders(query).map(createFolderRow),
    ...searchNewFolders(query).map(createNewFolderRow),
  ];
}
