"""Reorganising: finding messages that were planted in a wrong folder, and completing a split."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from bench.mailboxes import Group, Mailbox
from bench.measure import build_table_with_mean
from swiftfile import Document, Filer, Misfiled
from swiftfile.evaluate.percentages import compute_mean, compute_percentage
from swiftfile.evaluate.tables import Table
from swiftfile.filer import MISFILED_THRESHOLD
from swiftfile.mail.parser import parse_message

NEWEST_MESSAGE_COUNT = 2000
PLANTED_SHARE = 0.02
FOLD_COUNT = 5

PAIR_COUNT = 20
MIN_FOLDER_SIZE = 20
MOVED_COUNTS = (3, 5, 10)
SCALE_FACTOR = 10


class FolderPair(NamedTuple):
    """Two real folders that are merged under the name `old_folder`, and then split again."""

    old_folder: str
    new_folder: str
    documents: list[Document]
    """Those of both folders, in date order."""
    topic_indexes: list[int]
    """The indexes in `documents` of the messages that belong in `new_folder`."""


def plant_misfiled(true_folders: Sequence[str], random: Random) -> list[str]:
    """Return `true_folders` with PLANTED_SHARE of them replaced by a random other folder."""
    names = sorted(set(true_folders))
    folders = list(true_folders)
    for index in random.sample(range(len(folders)), round(PLANTED_SHARE * len(folders))):
        folders[index] = random.choice([name for name in names if name != folders[index]])
    return folders


def draw_folder_pairs(
    documents: Sequence[Document], folders: Sequence[str], count: int, random: Random
) -> Iterator[FolderPair]:
    """Yield `count` random pairs of folders with MIN_FOLDER_SIZE messages or more."""
    names = [name for name, size in Counter(folders).items() if size >= MIN_FOLDER_SIZE]
    for _ in range(count if len(names) > 1 else 0):
        yield merge_folders(documents, folders, *random.sample(names, 2))


def merge_folders(
    documents: Sequence[Document], folders: Sequence[str], old_folder: str, new_folder: str
) -> FolderPair:
    indexes = [index for index, name in enumerate(folders) if name in (old_folder, new_folder)]
    topic_indexes = [
        position for position, index in enumerate(indexes) if folders[index] == new_folder
    ]
    pair_documents = [documents[index] for index in indexes]
    return FolderPair(old_folder, new_folder, pair_documents, topic_indexes)


def find_planted_keys(
    documents: Sequence[Document], true_folders: Sequence[str], folders: Sequence[str]
) -> set[int]:
    rows = zip(documents, true_folders, folders, strict=True)
    return {document.key for document, true_folder, folder in rows if folder != true_folder}


def score_proposals(results: Sequence[Misfiled], expected_keys: set[int]) -> list[float | None]:
    """Return the precision and the recall of those `results` that triage lists."""
    listed_keys = {result.key for result in results if result.probability >= MISFILED_THRESHOLD}
    hit_count = len(listed_keys & expected_keys)
    return [compute_percentage(hit_count, len(keys)) for keys in (listed_keys, expected_keys)]


def benchmark_misfiled(group: Group, repeat: int) -> Iterator[Table]:
    if not group.filed:
        return
    rows = {}
    for mailbox in group.filed:
        runs = [_measure_planted(mailbox, Random(seed)) for seed in range(repeat)]
        means = [compute_mean(column) for column in zip(*runs, strict=True)]
        rows[mailbox.name] = [*means, _measure_listed_share(mailbox)]
    yield build_table_with_mean(
        f"Misfiled mail, {group.name}: the share of listed messages that were planted, in per cent",
        {"SwiftFile": 1, "linear SVM": 1, "SVM's CPU time": 1, "triage lists, none planted": 1},
        rows,
        f"{PLANTED_SHARE:.0%} of the newest {NEWEST_MESSAGE_COUNT:,} messages are planted, and as "
        "many are listed. The SVM's time is a multiple of SwiftFile's, both without parsing.",
    )
    yield _measure_scaling(group, repeat)


def benchmark_splits(group: Group, repeat: int) -> Iterator[Table]:
    if not group.filed:
        return
    rows = {mailbox.name: _measure_splits(mailbox) for mailbox in group.filed}
    columns = [f"{name}, {count}" for count in MOVED_COUNTS for name in ("precision", "recall")]
    yield build_table_with_mean(
        f"Splitting a folder, {group.name}: by the number of messages moved, in per cent",
        dict.fromkeys(columns, 1),
        rows,
        f"The mean of {PAIR_COUNT} random pairs of folders, each merged and then split.",
    )


def _scan_messages(documents: Sequence[Document], folders: Sequence[str]) -> Filer:
    filer = Filer(rehearse=False)
    for document, folder in zip(documents, folders, strict=True):
        filer.learn(document, folder, chosen=False)
    return filer


def _measure_planted(mailbox: Mailbox, random: Random) -> list[float | None]:
    messages = mailbox.documents[-NEWEST_MESSAGE_COUNT:]
    documents = [message.mail for message in messages]
    true_folders = [message.folder for message in messages]
    folders = plant_misfiled(true_folders, random)
    planted_keys = find_planted_keys(documents, true_folders, folders)
    count = len(planted_keys)

    filer = _scan_messages(documents, folders)
    start_time = time.process_time()
    listed_keys = {result.key for result in filer.find_misfiled(count)}
    duration = time.process_time() - start_time

    raw_messages = [message.mail for message in mailbox.raw[-NEWEST_MESSAGE_COUNT:]]
    peer_indexes, peer_duration = _rank_by_svm(raw_messages, folders)
    peer_keys = {documents[index].key for index in peer_indexes[:count]}
    return [
        compute_percentage(len(listed_keys & planted_keys), count),
        compute_percentage(len(peer_keys & planted_keys), count),
        peer_duration / duration,
    ]


def _rank_by_svm(raw_messages: Sequence[bytes], folders: Sequence[str]) -> tuple[list[int], float]:
    """Return the message indexes by their cross-validated margin, and the SVM's CPU time."""
    texts = [
        f"{message.sender} {message.to} {message.cc} {message.subject} {message.body}"
        for message in map(parse_message, raw_messages)
    ]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    labels = np.array(folders)
    margins = np.full(len(labels), np.inf)
    start_time = time.process_time()
    for training, test in KFold(FOLD_COUNT, shuffle=True, random_state=0).split(vectors):
        classifier = LinearSVC(random_state=0).fit(vectors[training], labels[training])
        scores = classifier.decision_function(vectors[test])
        if scores.ndim == 1:
            scores = np.stack([-scores, scores], axis=1)
        for index, row in zip(test, scores, strict=True):
            is_own = classifier.classes_ == labels[index]
            if is_own.any():
                margins[index] = row[is_own][0] - row[~is_own].max()
    return np.argsort(margins).tolist(), time.process_time() - start_time


def _measure_listed_share(mailbox: Mailbox) -> float | None:
    """Return the percentage of the mail that triage lists if it is left as its owner filed it."""
    messages = mailbox.documents[-NEWEST_MESSAGE_COUNT:]
    filer = _scan_messages([each.mail for each in messages], [each.folder for each in messages])
    results = filer.find_misfiled(len(messages))
    listed_count = sum(result.probability >= MISFILED_THRESHOLD for result in results)
    return compute_percentage(listed_count, len(messages))


def _measure_scaling(group: Group, repeat: int) -> Table:
    """Compare a search of all the group's mail, as one mailbox, with one of every tenth message."""
    messages = sorted(
        (
            (message.mail, f"{mailbox.name}/{message.folder}")
            for mailbox in group.filed
            for message in mailbox.documents
        ),
        key=lambda pair: pair[0].date,
    )
    samples = messages[::SCALE_FACTOR], messages
    filers = [_scan_messages(*zip(*sample, strict=True)) for sample in samples]
    runs = [[_time_search(filer) for filer in filers] for _ in range(repeat)]
    durations = [min(column) for column in zip(*runs, strict=True)]
    rows = [
        [f"{len(sample):,}", f"{duration:.2f}", f"{duration / durations[0]:.1f}"]
        for sample, duration in zip(samples, durations, strict=True)
    ]
    title = f"Misfiled mail, {group.name}: the CPU time of a search"
    return Table(title, ["messages", "seconds", "ratio"], rows)


def _time_search(filer: Filer) -> float:
    start_time = time.process_time()
    filer.find_misfiled(100)
    return time.process_time() - start_time


def _measure_splits(mailbox: Mailbox) -> list[float | None]:
    """The rest of the mailbox is left out. The new folder's name gives no hint of its topic."""
    random = Random(0)
    documents = [message.mail for message in mailbox.documents]
    folders = [message.folder for message in mailbox.documents]
    rows = []
    for pair in draw_folder_pairs(documents, folders, PAIR_COUNT, random):
        filer = _scan_messages(pair.documents, [pair.old_folder] * len(pair.documents))
        topic = [pair.documents[index] for index in pair.topic_indexes]
        random.shuffle(topic)
        row = []
        for moved_count in MOVED_COUNTS:
            for document in topic[:moved_count]:
                filer.forget(document, pair.old_folder)
                filer.learn(document, "New folder")
            results = filer.find_misfiled(len(pair.documents), folder=pair.old_folder)
            row += score_proposals(results, {document.key for document in topic[moved_count:]})
        rows.append(row)
    return [compute_mean(column) for column in zip(*rows, strict=True)]
