/** A modal picker for any folder, or for a new one. Its page needs picker.css. */

import { getText } from "../../shared/i18n.js";
import { createElement } from "./dom.js";
import { createFolderRowSearch } from "./folder-rows.js";
import { Picker } from "./picker.js";
import { callBackground } from "./rpc.js";

/** @import { Target } from "../../background/actions.js" */
/** @import { RowSearch } from "./picker.js" */

/** @typedef {messenger.messages.MessageHeader} MessageHeader */

export class FolderDialog {
  #heading = createElement("h2", {});
  #queryInput = createElement("input", { id: "query", type: "text", autocomplete: "off" });
  #resultList = createElement("ul", { id: "results", className: "picker" });
  #dialog = createElement(
    "dialog",
    { className: "folder-dialog" },
    this.#heading,
    this.#queryInput,
    this.#resultList,
  );
  #picker = new Picker(this.#queryInput, this.#resultList);
  /** Is incremented each time the dialog opens, so that a late reply is discarded. */
  #openCount = 0;

  constructor() {
    this.#dialog.setAttribute("closedby", "any");
    document.body.append(this.#dialog);
  }

  get isOpen() {
    return this.#dialog.open;
  }

  /**
   * @param {string} title
   * @param {MessageHeader[]} headers The folders are ranked for these messages.
   * @param {(target: Target) => void} applyTarget Is not called if the user cancels.
   */
  async pickFolder(title, headers, applyTarget) {
    const openCount = this.#show(title, getText("find_folders"), "");
    const search = await this.#loadSearch(headers, applyTarget, { withoutHost: true });
    if (openCount === this.#openCount) {
      this.#picker.setSearch(search);
    }
    const rankedSearch = await this.#loadSearch(headers, applyTarget, {});
    if (openCount === this.#openCount) {
      this.#picker.updateSearch(rankedSearch);
    }
  }

  /**
   * @param {string} title
   * @param {MessageHeader[]} headers The folder is created in their account.
   * @param {string} proposedName
   * @param {(target: Target) => void} applyTarget Is not called if the user cancels.
   */
  async nameNewFolder(title, headers, proposedName, applyTarget) {
    const openCount = this.#show(title, getText("newFolderName"), proposedName);
    const search = await this.#loadSearch(headers, applyTarget, { withoutHost: true });
    if (openCount === this.#openCount) {
      this.#picker.setSearch(createNewFolderFirstSearch(search));
    }
  }

  /**
   * @param {string} title
   * @param {string} placeholder
   * @param {string} query
   */
  #show(title, placeholder, query) {
    this.#heading.textContent = title;
    this.#dialog.ariaLabel = title;
    this.#resultList.ariaLabel = title;
    Object.assign(this.#queryInput, { placeholder, ariaLabel: placeholder, value: query });
    this.#picker.setSearch(undefined);
    this.#dialog.showModal();
    this.#queryInput.select();
    return ++this.#openCount;
  }

  /**
   * @param {MessageHeader[]} headers
   * @param {(target: Target) => void} applyTarget
   * @param {{withoutHost?: boolean}} options
   */
  async #loadSearch(headers, applyTarget, options) {
    const folders = await callBackground("getPickerFolders", headers, options);
    return createFolderRowSearch(folders, (target) => {
      this.#dialog.close();
      applyTarget(target);
    });
  }
}

/**
 * Lists the rows that create a folder before the existing folders, and lets Enter choose the first.
 * @param {RowSearch} search Without suggestions, so that only those rows have no `name`.
 * @returns {RowSearch}
 */
function createNewFolderFirstSearch(search) {
  return (query) => {
    const rows = query.trim() ? search(query) : [];
    const [firstRow, ...otherRows] = rows.filter(({ name }) => name === undefined);
    const existingRows = rows.filter(({ name }) => name !== undefined);
    if (!firstRow) {
      return existingRows;
    }
    return [{ ...firstRow, name: query.trim() }, ...otherRows, ...existingRows];
  };
}
