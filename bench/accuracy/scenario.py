"""The mail and the user's actions, which are the same for Thunderbird and for the Python API."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from email.utils import getaddresses
from enum import Enum
from itertools import batched
from pathlib import Path
from random import Random

from swiftfile import INBOX, TRASH
from swiftfile.errors import MailError
from swiftfile.mail.parser import parse_message
from swiftfile.mailboxes.mailbox import find_folders
from swiftfile.mailboxes.roles import Role

TAG_KEYS = tuple(f"tag{digit}" for digit in range(1, 10))
"""The tags that Thunderbird's keys 1 to 9 toggle. Less frequent tags are dropped."""
ARRIVAL_BATCH_SIZE = 10

_SPECIAL_FOLDERS = {Role.INBOX: INBOX, Role.TRASH: TRASH}
_STATE_HEADER = re.compile(rb"(?im)^X-(?:Mozilla-[\w-]+|Keywords):.*\n(?:[ \t].*\n)*")
_END_OF_HEADERS = re.compile(rb"(?m)^\r?\n|\Z")


@dataclass(frozen=True)
class Example:
    """A message with its true folder and tags."""

    raw: bytes
    """The message, without the headers in which a mail client stores flags and tags."""
    message_id: str
    date: int
    recipients: str
    folder: str
    """The path of a folder, TRASH for deleted mail, or INBOX for mail that was left there."""
    tags: frozenset[str]

    @property
    def is_filed(self) -> bool:
        return self.folder not in (INBOX, TRASH)


class Behavior(Enum):
    """What the user does with a message before filing it, deleting it or leaving it."""

    CHECKS_TAGS = "accepts the right chips, rejects the wrong ones and adds the missing tags"
    READS = "reads the message, and lets its chips stand"
    SKIMS = "moves on at once"


BEHAVIOR_WEIGHTS = {Behavior.CHECKS_TAGS: 0.5, Behavior.READS: 0.2, Behavior.SKIMS: 0.3}


@dataclass(frozen=True)
class Interaction:
    example: Example
    behavior: Behavior
    uses_keyboard: bool
    """Whether the user files or deletes with a key, and not with a click."""


@dataclass(frozen=True)
class Scenario:
    """Three consecutive periods of one mailbox, each in date order."""

    history: Sequence[Example]
    """In their folders and with their tags when the add-on is installed."""
    backlog: Sequence[Example]
    """Unread and untagged in the Inbox at that time. The user only selects each of them."""
    interactions: Sequence[Interaction]
    """Mail that arrives later, and what the user does with it."""
    tag_names: dict[str, str]
    """The name of each tag, by its key in TAG_KEYS."""
    own_address: str

    @property
    def arrival_batches(self) -> Iterable[Sequence[Interaction]]:
        """The user handles each batch before the next one arrives."""
        return batched(self.interactions, ARRIVAL_BATCH_SIZE, strict=False)

    @property
    def new_examples(self) -> list[Example]:
        return [interaction.example for interaction in self.interactions]


def load_examples(directories: Iterable[Path]) -> list[Example]:
    """Read the parts of one mailbox, and return its filed, deleted and Inbox mail in date order.

    A message that is in several `directories` gets its folder from the first and its tags from
    all. A message without a Message-ID is skipped, because the benchmark selects messages by it.
    """
    examples: dict[str, Example] = {}
    folders = [folder for directory in directories for folder in find_folders(directory)]
    for folder in folders:
        if folder.role is not Role.FILED and folder.role not in _SPECIAL_FOLDERS:
            continue
        for raw, folder_path, tags in folder.read_messages():
            message = parse_message(raw)
            if known := examples.get(message.message_id):
                examples[message.message_id] = replace(known, tags=known.tags | tags)
            elif message.message_id:
                examples[message.message_id] = Example(
                    raw=_remove_state_headers(raw),
                    message_id=message.message_id,
                    date=message.date,
                    recipients=message.to,
                    folder=_SPECIAL_FOLDERS.get(folder.role, folder_path),
                    tags=tags,
                )
    return sorted(examples.values(), key=lambda example: (example.date, example.message_id))


def _remove_state_headers(raw: bytes) -> bytes:
    end_of_headers = _END_OF_HEADERS.search(raw)
    assert end_of_headers
    offset = end_of_headers.start()
    return _STATE_HEADER.sub(b"", raw[:offset]) + raw[offset:]


def build_scenario(
    examples: Sequence[Example],
    history_count: int,
    backlog_count: int,
    interaction_count: int,
    seed: int = 0,
) -> Scenario:
    """Split the newest `examples` into the three periods, and draw the user's behavior.

    The history is shorter than `history_count` if there is not enough mail.
    """
    scored_count = backlog_count + interaction_count
    if len(examples) <= scored_count:
        raise MailError(f"Expected over {scored_count:,} messages, but found {len(examples):,}.")
    examples, tag_names = _assign_tag_keys(examples[-history_count - scored_count :])
    backlog_start = len(examples) - scored_count
    backlog_end = backlog_start + backlog_count

    random = Random(seed)
    interactions = []
    for example in examples[backlog_end:]:
        (behavior,) = random.choices(list(BEHAVIOR_WEIGHTS), list(BEHAVIOR_WEIGHTS.values()))
        if example.folder == TRASH:
            behavior = Behavior.SKIMS
        interactions.append(Interaction(example, behavior, uses_keyboard=random.random() < 0.5))
    return Scenario(
        history=examples[:backlog_start],
        backlog=examples[backlog_start:backlog_end],
        interactions=interactions,
        tag_names=tag_names,
        own_address=_find_most_frequent_recipient(examples),
    )


def _assign_tag_keys(examples: Sequence[Example]) -> tuple[list[Example], dict[str, str]]:
    """Replace the most frequent tags with TAG_KEYS. Return the examples and the tags' names."""
    tag_counts = Counter(tag for example in examples for tag in sorted(example.tags))
    frequent_tags = [tag for tag, _ in tag_counts.most_common(len(TAG_KEYS))]
    tag_names = dict(zip(TAG_KEYS, frequent_tags, strict=False))
    converted = []
    for example in examples:
        keys = frozenset(key for key, name in tag_names.items() if name in example.tags)
        converted.append(replace(example, tags=keys))
    return converted, tag_names


def _find_most_frequent_recipient(examples: Iterable[Example]) -> str:
    address_counts = Counter(
        address.lower()
        for example in examples
        for _, address in getaddresses([example.recipients])
        if address
    )
    return max(address_counts, key=address_counts.__getitem__, default="me@example.org")
