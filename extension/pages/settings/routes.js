/** The list of routes: the pairs of accounts between which folders are suggested. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { renderRemovableItem } from "./removable-item.js";

export async function renderRoutes() {
  const [routes, accounts] = await Promise.all([
    callBackground("listRoutes"),
    messenger.accounts.list(false),
  ]);
  const accountNames = new Map(accounts.map(({ id, name }) => [id, name]));
  const items = [];
  for (const { from, to, count } of routes) {
    const sourceName = accountNames.get(from);
    const targetName = accountNames.get(to);
    if (sourceName && targetName) {
      const text = getPluralText("route", count, sourceName, targetName);
      const buttonLabel = getText("clearRoute", sourceName, targetName);
      items.push(renderRemovableItem({ text, buttonLabel, onRemove: () => clearRoute(from, to) }));
    }
  }
  getElement("routes").replaceChildren(...items);
  getElement("no-routes").hidden = items.length > 0;
}

/**
 * @param {string} from An account id.
 * @param {string} to An account id.
 */
async function clearRoute(from, to) {
  await callBackground("clearRoute", { from, to });
  await renderRoutes();
  getElement("routes-title").focus();
}
