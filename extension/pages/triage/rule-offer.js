/** The button that turns the cursor's sender or list group into a rule. */

import { getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { LatestLoader } from "./latest-loader.js";
import { isTrash } from "./plan.js";

/** @import { Heading } from "./outline.js" */
/** @import { TriageNotice } from "./state.js" */

export class RuleOffer {
  #container = getElement("rule-offer");
  #button = getElement("make-rule");
  #loader = new LatestLoader();
  #showNotice;
  #offerKey = "";

  /** @param {(notice: TriageNotice) => void} showNotice */
  constructor(showNotice) {
    this.#showNotice = showNotice;
  }

  /** @param {Heading | undefined} heading */
  render(heading) {
    const offerKey = [heading?.key, heading?.target?.id].join("\n");
    if (offerKey !== this.#offerKey) {
      this.#offerKey = offerKey;
      this.#container.hidden = true;
      this.#loader.setTask(heading && ((isCurrent) => this.#loadOffer(heading, isCurrent)));
    }
  }

  /**
   * @param {Heading} heading
   * @param {() => boolean} isCurrent
   */
  async #loadOffer({ items, target, shared: { kind } }, isCurrent) {
    if (!target || isTrash(target) || (kind !== "list" && kind !== "sender")) {
      return;
    }
    const offer = await callBackground("getRuleOffer", items[0].header, target.id, kind);
    if (!offer || !isCurrent()) {
      return;
    }
    this.#container.hidden = false;
    this.#button.textContent = offer.label;
    getElement("rule-record").textContent = offer.record;
    this.#button.onclick = async () => {
      this.#container.hidden = true;
      getElement("list").focus();
      const notice = await callBackground("acceptRuleOffer", offer);
      if (notice) {
        this.#showNotice(notice);
      }
    };
  }
}
