"""Builds synthetic messages and mbox files."""

import itertools
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from pathlib import Path

ME = "me@example.org"

_FIRST_DATE = datetime(2025, 1, 6, 9, tzinfo=UTC)
_serial_numbers = itertools.count(1)


def build_message(
    subject: str,
    body: str = "",
    *,
    sender: str = "sender@example.com",
    to: str = ME,
    html: str | None = None,
    date: datetime | None = None,
    tags: Iterable[str] = (),
    attachments: Mapping[str, bytes] | None = None,
    headers: Mapping[str, str | None] | None = None,
) -> bytes:
    """Return a message with a unique Message-ID, dated one minute after the previous one.

    `html` without `body` gives HTML-only mail. `headers` adds or replaces headers, and removes
    those set to None. `tags` are tag keys, which only local folders read from a message.
    """
    serial = next(_serial_numbers)
    fields = {
        "From": sender,
        "To": to,
        "Subject": subject,
        "Date": format_datetime(date or _FIRST_DATE + timedelta(minutes=serial)),
        "Message-ID": f"<made-up-{serial}@example.com>",
        "X-Mozilla-Keys": " ".join(tags) or None,
        **(headers or {}),
    }
    email_message = EmailMessage(policy=SMTP)
    for name, value in fields.items():
        if value is not None:
            email_message[name] = value
    if html is None or body:
        email_message.set_content(body or subject)
        if html is not None:
            email_message.add_alternative(html, subtype="html")
    else:
        email_message.set_content(html, subtype="html")
    for name, content in (attachments or {}).items():
        email_message.add_attachment(
            content, maintype="application", subtype="octet-stream", filename=name
        )
    return email_message.as_bytes()


def get_mbox_path(root: Path, folder: str) -> Path:
    """Return the file in which Thunderbird stores `folder`, such as "Home/Taxes", below `root`."""
    *parents, name = folder.split("/")
    return root.joinpath(*(f"{parent}.sbd" for parent in parents), name)


def write_mbox_tree(root: Path, folders: Mapping[str, Iterable[bytes]]) -> None:
    """Append the messages to their folders' files below `root`, creating folders as needed."""
    for folder, messages in folders.items():
        segments = folder.split("/")
        for depth in range(1, len(segments) + 1):
            path = get_mbox_path(root, "/".join(segments[:depth]))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        with path.open("ab") as file:
            for raw in messages:
                text = re.sub(rb"(?m)^From ", b">From ", raw.replace(b"\r\n", b"\n"))
                file.write(b"From - Mon Jan  6 09:00:00 2025\n" + text.rstrip(b"\n") + b"\n\n")
