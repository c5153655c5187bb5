"""The predictions of one run, and the figures that are computed from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.accuracy.scenario import Example, Scenario
from swiftfile import INBOX, TRASH, Document, Tagger
from swiftfile.evaluate.percentages import Percentage, compute_percentage
from swiftfile.evaluate.tags import TagCounts


@dataclass(frozen=True)
class Prediction:
    """What was suggested for one message."""

    folders: Sequence[str]
    """Up to three folders, in the order of the buttons."""
    likeliest: str | None
    """The first folder, or TRASH if deleting is more probable."""
    tags: frozenset[str]


@dataclass(frozen=True)
class RunResult:
    after_scan: Sequence[Prediction]
    """For each message of the scenario's backlog."""
    during_use: Sequence[Prediction]
    """For each of the scenario's interactions."""
    explicit_example_count: int
    implicit_example_count: int


def build_result(
    scenario: Scenario,
    after_scan: Sequence[Prediction],
    during_use: Sequence[Prediction],
    tagger: Tagger,
) -> RunResult:
    """Combine the predictions with the number of examples that `tagger` has from feedback."""
    origins = []
    for example in scenario.new_examples:
        if learned := tagger.example(Document.of(example.raw).key):
            origins.append(learned.origin)
    return RunResult(after_scan, during_use, origins.count("explicit"), origins.count("implicit"))


def compute_scores(scenario: Scenario, result: RunResult) -> dict[str, Percentage]:
    """Return each figure of both periods in per cent, by its row label."""
    periods = {
        "after the scan": _score_period(scenario.backlog, result.after_scan),
        "during use": _score_period(scenario.new_examples, result.during_use),
    }
    return {
        f"{period}: {name}": score
        for period, scores in periods.items()
        for name, score in scores.items()
    }


def _score_period(
    examples: Sequence[Example], predictions: Sequence[Prediction]
) -> dict[str, Percentage]:
    filed_count = first_button_count = any_button_count = 0
    moved_count = likeliest_count = 0
    tag_counts = TagCounts()
    for example, prediction in zip(examples, predictions, strict=True):
        if example.is_filed:
            filed_count += 1
            first_button_count += example.folder in prediction.folders[:1]
            any_button_count += example.folder in prediction.folders
        if example.folder != INBOX:
            moved_count += 1
            likeliest_count += example.folder == prediction.likeliest
        # Nobody tags mail that they delete, so its true tags are unknown.
        if example.folder != TRASH:
            tag_counts.add(prediction.tags, example.tags)
    return {
        "first button": compute_percentage(first_button_count, filed_count),
        "three buttons": compute_percentage(any_button_count, filed_count),
        "likeliest outcome": compute_percentage(likeliest_count, moved_count),
        "tag F1": tag_counts.f1,
    }


def compute_agreement(result: RunResult, reference: RunResult) -> dict[str, Percentage]:
    """Return the share of all messages for which two runs suggested the same, in per cent."""
    predictions = [*result.after_scan, *result.during_use]
    expected_predictions = [*reference.after_scan, *reference.during_use]
    same_button_count = same_chips_count = 0
    for actual, expected in zip(predictions, expected_predictions, strict=True):
        same_button_count += actual.folders[:1] == expected.folders[:1]
        same_chips_count += actual.tags == expected.tags
    return {
        "same first button as the API": compute_percentage(same_button_count, len(predictions)),
        "same chips as the API": compute_percentage(same_chips_count, len(predictions)),
    }
