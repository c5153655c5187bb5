"""Builds the made-up mailbox of sample_mail.toml, which the demo and the docs' images show."""

import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness.messages import build_message
from harness.server_user import Prefs

_SAMPLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_FILED_PERIOD = timedelta(days=120)
_INBOX_PERIOD = timedelta(days=3)
# Each folder's dates are shifted by this much more, so that no two folders have the same times.
_FOLDER_OFFSET = timedelta(minutes=37)
_UNREAD_COUNT = 3

TAG_PREFS: Prefs = {
    f"mailnews.tags.{key}.{name}": value
    for key, tag in _SAMPLE["tags"].items()
    for name, value in tag.items()
}


def build_sample_mailbox(now: datetime | None = None) -> dict[str, list[bytes]]:
    """Return the messages by folder. The Inbox has the newest, and its last three are unread."""
    now = now or datetime.now(UTC)
    mailbox: dict[str, list[bytes]] = {}
    for folder_index, (folder, entries) in enumerate(_SAMPLE["folders"].items()):
        is_inbox = folder == "Inbox"
        interval = (_INBOX_PERIOD if is_inbox else _FILED_PERIOD) / len(entries)
        newest_date = now - folder_index * _FOLDER_OFFSET
        if not is_inbox:
            newest_date -= _INBOX_PERIOD
        mailbox[folder] = []
        for index, (sender, subject, body, *tags) in enumerate(entries):
            newer_count = len(entries) - 1 - index
            is_unread = is_inbox and newer_count < _UNREAD_COUNT
            raw = build_message(
                subject,
                body,
                sender=_SAMPLE["senders"][sender],
                date=newest_date - newer_count * interval,
                tags=tags,
                headers={"X-Mozilla-Status": "0000" if is_unread else "0001"},
            )
            mailbox[folder].append(raw)
    return mailbox
