"""Reads what a server or an mbox file stores, without Thunderbird."""

import email
import mailbox
import re
from contextlib import closing
from email.message import Message
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from harness.messages import get_mbox_path
from harness.server_user import ServerUser

_EXPUNGED_FLAG = 0x8
# Thunderbird strips these lines from an upload, even from its body.
_STATUS_LINE = re.compile(rb"(?m)^X-Mozilla-Status.*")

MOZILLA_STATUS_HEADERS = {"X-Mozilla-Status": "0001", "X-Mozilla-Status2": "00000000"}
"""Without these headers, Thunderbird cannot mark a message in an mbox file as deleted."""


def add_status_headers(raw: bytes) -> bytes:
    """Return `raw` with `MOZILLA_STATUS_HEADERS`, for a local folder."""
    headers = "".join(f"{name}: {value}\r\n" for name, value in MOZILLA_STATUS_HEADERS.items())
    return headers.encode() + raw


class Fingerprint(NamedTuple):
    """Equal for complete copies of a message, whatever their line endings and added headers."""

    subject: str
    body_digest: str


def _compute_parsed_fingerprint(message: Message) -> Fingerprint:
    digest = sha256()
    for part in message.walk():
        payload = part.get_payload(decode=True)
        if isinstance(payload, bytes):
            digest.update(b"".join(_STATUS_LINE.sub(b"", payload).split()))
    return Fingerprint(message.get("Subject", ""), digest.hexdigest())


def compute_fingerprint(raw: bytes) -> Fingerprint:
    return _compute_parsed_fingerprint(email.message_from_bytes(raw))


def read_server_fingerprints(user: ServerUser, folder: str) -> list[Fingerprint]:
    return [compute_fingerprint(message.raw) for message in user.list_messages(folder)]


def read_mbox_fingerprints(root: Path, folder: str) -> list[Fingerprint]:
    """Return the fingerprints in the mbox file of `folder`, except those of expunged messages."""
    with closing(mailbox.mbox(get_mbox_path(root, folder), create=False)) as mbox:
        return [
            _compute_parsed_fingerprint(message)
            for message in mbox
            if not int(message.get("X-Mozilla-Status", "0"), 16) & _EXPUNGED_FLAG
        ]
