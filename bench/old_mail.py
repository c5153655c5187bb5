"""The effect of moving old mail to a new folder on the suggestions for unrelated new mail."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from bench.mailboxes import Group
from bench.measure import build_table_with_mean
from swiftfile import Document, Filer
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_mean, compute_percentage
from swiftfile.evaluate.tables import Table

NEWEST_MESSAGE_COUNT = 2000
LEARNED_SHARES = (0.5, 0.7, 0.9)
TEST_MESSAGE_COUNT = 80


class Reorganisation(NamedTuple):
    """Which messages of the third largest folder are moved, and how."""

    messages: slice
    new_folder_count: int = 1
    is_batch: bool = False


REORGANISATIONS = {
    "none": Reorganisation(slice(0)),
    "oldest 40": Reorganisation(slice(40)),
    "oldest 200": Reorganisation(slice(200)),
    "to 3 folders": Reorganisation(slice(200), new_folder_count=3),
    "newest 40": Reorganisation(slice(-40, None), is_batch=True),
}


def benchmark_moving_old_mail(group: Group, repeat: int) -> Iterator[Table]:
    if not group.filed:
        return
    rows = {}
    for mailbox in group.filed:
        messages = mailbox.documents[-NEWEST_MESSAGE_COUNT:]
        rows[mailbox.name] = [
            compute_mean(_measure_accuracy(messages, share, moved) for share in LEARNED_SHARES)
            for moved in REORGANISATIONS.values()
        ]
    yield build_table_with_mean(
        f"Moving old mail, {group.name}: the first button by the messages moved, in per cent",
        dict.fromkeys(REORGANISATIONS, 1),
        rows,
        f"Scored on the next {TEST_MESSAGE_COUNT} messages, without those of the source folder.",
    )


def _measure_accuracy(
    messages: Sequence[LabeledMessage[Document]],
    learned_share: float,
    reorganisation: Reorganisation,
) -> Percentage:
    learned_count = int(learned_share * len(messages))
    learned = messages[:learned_count]
    filer = Filer()
    for message in learned:
        filer.learn(message.mail, message.folder)
    folder_sizes = Counter(message.folder for message in learned)
    source, _ = folder_sizes.most_common(3)[-1]

    in_source = [message.mail for message in learned if message.folder == source]
    with filer.batch() if reorganisation.is_batch else nullcontext():
        for index, document in enumerate(in_source[reorganisation.messages]):
            filer.forget(document, source)
            filer.learn(document, f"Moved{index % reorganisation.new_folder_count}")

    hits = [
        filer.suggest(message.mail)[0].folder == message.folder
        for message in messages[learned_count : learned_count + TEST_MESSAGE_COUNT]
        if message.folder != source and message.folder in folder_sizes
    ]
    return compute_percentage(sum(hits), len(hits))
