/** Iterates over Thunderbird's paginated message lists. */

/** @typedef {messenger.messages.MessageList} MessageList */

let highestListedId = 0;

/**
 * Returns the highest message id that `iteratePages` has yielded. Thunderbird assigns ids in
 * ascending order, so a message that it lists for the first time has a higher one.
 */
export function getHighestListedId() {
  return highestListedId;
}

/** @param {MessageList} page */
function recordListedIds({ messages }) {
  for (const { id } of messages) {
    highestListedId = Math.max(highestListedId, id);
  }
  return messages;
}

/**
 * Yields each page of a message list. Leaving the loop early releases the rest of the list.
 * @param {MessageList | string | Promise<MessageList | string>} list A first page, or a list id.
 * @returns {AsyncGenerator<messenger.messages.MessageHeader[]>}
 */
export async function* iteratePages(list) {
  const firstPageOrId = await list;
  let page =
    typeof firstPageOrId === "string"
      ? await messenger.messages.continueList(firstPageOrId)
      : firstPageOrId;
  try {
    yield recordListedIds(page);
    while (page.id) {
      page = await messenger.messages.continueList(page.id);
      yield recordListedIds(page);
    }
  } finally {
    await releaseList(page);
  }
}

/**
 * Returns the messages of all pages of a list.
 * @param {Parameters<typeof iteratePages>[0]} list
 */
export async function collectMessages(list) {
  return (await Array.fromAsync(iteratePages(list))).flat();
}

/**
 * Frees the unread pages of a list, which Thunderbird otherwise keeps in memory.
 * @param {MessageList} list
 */
export async function releaseList({ id }) {
  if (!id) {
    return;
  }
  try {
    await messenger.messages.abortList(id);
    // Thunderbird frees an aborted list only when its last page has been read.
    let page;
    do {
      page = await messenger.messages.continueList(id);
    } while (page?.id);
  } catch {
    // The list has already been freed.
  }
}
