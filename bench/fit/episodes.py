"""Cuts a mailbox into episodes: sequences of messages that a new model learns from the start."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from swiftfile import TRASH, Document
from swiftfile.evaluate.corpus import LabeledMessage

type Messages = Sequence[LabeledMessage[Document]]

COLD_START_LENGTH = 45
SMALL_EPISODE_COUNT = 30
# After this many filings, a scanned mailbox behaves like one that was learned filing by filing.
POST_SCAN_LENGTH = 150
# The Trash covers only a few months of each mailbox, so its samples are weighted up.
TRASH_WEIGHT = 2


class Episode(NamedTuple):
    messages: Messages
    scanned_count: int = 0
    """This many first messages are learned as by a scan. The rest are explicit examples."""
    untagged_share: float = 1
    """The share of the untagged messages that the tagger learns."""
    skipped_count: int = 0
    """This many first messages give no sample, because another episode covers them."""
    weight: float = 1
    is_replayed: bool = True
    """Whether the scanned messages are replayed before the first explicit example."""


def find_trash_start(messages: Messages) -> int | None:
    """Return the index from which the Trash is complete, ignoring its oldest 2% as outliers."""
    indexes = [index for index, message in enumerate(messages) if message.folder == TRASH]
    return indexes[len(indexes) // 50] if indexes else None


def create_cold_start_episodes(messages: Messages) -> Iterator[Episode]:
    """Simulate a new user at several points of the mailbox. Every second one starts with a scan."""
    starts = range(COLD_START_LENGTH, len(messages), len(messages) // 8 + 1)
    for number, start in enumerate(starts):
        scanned_count = COLD_START_LENGTH // 3 if number % 2 else 0
        yield Episode(messages[start : start + COLD_START_LENGTH], scanned_count)


def create_few_folder_episodes(messages: Messages, random: Random) -> Iterator[Episode]:
    """Simulate users with two to five folders, of which one may have nearly all the mail."""
    folders = sorted({message.folder for message in messages})
    if len(folders) < 5:
        return
    for _ in range(SMALL_EPISODE_COUNT):
        kept = {random.choice(messages).folder, *random.sample(folders, random.randint(1, 4))}
        subset = [message for message in messages if message.folder in kept]
        end = random.randrange(len(subset)) + COLD_START_LENGTH // 2
        subset = subset[max(0, end - 3 * COLD_START_LENGTH) : end]
        yield Episode(subset, max(0, len(subset) - COLD_START_LENGTH // 2))


def create_folder_episodes(stream: Messages) -> Iterator[Episode]:
    """`stream` has a mailbox's filed and deleted mail."""
    filed = [message for message in stream if message.folder != TRASH]
    yield Episode(filed)
    yield Episode(filed[::-1])
    trash_start = find_trash_start(stream)
    if trash_start is not None:
        yield Episode(stream, skipped_count=trash_start, weight=TRASH_WEIGHT)
        yield Episode(stream[trash_start:][::-1])
    yield from create_cold_start_episodes(filed)
    yield from create_few_folder_episodes(filed, Random(len(filed)))
    for share in (0.3, 0.6, 0.9):
        scanned_count = int(share * len(filed))
        messages = filed[: scanned_count + POST_SCAN_LENGTH]
        for is_replayed in (True, False):
            yield Episode(messages, scanned_count, is_replayed=is_replayed)


def create_tag_episodes(messages: Messages, random: Random) -> Iterator[Episode]:
    """Tagged mail is scarce, so for a mailbox without tags, groups of folders serve as tags."""
    yield from _create_first_tag_episodes(messages, random)
    yield from _create_few_topic_episodes(messages, random)
    if not any(message.tags for message in messages):
        messages = _tag_by_folder_groups(messages, random)
    yield Episode(messages)
    yield from create_cold_start_episodes(messages)
    yield Episode(messages[: len(messages) // 2 + POST_SCAN_LENGTH], len(messages) // 2)


def _tag_by_folder_groups(messages: Messages, random: Random) -> Messages:
    folders = sorted({message.folder for message in messages})
    group_sizes = [1] * 6 + [2, len(folders) // 6 + 1, len(folders) // 3]
    folders_by_tag = {}
    for number, size in enumerate(group_sizes):
        group = random.sample(folders, max(1, min(size, len(folders))))
        folders_by_tag[group[0] if len(group) == 1 else str(number)] = group
    tagged = []
    for message in messages:
        tags = frozenset(tag for tag, group in folders_by_tag.items() if message.folder in group)
        tagged.append(message._replace(tags=tags))
    return tagged


def _create_first_tag_episodes(messages: Messages, random: Random) -> Iterator[Episode]:
    """Simulate a user's first tag, for which there are few or no negative examples."""
    indexes_by_folder: dict[str, list[int]] = {}
    for index, message in enumerate(messages):
        indexes_by_folder.setdefault(message.folder, []).append(index)
    if len(indexes_by_folder) < 2:
        return
    for folder in random.choices(sorted(indexes_by_folder), k=SMALL_EPISODE_COUNT):
        start = random.choice(indexes_by_folder[folder])
        tagged = [
            message._replace(tags=frozenset(["tag"] if message.folder == folder else []))
            for message in messages[start : start + COLD_START_LENGTH]
        ]
        yield Episode(tagged, scanned_count=1, untagged_share=random.choice([0, 0, 0.1, 0.3]))


def _create_few_topic_episodes(messages: Messages, random: Random) -> Iterator[Episode]:
    """Simulate a few messages on two to four topics, of which all but one have a tag."""
    folders = sorted({message.folder for message in messages})
    if len(folders) < 4:
        return
    for _ in range(SMALL_EPISODE_COUNT):
        subset = []
        for number, folder in enumerate(random.sample(folders, random.randint(2, 4))):
            in_folder = [message for message in messages if message.folder == folder]
            start = random.randrange(len(in_folder))
            tags = frozenset([str(number)] if number else [])
            subset += [message._replace(tags=tags) for message in in_folder[start : start + 6]]
        yield Episode(random.sample(subset, len(subset)), random.choice([0, 4]))
