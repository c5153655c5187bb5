"""The folder experiments of Segal and Kephart, "Incremental Learning in SwiftFile"."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from random import Random
from statistics import pstdev
from typing import NamedTuple

from swiftfile import Document, Filer
from swiftfile.evaluate.auto_filing import AutoFilingResults, replay_auto_filing
from swiftfile.evaluate.baseline import MostUsedBaseline
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.curves import compute_cumulative_accuracy, compute_moving_average
from swiftfile.evaluate.inbox import InboxResults, replay_inbox
from swiftfile.evaluate.percentages import (
    Percentage,
    compute_mean,
    format_message_count,
    format_number,
)
from swiftfile.evaluate.replay import (
    BATCH_SIZE,
    FolderLearner,
    RankingResult,
    compute_accuracy,
    exclude_first_messages,
    replay_messages,
    run_static_split,
    select_second_messages,
    shuffle_within_batches,
)
from swiftfile.outcomes import outcome_of

STATIC_RUN_COUNT = 10
MAX_SUGGESTION_COUNT = 5
COLD_START_MESSAGE_COUNT = 50
MAX_CONFUSIONS = 10

type _LearnerFactory = Callable[[], AbstractContextManager[FolderLearner[Document]]]
type _Experiment = Callable[[FolderLearner[Document]], list[RankingResult]]

_LEARNER_FACTORIES: dict[str, _LearnerFactory] = {
    "default": Filer,
    "aim": lambda: Filer(ranker="aim"),
    "most_used": lambda: nullcontext(MostUsedBaseline()),
}
RANKER_LABELS = {"default": "SwiftFile", "aim": "AIM alone", "most_used": "Most used"}
RUN_COUNT = len(_LEARNER_FACTORIES) * (STATIC_RUN_COUNT + 3) - 1
"""The static runs and three replays for each ranker, less the replay that the headline provides."""


@dataclass(frozen=True)
class Accuracy:
    scored: int
    """The number of scored messages."""
    top1: Percentage
    top3: Percentage

    @classmethod
    def from_results(cls, results: Sequence[RankingResult]) -> Accuracy:
        return cls(len(results), compute_accuracy(results, 1), compute_accuracy(results, 3))


@dataclass(frozen=True)
class SummaryStatistics:
    minimum: Percentage
    maximum: Percentage
    mean: Percentage
    deviation: Percentage
    """The population standard deviation."""

    @classmethod
    def from_curve(cls, curve: Sequence[Percentage]) -> SummaryStatistics:
        values = [value for value in curve if value is not None]
        if not values:
            return cls(None, None, None, None)
        return cls(min(values), max(values), compute_mean(values), round(pstdev(values), 2))


@dataclass(frozen=True)
class Curves:
    """Top-3 accuracy after each message."""

    cumulative: list[Percentage]
    moving_average: list[Percentage]
    periodic_cumulative: list[Percentage]


@dataclass(frozen=True)
class Confusion:
    """`count` messages belonged in `folder`, but their first suggestion was `suggested`."""

    folder: str
    suggested: str
    count: int


@dataclass(frozen=True)
class RankerResults:
    """The results of all experiments for one ranker."""

    static: dict[str, Percentage]
    """Mean accuracy on random train/test splits, with the keys "top1" to "top5"."""
    replay: Accuracy
    """Incremental learning in date order, without each folder's first message."""
    replay_with_new_folders: Accuracy
    """The same replay, with each folder's first message counted as a miss."""
    first_fifty: Accuracy
    second_message: Accuracy
    """The same replay, scored only on each folder's second message."""
    moving_average: SummaryStatistics
    """Excludes the first COLD_START_MESSAGE_COUNT messages."""
    periodic: Accuracy
    """A replay that learns only after every BATCH_SIZE messages."""
    periodic_second_message: Accuracy
    sittings: Accuracy
    """An incremental replay in which each batch of BATCH_SIZE messages is shuffled."""
    confusions: list[Confusion]
    curves: Curves


@dataclass(frozen=True)
class FolderResults:
    """The output of `swiftfile evaluate folders`."""

    summary: str
    inbox: InboxResults | None
    """None if no month has enough filed mail and enough deleted or archived mail."""
    auto_filing: AutoFilingResults
    messages: int
    """The number of filed messages."""
    folders: int
    """The number of folders."""
    seed: int
    replay: Accuracy
    """A copy of `rankers["default"].replay`."""
    rankers: dict[str, RankerResults]
    folder_creations: list[int]
    """The 1-based index of each folder's first message."""


class Headline(NamedTuple):
    """The replays of the default ranker that the summary and the overview need."""

    filed_messages: Sequence[LabeledMessage[Document]]
    replay_results: list[RankingResult]
    """One result for each of `filed_messages`."""
    inbox_results: InboxResults | None
    auto_filing: AutoFilingResults

    @property
    def accuracy(self) -> Accuracy:
        return Accuracy.from_results(exclude_first_messages(self.replay_results))

    def format_summary(self) -> str:
        accuracy = self.accuracy
        if not accuracy.scored:
            return "No folder has a second message, so there is nothing to judge SwiftFile by."
        return (
            "SwiftFile would have had the right folder on its first button for "
            f"{format_number(accuracy.top1, 0)}% of {format_message_count(accuracy.scored)} that "
            f"you filed, and on one of its three for {format_number(accuracy.top3, 0)}%."
        )


def compute_headline(messages: Sequence[LabeledMessage[Document]], seed: int = 0) -> Headline:
    """Replay all `messages`, and only the filed ones. A `folder` may be TRASH or ARCHIVE."""
    predictions = replay_inbox(Filer(), messages)
    inbox_results = InboxResults.from_predictions(predictions) if predictions else None
    filed_messages = [message for message in messages if not outcome_of(message.folder)]
    return Headline(
        filed_messages,
        replay_messages(Filer(), filed_messages),
        inbox_results,
        replay_auto_filing(Filer(), messages, seed),
    )


def evaluate_folders(
    headline: Headline, seed: int = 0, on_run_finished: Callable[[], None] = lambda: None
) -> FolderResults:
    """Run every experiment for every ranker. `on_run_finished` is called RUN_COUNT times."""
    messages = headline.filed_messages
    rankers = {}
    for name, create_learner in _LEARNER_FACTORIES.items():
        cached_replay = headline.replay_results if name == "default" else None
        rankers[name] = _evaluate_ranker(
            create_learner, messages, seed, on_run_finished, cached_replay
        )
    first_index_by_folder: dict[str, int] = {}
    for index, message in enumerate(messages, 1):
        first_index_by_folder.setdefault(message.folder, index)
    return FolderResults(
        summary=headline.format_summary(),
        inbox=headline.inbox_results,
        auto_filing=headline.auto_filing,
        messages=len(messages),
        folders=len(first_index_by_folder),
        seed=seed,
        replay=rankers["default"].replay,
        rankers=rankers,
        folder_creations=list(first_index_by_folder.values()),
    )


def _evaluate_ranker(
    create_learner: _LearnerFactory,
    messages: Sequence[LabeledMessage[Document]],
    seed: int,
    on_run_finished: Callable[[], None],
    cached_replay: list[RankingResult] | None,
) -> RankerResults:
    def run_experiment(experiment: _Experiment) -> list[RankingResult]:
        with create_learner() as learner:
            results = experiment(learner)
        on_run_finished()
        return results

    random = Random(seed)
    static_runs = [
        run_experiment(
            lambda learner: run_static_split(learner, messages, random, MAX_SUGGESTION_COUNT)
        )
        for _ in range(STATIC_RUN_COUNT)
    ]
    static_accuracy = {
        f"top{count}": compute_mean(compute_accuracy(results, count) for results in static_runs)
        for count in range(1, MAX_SUGGESTION_COUNT + 1)
    }
    incremental = cached_replay or run_experiment(
        lambda learner: replay_messages(learner, messages)
    )
    periodic = run_experiment(
        lambda learner: replay_messages(learner, messages, batch_size=BATCH_SIZE)
    )
    shuffled = run_experiment(
        lambda learner: replay_messages(learner, shuffle_within_batches(messages, random))
    )
    cold_start = incremental[:COLD_START_MESSAGE_COUNT]
    moving_average = compute_moving_average(incremental)
    return RankerResults(
        static=static_accuracy,
        replay=Accuracy.from_results(exclude_first_messages(incremental)),
        replay_with_new_folders=Accuracy.from_results(incremental),
        first_fifty=Accuracy.from_results(exclude_first_messages(cold_start)),
        second_message=Accuracy.from_results(select_second_messages(incremental)),
        moving_average=SummaryStatistics.from_curve(moving_average[COLD_START_MESSAGE_COUNT:]),
        periodic=Accuracy.from_results(exclude_first_messages(periodic)),
        periodic_second_message=Accuracy.from_results(select_second_messages(periodic)),
        sittings=Accuracy.from_results(exclude_first_messages(shuffled)),
        confusions=_find_top_confusions(incremental),
        curves=Curves(
            cumulative=compute_cumulative_accuracy(incremental),
            moving_average=moving_average,
            periodic_cumulative=compute_cumulative_accuracy(periodic),
        ),
    )


def _find_top_confusions(results: Sequence[RankingResult]) -> list[Confusion]:
    pair_counts: Counter[tuple[str, str]] = Counter()
    for result in exclude_first_messages(results):
        if result.top_suggestion and result.rank != 1:
            pair_counts[result.folder, result.top_suggestion.folder] += 1
    return [
        Confusion(true_folder, suggested_folder, count)
        for (true_folder, suggested_folder), count in pair_counts.most_common(MAX_CONFUSIONS)
    ]
