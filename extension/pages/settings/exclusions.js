/** The checkbox tree of the accounts and folders to learn from. */

import { TaskQueue } from "../../shared/async.js";
import { getText } from "../../shared/i18n.js";
import { addSettingsListener, loadSettings, setListMembership } from "../../shared/settings.js";
import { createElement } from "../components/dom.js";

/** @import { Folder } from "../../background/mailbox/folder-roles.js" */

/**
 * @typedef {object} TreeNode An account or a folder.
 * @property {"excludedAccounts" | "excludedFolders"} settingName The list that excludes it.
 * @property {string} id
 * @property {string} name
 * @property {boolean} isLearnable
 * @property {TreeNode[]} children
 */

/**
 * @param {HTMLElement} list
 * @param {Folder[]} folders Parents before children.
 */
export async function mountExclusionTree(list, folders) {
  /** @type {{checkbox: HTMLInputElement, node: TreeNode, ancestors: TreeNode[]}[]} */
  const renderedNodes = [];
  const saveQueue = new TaskQueue();
  let settings = await loadSettings();

  function updateCheckboxes() {
    /** @param {TreeNode} node */
    const isExcluded = ({ settingName, id }) => settings[settingName].includes(id);
    for (const { checkbox, node, ancestors } of renderedNodes) {
      checkbox.disabled = ancestors.some(isExcluded);
      checkbox.checked = !checkbox.disabled && !isExcluded(node);
    }
  }

  /**
   * @param {TreeNode} node
   * @param {TreeNode[]} ancestors
   * @returns {HTMLElement}
   */
  function renderNode(node, ancestors) {
    const checkbox = createElement("input", { type: "checkbox", value: node.id });
    checkbox.addEventListener("change", () => {
      const isExcluded = !checkbox.checked;
      saveQueue.add(() => setListMembership(node.settingName, node.id, isExcluded));
    });
    renderedNodes.push({ checkbox, node, ancestors });
    const label = createElement("label", {}, checkbox, createElement("bdi", {}, node.name));
    const children = node.children.filter(containsLearnableFolder);
    if (!children.length) {
      return createElement("li", {}, label);
    }

    const childList = createElement("ul", { hidden: true });
    const expandButton = createElement("button", {
      className: "expander",
      ariaExpanded: "false",
      ariaLabel: getText("subfolders", node.name),
    });
    expandButton.addEventListener("click", () => {
      if (!childList.childElementCount) {
        childList.append(...children.map((child) => renderNode(child, [...ancestors, node])));
        updateCheckboxes();
      }
      childList.hidden = !childList.hidden;
      expandButton.ariaExpanded = String(!childList.hidden);
    });
    return createElement("li", {}, expandButton, label, childList);
  }

  const foldersByAccount = Map.groupBy(folders, ({ accountId }) => accountId);
  const accountNodes = [...foldersByAccount.values()].map(buildAccountTree);
  list.replaceChildren(...accountNodes.map((node) => renderNode(node, [])));
  updateCheckboxes();
  addSettingsListener((changes) => {
    settings = { ...settings, ...changes };
    updateCheckboxes();
  });
}

/** @param {Folder[]} folders Those of one account, parents before children. */
function buildAccountTree(folders) {
  const [{ accountId, accountName }] = folders;
  /** @type {TreeNode} */
  const root = {
    settingName: "excludedAccounts",
    id: accountId,
    name: accountName,
    isLearnable: true,
    children: [],
  };
  /** The nodes from the root to the previous folder. */
  let stack = [root];
  for (const { id, names, role, fileable } of folders) {
    /** @type {TreeNode} */
    const node = {
      settingName: "excludedFolders",
      id,
      name: names.at(-1) ?? "",
      isLearnable: fileable && role === "filed",
      children: [],
    };
    const ancestors = stack.slice(0, names.length);
    ancestors.at(-1)?.children.push(node);
    stack = [...ancestors, node];
  }
  return root;
}

/**
 * @param {TreeNode} node
 * @returns {boolean}
 */
function containsLearnableFolder({ isLearnable, children }) {
  return isLearnable || children.some(containsLearnableFolder);
}
