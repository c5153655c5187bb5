"""Tests the evaluation protocols and metrics against examples with known results."""

from math import exp
from random import Random
from statistics import fmean

import pytest

from swiftfile import Suggestion
from swiftfile.evaluate.baseline import MostUsedBaseline
from swiftfile.evaluate.corpus import LabeledMessage, build_corpus
from swiftfile.evaluate.curves import compute_moving_average
from swiftfile.evaluate.replay import (
    RankingResult,
    compute_accuracy,
    exclude_first_messages,
    replay_messages,
    run_static_split,
    select_second_messages,
    shuffle_within_batches,
)
from swiftfile.evaluate.simulated_reader import (
    Interaction,
    fit_feedback_curve,
    sample_ef,
    simulate_reader,
)
from swiftfile.evaluate.tags import TagCounts
from swiftfile.mailboxes.folders import StoredMessage


def make_messages(folders):
    """Return one message for each one-letter folder name. Its `mail` is its index."""
    return [LabeledMessage(index, folder, frozenset()) for index, folder in enumerate(folders)]


class SpyLearner:
    """Records each call as (operation, mail). "scan" stands for `learn(chosen=False)`."""

    def __init__(self):
        self.calls = []

    def suggest(self, mail, count):
        self.calls.append(("suggest", mail))
        return [Suggestion("a", 1.0)]

    def learn(self, mail, folder, *, chosen=True):
        self.calls.append(("learn" if chosen else "scan", mail))


def test_replay_gives_expected_ranks_and_accuracy():
    results = replay_messages(MostUsedBaseline(), make_messages("aabbbab"))
    assert [result.rank for result in results] == [None, 1, None, 2, 2, 2, 1]
    assert compute_accuracy(exclude_first_messages(results), 1) == 40
    assert compute_accuracy(exclude_first_messages(results), 3) == 100
    assert compute_accuracy(results, 3) == 71.43
    assert compute_accuracy(select_second_messages(results), 1) == 50
    assert compute_accuracy([], 1) is None


def test_periodic_replay_learns_after_each_batch():
    learner = SpyLearner()
    scanned_message, *messages = make_messages("aaaa")
    results = replay_messages(learner, messages, scanned=[scanned_message], batch_size=2)
    assert learner.calls == [
        ("scan", 0),
        ("suggest", 1),
        ("suggest", 2),
        ("learn", 1),
        ("learn", 2),
        ("suggest", 3),
        ("learn", 3),
    ]
    assert [result.prior_message_count for result in results] == [1, 2, 3]


def test_static_split_has_disjoint_training_and_test_sets():
    learner = SpyLearner()
    run_static_split(learner, make_messages("a" * 10), Random(0), 5)
    assert [operation for operation, _ in learner.calls] == ["scan"] * 7 + ["suggest"] * 3
    assert sorted(mail for _, mail in learner.calls) == list(range(10))


def test_shuffle_keeps_each_message_in_its_batch():
    shuffled = shuffle_within_batches(make_messages("a" * 70), Random(0))
    indexes = [message.mail for message in shuffled]
    assert indexes != list(range(70))
    assert sorted(indexes) == list(range(70))
    assert [index // 30 for index in indexes] == [index // 30 for index in range(70)]


def test_moving_average_has_half_life_of_ten_messages():
    hit = RankingResult("a", prior_message_count=1, rank=3, top_suggestion=None)
    miss = hit._replace(rank=None)
    first_in_folder = miss._replace(prior_message_count=0)
    results = [first_in_folder] + [hit] * 500 + [first_in_folder] + [miss] * 10
    curve = compute_moving_average(results)
    assert (curve[0], curve[501], curve[-1]) == (None, 100, 50)


def test_corpus_drops_duplicates_and_sorts_undated_message_after_its_predecessor():
    def make_stored_message(subject, folder, day=None):
        date_header = f"Date: {day} Jan 2020 10:00 +0000\n" if day else ""
        raw = f"{date_header}Message-ID: <{subject}@x>\nSubject: {subject}\n\n".encode()
        return StoredMessage(raw, folder, frozenset())

    stored_messages = [
        make_stored_message("c", "A", day=3),
        make_stored_message("d", "A"),
        make_stored_message("e", "B", day=4),
        make_stored_message("c", "B", day=3),
        make_stored_message("b", "B", day=3),
    ]
    corpus = build_corpus(stored_messages, lambda _, message: message.subject)
    expected = [("b", "B"), ("c", "A"), ("d", "A"), ("e", "B")]
    assert [(message.mail, message.folder) for message in corpus] == expected


@pytest.mark.parametrize("target_ef", [0, 0.2, 0.5, 0.8, 1])
def test_simulated_reader_reaches_target_ef(target_ef):
    interactions = simulate_reader(5000, target_ef, Random(1))
    feedback_count = sum(interaction.has_explicit_feedback for interaction in interactions)
    event_counts = [interaction.event_count for interaction in interactions]
    assert feedback_count == 5000 * target_ef
    assert min(event_counts) == 1
    assert fmean(event_counts) == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize(
    ("target_ef", "expected_event_counts"),
    [(0.25, [7, 8]), (0.5, [2, 5, 7, 8]), (0.75, [2, 4, 5, 6, 7, 8])],
)
def test_sample_ef_removes_least_probable_and_adds_most_probable(target_ef, expected_event_counts):
    interactions = [Interaction(count, count in (2, 5, 7, 8)) for count in range(1, 9)]
    adjusted = sample_ef(interactions, target_ef, Random(0))
    assert [count for count, has_feedback in adjusted if has_feedback] == expected_event_counts


def test_sample_ef_breaks_ties_at_random():
    interactions = [Interaction(3, True)] * 20
    assert sample_ef(interactions, 0.5, Random(0)) != sample_ef(interactions, 0.5, Random(1))


def test_logistic_regression_recovers_generating_curve():
    interactions = []
    for event_count in range(1, 13):
        positive_count = 1000 / (1 + exp(3 - event_count / 2))
        interactions += [Interaction(event_count, index < positive_count) for index in range(1000)]
    curve = fit_feedback_curve(interactions)
    assert (curve(2), curve(6)) == pytest.approx((0.119, 0.5), abs=0.005)


def test_mistakes_are_false_positives_and_false_negatives():
    counts = TagCounts()
    counts.add({"a", "b"}, {"b", "c", "d"})
    counts.add(set(), set())
    counts.add({"a"}, {"a"})
    assert counts.cumulative_mistakes == [3, 3, 3]
    assert counts.f1 == 57.14
