"""Trains a new `Ranker` during a replay, and measures its prequential accuracy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgpack

from swiftfile.model.features.extractor import Recency
from swiftfile.model.ranking.metadata import FilingMetadata, Residuals
from swiftfile.model.ranking.ranker import Ranker
from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.model.text.document import Document

# A filter may have filed consecutive scanned messages to one folder, which must not attract
# unrelated mail. So only the first few of a streak train, and those of a long one cast no vote.
MAX_TRAINING_STREAK = 2
MAX_VOTING_STREAK = 20
# The accuracy is measured on the filed mail among this many last messages.
TRIAL_MESSAGE_COUNT = 500
BUTTON_COUNT = 3


class Trial(NamedTuple):
    """The accuracy on the newest filed mail, with each message predicted from earlier mail only."""

    messages: int
    first: int
    """The number of messages whose folder was ranked first."""
    offered: int
    """The number whose folder was among the first three."""


class FolderReplayLearner:
    def __init__(self, ranker: Ranker, get_ranked_label: Callable[[FilingMetadata], int]) -> None:
        self.ranker = ranker
        self._get_ranked_label = get_ranked_label
        self._last_label = -1
        self._streak_length = 0
        self._trial_ranks: list[int] = []

    def learn(
        self, entry: int, metadata: Any, document: Document, remaining_count: int
    ) -> Residuals:
        """Learn a message as if it were filed now, and return its weight deltas."""
        filing = FilingMetadata(*metadata)
        label = self._get_ranked_label(filing)
        document = document.clamp_date(filing.learned_at)
        if filing.is_automatic:
            self.ranker.add(entry, document, label, Recency.ORDERED_BULK, (), ())
            return ()
        if remaining_count <= TRIAL_MESSAGE_COUNT and not filing.role:
            self._trial_ranks.append(self.ranker.compute_rank(document, label))
        self._streak_length = self._streak_length + 1 if label == self._last_label else 1
        self._last_label = label

        if filing.is_individual_filing:
            recency = Recency.CURRENT
        elif self._streak_length <= MAX_VOTING_STREAK:
            recency = Recency.IN_ORDER
        else:
            recency = Recency.ORDERED_BULK
        residuals: Residuals = ()
        weight_deltas: Residuals = ()
        if filing.is_individual_filing or self._streak_length <= MAX_TRAINING_STREAK:
            residuals, weight_deltas = self.ranker.compute_residuals(document, label)
            self.ranker.train_network(entry, document, label)
        self.ranker.add(entry, document, label, recency, residuals, weight_deltas)
        return weight_deltas

    def remove(self, entry: int, metadata: Any, document: Document, update: Residuals) -> None:
        label = self._get_ranked_label(FilingMetadata(*metadata))
        self.ranker.remove(entry, document, label, update)

    def get_trial(self) -> Trial | None:
        ranks = self._trial_ranks
        if not ranks:
            return None
        offered_count = sum(1 <= rank <= BUTTON_COUNT for rank in ranks)
        return Trial(len(ranks), ranks.count(1), offered_count)

    def save(self, writer: ArrayWriter) -> None:
        network_state = self.ranker.network.get_state()
        state = network_state, self._last_label, self._streak_length, self._trial_ranks
        writer.write_bytes(msgpack.packb(state))
        self.ranker.extractor.save(writer)

    def load(self, reader: ArrayReader) -> None:
        state = msgpack.unpackb(reader.read_bytes())
        network_state, self._last_label, self._streak_length, self._trial_ranks = state
        self.ranker.network.set_state(network_state)
        self.ranker.extractor.load(reader)
