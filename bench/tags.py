"""Tag accuracy: against Vowpal Wabbit, with the simulated reader, and after one stray tag."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from random import Random
from statistics import fmean

from bench.mailboxes import Group, Mailbox
from bench.measure import build_table_with_mean, time_learners
from bench.peers import VowpalWabbitTagger
from swiftfile import Document, Tagger
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_mean, format_number
from swiftfile.evaluate.tables import Table
from swiftfile.evaluate.tags import (
    ONLINE,
    POLICY_LABELS,
    SWEEP_THRESHOLDS,
    WARMUP_MESSAGE_COUNT,
    PolicyResults,
    TagCounts,
    compute_gap_closed,
    run_policy,
    simulate_interactions,
)
from swiftfile.feedback import DEFAULT_POLICY, DEFAULT_THRESHOLD

TARGET_EFS = (0.2, 0.5, 0.8)
STARTS_PER_REPEAT = 2
STRAY_WINDOW_SIZE = 300


def benchmark_against_baseline(group: Group, repeat: int) -> Iterator[Table]:
    if group.tagged:
        yield build_table_with_mean(
            f"Tags, {group.name}: every message taught, from raw bytes, best time of {repeat}",
            {"micro F1": 1, "VW micro F1": 1, "messages/s": 0, "VW messages/s": 0}
            | {"ratio": 2, "ratio in CPU time": 2},
            {mailbox.name: _compare_with_baseline(mailbox, repeat) for mailbox in group.tagged},
            f"The first {WARMUP_MESSAGE_COUNT} messages are not scored.",
        )


def _compare_with_baseline(mailbox: Mailbox, repeat: int) -> list[Percentage]:
    factories: dict[str, Callable[[], AbstractContextManager[Tagger | VowpalWabbitTagger]]] = {
        "swiftfile": Tagger,
        "baseline": partial(VowpalWabbitTagger, len(mailbox.tags)),
    }
    f1_scores, durations = time_learners(factories, partial(_predict_and_learn, mailbox), repeat)
    duration, baseline = durations["swiftfile"], durations["baseline"]
    rates = [len(mailbox.raw) / duration.wall, len(mailbox.raw) / baseline.wall]
    ratios = [baseline.wall / duration.wall, baseline.cpu / duration.cpu]
    return [*f1_scores.values(), *rates, *ratios]


def _predict_and_learn(mailbox: Mailbox, tagger: Tagger | VowpalWabbitTagger) -> Percentage:
    counts = TagCounts()
    for index, (raw, _, tags) in enumerate(mailbox.raw):
        if index >= WARMUP_MESSAGE_COUNT:
            counts.add(tagger.suggest(raw), tags)
        tagger.learn(raw, tags)
    return counts.f1


def _run_readers(
    mailbox: Mailbox,
    policy: str,
    target: float,
    reader_count: int,
    threshold: int = DEFAULT_THRESHOLD,
) -> list[PolicyResults]:
    """Return the results of each simulated reader. The Online policy needs no reader."""
    messages = mailbox.documents
    return [
        run_policy(messages, simulate_interactions(messages, target, seed), policy, threshold)
        for seed in range(1 if policy == ONLINE else reader_count)
    ]


def benchmark_simulated_reader(group: Group, repeat: int) -> Iterator[Table]:
    rows = {}
    for mailbox in group.tagged:
        runs = {
            (policy, target): _run_readers(mailbox, policy, target, repeat)
            for target in TARGET_EFS
            for policy in ("noif", DEFAULT_POLICY)
        }
        (online,) = _run_readers(mailbox, ONLINE, 0.5, repeat)
        pairs = zip(runs["noif", 0.5], runs[DEFAULT_POLICY, 0.5], strict=True)
        rows[mailbox.name] = [
            compute_mean(compute_gap_closed(noif, default, online) for noif, default in pairs),
            *(compute_mean(run.f1 for run in readers) for readers in runs.values()),
        ]
    if rows:
        names = (POLICY_LABELS["noif"], POLICY_LABELS[DEFAULT_POLICY])
        yield build_table_with_mean(
            f"Tags, {group.name}: mean of {repeat} simulated readers, in per cent",
            {"gap closed": 1} | {f"{name} {target}": 1 for target in TARGET_EFS for name in names},
            rows,
            f"Gap closed: in mistakes from NoIF to Online, by {names[1]} at TargetEF 0.5 and "
            f"threshold {DEFAULT_THRESHOLD}. The other columns are micro F1 at each TargetEF.",
        )


def benchmark_policies(group: Group, repeat: int) -> Iterator[Table]:
    if not group.tagged:
        return
    rows = []
    for policy, label in POLICY_LABELS.items():
        runs = [
            run for mailbox in group.tagged for run in _run_readers(mailbox, policy, 0.5, repeat)
        ]
        rows.append(
            [
                label,
                format_number(fmean(run.mistakes for run in runs), 0),
                format_number(compute_mean(run.precision for run in runs)),
                format_number(compute_mean(run.recall for run in runs)),
                format_number(compute_mean(run.f1 for run in runs)),
                format_number(fmean(sum(run.examples.values()) for run in runs), 0),
                format_number(compute_mean(run.confirmed_right for run in runs)),
            ]
        )
    yield Table(
        f"Tags, {group.name}: mean of the mailboxes and {repeat} simulated readers, TargetEF 0.5",
        ["policy", "mistakes", "precision", "recall", "micro F1", "examples", "confirmed rightly"],
        rows,
    )


def benchmark_thresholds(group: Group, repeat: int) -> Iterator[Table]:
    if not group.tagged:
        return
    rows = []
    for threshold in SWEEP_THRESHOLDS:
        row = [str(threshold)]
        for target in TARGET_EFS:
            runs = [
                run
                for mailbox in group.tagged
                for run in _run_readers(mailbox, DEFAULT_POLICY, target, repeat, threshold)
            ]
            row += [
                format_number(fmean(run.mistakes for run in runs), 0),
                format_number(compute_mean(run.f1 for run in runs)),
            ]
        rows.append(row)
    yield Table(
        f"Tags, {group.name}: {POLICY_LABELS[DEFAULT_POLICY]} by threshold and TargetEF, "
        f"mean of the mailboxes and {repeat} simulated readers",
        [
            "threshold",
            *(f"{name} {target}" for target in TARGET_EFS for name in ("mistakes", "F1")),
        ],
        rows,
    )


def benchmark_stray_tag(group: Group, repeat: int) -> Iterator[Table]:
    """Simulate a user who tags one message, and then reads on without looking at the chips."""
    start_count = STARTS_PER_REPEAT * repeat
    windows = []
    for mailbox in group.filed:
        last_start = len(mailbox.documents) - STRAY_WINDOW_SIZE
        for number in range(start_count if last_start > 0 else 0):
            start = number * last_start // start_count
            windows.append(mailbox.documents[start : start + 1 + STRAY_WINDOW_SIZE])
    if not windows:
        return
    rows = []
    for response_count, label in enumerate(
        ("ignores every chip", "answers one, then ignores them")
    ):
        chip_counts = [
            _count_stray_chips(messages, response_count, Random(seed))
            for seed, messages in enumerate(windows)
        ]
        same_folder_counts, other_folder_counts = zip(*chip_counts, strict=True)
        means = fmean(other_folder_counts), fmean(same_folder_counts)
        rows.append([label, str(max(other_folder_counts)), *map(format_number, means)])
    yield Table(
        f"One stray tag, {group.name}: chips on the next {STRAY_WINDOW_SIZE} messages, "
        f"from {len(windows)} starts",
        ["the reader", "other folders, worst", "other folders, mean", "its own folder, mean"],
        rows,
        "A random half of the messages is read often enough to confirm its chips.",
    )


def _count_stray_chips(
    messages: Sequence[LabeledMessage[Document]], response_count: int, random: Random
) -> tuple[int, int]:
    """Tag the first message. Return the chip counts on later mail of its folder, and elsewhere."""
    tagger = Tagger()
    stray, *later_messages = messages
    tagger.learn(stray.mail, {"$label1"})
    chip_is_in_folder = []
    for mail, folder, _ in later_messages:
        if suggested := tagger.suggest(mail):
            chip_is_in_folder.append(folder == stray.folder)
        if suggested and len(chip_is_in_folder) <= response_count:
            tagger.correct(mail, "$label1", folder == stray.folder)
        elif random.random() < 0.5:
            tagger.learn(mail, suggested, implicit=True)
    return chip_is_in_folder.count(True), chip_is_in_folder.count(False)
