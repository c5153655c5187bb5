"""Parses envelopes: the header fields that Thunderbird lists without downloading a message."""

from collections.abc import Mapping
from typing import Any

from swiftfile.mail.identity import compute_message_key, extract_address, strip_angle_brackets
from swiftfile.mail.limits import MAX_HEADER_CHARS
from swiftfile.mail.message import Message

Envelope = Mapping[str, Any]
"""Has the optional keys messageId, date (Unix seconds), author, subject, to and cc (both lists)."""


def parse_envelope(envelope: Envelope) -> Message:
    """Return a `Message` with the fields of `envelope` and an empty body."""
    return Message(
        key=compute_envelope_key(envelope),
        date=_get_date(envelope),
        sender=_get_text(envelope, "author"),
        to=_join_recipients(envelope, "to"),
        cc=_join_recipients(envelope, "cc"),
        subject=_get_text(envelope, "subject"),
        message_id=_get_message_id(envelope),
    )


def compute_envelope_key(envelope: Envelope) -> int:
    """Return the message key of `envelope`.

    It equals the key from `parse_message` if the message has a Message-ID and a date.
    """
    identifier = _get_message_id(envelope)
    if not identifier:
        recipients = envelope.get("to") or ()
        identifier = " ".join(map(extract_address, recipients))
    sender = _get_text(envelope, "author")
    subject = _get_text(envelope, "subject")
    return compute_message_key(identifier, sender, _get_date(envelope), subject)


def _get_message_id(envelope: Envelope) -> str:
    message_id = _get_text(envelope, "messageId")
    # Thunderbird replaces a missing Message-ID with an MD5 hash of the stored headers. Those
    # differ between two copies of a message, so the hash does not identify it.
    if message_id.startswith("md5:"):
        return ""
    return strip_angle_brackets(message_id)


def _get_date(envelope: Envelope) -> int:
    return max(int(envelope.get("date") or 0), 0)


def _get_text(envelope: Envelope, field_name: str) -> str:
    return str(envelope.get(field_name) or "")[:MAX_HEADER_CHARS]


def _join_recipients(envelope: Envelope, field_name: str) -> str:
    return ", ".join(envelope.get(field_name) or ())[:MAX_HEADER_CHARS]
