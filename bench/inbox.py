"""Benchmarks on all incoming mail: deleted mail too, a user with few folders, and the first day."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from bench.mailboxes import Group, Mailbox
from bench.peers import VowpalWabbitFiler
from swiftfile import INBOX, TRASH, Document, Filer
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.inbox import (
    InboxPrediction,
    InboxResults,
    compute_scored_mask,
    predict_message,
    replay_inbox,
)
from swiftfile.evaluate.percentages import compute_mean, compute_percentage, format_number
from swiftfile.evaluate.tables import Table

Messages = Sequence[LabeledMessage[Document]]
FilerFactory = Callable[[Mailbox], Filer]
"""`bench fit` passes a factory that gives each mailbox the weights that were fitted without it."""

FEW_FOLDERS_MESSAGE_COUNT = 1500
FEW_FOLDERS_COUNTS = (1, 2, 3, 5)
BACKLOG_FRACTION = 0.2
DAY_ONE_TRAINING_FRACTIONS = (0.4, 0.6, 0.8)
DAY_ONE_TEST_COUNT = 80
PROBABILITY_BIN_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.96, 1.001)

_DAY_ONE_CRITERIA: dict[str, Callable[[InboxPrediction], bool]] = {
    "1 button": lambda prediction: prediction.is_in_top(1),
    "3 buttons": lambda prediction: prediction.is_in_top(3),
    "rightly ticked": lambda prediction: prediction.is_confident and prediction.is_in_top(1),
    "wrongly ticked": lambda prediction: prediction.is_confident and not prediction.is_in_top(1),
}


def create_default_filer(_: Mailbox) -> Filer:
    return Filer()


def benchmark_inbox(
    group: Group, repeat: int, create_filer: FilerFactory = create_default_filer
) -> Iterator[Table]:
    """Yield the tables for the whole Inbox, few folders, day one, and probability calibration."""
    if not group.filed:
        return
    predictions_by_mailbox = {
        mailbox.name: replay_inbox(create_filer(mailbox), mailbox.stream) for mailbox in group.filed
    }
    predictions_by_folder_count = {
        folder_count: _concatenate(
            _predict_with_few_folders(create_filer(mailbox), mailbox, folder_count)
            for mailbox in group.filed
        )
        for folder_count in FEW_FOLDERS_COUNTS
    }
    if any(predictions_by_mailbox.values()):
        yield _build_whole_inbox_table(group, predictions_by_mailbox)
    yield _build_few_folders_table(group, predictions_by_folder_count)
    yield _build_day_one_table(group, create_filer)
    yield _build_calibration_table(
        group,
        {
            "whole Inbox": _concatenate(predictions_by_mailbox.values()),
            "few folders": _concatenate(predictions_by_folder_count.values()),
        },
    )


def learn_in_scan_order(filer: Filer, messages: Messages) -> None:
    """Learn `messages` as the add-on's scan does: folder by folder, and newest first."""
    for message in sorted(messages, key=lambda message: (message.folder, -message.mail.date)):
        filer.learn(message.mail, message.folder, chosen=False)


def _predict_with_few_folders(
    filer: Filer, mailbox: Mailbox, folder_count: int
) -> list[InboxPrediction]:
    """Simulate a user with `folder_count` folders, scan their mail, and predict their Inbox.

    The folders are the largest after the first. The newest BACKLOG_FRACTION of each is still in
    the Inbox, and has that folder as its label. All other mail is in the Inbox, labeled INBOX.
    """
    messages = mailbox.documents[-FEW_FOLDERS_MESSAGE_COUNT:]
    folder_sizes = Counter(message.folder for message in messages)
    remaining_backlog_sizes = {
        folder: round(BACKLOG_FRACTION * size)
        for folder, size in folder_sizes.most_common(folder_count + 1)[1:]
    }
    filed_messages = []
    inbox_messages = []
    for message in reversed(messages):
        if message.folder not in remaining_backlog_sizes:
            inbox_messages.append(message._replace(folder=INBOX))
        elif remaining_backlog_sizes[message.folder]:
            remaining_backlog_sizes[message.folder] -= 1
            inbox_messages.append(message)
        else:
            filed_messages.append(message)
    scanned_messages = filed_messages[::-1]
    scanned_messages += [message._replace(folder=INBOX) for message in reversed(inbox_messages)]
    learn_in_scan_order(filer, scanned_messages)
    return [predict_message(filer, message) for message in inbox_messages]


def _predict_day_one(
    filer: Filer, messages: Messages, training_fraction: float, is_scanned: bool
) -> list[InboxPrediction]:
    """Learn the oldest `training_fraction`, and predict the next messages without learning them."""
    training_count = int(training_fraction * len(messages))
    if is_scanned:
        learn_in_scan_order(filer, messages[:training_count])
    else:
        for message in messages[:training_count]:
            filer.learn(message.mail, message.folder)
    known_folders = filer.folders()
    test_messages = messages[training_count : training_count + DAY_ONE_TEST_COUNT]
    return [
        predict_message(filer, message)
        for message in test_messages
        if message.folder in known_folders
    ]


def _replay_baseline(mailbox: Mailbox) -> list[InboxPrediction]:
    """Replay with Vowpal Wabbit. TRASH is one more class, and takes none of the three buttons."""
    predictions = []
    messages = mailbox.parse_filed_and_deleted()
    with VowpalWabbitFiler(len(mailbox.folders) + 1) as baseline:
        for message, is_scored in zip(messages, compute_scored_mask(mailbox.stream), strict=True):
            if is_scored:
                ranking = baseline.suggest(message.mail, 4)
                buttons = [suggestion for suggestion in ranking if suggestion.folder != TRASH][:3]
                likeliest = ranking[0] if ranking else None
                predictions.append(InboxPrediction(message.folder, buttons, likeliest))
            baseline.learn(message.mail, message.folder)
    return predictions


def _concatenate(runs: Iterable[list[InboxPrediction]]) -> list[InboxPrediction]:
    return list(chain.from_iterable(runs))


def _build_whole_inbox_table(group: Group, runs: Mapping[str, list[InboxPrediction]]) -> Table:
    def format_row(name: str, predictions: list[InboxPrediction], is_calibrated: bool) -> list[str]:
        results = InboxResults.from_predictions(predictions)
        values = [results.unfiled, results.likeliest, results.top3]
        values += [results.ticked, results.ticked_right] if is_calibrated else [None, None]
        return [name, f"{results.scored:,}", *map(format_number, values)]

    rows = [
        format_row(name, predictions, is_calibrated=True)
        for name, predictions in {**runs, "**together**": _concatenate(runs.values())}.items()
        if predictions
    ]
    baseline_predictions = _concatenate(
        _replay_baseline(mailbox) for mailbox in group.filed if runs[mailbox.name]
    )
    rows.append(format_row("Vowpal Wabbit", baseline_predictions, is_calibrated=False))
    return Table(
        f"The whole Inbox, {group.name}: filed and deleted mail in date order, in per cent",
        ["mailbox", "scored", "deleted", "likeliest right", "on a button", "ticked", "ticks right"],
        rows,
        "On a button, and ticked: of the filed mail.",
    )


def _build_few_folders_table(group: Group, runs: Mapping[int, list[InboxPrediction]]) -> Table:
    rows = []
    for folder_count, predictions in runs.items():
        confident = [prediction for prediction in predictions if prediction.is_confident]
        correct_count = sum(prediction.is_in_top(1) for prediction in confident)
        backlog_count = sum(prediction.is_filed for prediction in predictions)
        error_rate = compute_percentage(len(confident) - correct_count, len(predictions))
        recall = compute_percentage(correct_count, backlog_count)
        precision = compute_percentage(correct_count, len(confident))
        cells = [format_number(error_rate, 2), format_number(recall), format_number(precision)]
        rows.append([str(folder_count), *cells])
    return Table(
        f"Few folders, {group.name}: the Inbox after a scan, all mailboxes together, in per cent",
        ["folders", "Inbox wrongly ticked", "backlog rightly ticked", "ticks right"],
        rows,
    )


def _build_day_one_table(group: Group, create_filer: FilerFactory) -> Table:
    rows = []
    for label, is_scanned in (("scanned", True), ("watched", False)):
        runs = [
            _predict_day_one(create_filer(mailbox), mailbox.documents, fraction, is_scanned)
            for mailbox in group.filed
            for fraction in DAY_ONE_TRAINING_FRACTIONS
        ]
        row = [label]
        for criterion in _DAY_ONE_CRITERIA.values():
            percentages = [compute_percentage(sum(map(criterion, run)), len(run)) for run in runs]
            row.append(format_number(compute_mean(percentages)))
        rows.append(row)
    return Table(
        f"Day one, {group.name}: the next {DAY_ONE_TEST_COUNT} messages at once, in per cent",
        ["earlier mail", *_DAY_ONE_CRITERIA],
        rows,
    )


def _build_calibration_table(group: Group, runs: Mapping[str, list[InboxPrediction]]) -> Table:
    rows = []
    for low, high in pairwise(PROBABILITY_BIN_EDGES):
        row = [f"{100 * low:.0f} to {100 * high:.0f}"]
        for predictions in runs.values():
            row += _format_calibration_bin(predictions, low, high)
        rows.append(row)
    return Table(
        f"Probabilities, {group.name}: how often the likeliest outcome is right, in per cent",
        ["probability", *(column for name in runs for column in (name, "stated", "right"))],
        rows,
    )


def _format_calibration_bin(
    predictions: Iterable[InboxPrediction], low: float, high: float
) -> list[str]:
    """Return the count, mean probability and accuracy of the likeliest outcomes in [low, high)."""
    probabilities = []
    correct_count = 0
    for prediction in predictions:
        if prediction.likeliest and low <= prediction.likeliest.probability < high:
            probabilities.append(prediction.likeliest.probability)
            correct_count += prediction.is_likeliest_correct
    mean_probability = compute_percentage(sum(probabilities), len(probabilities))
    accuracy = compute_percentage(correct_count, len(probabilities))
    return [f"{len(probabilities):,}", format_number(mean_probability), format_number(accuracy)]
