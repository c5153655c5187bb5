/** Asks the host for a message's predicted and unconfirmed tags. */

import { getHeadersOnlyMail } from "../mailbox/messages.js";

/**
 * Sends the message's body only if the host does not have it. Rejects if `suggestTags` does.
 * @param {messenger.messages.MessageHeader} header
 * @param {object} dependencies
 * @param {import("../mailbox/folder-tree.js").FolderTree} dependencies.folders
 * @param {import("../host/client.js").HostClient["suggestTags"]} dependencies.suggestTags
 * @param {() => Promise<import("../host/protocol.js").Mail>} dependencies.readBody
 */
export async function requestTagPrediction(header, { folders, suggestTags, readBody }) {
  const tree = await folders.getTree();
  const isTagSource = tree.get(header.folder?.id ?? "")?.isTagSource;
  const request = { tags: header.tags, isTagSource };
  const reply = await suggestTags({ ...request, mail: getHeadersOnlyMail(header) });
  if (!reply.needsBody) {
    return reply;
  }
  return suggestTags({ ...request, mail: await readBody(), final: true });
}
