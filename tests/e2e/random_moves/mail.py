"""Generates the mail of the random test: well-formed, malformed and duplicated."""

import re
from collections import defaultdict

from harness.messages import build_message
from random_moves.folders import FILING_FOLDERS

_ATTACHMENT_BYTES = 150_000
_DUPLICATE_PROBABILITY = 0.15
_VARIANT_PROBABILITY = 0.08


def _replace_header(raw, name, value):
    """`build_message` would reject or repair a malformed `value`."""
    return re.sub(rb"(?m)^%b: .*\r$" % name, b"%b: %b\r" % (name, value), raw, count=1)


def _remove_header(raw, name):
    return re.sub(rb"(?m)^%b: .*\n" % name, b"", raw, count=1)


_MUTATIONS = {
    "no date": lambda raw: _remove_header(raw, b"Date"),
    "invalid date": lambda raw: _replace_header(raw, b"Date", b"last Tuesday"),
    "sender only": lambda raw: raw.replace(b"From: ", b"Sender: ", 1),
    "8-bit author": lambda raw: _replace_header(raw, b"From", b"Ren\xe9 <rene@example.com>"),
    "no id": lambda raw: _remove_header(raw, b"Message-ID"),
    "shared id": lambda raw: _replace_header(raw, b"Message-ID", b"<shared@example.com>"),
    "quoted status": lambda raw: raw.replace(b"Original", b"X-Mozilla-Status: 0001\r\nOriginal"),
    "reply": lambda raw: raw.replace(b"Subject: ", b"Subject: Re: ", 1),
}


def generate_mail(random, messages_per_folder):
    """Return raw messages by folder. A subject names its mutation, for failure reports.

    Messages that share a subject are exact duplicates, or variants that differ only in the body.
    """
    mail = defaultdict(list)
    for number, folder in enumerate(FILING_FOLDERS * messages_per_folder):
        mutation = random.choice(list(_MUTATIONS)) if random.random() < 0.5 else "plain"
        attachments = {"scan": random.randbytes(_ATTACHMENT_BYTES)} if number % 5 == 0 else None
        raw = build_message(f"mail {number} ({mutation})", "Original text", attachments=attachments)
        if mutation in _MUTATIONS:
            raw = _MUTATIONS[mutation](raw)
        mail[folder].append(raw)
        if random.random() < _DUPLICATE_PROBABILITY:
            mail[random.choice([folder, random.choice(FILING_FOLDERS)])].append(raw)
        if random.random() < _VARIANT_PROBABILITY:
            variant = raw.replace(b"Original text", b"Original text, with a list's footer")
            mail[random.choice(FILING_FOLDERS)].append(variant)
    return mail
