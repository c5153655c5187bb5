/** The popup's line about a rule that has paused itself. Its notice may have gone unseen. */

import { callBackground } from "../components/rpc.js";

/** @param {HTMLButtonElement} button Stays hidden if there is no such rule. */
export async function showPausedRule(button) {
  const [problem] = await callBackground("listRuleProblems");
  if (!problem) {
    return;
  }
  button.textContent = problem;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await callBackground("openRules");
    window.close();
  });
}
