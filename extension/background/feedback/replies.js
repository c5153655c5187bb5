/** Reports sent replies and forwards as implicit feedback. A discarded draft is not an event. */

import { getSentMessage } from "../mailbox/compose-tabs.js";

/** @import { ComposeTabs } from "../mailbox/compose-tabs.js" */

/**
 * @typedef {(header: messenger.messages.MessageHeader, kind: "replied" | "forwarded") => unknown}
 *   ReportReplyEvent
 */

/** @param {{composeTabs: ComposeTabs, reportEvent: ReportReplyEvent}} dependencies */
export function watchReplies({ composeTabs, reportEvent }) {
  /** After an aborted send, Thunderbird reports the tab's next send twice. */
  const reportedMessages = new WeakSet();

  messenger.compose.onAfterSend.addListener(async ({ id: tabId = -1 }, result) => {
    const answered = await composeTabs.getAnsweredMessage(tabId);
    if (answered && getSentMessage(result) && !reportedMessages.has(answered)) {
      reportedMessages.add(answered);
      reportEvent(answered.header, answered.type === "reply" ? "replied" : "forwarded");
    }
  });
}
