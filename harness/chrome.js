// Functions for scripts that run in Thunderbird's main window. Those in `window.harness` are in
// scope in every script given to `run_in_chrome`. This file is evaluated as a function body.
/* global addonId, frameScriptUrl, WebExtensionPolicy */

const { MailServices } = ChromeUtils.importESModule("resource:///modules/MailServices.sys.mjs");
const { MailUtils } = ChromeUtils.importESModule("resource:///modules/MailUtils.sys.mjs");
const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
const tabmail = window.document.getElementById("tabmail");

const TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 10;
const FOLDER_UPDATE_TIMEOUT_MS = 1_500;
const NS_MSG_ERROR_FOLDER_SUMMARY_OUT_OF_DATE = 0x80550005;

const sleep = (durationMs) => new Promise((resolve) => window.setTimeout(resolve, durationMs));

/** Resolves to the first truthy result of `condition`, or rejects after TIMEOUT_MS. */
async function waitUntil(condition, description = condition) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const value = await condition();
    if (value) return value;
    await sleep(POLL_INTERVAL_MS);
  }
  throw new Error(`timed out after ${TIMEOUT_MS} ms while waiting for ${description}`);
}

// Folders and messages

/** Splits a path such as "alice:Work/Plans" into the account's root folder and the folder names. */
function parseFolderPath(path) {
  const { allServers, localFoldersServer } = MailServices.accounts;
  const server = allServers.find(({ prettyName }) => path.startsWith(`${prettyName}:`));
  const relativePath = server ? path.slice(server.prettyName.length + 1) : path;
  const { rootFolder } = server ?? localFoldersServer;
  return { rootFolder, names: relativePath.split("/").filter(Boolean) };
}

/** Returns the folder at `path`, or undefined. "Inbox" matches in any letter case, as in IMAP. */
function findFolder(path) {
  const { rootFolder, names } = parseFolderPath(path);
  const normalizeName = (name) => (/^inbox$/i.test(name) ? "INBOX" : name);
  let folder = rootFolder;
  for (const name of names) {
    folder = folder?.subFolders.find((child) => normalizeName(child.name) === normalizeName(name));
  }
  return folder;
}

function getFolder(path) {
  const folder = findFolder(path);
  if (!folder) throw new Error(`there is no folder ${path}`);
  return folder;
}

function getFolderPath(folder) {
  if (folder.isServer) {
    return folder.server.type === "none" ? "" : `${folder.server.prettyName}:`;
  }
  const separator = folder.parent.isServer ? "" : "/";
  return getFolderPath(folder.parent) + separator + folder.name;
}

/** Thunderbird stores a "Re: " prefix as a flag, and not in the subject. */
function getSubject(header) {
  const prefix = header.flags & Ci.nsMsgMessageFlags.HasRe ? "Re: " : "";
  return prefix + header.mime2DecodedSubject;
}

function getTagKeys(header) {
  const keywords = header.getStringProperty("keywords").split(" ");
  return keywords.filter((keyword) => MailServices.tags.isValidKey(keyword));
}

/** Returns the headers of the folder at `path`, without those that are marked as deleted. */
function listHeaders(path) {
  const deletedFlags = Ci.nsMsgMessageFlags.IMAPDeleted | Ci.nsMsgMessageFlags.Expunged;
  return [...getFolder(path).messages].filter(({ flags }) => !(flags & deletedFlags));
}

function getHeader(path, subject) {
  const header = listHeaders(path).find((candidate) => getSubject(candidate) === subject);
  if (!header) throw new Error(`${path} has no message with the subject ${subject}`);
  return header;
}

/** Calls `startOperation` with an nsIUrlListener, and resolves to the operation's final status. */
function waitForUrl(startOperation) {
  return new Promise((resolve) =>
    startOperation({
      QueryInterface: ChromeUtils.generateQI(["nsIUrlListener"]),
      OnStartRunningUrl() {},
      OnStopRunningUrl: (_url, status) => resolve(status),
    }),
  );
}

/** Updates a folder's message list as opening the folder does, without changing the view. */
async function refreshFolder(folder) {
  if (folder.isServer || folder.noSelect || folder.getFlag(Ci.nsMsgFolderFlags.Virtual)) return;
  if (folder instanceof Ci.nsIMsgImapMailFolder) {
    await updateImapFolder(folder);
  } else {
    await indexLocalFolder(folder.QueryInterface(Ci.nsIMsgLocalMailFolder));
  }
}

/**
 * A folder has one update listener, and an update that Thunderbird starts replaces it. The request
 * is therefore repeated after a timeout.
 */
async function updateImapFolder(folder) {
  function tryUpdate() {
    const update = waitForUrl((listener) => folder.updateFolderWithListener(null, listener));
    const timeout = sleep(FOLDER_UPDATE_TIMEOUT_MS);
    return Promise.race([update.then(() => true), timeout.then(() => false)]);
  }
  await waitUntil(tryUpdate, `${folder.URI} to update`);
}

async function indexLocalFolder(folder) {
  // With these errors, indexing is in progress, and the listener is called when it ends.
  const indexingErrors = [Cr.NS_ERROR_NOT_INITIALIZED, NS_MSG_ERROR_FOLDER_SUMMARY_OUT_OF_DATE];
  await waitForUrl((listener) => {
    try {
      folder.getDatabaseWithReparse(listener, null);
      listener.OnStopRunningUrl();
    } catch (error) {
      if (!indexingErrors.includes(error.result)) throw error;
    }
  });
}

async function discoverFolders(server) {
  await waitForUrl((listener) =>
    MailServices.imap.discoverAllFolders(server.rootFolder, listener, null),
  );
}

// Windows

/** Returns the window of the first tab, which has the folder pane and the message list. */
const getAbout3Pane = () => tabmail.tabInfo[0].chromeBrowser.contentWindow;

/** Returns the about:message window of the current tab, or of the newest message window. */
function getAboutMessage(inWindow = false) {
  return inWindow
    ? Services.wm.getMostRecentWindow("mail:messageWindow")?.messageBrowser?.contentWindow
    : tabmail.currentAboutMessage;
}

/** Returns the <browser> that displays the message's body. */
const getMessagePane = (inWindow) =>
  getAboutMessage(inWindow)?.document.getElementById("messagepane");

function isDisplayed(header, inWindow = false) {
  const aboutMessage = getAboutMessage(inWindow);
  const messagePane = getMessagePane(inWindow);
  return (
    aboutMessage?.gMessage?.messageKey === header.messageKey &&
    aboutMessage.gMessage.folder === header.folder &&
    aboutMessage.msgLoaded &&
    messagePane.currentURI.spec !== "about:blank" &&
    !messagePane.webProgress?.isLoadingDocument
  );
}

/** Selects `headers` in the first tab. For a single header, waits until it is displayed. */
async function selectHeaders(headers) {
  const { gDBView, threadTree } = getAbout3Pane();
  const findRows = () => headers.map((header) => gDBView.findIndexOfMsgHdr(header, true));
  // The first search expands collapsed threads, which changes the row indexes.
  await waitUntil(() => findRows().every((row) => row >= 0 && row < gDBView.rowCount));
  threadTree.selectedIndices = findRows();
  threadTree.table.body.focus();
  if (headers.length === 1) {
    const [row] = findRows();
    if (gDBView.isContainer(row) && !gDBView.isContainerOpen(row)) {
      threadTree.expandRowAtIndex(row);
    }
    await waitUntil(() => isDisplayed(headers[0]), `${getSubject(headers[0])} to be displayed`);
  }
}

/** Returns Marionette's EventUtils, which synthesizes trusted input events in `targetWindow`. */
function loadEventUtils(targetWindow = Services.focus.activeWindow ?? window) {
  const scope = { window: targetWindow, parent: targetWindow, _EU_Ci: Ci, _EU_Cc: Cc };
  Services.scriptloader.loadSubScript("chrome://remote/content/external/EventUtils.js", scope);
  return scope;
}

/** Returns a PNG of a window or a <browser>, in base64. */
async function captureScreenshot(target = Services.focus.activeWindow ?? window) {
  const waitForFrame = () => new Promise((resolve) => window.requestAnimationFrame(resolve));
  await waitForFrame();
  await waitForFrame();
  const background = window.matchMedia("(prefers-color-scheme: dark)").matches ? "#222" : "white";
  const { currentWindowGlobal } = target.browsingContext;
  const image = await currentWindowGlobal.drawSnapshot(null, window.devicePixelRatio, background);
  const canvas = window.document.createElementNS("http://www.w3.org/1999/xhtml", "canvas");
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  return canvas.toDataURL().split(",")[1];
}

/**
 * Accepts and logs every alert. Marionette's own prompt listener is removed, because it aborts the
 * running script when a dialog opens, and rejects scripts until the dialog closes.
 */
function acceptAlerts() {
  const { Marionette } = ChromeUtils.importESModule(
    "chrome://remote/content/components/Marionette.sys.mjs",
  );
  for (const { driver } of Marionette.server.conns) driver.promptListener?.stopListening();
  Services.obs.addObserver((dialog) => {
    if (dialog.args.promptType !== "alert") return;
    window.console.warn(`Accepted an alert: ${dialog.args.text}`);
    dialog.setTimeout(() => dialog.document.querySelector("dialog").acceptDialog());
  }, "common-dialog-loaded");
}

// The add-on

const getExtension = () => WebExtensionPolicy.getByID(addonId)?.extension;

const listExtensionViews = () => [...(getExtension()?.views ?? [])];

const getBackgroundBrowser = () =>
  listExtensionViews().find(({ viewType }) => viewType === "background")?.xulBrowser;

/** Returns the <browser> of the add-on's newest page whose URL contains `urlSubstring`. */
function findAddonPage(urlSubstring) {
  const browsers = [
    ...tabmail.tabInfo.map((tab) => tab.browser),
    ...listExtensionViews().map((view) => view.xulBrowser),
  ];
  return browsers.findLast((browser) => {
    const uri = browser?.isConnected && browser.currentURI;
    return uri?.scheme === "moz-extension" && uri.spec.includes(urlSubstring);
  });
}

const managersWithFrameScript = new WeakSet();
let lastRequestId = 0;

/**
 * Sends `request` to frame.js in the process of `browser`. Resolves to `{json}` or `{error}`, or to
 * `{}` if the page closes before it replies, as it can after a click.
 */
function evaluateInBrowser(browser, request) {
  const manager = browser.messageManager;
  if (!managersWithFrameScript.has(manager)) {
    managersWithFrameScript.add(manager);
    manager.loadFrameScript(frameScriptUrl, false);
  }
  const id = ++lastRequestId;
  const replyName = `harness:reply:${id}`;
  return new Promise((resolve) => {
    const closeCheckTimer = window.setInterval(() => {
      if (!browser.isConnected || browser.messageManager !== manager) handleReply({ data: {} });
    }, 100);
    function handleReply({ data }) {
      window.clearInterval(closeCheckTimer);
      manager.removeMessageListener(replyName, handleReply);
      resolve(data);
    }
    manager.addMessageListener(replyName, handleReply);
    manager.sendAsyncMessage("harness:evaluate", { ...request, id });
  });
}

window.harness = {
  AddonManager,
  MailServices,
  MailUtils,
  acceptAlerts,
  captureScreenshot,
  discoverFolders,
  evaluateInBrowser,
  findAddonPage,
  findFolder,
  getAbout3Pane,
  getAboutMessage,
  getBackgroundBrowser,
  getExtension,
  getFolder,
  getFolderPath,
  getHeader,
  getMessagePane,
  getSubject,
  getTagKeys,
  isDisplayed,
  listHeaders,
  loadEventUtils,
  refreshFolder,
  selectHeaders,
  tabmail,
  waitForUrl,
  waitUntil,
};
