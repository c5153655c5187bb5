// A frame script with system privileges. It runs in the process that holds one document, and
// handles the requests of `evaluateInBrowser` in chrome.js.
/* global addMessageListener, content, sendAsyncMessage */

(() => {
  /** Returns the matches of `selector` below `root`, including those in shadow roots. */
  function queryDeep(root, selector) {
    const matches = [];
    for (const element of root.querySelectorAll("*")) {
      if (element.matches(selector)) matches.push(element);
      const shadowRoot = element.openOrClosedShadowRoot;
      if (shadowRoot && !shadowRoot.isUAWidget()) matches.push(...queryDeep(shadowRoot, selector));
    }
    return matches;
  }

  function getText(element) {
    return (element.innerText ?? element.textContent).replace(/\s+/g, " ").trim();
  }

  /** Sends trusted clicks with the click counts `first` to `count` to the center of `element`. */
  function click(element, { count = 1, first = 1, ...modifiers } = {}) {
    content.focus();
    element.scrollIntoView({ block: "nearest", inline: "nearest" });
    const { x, y, width, height } = element.getBoundingClientRect();
    const scope = { window: content, parent: content, _EU_Ci: Ci, _EU_Cc: Cc };
    Services.scriptloader.loadSubScript("chrome://remote/content/external/EventUtils.js", scope);
    function sendMouseEvent(properties) {
      const event = { ...modifiers, ...properties };
      scope.synthesizeMouseAtPoint(x + width / 2, y + height / 2, event, content);
    }
    sendMouseEvent({ type: "mousemove" });
    for (let clickCount = first; clickCount <= count; clickCount++) sendMouseEvent({ clickCount });
  }

  /** Returns the globals of a privileged script. */
  function createScriptGlobals(shadowOnly) {
    const { document } = content;
    // The bar is in the shadow root of a child of <html>, separate from the message's elements.
    const htmlChildren = [...(document.documentElement?.children ?? [])];
    const roots = shadowOnly
      ? htmlChildren.flatMap((element) => element.openOrClosedShadowRoot ?? [])
      : [document];
    const queryAll = (selector) => roots.flatMap((root) => queryDeep(root, selector));
    const queryVisible = (selector) =>
      queryAll(selector).filter((element) => element.checkVisibility({ visibilityProperty: true }));
    return { window: content, document, queryAll, queryVisible, getText, click };
  }

  function evaluatePrivileged(source, shadowOnly) {
    const sandbox = Cu.Sandbox(Services.scriptSecurityManager.getSystemPrincipal());
    Object.assign(sandbox, createScriptGlobals(shadowOnly));
    return Cu.evalInSandbox(source, sandbox);
  }

  /** Uses the Debugger API, because the page's content security policy forbids `eval`. */
  function evaluateAsPage(source) {
    const { addDebuggerToGlobal } = ChromeUtils.importESModule(
      "resource://gre/modules/jsdebugger.sys.mjs",
    );
    const sandbox = Cu.Sandbox(Services.scriptSecurityManager.getSystemPrincipal(), {
      freshCompartment: true,
    });
    addDebuggerToGlobal(sandbox);
    const pageGlobal = new sandbox.Debugger().makeGlobalObjectReference(content);
    const completion = pageGlobal.executeInGlobal(source, { url: content.location.href });
    if ("throw" in completion) throw completion.throw.unsafeDereference();
    return completion.return.unsafeDereference();
  }

  addMessageListener("harness:evaluate", async ({ data }) => {
    const { id, source, privileged, shadowOnly } = data;
    let reply;
    try {
      const result = privileged ? evaluatePrivileged(source, shadowOnly) : evaluateAsPage(source);
      reply = { json: await result };
    } catch (error) {
      reply = { error: `${error?.message ?? error}\n${error?.stack ?? ""}` };
    }
    sendAsyncMessage(`harness:reply:${id}`, reply);
  });
})();
