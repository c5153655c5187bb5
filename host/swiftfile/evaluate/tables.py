"""Formats the results as tables of strings, which both the terminal and the report display."""

from dataclasses import astuple
from typing import NamedTuple

from swiftfile.evaluate.auto_filing import AutoFilingResults
from swiftfile.evaluate.folders import RANKER_LABELS, Accuracy, FolderResults, RankerResults
from swiftfile.evaluate.inbox import MIN_MESSAGES_PER_MONTH, InboxResults
from swiftfile.evaluate.percentages import Percentage, format_message_count, format_number
from swiftfile.evaluate.tags import POLICY_LABELS, TagResults


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    """Text to display below the table."""


def build_overview_table(
    accuracy: Accuracy, inbox: InboxResults | None, auto_filing: AutoFilingResults
) -> Table:
    """Return the headline metrics, each with its sample size."""
    metrics = [
        ("The first button is the right folder", accuracy.top1, accuracy.scored),
        ("One of the three is the right folder", accuracy.top3, accuracy.scored),
        (
            "Automatic filing handles a message that you filed",
            auto_filing.coverage,
            auto_filing.filed,
        ),
        ("An automatic filing is right", auto_filing.precision, auto_filing.auto_filed),
    ]
    note = (
        "Each message was predicted from earlier mail only. Automatic filing is the rule "
        "“SwiftFile is sure” for all folders, with half of its mistakes corrected."
    )
    if inbox:
        metrics += [
            ("Filing, deleting or archiving is predicted", inbox.likeliest, inbox.scored),
            ("Triage ticks a message that you filed", inbox.ticked, inbox.filed),
            ("A tick is right", inbox.ticked_right, inbox.confident),
        ]
        note += (
            f" The last three rows cover only the months with at least {MIN_MESSAGES_PER_MONTH} "
            "filed messages, and as many deleted or archived ones."
        )
    return Table(
        title="On your mail",
        header=["How often", "Per cent", "Of messages"],
        rows=[[label, format_number(value), f"{count:,}"] for label, value, count in metrics],
        note=note,
    )


def build_accuracy_table(results: FolderResults) -> Table:
    """Return a table with one row for each metric and one column for each ranker."""
    columns = [_get_ranker_metrics(ranker) for ranker in results.rankers.values()]
    ranker_labels = [RANKER_LABELS[name] for name in results.rankers]
    rows = []
    for metric_label in columns[0]:
        cells = [format_number(column[metric_label]) for column in columns]
        rows.append([metric_label, *cells])
    return Table(
        title=f"The SwiftFile paper's experiments: {results.messages:,} filed messages in "
        f"{results.folders:,} folders",
        header=["Right folder on a button, in per cent", *ranker_labels],
        rows=rows,
        note="Three buttons, unless noted. A replay predicts each message in date order, then "
        "learns it. It does not score a folder's first message, unless noted.",
    )


def _get_ranker_metrics(results: RankerResults) -> dict[str, Percentage]:
    return {
        "Replay, one button": results.replay.top1,
        "Replay": results.replay.top3,
        "  with each folder's first message": results.replay_with_new_folders.top3,
        "  first fifty messages": results.first_fifty.top3,
        "  a folder's second message": results.second_message.top3,
        "  moving average, lowest": results.moving_average.minimum,
        "Learning only every thirty messages": results.periodic.top3,
        "  second message": results.periodic_second_message.top3,
        "Filing in sittings of thirty": results.sittings.top3,
        "Static 70/30, one button": results.static["top1"],
        "Static 70/30": results.static["top3"],
    }


def build_moving_average_table(results: FolderResults) -> Table:
    rows = []
    for name, ranker in results.rankers.items():
        rows.append([RANKER_LABELS[name], *map(format_number, astuple(ranker.moving_average))])
    return Table(
        title="Moving average after the first fifty messages",
        header=["Per cent", "Minimum", "Maximum", "Mean", "Standard deviation"],
        rows=rows,
    )


def format_tag_summary(results: TagResults) -> str:
    policy = results.policies["ifwsif"]
    scored_text = format_message_count(len(policy.cumulative_mistakes))
    if policy.precision is None:
        return f"SwiftFile would have suggested no tag for {scored_text}."
    return (
        f"For {scored_text}, {format_number(policy.precision, 0)}% of the tags that SwiftFile "
        f"suggested would have been right, and it would have found "
        f"{format_number(policy.recall, 0)}% of yours."
    )


def build_policy_table(results: TagResults) -> Table:
    rows = []
    for name, policy in results.policies.items():
        percentages = (policy.precision, policy.recall, policy.f1, results.gap_closed[name])
        rows.append([POLICY_LABELS[name], f"{policy.mistakes:,}", *map(format_number, percentages)])
    return Table(
        title=f"{results.messages:,} messages with {results.tags:,} tags, simulated reader",
        header=["Policy", "Mistakes", "Precision", "Recall", "F1", "Gap closed"],
        rows=rows,
        note=f"TargetEF {results.target_ef:g}, threshold {results.threshold}. A mistake is a "
        "wrong or missing tag. The gap is in mistakes, from NoIF to Online. Shares are in per "
        "cent.",
    )


def build_example_table(results: TagResults) -> Table:
    rows = []
    for name, policy in results.policies.items():
        example_counts = [f"{count:,}" for count in policy.examples.values()]
        rows.append([POLICY_LABELS[name], *example_counts, format_number(policy.confirmed_right)])
    return Table(
        title="Training examples by origin",
        header=["Policy", "Taught", "Corrections", "Tag change", "Events", "Confirmed rightly"],
        rows=rows,
        note="Corrections teach the corrected tags alone. A tag change, or more events than the "
        "threshold, confirms all of a message's tags.",
    )


def build_sweep_table(results: TagResults) -> Table:
    rows = [
        [
            str(point.threshold),
            f"{point.mistakes:,}",
            format_number(point.f1),
            f"{point.implicit_examples:,}",
            format_number(point.implicit_right),
        ]
        for point in results.sweep
    ]
    return Table(
        title="IFwSIF by threshold",
        header=["Threshold", "Mistakes", "F1", "Confirmed by events", "Rightly"],
        rows=rows,
    )
