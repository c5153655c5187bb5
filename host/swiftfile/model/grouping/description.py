"""Says what the messages of a group share, and proposes a name for their folder."""

import ntpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from email.utils import getaddresses
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import category, normalize

from swiftfile.mail.identity import extract_address
from swiftfile.mail.message import Message
from swiftfile.mail.special_folder_names import ROLE_VALUE_BY_NAME, normalize_name
from swiftfile.model.grouping.phrases import find_common_phrase
from swiftfile.model.text.tokenizer import REPLY_PREFIXES

type SharedKind = Literal["list", "sender", "domain", "thread", "topic", "folder", "none"]

MAX_NAME_LENGTH = 40
MAX_TEXT_LENGTH = 120
MIN_TOPIC_SHARE = 0.5
"""The share of the subjects that must have a phrase, for it to describe their group."""

_SUBJECT_TAG = re.compile(r"\s*[\[【]([^\[\]【】]{2,40})[\]】]")
# What Thunderbird, an IMAP server or a file system would reject or take for a separator.
_RESERVED_CHARACTERS = re.compile(r'[/\\%*^.~#:?"<>|\[\]]')
# Format characters, such as bidirectional overrides, and Hangul fillers are removed. The joiners
# stay, because they are part of the spelling in Persian and in Indic scripts.
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_HANGUL_FILLERS = "\u115f\u1160\u3164\uffa0"
# Control, unassigned, private-use and surrogate code points, and symbols, become spaces.
_REPLACED_CATEGORIES = ("Cc", "Cn", "Co", "Cs", "So")
# Labels of a domain or an address that do not name an organisation.
_GENERIC_LABELS = frozenset(["ac", "co", "com", "edu", "gov", "ne", "net", "or", "org"])
_GENERIC_SENDER = re.compile(r"(?:do.?not.?|no.?)reply|info|news(?:letter)?|notifications?", re.I)


class Description(NamedTuple):
    kind: SharedKind
    text: str = ""
    """The list, sender, domain, subject or phrase that the messages share."""
    name: str | None = None


def describe_messages(
    messages: Sequence[Message], is_list: bool, has_one_sender: bool
) -> Description | None:
    """Return what a group shares, or None if its sample `messages` does not show it."""
    senders = [extract_address(message.sender) for message in messages]
    subjects = [_strip_reply_prefixes(message.subject) for message in messages]
    if is_list:
        return _describe_list(messages, subjects, has_one_sender)
    has_one_subject = bool(subjects[0]) and len(set(map(str.casefold, subjects))) == 1
    has_replies = any(
        subject != message.subject.strip()
        for subject, message in zip(subjects, messages, strict=True)
    )
    if has_one_subject and has_replies:
        return _create_description("thread", subjects[0], subjects[0])
    if has_one_sender:
        text = _find_display_name(messages) or senders[0]
        return _create_description("sender", text, _propose_sender_name(messages))
    phrase, share = find_common_phrase(subjects)
    domains = {sender.rpartition("@")[2] for sender in senders}
    if share < MIN_TOPIC_SHARE and len(domains) == 1 and (domain := domains.pop()):
        return _create_description("domain", domain, _propose_domain_name(domain))
    if share >= MIN_TOPIC_SHARE:
        return _create_description("topic", phrase, phrase[0].title() + phrase[1:])
    return None


def _describe_list(
    messages: Sequence[Message], subjects: list[str], has_one_sender: bool
) -> Description:
    list_id = _find_most_common(message.list_id for message in messages)
    if has_one_sender and (name := _propose_sender_name(messages)):
        # A newsletter's List-Id is often an opaque number.
        return _create_description("list", name, name)
    address = _find_most_common(
        address
        for message in messages
        for _, address in _parse_addresses(message.to) + _parse_addresses(message.cc)
    )
    tags = [match[1] for subject in subjects if (match := _SUBJECT_TAG.match(subject))]
    name = _find_majority(tags, len(subjects))
    name = name or list_id.partition(".")[0] or address.partition("@")[0]
    return _create_description("list", list_id or address, name)


def _propose_sender_name(messages: Sequence[Message]) -> str:
    """Return the usual display name of the only sender, or else a name from its address."""
    name = _find_display_name(messages)
    if _is_descriptive(name):
        return name
    local_part, _, domain = extract_address(messages[0].sender).rpartition("@")
    return _propose_domain_name(domain) or local_part or name


def _find_display_name(messages: Sequence[Message]) -> str:
    """Return the sender's display name in most of `messages`, or ""."""
    names = [_parse_addresses(message.sender)[0][0] for message in messages]
    return _find_majority(names, len(names))


def _is_descriptive(display_name: str) -> bool:
    return _sanitize_name(display_name) is not None and not (
        "@" in display_name or _GENERIC_SENDER.fullmatch(display_name)
    )


def _propose_domain_name(domain: str) -> str:
    """Return the organisation's label: "Shop" for "mail.shop.co.uk"."""
    labels = domain.split(".")
    specific_labels = [label for label in labels[:-1] if label not in _GENERIC_LABELS]
    return (specific_labels or labels)[-1].capitalize()


@lru_cache(maxsize=4096)
def _parse_addresses(header: str) -> list[tuple[str, str]]:
    """Return (display name, address in lower case) for each address, and at least one pair."""
    pairs = getaddresses([header], strict=False)
    addresses = [(name, address.lower()) for name, address in pairs if "@" in address]
    return addresses or [(header.strip(), "")]


def _strip_reply_prefixes(subject: str) -> str:
    return REPLY_PREFIXES.sub("", subject, count=1).strip()


def _find_most_common(texts: Iterable[str]) -> str:
    counts = Counter(filter(None, texts))
    return max(counts, key=counts.__getitem__, default="")


def _find_majority(texts: Sequence[str], total_count: int) -> str:
    """Return the text, in any letter case, that over half of `total_count` items have, or ""."""
    keys = [normalize_name(text) for text in texts]
    majority_key = _find_most_common(keys)
    spellings = [text for text, key in zip(texts, keys, strict=True) if key == majority_key]
    return _find_most_common(spellings) if 2 * len(spellings) > total_count else ""


def _create_description(kind: SharedKind, text: str, name: str) -> Description:
    return Description(kind, text[:MAX_TEXT_LENGTH], _sanitize_name(name))


def _sanitize_name(text: str) -> str | None:
    """Return `text` as a name that any account accepts for an ordinary folder.

    The result is None if `text` has no word, or names a special folder or a Windows device.
    """
    text = _RESERVED_CHARACTERS.sub(" ", normalize("NFC", text[:MAX_TEXT_LENGTH]))
    name = " ".join("".join(map(_sanitize_character, text)).split())
    if len(name) > MAX_NAME_LENGTH:
        name = name[: MAX_NAME_LENGTH + 1].rpartition(" ")[0] or name[:MAX_NAME_LENGTH]
    name = name.strip(" -–—,;!")
    is_reserved = normalize_name(name) in ROLE_VALUE_BY_NAME or ntpath.isreserved(name)
    return name if any(map(str.isalnum, name)) and not is_reserved else None


def _sanitize_character(character: str) -> str:
    if character in _HANGUL_FILLERS or (category(character) == "Cf" and character not in _JOINERS):
        return ""
    return " " if category(character) in _REPLACED_CATEGORIES else character
