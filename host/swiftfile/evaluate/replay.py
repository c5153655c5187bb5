"""Evaluation protocols for a folder learner, and the accuracy metric.

A replay is a prequential (test-then-train) evaluation: each message is first predicted and scored,
and then learned.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple, Protocol

from swiftfile import Suggestion
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_percentage

BATCH_SIZE = 30
"""Messages per batch in the experiments on periodic learning and on shuffled filing order."""
TRAINING_FRACTION = 0.7


class FolderLearner[MailT](Protocol):
    """The methods of `Filer` that the experiments call."""

    def suggest(self, mail: MailT, count: int, /) -> list[Suggestion]: ...

    def learn(self, mail: MailT, folder: str, /, *, chosen: bool = True) -> object: ...


class RankingResult(NamedTuple):
    """How the suggestions for one message compare with its true folder."""

    folder: str
    """The true folder."""
    prior_message_count: int
    """The number of earlier messages in that folder. 0 if this message creates the folder."""
    rank: int | None
    """The 1-based rank of the true folder among the suggestions. None if it was not suggested."""
    top_suggestion: Suggestion | None

    def is_in_top(self, count: int) -> bool:
        """Return whether the true folder was among the first `count` suggestions."""
        return self.rank is not None and self.rank <= count


def replay_messages[MailT](
    learner: FolderLearner[MailT],
    messages: Sequence[LabeledMessage[MailT]],
    *,
    scanned: Sequence[LabeledMessage[MailT]] = (),
    batch_size: int = 1,
    suggestion_count: int = 3,
) -> list[RankingResult]:
    """Replay `messages` through `learner`, and return one result for each.

    The `scanned` messages are learned first and are not scored, as in the add-on's initial scan.
    `predict_and_learn` describes the other arguments.
    """
    for message in scanned:
        learner.learn(message.mail, message.folder, chosen=False)
    rankings = predict_and_learn(learner, messages, batch_size, suggestion_count)
    return score_rankings(rankings, messages, scanned)


def predict_and_learn[MailT](
    learner: FolderLearner[MailT],
    messages: Sequence[LabeledMessage[MailT]],
    batch_size: int = 1,
    suggestion_count: int = 3,
) -> list[list[Suggestion]]:
    """Predict `batch_size` messages, learn them, and repeat. Return each message's suggestions.

    Scoring is separate, so that a benchmark can time the learner alone.
    """
    rankings = []
    for start in range(0, len(messages), batch_size):
        batch = messages[start : start + batch_size]
        for mail, _, _ in batch:
            rankings.append(learner.suggest(mail, suggestion_count))
        for mail, folder, _ in batch:
            learner.learn(mail, folder)
    return rankings


def score_rankings[MailT](
    rankings: Sequence[list[Suggestion]],
    messages: Sequence[LabeledMessage[MailT]],
    scanned: Sequence[LabeledMessage[MailT]] = (),
) -> list[RankingResult]:
    """Compare `rankings[i]` with the folder of `messages[i]`. `scanned` was learned before them."""
    folder_sizes = Counter(message.folder for message in scanned)
    results = []
    for suggestions, message in zip(rankings, messages, strict=True):
        results.append(_score_ranking(suggestions, message.folder, folder_sizes[message.folder]))
        folder_sizes[message.folder] += 1
    return results


def run_static_split[MailT](
    learner: FolderLearner[MailT],
    messages: Sequence[LabeledMessage[MailT]],
    random: Random,
    suggestion_count: int,
) -> list[RankingResult]:
    """Train on a random TRAINING_FRACTION of `messages`, and test on the rest without learning."""
    training_size = round(TRAINING_FRACTION * len(messages))
    training_indexes = set(random.sample(range(len(messages)), training_size))
    folder_sizes: Counter[str] = Counter()
    for index in sorted(training_indexes):
        mail, folder, _ = messages[index]
        learner.learn(mail, folder, chosen=False)
        folder_sizes[folder] += 1
    results = []
    for index, (mail, folder, _) in enumerate(messages):
        if index not in training_indexes:
            suggestions = learner.suggest(mail, suggestion_count)
            results.append(_score_ranking(suggestions, folder, folder_sizes[folder]))
    return results


def shuffle_within_batches[MailT](
    messages: Sequence[LabeledMessage[MailT]], random: Random
) -> list[LabeledMessage[MailT]]:
    """Simulate a user who accumulates BATCH_SIZE messages and then files them in random order."""
    shuffled = []
    for start in range(0, len(messages), BATCH_SIZE):
        batch = messages[start : start + BATCH_SIZE]
        shuffled += random.sample(batch, len(batch))
    return shuffled


def exclude_first_messages(results: Iterable[RankingResult]) -> list[RankingResult]:
    """Remove each folder's first message, for which the folder could not have been suggested."""
    return [result for result in results if result.prior_message_count > 0]


def select_second_messages(results: Iterable[RankingResult]) -> list[RankingResult]:
    """Keep each folder's second message, which tests learning from a single example."""
    return [result for result in results if result.prior_message_count == 1]


def compute_accuracy(results: Sequence[RankingResult], suggestion_count: int) -> Percentage:
    """Return top-k accuracy, where k is `suggestion_count`."""
    hit_count = sum(result.is_in_top(suggestion_count) for result in results)
    return compute_percentage(hit_count, len(results))


def _score_ranking(
    suggestions: list[Suggestion], true_folder: str, prior_message_count: int
) -> RankingResult:
    folders = [suggestion.folder for suggestion in suggestions]
    rank = folders.index(true_folder) + 1 if true_folder in folders else None
    top_suggestion = suggestions[0] if suggestions else None
    return RankingResult(true_folder, prior_message_count, rank, top_suggestion)
