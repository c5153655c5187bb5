"""The whole-Inbox replay, which predicts deleted and archived mail along with filed mail."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from swiftfile import SURE, Document, Filer, Suggestion
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage, compute_percentage
from swiftfile.outcomes import outcome_of

MIN_MESSAGES_PER_MONTH = 15
"""A month is scored only if it has this many filed messages, and this many deleted or archived.

Users empty the Trash periodically, so other months do not represent the mail that arrived.
"""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_TIMESTAMP = 1 << 37
"""In the year 6325, which is within the range of `datetime`."""


class InboxPrediction(NamedTuple):
    """The filer's prediction for one message, and the message's true destination."""

    true_folder: str
    """A folder, TRASH or ARCHIVE."""
    suggestions: list[Suggestion]
    """The result of `Filer.suggest`."""
    likeliest: Suggestion | None
    """The result of `Filer.likeliest`."""

    @property
    def is_filed(self) -> bool:
        return not outcome_of(self.true_folder)

    @property
    def is_confident(self) -> bool:
        """Whether the first suggestion reaches the threshold at which triage preselects it."""
        return bool(self.suggestions) and self.suggestions[0].probability >= SURE

    @property
    def is_likeliest_correct(self) -> bool:
        return self.likeliest is not None and self.likeliest.folder == self.true_folder

    def is_in_top(self, count: int) -> bool:
        """Return whether the true folder is among the first `count` suggestions."""
        return any(folder == self.true_folder for folder, _ in self.suggestions[:count])


@dataclass(frozen=True)
class InboxResults:
    scored: int
    """The number of scored messages."""
    filed: int
    """The number of scored messages that were filed."""
    confident: int
    """The number of scored messages with a confident prediction."""
    unfiled: Percentage
    """The percentage of scored messages that were deleted or archived."""
    likeliest: Percentage
    """The accuracy of the likeliest outcome, over all scored messages."""
    top3: Percentage
    """Top-3 accuracy over the filed messages."""
    ticked: Percentage
    """Coverage: the percentage of filed messages with a confident prediction."""
    ticked_right: Percentage
    """Precision: the percentage of confident predictions that were correct."""

    @classmethod
    def from_predictions(cls, predictions: Sequence[InboxPrediction]) -> InboxResults:
        filed = [prediction for prediction in predictions if prediction.is_filed]
        confident = [prediction for prediction in predictions if prediction.is_confident]
        likeliest_hit_count = sum(prediction.is_likeliest_correct for prediction in predictions)
        top3_hit_count = sum(prediction.is_in_top(3) for prediction in filed)
        confident_filed_count = sum(prediction.is_confident for prediction in filed)
        confident_hit_count = sum(prediction.is_in_top(1) for prediction in confident)
        return cls(
            scored=len(predictions),
            filed=len(filed),
            confident=len(confident),
            unfiled=compute_percentage(len(predictions) - len(filed), len(predictions)),
            likeliest=compute_percentage(likeliest_hit_count, len(predictions)),
            top3=compute_percentage(top3_hit_count, len(filed)),
            ticked=compute_percentage(confident_filed_count, len(filed)),
            ticked_right=compute_percentage(confident_hit_count, len(confident)),
        )


def predict_message(filer: Filer, message: LabeledMessage[Document]) -> InboxPrediction:
    suggestions = filer.suggest(message.mail)
    return InboxPrediction(message.folder, suggestions, filer.likeliest(message.mail))


def replay_inbox(
    filer: Filer, messages: Sequence[LabeledMessage[Document]]
) -> list[InboxPrediction]:
    """Learn `messages` in order, and return the predictions for those in scored months.

    Each message is predicted before it is learned. The replay ends at the last scored message.
    """
    scored_mask = compute_scored_mask(messages)
    scored_count = sum(scored_mask)
    predictions: list[InboxPrediction] = []
    for message, is_scored in zip(messages, scored_mask, strict=True):
        if len(predictions) == scored_count:
            break
        if is_scored:
            predictions.append(predict_message(filer, message))
        filer.learn(message.mail, message.folder)
    return predictions


def compute_scored_mask(messages: Iterable[LabeledMessage[Document]]) -> list[bool]:
    """Return, for each message, whether its month reaches MIN_MESSAGES_PER_MONTH."""
    months = []
    filed_counts: Counter[tuple[int, int]] = Counter()
    unfiled_counts: Counter[tuple[int, int]] = Counter()
    for message in messages:
        month = _get_year_and_month(message.mail.date)
        months.append(month)
        if outcome_of(message.folder):
            unfiled_counts[month] += 1
        else:
            filed_counts[month] += 1
    return [
        min(filed_counts[month], unfiled_counts[month]) >= MIN_MESSAGES_PER_MONTH
        for month in months
    ]


def _get_year_and_month(timestamp: int) -> tuple[int, int]:
    date = _EPOCH + timedelta(seconds=min(max(timestamp, 0), _MAX_TIMESTAMP))
    return date.year, date.month
