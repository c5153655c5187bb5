"""The tag experiments of Sorower, Slater and Dietterich (2015), with a simulated reader."""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from random import Random

from swiftfile import Document, Tagger
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_percentage
from swiftfile.evaluate.simulated_reader import Interaction, simulate_reader
from swiftfile.feedback import (
    DEFAULT_POLICY,
    DEFAULT_THRESHOLD,
    POLICIES,
    Evidence,
    Origin,
    apply_decision,
)

WARMUP_MESSAGE_COUNT = 60
"""This many messages are learned with their true tags before scoring starts."""
ONLINE = "online"
"""The upper bound: a policy that receives the true tags of every message."""
POLICY_LABELS = {name: policy.label for name, policy in POLICIES.items()} | {ONLINE: "Online"}
SWEEP_THRESHOLDS = (1, 2, 3, 4, 5, 6, 8, 10)
RUN_COUNT = len(POLICY_LABELS) + len(SWEEP_THRESHOLDS)


@dataclass
class TagCounts:
    """Confusion counts, summed over all tags and messages. The metrics are micro-averages."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    cumulative_mistakes: list[int] = field(default_factory=list)
    """The value of `mistake_count` after each message."""

    def add(self, predicted_tags: Set[str], true_tags: Set[str]) -> None:
        correct_count = len(predicted_tags & true_tags)
        self.true_positives += correct_count
        self.false_positives += len(predicted_tags) - correct_count
        self.false_negatives += len(true_tags) - correct_count
        self.cumulative_mistakes.append(self.mistake_count)

    @property
    def mistake_count(self) -> int:
        return self.false_positives + self.false_negatives

    @property
    def precision(self) -> Percentage:
        return compute_percentage(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> Percentage:
        return compute_percentage(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> Percentage:
        numerator = 2 * self.true_positives
        return compute_percentage(numerator, numerator + self.mistake_count)


@dataclass(frozen=True)
class PolicyResults:
    mistakes: int
    """The number of false positives and false negatives."""
    precision: Percentage
    recall: Percentage
    f1: Percentage
    examples: dict[str, int]
    """The number of training examples by origin. "taught" counts those given their true tags."""
    confirmed_right: Percentage
    """The percentage of "simple" and "implicit" examples whose tags were the true tags."""
    implicit_right: Percentage
    """The same percentage for "implicit" examples only."""
    cumulative_mistakes: list[int]


@dataclass(frozen=True)
class SweepPoint:
    """The results of the default policy at one event count threshold."""

    threshold: int
    mistakes: int
    f1: Percentage
    implicit_examples: int
    implicit_right: Percentage


@dataclass(frozen=True)
class TagResults:
    """The output of `swiftfile evaluate tags`."""

    messages: int
    """The number of messages, including the warm-up."""
    tags: int
    """The number of distinct tags."""
    seed: int
    target_ef: float
    threshold: int
    policies: dict[str, PolicyResults]
    gap_closed: dict[str, Percentage]
    """The result of `compute_gap_closed` for each policy."""
    sweep: list[SweepPoint]
    simulated: bool = True


def drop_leading_untagged(
    messages: Sequence[LabeledMessage[Document]],
) -> Sequence[LabeledMessage[Document]]:
    """Remove the messages before the first tagged one, when the user did not use tags yet."""
    for index, message in enumerate(messages):
        if message.tags:
            return messages[index:]
    return []


def evaluate_tags(
    messages: Sequence[LabeledMessage[Document]],
    target_ef: float = 0.5,
    threshold: int = DEFAULT_THRESHOLD,
    seed: int = 0,
    on_run_finished: Callable[[], None] = lambda: None,
) -> TagResults:
    """Run every policy at `threshold`, and the default policy at each of SWEEP_THRESHOLDS.

    `target_ef` is the fraction of messages with explicit feedback. `on_run_finished` is called
    RUN_COUNT times.
    """
    interactions = simulate_interactions(messages, target_ef, seed)
    results_by_policy = {}
    for policy_name in POLICY_LABELS:
        results_by_policy[policy_name] = run_policy(messages, interactions, policy_name, threshold)
        on_run_finished()

    sweep = []
    for sweep_threshold in SWEEP_THRESHOLDS:
        if sweep_threshold == threshold:
            results = results_by_policy[DEFAULT_POLICY]
        else:
            results = run_policy(messages, interactions, DEFAULT_POLICY, sweep_threshold)
        sweep.append(
            SweepPoint(
                threshold=sweep_threshold,
                mistakes=results.mistakes,
                f1=results.f1,
                implicit_examples=results.examples[Origin.IMPLICIT],
                implicit_right=results.implicit_right,
            )
        )
        on_run_finished()

    gap_closed = {
        name: compute_gap_closed(results_by_policy["noif"], results, results_by_policy[ONLINE])
        for name, results in results_by_policy.items()
    }
    return TagResults(
        messages=len(messages),
        tags=len({tag for message in messages for tag in message.tags}),
        seed=seed,
        target_ef=target_ef,
        threshold=threshold,
        policies=results_by_policy,
        gap_closed=gap_closed,
        sweep=sweep,
    )


def simulate_interactions(
    messages: Sequence[LabeledMessage[Document]], target_ef: float, seed: int
) -> list[Interaction]:
    """Return one interaction for each message after the warm-up. All policies share them."""
    return simulate_reader(len(messages[WARMUP_MESSAGE_COUNT:]), target_ef, Random(seed))


def compute_gap_closed(
    noif: PolicyResults, policy: PolicyResults, online: PolicyResults
) -> Percentage:
    """Return the mistakes that `policy` avoids, as a percentage of those that `online` avoids.

    Both are relative to `noif`, the policy without implicit feedback.
    """
    gap = max(noif.mistakes - online.mistakes, 0)
    return compute_percentage(noif.mistakes - policy.mistakes, gap)


def run_policy(
    messages: Sequence[LabeledMessage[Document]],
    interactions: Sequence[Interaction],
    policy_name: str,
    threshold: int,
) -> PolicyResults:
    """Predict each message's tags, then train on what the policy infers from its interaction."""
    warmup_messages = messages[:WARMUP_MESSAGE_COUNT]
    scored_messages = messages[WARMUP_MESSAGE_COUNT:]
    tag_counts = TagCounts()
    example_counts = {"taught": len(warmup_messages)} | {origin.value: 0 for origin in Origin}
    correct_example_counts: Counter[str] = Counter()
    with Tagger() as tagger:
        for mail, _, true_tags in warmup_messages:
            tagger.learn(mail, true_tags)
        for (mail, _, true_tags), interaction in zip(scored_messages, interactions, strict=True):
            predicted_tags = frozenset(tagger.suggest(mail))
            tag_counts.add(predicted_tags, true_tags)
            if policy_name == ONLINE:
                tagger.learn(mail, true_tags)
                example_counts["taught"] += 1
                continue
            evidence = _build_evidence(tagger, predicted_tags, true_tags, interaction)
            example = POLICIES[policy_name].decide(evidence, threshold)
            if example:
                apply_decision(tagger, mail, example)
                example_counts[example.origin] += 1
                if example.confirmed == true_tags:
                    correct_example_counts[example.origin] += 1

    confirmed_count = example_counts[Origin.SIMPLE] + example_counts[Origin.IMPLICIT]
    return PolicyResults(
        mistakes=tag_counts.mistake_count,
        precision=tag_counts.precision,
        recall=tag_counts.recall,
        f1=tag_counts.f1,
        examples=example_counts,
        confirmed_right=compute_percentage(correct_example_counts.total(), confirmed_count),
        implicit_right=compute_percentage(
            correct_example_counts[Origin.IMPLICIT], example_counts[Origin.IMPLICIT]
        ),
        cumulative_mistakes=tag_counts.cumulative_mistakes,
    )


def _build_evidence(
    tagger: Tagger,
    predicted_tags: frozenset[str],
    true_tags: frozenset[str],
    interaction: Interaction,
) -> Evidence:
    """Return the feedback that the add-on would record. Each correction is one more event."""
    corrections = {}
    if interaction.has_explicit_feedback:
        corrections = {tag: tag in true_tags for tag in sorted(predicted_tags ^ true_tags)}
    event_count = interaction.event_count + len(corrections)
    return Evidence(predicted_tags, corrections, event_count, tagger.trusts_silence(predicted_tags))
