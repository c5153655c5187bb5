"""Simulates users with different filing habits on real mail, to fit the calibrator on."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from bench.fit.episodes import (
    POST_SCAN_LENGTH,
    Episode,
    Messages,
    create_cold_start_episodes,
    create_few_folder_episodes,
    find_trash_start,
)
from bench.inbox import learn_in_scan_order
from swiftfile import INBOX, TRASH, Document, Filer
from swiftfile.evaluate.corpus import LabeledMessage

BACKLOG_SCENARIO_COUNT = 252
# The numbers of a backlog's newest messages, and of its older ones, that are ranked.
NEWEST_QUERY_COUNT = 120
OLDER_QUERY_COUNT = 120

type Queries = Iterator[LabeledMessage[Document]]
"""A generator that trains a filer, and yields each message to be ranked at that point."""


class Scenario(NamedTuple):
    kind: str
    run: Callable[[Filer], Queries]


# Each kind's share of the loss. An empty Inbox usually means that its owner files everything.
LOSS_WEIGHTS = {
    "all is filed": 0.12,
    "just scanned": 0.1,
    "cold start": 0.04,
    "deleting": 0.25,
    "emptied Trash": 0.06,
    "early deleting": 0.03,
    "full Inbox": 0.36,
    "Inbox unknown": 0.04,
}


def create_scenarios(stream: Messages) -> Iterator[Scenario]:
    """`stream` has a mailbox's filed and deleted mail."""
    random = Random(len(stream))
    filed = [message for message in stream if message.folder != TRASH]
    folders = sorted({message.folder for message in filed})

    def create_online_scenario(kind: str, episode: Episode, expunge_interval: int = 0) -> Scenario:
        return Scenario(kind, partial(_run_online, episode, expunge_interval))

    yield create_online_scenario("all is filed", Episode(filed))
    for share in (0.15, 0.25, 0.35, 0.5, 0.7, 0.9):
        count = int(share * len(filed))
        queries = filed[count : count + POST_SCAN_LENGTH]
        yield Scenario("just scanned", partial(_run_after_scan, filed[:count], queries))
    for episode in (*create_cold_start_episodes(filed), *create_few_folder_episodes(filed, random)):
        yield create_online_scenario("cold start", episode)

    trash_start = find_trash_start(stream)
    if trash_start is not None:
        episode = Episode(stream, skipped_count=trash_start)
        yield create_online_scenario("deleting", episode)
        yield create_online_scenario("deleting", Episode(stream[trash_start:][::-1]))
        unfiled_folders = set(random.sample(folders, len(folders) // 3))
        partly_filed = _relabel_folders(stream, unfiled_folders, INBOX)
        yield create_online_scenario("deleting", episode._replace(messages=partly_filed))
        for expunge_interval in (1, 100):
            yield create_online_scenario("emptied Trash", episode, expunge_interval)

    for episode in create_few_folder_episodes(filed, random):
        # One of the folders serves as a Trash that is emptied early and often.
        folder = random.choice(sorted({message.folder for message in episode.messages}))
        messages = _relabel_folders(episode.messages, {folder}, TRASH)
        expunge_interval = random.choice([1, 10])
        yield create_online_scenario(
            "early deleting", episode._replace(messages=messages), expunge_interval
        )

    for number in range(BACKLOG_SCENARIO_COUNT):
        is_inbox_learned = number % 7 != 0
        run = partial(_run_backlog, stream, Random(random.getrandbits(32)), is_inbox_learned)
        yield Scenario("full Inbox" if is_inbox_learned else "Inbox unknown", run)


def _relabel_folders(messages: Messages, folders: set[str], new_folder: str) -> Messages:
    return [
        message._replace(folder=new_folder) if message.folder in folders else message
        for message in messages
    ]


def _run_after_scan(scanned: Messages, queries: Messages, filer: Filer) -> Queries:
    learn_in_scan_order(filer, scanned)
    yield from queries


def _run_online(episode: Episode, expunge_interval: int, filer: Filer) -> Queries:
    """Rank and then learn each message. Empty the Trash at `expunge_interval`, unless that is 0."""
    learn_in_scan_order(filer, episode.messages[: episode.scanned_count])
    for index, message in enumerate(episode.messages[episode.scanned_count :]):
        if index >= episode.skipped_count:
            yield message
        filer.learn(message.mail, message.folder)
        if expunge_interval and index % expunge_interval == 0:
            for key in sorted(filer.keys(TRASH)):
                filer.expunge(key)


def _run_backlog(stream: Messages, random: Random, is_inbox_learned: bool, filer: Filer) -> Queries:
    """Simulate a user who has only some of the folders, and a backlog in the Inbox."""
    messages, user_folders = _select_mail_and_folders(stream, random, is_inbox_learned)
    if not messages:
        return
    processed_messages, inbox = _partition_messages(messages, user_folders, random)
    scanned_count = max(0, len(processed_messages) - random.choice([0, 0, 10, 100]))
    learn_in_scan_order(filer, processed_messages[:scanned_count])
    for message in processed_messages[scanned_count:]:
        filer.learn(message.mail, message.folder)
    if is_inbox_learned:
        learn_in_scan_order(filer, [message._replace(folder=INBOX) for message in inbox])
        older = inbox[:-NEWEST_QUERY_COUNT]
        yield from random.sample(older, min(len(older), OLDER_QUERY_COUNT))
    yield from inbox[-NEWEST_QUERY_COUNT:]


def _select_mail_and_folders(
    stream: Messages, random: Random, allows_many_folders: bool
) -> tuple[Messages, list[str]]:
    """Return a random period of `stream`, and the folders that the simulated user has."""
    messages = stream
    if random.random() >= 0.3:
        messages = [message for message in stream if message.folder != TRASH]
    length = random.choice([100, 300, 800, 1500, 1500, 2500])
    end = random.randint(min(length, len(messages)), len(messages))
    messages = messages[max(0, end - length) : end]
    sizes = Counter(message.folder for message in messages if message.folder != TRASH)
    if not sizes:
        return [], []

    folder_counts = [1, 1, 1, 2, 2, 3, 3, 5, 5, 8, 15, 100] if allows_many_folders else [1, 2, 3]
    folder_count = random.choice(folder_counts)
    # A random order that is weighted by size. Some users leave their largest folder's mail unfiled.
    shuffled_folders = sorted(sizes, key=lambda folder: -(random.random() ** (1 / sizes[folder])))
    excluded = max(sizes, key=sizes.__getitem__) if random.random() < 0.3 else None
    user_folders = [folder for folder in shuffled_folders if folder != excluded][:folder_count]
    # For one user in ten, mail for these folders stops early, while other mail continues.
    cutoff = len(messages) * random.choice(9 * [1] + [0.3])
    messages = [
        message
        for index, message in enumerate(messages)
        if index < cutoff or message.folder not in user_folders
    ]
    return messages, user_folders


def _partition_messages(
    messages: Messages, user_folders: list[str], random: Random
) -> tuple[Messages, Messages]:
    """Return the mail that the user has filed or deleted, and the mail that is in the Inbox."""
    sizes = Counter(message.folder for message in messages)
    backlog_share = random.choice(2 * [0.05, 0.1, 0.2, 0.2, 0.3] + [0.8])
    is_backlog_per_folder = random.random() < 0.5
    left_in_inbox_share = random.choice([0, 0, 0, 0, 0.03, 0.1, 0.3])
    # Of the mail that has no folder: the shares that never arrive, and that are deleted.
    omitted_share = random.choice([0, 0, 0, 0, 0.5, 0.9, 1])
    deleted_share = random.choice([0, 0, 0, 0, 0.5, 0.95])

    processed_messages = []
    inbox = []
    seen_counts = Counter[str]()
    for index, message in enumerate(messages):
        relative_position = index / len(messages)
        if message.folder in user_folders:
            if is_backlog_per_folder:
                relative_position = seen_counts[message.folder] / sizes[message.folder]
            seen_counts[message.folder] += 1
        elif random.random() < omitted_share:
            continue
        elif message.folder != TRASH:
            message = message._replace(folder=TRASH if random.random() < deleted_share else INBOX)
        is_backlog = relative_position >= 1 - backlog_share
        if message.folder == INBOX or is_backlog or random.random() < left_in_inbox_share:
            inbox.append(message)
        else:
            processed_messages.append(message)
    return processed_messages, inbox
