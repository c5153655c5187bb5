import assert from "node:assert/strict";
import { test } from "node:test";

import { stripAttachments } from "../../extension/background/mailbox/attachments.js";

/** A message in which every line that should be dropped holds DROP. */
const NESTED_MESSAGE = `From: a@example.com
Content-Type: multipart/mixed;
 boundary="outer"

--outer
Content-Type: application/pdf; name="first.pdf"

DROP
--not a boundary DROP
--outer
CONTENT-TYPE: Multipart/Alternative; boundary=inner

--inner

A part without headers.
Content-Type: image/png
--inner
Content-Type: text/html

<p>Text</p>
--inner--
--outer
Content-Type: text/csv
Content-Disposition: attachment; filename="table.csv"

DROP
--outer
Content-Type: message/rfc822

Subject: forwarded
Content-Type: multipart/mixed; boundary=deep

--deep
Content-Type: image/jpeg

DROP
--deep--
--outer--
`;

for (const lineEnding of ["\n", "\r\n"]) {
  test(`only attachments' bodies are dropped, with ${JSON.stringify(lineEnding)}`, () => {
    const raw = NESTED_MESSAGE.replaceAll("\n", lineEnding);
    const expected = NESTED_MESSAGE.replace(/^.*DROP\n/gm, "").replaceAll("\n", lineEnding);
    assert.equal(stripAttachments(raw), expected);
  });
}

test("plain, headerless and truncated messages are unchanged", () => {
  for (const raw of [
    "Subject: a\n\n-- \nme\n",
    "Subject: a",
    "",
    "\n\n",
    NESTED_MESSAGE.slice(0, 80),
  ]) {
    assert.equal(stripAttachments(raw), raw);
  }
});
