"""Generates mail in which the sender's domain determines the folder."""

import base64
import itertools
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from random import Random

ATTACHMENT_BYTES_BY_INTERVAL = {10: 100_000, 500: 3_000_000}
"""Every 10th message has a small attachment, and every 500th a large one too."""
WORDS_PER_MESSAGE = 400
WORDS_PER_LINE = 10

_WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprst", "aeiou", repeat=3)][::7]
_CUMULATIVE_ZIPF_WEIGHTS = list(
    itertools.accumulate(1 / rank for rank in range(1, len(_WORDS) + 1))
)


def generate_message(number: int, folder_index: int, random: Random) -> bytes:
    """Return a message that belongs in "Folder `folder_index`". `number` must be unique."""
    words = random.choices(_WORDS, cum_weights=_CUMULATIVE_ZIPF_WEIGHTS, k=WORDS_PER_MESSAGE)
    date = datetime.now(UTC) - timedelta(days=random.uniform(0, 1500))
    lines = [
        f"From: Sender {folder_index} <sender{random.randrange(5)}@folder{folder_index}.example>",
        "To: me@example.org",
        f"Subject: {' '.join(words[:5])}",
        f"Date: {format_datetime(date)}",
        f"Message-ID: <{number}@bench.example>",
        'Content-Type: multipart/mixed; boundary="part"\n\n--part\nContent-Type: text/plain\n',
        *map(" ".join, itertools.batched(words, WORDS_PER_LINE, strict=True)),
    ]
    for interval, size in ATTACHMENT_BYTES_BY_INTERVAL.items():
        if number % interval == 0:
            lines.append("--part\nContent-Type: application/pdf; name=report.pdf")
            lines.append("Content-Transfer-Encoding: base64\n")
            lines.append(base64.encodebytes(bytes(size)).decode())
    return "\n".join([*lines, "--part--\n"]).encode()


def generate_mailbox(
    folder_count: int, filed_count: int, inbox_count: int
) -> dict[str, Iterator[bytes]]:
    """Return an Inbox, and `filed_count` messages in `folder_count` folders of equal size."""

    def generate_messages(numbers: range) -> Iterator[bytes]:
        for number in numbers:
            yield generate_message(number, number % folder_count, Random(number))

    filed_numbers = range(folder_count, folder_count + filed_count)
    inbox_numbers = range(filed_numbers.stop, filed_numbers.stop + inbox_count)
    mailbox = {"Inbox": generate_messages(inbox_numbers)}
    for index in range(folder_count):
        mailbox[f"Folder {index}"] = generate_messages(filed_numbers[index::folder_count])
    return mailbox
