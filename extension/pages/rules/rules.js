/** The rules page: the list of rules, and the editor with its preview. */

import { getText } from "../../shared/i18n.js";
import { formatPauseReason, formatTiming } from "../../shared/rule-text.js";
import {
  addClickListeners,
  createElement,
  focusPage,
  getElement,
  localizePage,
  showNotice,
} from "../components/dom.js";
import { addBackgroundListener, callBackground } from "../components/rpc.js";
import { openEditor } from "./editor.js";

/** @typedef {import("../../background/host/protocol.js").RuleDescription & {label: string}} Rule */

const list = getElement("rules");
let isHostMissing = false;

/**
 * @param {string} name The button's class, and the suffix of its id.
 * @param {Rule} rule
 * @param {string} text
 * @param {() => unknown} onClick
 */
function createButton(name, rule, text, onClick) {
  const ariaLabel = `${text}: ${rule.label}`;
  const properties = { id: `${name}-${rule.id}`, className: name, ariaLabel, onclick: onClick };
  return createElement("button", properties, text);
}

/**
 * @param {"pauseRule" | "removeRule"} method
 * @param {Rule} rule
 */
async function changeRule(method, rule) {
  const { problem } = await callBackground(method, rule.id);
  if (problem) {
    showNotice({ text: problem, isProblem: true });
  }
}

/** @param {Rule} rule */
function renderRule(rule) {
  const { label, pauseReason, filedCount, correctedCount } = rule;
  const details = [formatTiming(rule), getText("ruleCounts", filedCount, correctedCount)];
  const summary = createElement(
    "div",
    {},
    createElement("h3", {}, label),
    createElement("p", { className: "muted" }, details.join(" · ")),
  );
  if (pauseReason) {
    const className = pauseReason === "user" ? "state" : "state banner problem";
    summary.append(createElement("p", { className }, formatPauseReason(pauseReason)));
  }
  const editRule = () => openEditor(rule, rule);
  // A rule shows its record before it is switched on, so resuming one opens the editor.
  const toggleButton = pauseReason
    ? createButton("toggle", rule, getText("ruleResume"), editRule)
    : createButton("toggle", rule, getText("pause"), () => changeRule("pauseRule", rule));
  return createElement(
    "li",
    { className: pauseReason ? "line paused" : "line" },
    summary,
    ...(pauseReason ? [] : [createButton("edit", rule, getText("ruleEdit"), editRule)]),
    toggleButton,
    createButton("remove", rule, getText("remove"), () => changeRule("removeRule", rule)),
  );
}

async function renderRules() {
  const { result: rules, problem } = await callBackground("listRules");
  if (problem) {
    showNotice({ text: problem, isProblem: true });
  } else if (isHostMissing) {
    getElement("notice").hidden = true;
  }
  isHostMissing = !rules;
  const focusedId = list.contains(document.activeElement) ? document.activeElement?.id : undefined;
  list.replaceChildren(...(rules ?? []).map(renderRule));
  if (focusedId) {
    (document.getElementById(focusedId) ?? getElement("new-rule")).focus();
  }
  getElement("list-section").hidden = !rules;
  getElement("empty").hidden = Boolean(rules?.length);
  return rules ?? [];
}

localizePage();
addClickListeners({
  "new-rule": () => openEditor(),
  "open-history": () => callBackground("openHistory"),
});
addBackgroundListener("rulesChanged", renderRules);

const parameters = new URLSearchParams(location.search);
const requestedRule = (await renderRules()).find(({ id }) => id === parameters.get("rule"));
const draft = await callBackground("getRuleDraft", parameters.get("draft") ?? "");
focusPage(getElement("title"));
if (requestedRule || draft) {
  await openEditor(requestedRule ?? draft, requestedRule);
}
