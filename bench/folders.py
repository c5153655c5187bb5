"""Benchmarks of folder suggestions on filed mail: accuracy, speed and the order of learning."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from bench.inbox import FilerFactory, create_default_filer
from bench.mailboxes import Group, Mailbox
from bench.measure import Row, build_table_with_mean, time_learners
from bench.peers import VowpalWabbitFiler
from swiftfile import SURE, Document, Filer
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.folders import (
    RANKER_LABELS,
    RankerResults,
    compute_headline,
    evaluate_folders,
)
from swiftfile.evaluate.percentages import (
    Percentage,
    compute_mean,
    compute_percentage,
    format_number,
)
from swiftfile.evaluate.replay import (
    FolderLearner,
    RankingResult,
    compute_accuracy,
    exclude_first_messages,
    predict_and_learn,
    replay_messages,
    score_rankings,
    select_second_messages,
    shuffle_within_batches,
)
from swiftfile.evaluate.tables import Table
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

type _LearnerFactories[MailT] = dict[
    str, Callable[[], AbstractContextManager[FolderLearner[MailT]]]
]

_BUTTON_COUNTS = (1, 3)
_ACCURACY_COLUMNS = ("1 button", "3 buttons", "2nd message")
_PAPER_METRICS: dict[str, Callable[[RankerResults], Percentage]] = {
    "static, one button": lambda results: results.static["top1"],
    "static": lambda results: results.static["top3"],
    "replay, one button": lambda results: results.replay.top1,
    "replay": lambda results: results.replay.top3,
    "replay with messages that open a folder": lambda results: results.replay_with_new_folders.top3,
    "first fifty": lambda results: results.first_fifty.top3,
    "moving average, minimum": lambda results: results.moving_average.minimum,
    "second message": lambda results: results.second_message.top3,
    "periodic": lambda results: results.periodic.top3,
    "periodic, second message": lambda results: results.periodic_second_message.top3,
    "sittings": lambda results: results.sittings.top3,
}


def benchmark_against_baseline(group: Group, repeat: int) -> Iterator[Table]:
    """Compare the accuracy and the throughput of SwiftFile and Vowpal Wabbit in a replay."""
    if not group.filed:
        return
    accuracy_rows = {}
    rate_rows = {}
    for mailbox in group.filed:
        accuracy_rows[mailbox.name], rate_rows[mailbox.name] = _compare_on_bytes(mailbox, repeat)
    yield build_table_with_mean(
        f"Folders, {group.name}: accuracy in date-ordered replay, in per cent",
        dict.fromkeys([*_ACCURACY_COLUMNS, *(f"VW {name}" for name in _ACCURACY_COLUMNS)], 1),
        accuracy_rows,
        "A folder's first message is not scored; its second is scored with three buttons. "
        "The starting weights were fitted on the seven Enron mailboxes: for those, "
        "`./build.sh bench fit` gives figures with each mailbox left out.",
    )
    yield build_table_with_mean(
        f"Folders, {group.name}: suggest plus learn from raw bytes, best of {repeat}",
        {
            "messages/s": 0,
            "VW messages/s": 0,
            "ratio": 2,
            "ratio in CPU time": 2,
            "on disk, messages/s": 0,
            "disk / memory": 2,
        },
        rate_rows,
    )
    yield build_table_with_mean(
        f"Folders, {group.name}: suggest plus learn on parsed messages, best of {repeat}",
        {"messages/s": 0, "VW messages/s": 0, "ratio in CPU time": 2},
        {mailbox.name: _compare_on_parsed_messages(mailbox, repeat) for mailbox in group.filed},
    )


def _compare_on_bytes(mailbox: Mailbox, repeat: int) -> tuple[Row, Row]:
    """Return a row of accuracies and a row of rates, whose times include parsing."""
    messages = mailbox.raw
    factories: _LearnerFactories[bytes] = {
        "memory": Filer,
        "baseline": partial(VowpalWabbitFiler, len(mailbox.folders)),
        "disk": _open_temporary_filer,
    }
    rankings, durations = time_learners(
        factories, lambda learner: predict_and_learn(learner, messages), repeat
    )
    accuracies = [
        *_compute_accuracy_columns(score_rankings(rankings["memory"], messages)),
        *_compute_accuracy_columns(score_rankings(rankings["baseline"], messages)),
    ]
    memory, baseline, disk = durations.values()
    rates = [
        len(messages) / memory.wall,
        len(messages) / baseline.wall,
        baseline.wall / memory.wall,
        baseline.cpu / memory.cpu,
        len(messages) / disk.wall,
        memory.wall / disk.wall,
    ]
    return accuracies, rates


def _compare_on_parsed_messages(mailbox: Mailbox, repeat: int) -> Row:
    messages = [
        LabeledMessage(parse_message(raw), folder, tags) for raw, folder, tags in mailbox.raw
    ]
    factories: _LearnerFactories[Message] = {
        "memory": Filer,
        "baseline": partial(VowpalWabbitFiler, len(mailbox.folders)),
    }
    _, durations = time_learners(
        factories, lambda learner: predict_and_learn(learner, messages), repeat
    )
    memory, baseline = durations.values()
    return [len(messages) / memory.cpu, len(messages) / baseline.cpu, baseline.cpu / memory.cpu]


@contextmanager
def _open_temporary_filer() -> Iterator[Filer]:
    with TemporaryDirectory() as directory, Filer(Path(directory) / "store") as filer:
        yield filer


def _compute_accuracy_columns(results: Sequence[RankingResult]) -> Row:
    """Return the values of _ACCURACY_COLUMNS."""
    second_message_accuracy = compute_accuracy(select_second_messages(results), 3)
    return [*_compute_button_accuracies(results), second_message_accuracy]


def _compute_button_accuracies(results: Sequence[RankingResult]) -> Row:
    scored_results = exclude_first_messages(results)
    return [compute_accuracy(scored_results, count) for count in _BUTTON_COUNTS]


def _replay_with_new_filer(
    messages: Sequence[LabeledMessage[Document]], scanned: Sequence[LabeledMessage[Document]] = ()
) -> list[RankingResult]:
    with Filer() as filer:
        return replay_messages(filer, messages, scanned=scanned)


def benchmark_learning_orders(group: Group, repeat: int) -> Iterator[Table]:
    """Compare date order with shuffled batches, and learning each filing with learning a scan."""
    rows = {}
    for mailbox in group.filed:
        messages = mailbox.documents
        half = len(messages) // 2
        date_order_results = _replay_with_new_filer(messages)
        runs = (
            date_order_results,
            _replay_with_new_filer(shuffle_within_batches(messages, Random(0))),
            date_order_results[half:],
            _replay_with_new_filer(messages[half:], scanned=messages[:half][::-1]),
        )
        rows[mailbox.name] = [value for run in runs for value in _compute_button_accuracies(run)]
    if rows:
        orders = ("date order", "sittings", "watched", "scanned")
        yield build_table_with_mean(
            f"Folders, {group.name}: other ways of filing, with 1 and 3 buttons, in per cent",
            {f"{order}, {count}": 1 for order in orders for count in _BUTTON_COUNTS},
            rows,
            "Sittings: thirty messages at a time, in random order. Watched and scanned: the newer "
            "half, after the older half was learned filing by filing, or by a scan, newest first.",
        )


def benchmark_filed_mail(
    group: Group, repeat: int, create_filer: FilerFactory = create_default_filer
) -> Iterator[Table]:
    """Measure accuracy, and the coverage and precision of confident suggestions, in a replay."""
    rows = {}
    for mailbox in group.filed:
        results = replay_messages(create_filer(mailbox), mailbox.documents)
        confident_results = [
            result
            for result in results
            if result.top_suggestion and result.top_suggestion.probability >= SURE
        ]
        coverage = compute_percentage(len(confident_results), len(results))
        precision = compute_accuracy(confident_results, 1)
        rows[mailbox.name] = [*_compute_accuracy_columns(results), coverage, precision]
    if rows:
        yield build_table_with_mean(
            f"Filed mail alone, {group.name}: date-ordered replay, in per cent",
            dict.fromkeys([*_ACCURACY_COLUMNS, "ticked", "ticks right"], 1),
            rows,
            f"Ticked: a probability of {SURE} or more. Messages that open a folder count too.",
        )


def benchmark_paper_experiments(group: Group, repeat: int) -> Iterator[Table]:
    """Run the experiments of Segal and Kephart with each ranker, and average over mailboxes."""
    if not group.filed:
        return
    mailbox_results = [
        evaluate_folders(compute_headline(mailbox.documents)).rankers for mailbox in group.filed
    ]
    rows = []
    for label, get_metric in _PAPER_METRICS.items():
        row = [label]
        for ranker in RANKER_LABELS:
            mean = compute_mean(get_metric(results[ranker]) for results in mailbox_results)
            row.append(format_number(mean))
        rows.append(row)
    yield Table(
        f"Folders, {group.name}: the paper's experiments, mean of the mailboxes, in per cent",
        ["three buttons, unless noted", *RANKER_LABELS.values()],
        rows,
    )
