"""Builds the input of the experiments: a mailbox's messages, deduplicated and in date order."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message
from swiftfile.mailboxes.folders import StoredMessage


class LabeledMessage[MailT](NamedTuple):
    """A message with its true folder and tags."""

    mail: MailT
    folder: str
    tags: frozenset[str]


def build_corpus[MailT](
    stored_messages: Iterable[StoredMessage], convert: Callable[[bytes, Message], MailT]
) -> list[LabeledMessage[MailT]]:
    """Parse `stored_messages` and sort them by date, then by Message-ID.

    Only `convert(raw bytes, parsed message)` is kept in memory. Of several copies of a message,
    the first is used. A message without a date gets the date of the previous one in its folder.
    """
    labeled_messages: dict[int, LabeledMessage[MailT]] = {}
    sort_keys: dict[int, tuple[int, str]] = {}
    previous_date_by_folder: dict[str, int] = {}
    for raw, folder, tags in stored_messages:
        message = parse_message(raw)
        date = message.date or previous_date_by_folder.get(folder, 0)
        previous_date_by_folder[folder] = date
        if message.key not in labeled_messages:
            labeled_messages[message.key] = LabeledMessage(convert(raw, message), folder, tags)
            sort_keys[message.key] = (date, message.message_id)
    return [labeled_messages[key] for key in sorted(sort_keys, key=sort_keys.__getitem__)]
