/** The rest of the pane beside the list: the reasons, and a preview of the message or the group. */

import { getPluralText, getText } from "../../shared/i18n.js";
import { getAuthorName } from "../components/author-name.js";
import { createElement, getElement } from "../components/dom.js";
import { callBackground } from "../components/rpc.js";
import { LatestLoader } from "./latest-loader.js";
import { isHeading } from "./outline.js";
import { describeGroup } from "./targets.js";

/** @import { Preview } from "../../background/mailbox/preview.js" */
/** @import { Heading, Row } from "./outline.js" */
/** @import { Item } from "./plan.js" */

/** A group's preview lists this many of its messages, evenly spaced. */
const SAMPLE_SIZE = 30;

const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export class DetailsPane {
  #loader = new LatestLoader();
  /** Identifies the message and the target for which the preview and the reasons were requested. */
  #contentKey = "";

  /**
   * @param {Row | undefined} row
   * @param {boolean} isMisfiled Whether the list has only mail that probably belongs elsewhere.
   */
  render(row, isMisfiled) {
    getElement("details").hidden = !row;
    getElement("sample").hidden = !row || !isHeading(row);
    if (!row) {
      this.#contentKey = "";
      return;
    }
    if (isHeading(row)) {
      renderGroup(row);
    } else {
      renderMessageHeader(row);
    }

    // A group is explained by its first message.
    const item = isHeading(row) ? row.items[0] : row;
    const contentKey = [isHeading(row), item.header.id, item.target?.id].join("\n");
    if (contentKey !== this.#contentKey) {
      this.#contentKey = contentKey;
      renderPreview({ text: "", attachments: [] });
      renderReasons([]);
      getElement("reasons").hidden = !item.target;
      this.#loader.setTask((isCurrent) =>
        loadContent(item, !isHeading(row), isMisfiled, isCurrent),
      );
    }
  }
}

/**
 * @param {Item} item
 * @param {boolean} needsPreview
 * @param {boolean} isMisfiled
 * @param {() => boolean} isCurrent
 */
async function loadContent({ header, target }, needsPreview, isMisfiled, isCurrent) {
  if (needsPreview) {
    const preview = await callBackground("getPreview", header);
    if (isCurrent()) {
      renderPreview(preview);
    }
  }
  if (target && isCurrent()) {
    const similarFolderId = isMisfiled ? target.id : undefined;
    const reasonsByTargetId = await callBackground("getReasons", header, similarFolderId);
    if (isCurrent()) {
      renderReasons(reasonsByTargetId[target.id] ?? []);
    }
  }
}

/** @param {string[]} reasons */
function renderReasons(reasons) {
  getElement("reasons").replaceChildren(...reasons.map((text) => createElement("li", {}, text)));
}

/** @param {Heading} heading */
function renderGroup(heading) {
  const { items } = heading;
  const { title, detail } = describeGroup(heading);
  const times = items.map(({ header }) => +header.date || 0).sort((a, b) => a - b);
  const unreadCount = items.filter(({ header }) => !header.read).length;
  const facts = [
    detail,
    unreadCount > 0 ? getPluralText("triageUnreadCount", unreadCount) : "",
    dateFormat.formatRange(times[0], times[times.length - 1]),
  ];
  getElement("heading").textContent = title;
  getElement("subheading").replaceChildren(
    ...facts.filter(Boolean).map((fact) => createElement("bdi", {}, fact)),
  );
  const stride = Math.ceil(items.length / SAMPLE_SIZE);
  const sample = items.filter((_, index) => index % stride === 0);
  getElement("sample").replaceChildren(...sample.map(renderSampleItem));
}

/** @param {Item} item */
function renderSampleItem(item) {
  return createElement(
    "li",
    {},
    createElement("bdi", { className: "muted" }, getAuthorName(item.header.author)),
    createElement("bdi", {}, item.header.subject || getText("noSubject")),
  );
}

/** @param {Item} item */
function renderMessageHeader({ header }) {
  getElement("heading").textContent = header.subject || getText("noSubject");
  getElement("subheading").replaceChildren(
    createElement("bdi", {}, header.author),
    createElement("span", {}, timeFormat.format(new Date(header.date))),
  );
}

/** @param {Preview} preview */
function renderPreview({ text, attachments, unavailableReason }) {
  getElement("preview-unavailable").textContent = unavailableReason
    ? getText(`triageLack_${unavailableReason}`)
    : "";
  Object.assign(getElement("preview"), { hidden: !text, textContent: text, scrollTop: 0 });
  const attachmentItems = attachments.map((name) =>
    createElement(
      "li",
      {},
      createElement("span", { className: "icon attached" }),
      createElement("bdi", {}, name),
    ),
  );
  getElement("attachments").replaceChildren(...attachmentItems);
}
