/** The popup's line that says what rules have filed since the user last looked. */

import { getPluralText } from "../../shared/i18n.js";
import { createElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { formatTargets } from "../components/target-counts.js";

/** A user who closes the popup sooner has only chosen a folder, and is told again the next time. */
const READING_TIME_MS = 2_000;

/** @param {HTMLButtonElement} button Stays hidden if rules have filed nothing. */
export async function showUnseenFilings(button) {
  // The popup reports a missing host in its own notice.
  const unseen = await callBackground("getUnseenFilings").catch(() => undefined);
  if (!unseen?.count) {
    return;
  }
  const targets = formatTargets(unseen);
  button.replaceChildren(
    createElement("span", {}, getPluralText("historyUnseen", unseen.count)),
    createElement("span", { className: "muted", title: targets }, targets),
  );
  button.hidden = false;
  button.addEventListener("click", async () => {
    await callBackground("openHistory", { origin: "rule" });
    window.close();
  });
  setTimeout(() => callBackground("markFilingsSeen", { entries: unseen.entries }), READING_TIME_MS);
}
