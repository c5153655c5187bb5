"""The parsed form of a message, which is the input of the models."""

from typing import NamedTuple


class Message(NamedTuple):
    """The decoded text of one message.

    No field reveals the message's folder or tags, so labels cannot leak into the features.
    """

    key: int
    """A 63-bit identifier, equal whether computed from an envelope or from raw bytes."""
    date: int = 0
    """Unix time in seconds, or 0 if the Date header is missing or invalid."""
    sender: str = ""
    """The From header, including the display name."""
    to: str = ""
    cc: str = ""
    subject: str = ""
    body: str = ""
    """Plain text. Empty for encrypted mail."""
    message_id: str = ""
    """The Message-ID header, without angle brackets."""
    references: tuple[str, ...] = ()
    """The message ids in References and In-Reply-To, without angle brackets."""
    list_id: str = ""
    """The identifier in the List-Id header, in lowercase."""
    receivers: tuple[str, ...] = ()
    """The addresses in Delivered-To, X-Original-To and Envelope-To."""
    attachments: tuple[str, ...] = ()
    """The file names of the attachments."""
