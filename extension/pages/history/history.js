/** The history page: the most recent filings, or those of their messages that match a search. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { getHostCommand } from "../../shared/installer.js";
import { focusPage, getElement, localizePage } from "../components/dom.js";
import { addBackgroundListener, callBackground } from "../components/rpc.js";
import { EntryList } from "./entry-list.js";
import { loadEntries, takeFirstEntries } from "./entries.js";
import { refreshVisibleRows } from "./message-row.js";

/** @import { ListHistoryRequest } from "../../background/host/protocol.js" */

const PAGE_ENTRY_COUNT = 40;
const SEARCH_DELAY_MS = 150;

const searchInput = getElement("search", HTMLInputElement);
const originSelect = getElement("origin", HTMLSelectElement);
const searchAllButton = getElement("search-all");
const moreButton = getElement("more");
const list = new EntryList(getElement("filings"));

let entryLimit = PAGE_ENTRY_COUNT;
let searchesAllFolders = false;
let searchTimer = 0;
let updateController = new AbortController();

/** @param {string} text */
function setStatus(text, canSearchAllFolders = false) {
  getElement("status").textContent = text;
  getElement("summary").hidden = !text;
  searchAllButton.hidden = !canSearchAllFolders;
}

/**
 * @param {ListHistoryRequest["origin"]} origin
 * @param {AbortSignal} signal
 */
async function showEntries(origin, signal) {
  const { entries, hasMore } = await loadEntries(origin, entryLimit);
  signal.throwIfAborted();
  list.render(entries.map((entry) => ({ entry })));
  moreButton.hidden = !hasMore;
  setStatus(entries.length ? "" : getText(origin === "rule" ? "historyNoRules" : "historyEmpty"));
}

/**
 * @param {ListHistoryRequest["origin"]} origin
 * @param {AbortSignal} signal
 */
async function showMatches(origin, signal) {
  const { searchHistory } = await import("./search.js");
  const options = { origin, searchesAllFolders, signal };
  for await (const result of searchHistory(searchInput.value, options)) {
    signal.throwIfAborted();
    const { items, matchCount, unknownCount, isComplete } = result;
    list.render(items.slice(0, entryLimit));
    moreButton.hidden = items.length <= entryLimit;
    const texts = [getPluralText("historyMatches", matchCount)];
    if (!isComplete) {
      texts.push(getText("historySearching"));
    } else if (unknownCount > 0) {
      texts.push(getPluralText("historyUnsearched", unknownCount));
    }
    setStatus(texts.join(" · "), isComplete && unknownCount > 0 && !searchesAllFolders);
  }
}

/** Cancels any earlier update that is still in progress. */
async function updatePage() {
  updateController.abort();
  updateController = new AbortController();
  const { signal } = updateController;
  const origin = /** @type {ListHistoryRequest["origin"]} */ (originSelect.value);
  try {
    await (searchInput.value.trim() ? showMatches(origin, signal) : showEntries(origin, signal));
  } catch (error) {
    if (!signal.aborted) {
      console.warn(error);
      setStatus(getText("status_dead", getHostCommand()));
    }
  }
}

/** Highlights what rules have filed since the user last looked, and records this look. */
async function markUnseenEntries() {
  if (document.hidden) {
    return;
  }
  // Without a host, `updatePage` reports the failure.
  const unseen = await callBackground("getUnseenFilings").catch(() => undefined);
  if (unseen?.entries.length) {
    list.markAsNew(unseen.entries.map(({ name }) => name));
    await callBackground("markFilingsSeen", { entries: unseen.entries });
  }
}

let isRefreshing = false;
let needsRefresh = false;

/** A large filing changes the history faster than it is listed, so refreshes are coalesced. */
async function refreshPage() {
  needsRefresh = !document.hidden;
  if (isRefreshing) {
    return;
  }
  isRefreshing = true;
  try {
    while (needsRefresh) {
      needsRefresh = false;
      await updatePage();
      refreshVisibleRows();
      await markUnseenEntries();
    }
  } finally {
    isRefreshing = false;
  }
}

function showFirstPage() {
  entryLimit = PAGE_ENTRY_COUNT;
  searchesAllFolders = false;
  scrollTo(0, 0);
  updatePage();
}

function showNextPage() {
  entryLimit += PAGE_ENTRY_COUNT;
  updatePage();
}

searchInput.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(showFirstPage, SEARCH_DELAY_MS);
});
searchInput.addEventListener("keydown", ({ key, isComposing }) => {
  if (key === "Escape" && !isComposing && searchInput.value) {
    searchInput.value = "";
    showFirstPage();
  }
});
originSelect.addEventListener("change", showFirstPage);
moreButton.addEventListener("click", showNextPage);
searchAllButton.addEventListener("click", () => {
  searchesAllFolders = true;
  searchInput.focus();
  updatePage();
});

if (new URLSearchParams(location.search).get("origin") === "rule") {
  originSelect.value = "rule";
}
localizePage();
searchInput.placeholder = getText("historySearch");
list.render((await takeFirstEntries()).map((entry) => ({ entry })));
// A timeout that is set in an animation frame runs after that frame has been painted.
if (!document.hidden) {
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

focusPage(searchInput);
addBackgroundListener("historyChanged", refreshPage);
document.addEventListener("visibilitychange", refreshPage);
new IntersectionObserver((changes) => {
  if (changes.some(({ isIntersecting }) => isIntersecting)) {
    showNextPage();
  }
}).observe(moreButton);
// This also covers a change that preceded the subscription.
await refreshPage();
