"""Measures the accuracy that a first scan loses by downloading only the newest message bodies."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.mailboxes import Mailbox, find_groups
from bench.measure import print_table
from swiftfile import Document, Filer
from swiftfile.evaluate.inbox import InboxPrediction, predict_message
from swiftfile.evaluate.tables import Table
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message


class DownloadPolicy(NamedTuple):
    """Downloads the newest `fraction` of each folder, up to `max_count` messages."""

    fraction: float
    max_count: int | None = None


POLICIES = {
    "every message": DownloadPolicy(1.0),
    # This is the policy of the add-on's body backfill.
    "each folder's newest 30%, up to 100": DownloadPolicy(0.3, 100),
    "headers only": DownloadPolicy(0.0),
}
SCANNED_FRACTIONS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
TEST_COUNT = 80
ENVELOPE_FIELDS = ("key", "date", "sender", "to", "cc", "subject", "message_id")


def build_envelope_document(raw: bytes) -> Document:
    """Return a document of only the fields that Thunderbird has without a download."""
    message = parse_message(raw)
    return Document.of(Message(**{name: getattr(message, name) for name in ENVELOPE_FIELDS}))


def select_downloads(folders: Sequence[str], policy: DownloadPolicy) -> set[int]:
    """Return the indexes of the messages to download, given their `folders` in date order."""
    indexes_by_folder = defaultdict(list)
    for index, folder in enumerate(folders):
        indexes_by_folder[folder].append(index)
    selected: set[int] = set()
    for indexes in indexes_by_folder.values():
        newest_first = indexes[::-1]
        selected.update(newest_first[: round(policy.fraction * len(indexes))][: policy.max_count])
    return selected


def measure_policy(mailboxes: list[Mailbox], policy: DownloadPolicy) -> list[str]:
    """Return the percentage of downloaded messages, and the top-1 and top-3 accuracy."""
    scanned_count = download_count = 0
    predictions: list[InboxPrediction] = []
    for mailbox in mailboxes:
        messages = mailbox.documents
        envelopes = [build_envelope_document(message.mail) for message in mailbox.raw]
        for fraction in SCANNED_FRACTIONS:
            end = int(fraction * len(messages))
            downloads = select_downloads([message.folder for message in messages[:end]], policy)
            scanned_count += end
            download_count += len(downloads)
            filer = Filer()
            for index, message in enumerate(messages[:end]):
                document = message.mail if index in downloads else envelopes[index]
                filer.learn(document, message.folder, chosen=False)
            known_folders = filer.folders()
            for message in messages[end : end + TEST_COUNT]:
                if message.folder in known_folders:
                    predictions.append(predict_message(filer, message))
    fractions = [download_count / scanned_count]
    for button_count in 1, 3:
        hit_count = sum(prediction.is_in_top(button_count) for prediction in predictions)
        fractions.append(hit_count / len(predictions))
    return [f"{100 * fraction:.1f}" for fraction in fractions]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./build.sh bench bodies", description=__doc__)
    parser.add_argument("directory", metavar="DIR", type=Path, help="a mailbox, or mailboxes")
    groups = find_groups(parser.parse_args().directory)
    mailboxes = [mailbox for group in groups for mailbox in group.filed]
    rows = [[label, *measure_policy(mailboxes, policy)] for label, policy in POLICIES.items()]
    note = (
        f"In per cent. The oldest 30% to 90% of each mailbox is scanned, and the next {TEST_COUNT} "
        "messages are predicted without learning, except those for a folder that has no mail yet."
    )
    print_table(Table("Text read", ["", "read", "one button", "three buttons"], rows, note))


if __name__ == "__main__":
    main()
