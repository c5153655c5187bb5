/** Removes attachment bodies from a raw message. The host ignores them, and the port is slow. */

/** The blank line that ends the headers of a message or of a MIME part. */
const HEADERS_END = /\n\r?\n/g;

/**
 * Returns a raw message with the same headers, MIME structure and text, but empty attachments.
 * @param {string} raw
 */
export function stripAttachments(raw) {
  /** @type {Set<string>} The delimiter lines of all multiparts so far. */
  const delimiters = new Set();
  let stripped = "";
  let partStart = 0;
  while (partStart < raw.length) {
    HEADERS_END.lastIndex = partStart;
    const bodyStart = HEADERS_END.test(raw) ? HEADERS_END.lastIndex : raw.length;
    const unfoldedHeaders = raw.slice(partStart, bodyStart).replace(/\r?\n[ \t]+/g, " ");
    const contentType = /^content-type[ \t]*:[ \t]*(.*)/im.exec(unfoldedHeaders)?.[1] ?? "";
    const boundary = /^multipart\/.*?\bboundary\s*=\s*(?:"([^"]*)"|([^\s;]+))/i.exec(contentType);
    if (boundary) {
      delimiters.add(`--${boundary[1] ?? boundary[2]}`.trimEnd());
    }
    if (/^message\/rfc822/i.test(contentType)) {
      // The body is a message, so the next iteration parses its headers.
      stripped += raw.slice(partStart, bodyStart);
      partStart = bodyStart;
      continue;
    }
    const partEnd = findNextDelimiter(raw, bodyStart, delimiters);
    const keptEnd = isAttachment(contentType, unfoldedHeaders) ? bodyStart : partEnd;
    stripped += raw.slice(partStart, keptEnd);
    partStart = partEnd;
  }
  return stripped;
}

/**
 * @param {string} contentType
 * @param {string} headers The part's unfolded headers.
 */
function isAttachment(contentType, headers) {
  if (/^text\//i.test(contentType)) {
    return /^content-disposition[ \t]*:[ \t]*attachment/im.test(headers);
  }
  return /^(application|audio|font|image|model|video)\//i.test(contentType);
}

/**
 * Returns the index of the next line that opens or closes a part, or `raw.length` if there is none.
 * @param {string} raw
 * @param {number} startIndex The start of a line.
 * @param {Set<string>} delimiters
 */
function findNextDelimiter(raw, startIndex, delimiters) {
  if (delimiters.size === 0) {
    return raw.length;
  }
  let newlineIndex = raw.indexOf("\n--", startIndex - 1);
  while (newlineIndex >= 0) {
    const lineStart = newlineIndex + 1;
    const lineEnd = raw.indexOf("\n", lineStart);
    const line = raw.slice(lineStart, lineEnd < 0 ? raw.length : lineEnd).trimEnd();
    if (delimiters.has(line) || delimiters.has(line.replace(/--$/, ""))) {
      return lineStart;
    }
    newlineIndex = raw.indexOf("\n--", lineStart);
  }
  return raw.length;
}
