"""Parses the text of a notice into the claims that it makes."""

import json
import re
from dataclasses import dataclass, field

from harness.locations import EXTENSION

_CATALOG = json.loads((EXTENSION / "_locales/en/messages.json").read_text())

# For each message key, the field of `Claims` that each of its placeholders sets.
_FIELDS_BY_KEY = {
    "moved": ("moved_count", "target_label"),
    "copied": ("copied_count", "target_label"),
    "movedBack": ("moved_back_count",),
    "notFiled": ("refused_count",),
    "partlyFiled": ("refused_count", "partial_count"),
    "unconfirmedMove": ("unconfirmed_count",),
    "stopped": (),
    "nothingToUndo": (),
    "restartFirst": (),
    "restartSoon": (),
    "duplicateKept": (),
    "copyInTrash": (),
    "copyInAllMail": (),
}


class UnrecognizedNoticeError(Exception):
    pass


@dataclass
class Claims:
    """`keys` has the message key of each sentence, without its plural suffix."""

    keys: set[str] = field(default_factory=set)
    moved_count: int = 0
    copied_count: int = 0
    moved_back_count: int = 0
    partial_count: int = 0
    """The number of successes that a notice reports together with refusals."""
    refused_count: int = 0
    unconfirmed_count: int = 0
    target_label: str | None = None

    @property
    def success_count(self):
        return self.moved_count + self.copied_count + self.moved_back_count + self.partial_count


def _compile_sentence(template, fields):
    pattern = re.escape(template.removesuffix("."))
    for number, name in enumerate(fields, 1):
        value_pattern = "[^.]+" if name == "target_label" else r"\d+"
        pattern = pattern.replace(rf"\${number}", f"(?P<{name}>{value_pattern})")
    return re.compile(pattern + r"(?:\. |\.?$)")


def _compile_sentences():
    """Return the key, fields and pattern of each sentence that can end a filing or an undo."""
    sentences = []
    for name, entry in _CATALOG.items():
        key = re.sub("_(one|other)$", "", name)
        if key in _FIELDS_BY_KEY or key.startswith("failure_"):
            fields = _FIELDS_BY_KEY.get(key, ())
            sentences.append((key, fields, _compile_sentence(entry["message"], fields)))
    return sentences


_SENTENCES = _compile_sentences()


def get_sentence(key):
    return _CATALOG[key]["message"].removesuffix(".")


def parse_notice(text):
    """Return the `Claims` of `text`. Raise if any part of it is not a known sentence."""
    claims = Claims()
    position = 0
    while position < len(text):
        matches = [
            (match, key, fields)
            for key, fields, pattern in _SENTENCES
            if (match := pattern.match(text, position))
        ]
        if not matches:
            raise UnrecognizedNoticeError(text[position:])
        match, key, fields = max(matches, key=lambda candidate: candidate[0].end())
        claims.keys.add(key)
        for name in fields:
            # The singular form of a sentence has no placeholder for its count.
            value = match.groupdict().get(name, "1")
            setattr(claims, name, value if name == "target_label" else int(value))
        position = match.end()
    return claims
