"""The in-memory model behind `Tagger`: one training example for each message, and their scorer.

Input: the entries and labels that the journal adds and removes. Output: predicted tags.
"""

from math import inf
from time import time
from typing import Any, NamedTuple

import msgpack

from swiftfile.errors import StoreDamaged
from swiftfile.model.features.extractor import Recency
from swiftfile.model.labels import LabelTable
from swiftfile.model.network import Network
from swiftfile.model.replay import EntryReader, Replay
from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.model.tagging.feedback_budget import FeedbackBudget
from swiftfile.model.tagging.metadata import Origin, TagMetadata, Target
from swiftfile.model.tagging.replay_learner import TagReplayLearner
from swiftfile.model.tagging.scorer import UNTAGGED, TagScorer
from swiftfile.model.text.document import Document
from swiftfile.model.weights import Weights, load_weights

# Lower than the folder model's: the last part of a scan can be all of its untagged mail.
REPLAY_DUE_SHARE = 0.05
# A tag's only example may be a mistake. Unless the user is known to correct suggestions, such a tag
# needs this probability.
SINGLE_EXAMPLE_THRESHOLD = 0.75
# Later than any date, so that untagged mail without a date counts as soon as any mail is tagged.
MISSING_DATE = 1 << 62


class ExampleRecord(NamedTuple):
    entry: int
    date: int
    target: Target
    is_response: bool


class TagModel:
    """A label's record is the tag's name. `network_weights` replaces the pretrained weights."""

    def __init__(self, network_weights: Weights | None = None) -> None:
        self._network_weights = network_weights or load_weights("tags")
        self.scorer = TagScorer(Network(self._network_weights))
        self.replay = Replay(self._create_replay_learner, REPLAY_DUE_SHARE)
        self.labels = LabelTable()
        self.labels.set_name(UNTAGGED, "")
        self.feedback_budget = FeedbackBudget()
        self.examples: dict[int, ExampleRecord] = {}
        """By message key."""
        self.example_counts: dict[int, int] = {}
        """For each label, the number of examples in which that tag is present."""
        self.observed_dates: dict[int, int] = {}
        """The dates of the examples that a scan found, by message key."""
        self._inactive_dates: dict[int, int] = {}
        self._max_inactive_date: float = -inf
        """An upper bound."""
        self._first_tagged_date: float | None = inf
        """None if it must be recomputed."""

    def predict_probabilities(self, document: Document) -> dict[int, float]:
        """Return {label: probability}. Explicit feedback on this message overrides the scorer."""
        probabilities = self.scorer.predict_probabilities(document)
        example = self.examples.get(document.key)
        if example and example.target.origin == Origin.EXPLICIT:
            present, absent, _ = example.target
            for label in probabilities:
                if absent is None or label in absent:
                    probabilities[label] = 0.0
            probabilities |= dict.fromkeys(present, 1.0)
        return probabilities

    def predict_labels(self, document: Document) -> set[int]:
        threshold = self.scorer.get_threshold()
        is_user_responsive = self.feedback_budget.allows_confirmation(has_tags=True)
        labels = set()
        for label, probability in self.predict_probabilities(document).items():
            if probability < threshold:
                continue
            is_established = is_user_responsive or self.example_counts[label] > 1
            if is_established or probability >= SINGLE_EXAMPLE_THRESHOLD:
                labels.add(label)
        return labels

    def is_after_first_tag(self, date: int) -> bool:
        """Whether the user had begun to tag mail at `date`."""
        return (date or MISSING_DATE) >= self._get_first_tagged_date()

    def find_entries_to_activate(self) -> list[int]:
        """Return the INACTIVE entries that are no longer older than all tagged mail."""
        first_tagged_date = self._get_first_tagged_date()
        if not self._inactive_dates or self._max_inactive_date < first_tagged_date:
            return []
        self._max_inactive_date = max(self._inactive_dates.values())
        return [
            self.examples[key].entry
            for key, date in self._inactive_dates.items()
            if date >= first_tagged_date
        ]

    def create_metadata(
        self, document: Document, target: Target, is_response: bool = False
    ) -> TagMetadata:
        update = None
        if target.origin == Origin.EXPLICIT:
            update = self.scorer.compute_update(document, target.present, target.absent)
        learned_at = int(time()) if document.has_future_date() else 0
        return TagMetadata(target, update, is_response, learned_at)

    def add(self, entry: int, metadata: Any, document: Document, should_train: bool) -> None:
        target, update, is_response, learned_at = TagMetadata.from_fields(metadata)
        document = document.clamp_date(learned_at)
        if should_train and target.origin == Origin.EXPLICIT:
            self.scorer.train_network(entry, document, target.present, target.absent)
        recency = Recency.CURRENT if target.is_feedback else Recency.SCANNED
        self.scorer.add(entry, document, target.get_centroid_labels(), recency, update)
        if target.origin != Origin.INACTIVE:
            self.replay.add(entry, document, target.is_feedback)
        example = ExampleRecord(entry, document.date or MISSING_DATE, target, is_response)
        self._index_example(document.key, example)

    def remove(self, entry: int, metadata: Any, document: Document) -> None:
        example = self.examples.pop(document.key, None)
        if not example or example.entry != entry:
            raise StoreDamaged(f"the store is damaged (entry {entry} is not its message's example)")
        update = self.replay.get_update(entry, TagMetadata.from_fields(metadata).update)
        self.replay.remove(entry, metadata, document)
        self.scorer.remove(entry, document, example.target.get_centroid_labels(), update)
        self.feedback_budget.remove(entry)
        self.observed_dates.pop(document.key, None)
        self._inactive_dates.pop(document.key, None)
        if example.target.present and example.date == self._first_tagged_date:
            self._first_tagged_date = None
        for label in example.target.present:
            self.example_counts[label] -= 1

    def set_label(self, label: int, record: Any) -> None:
        self.labels.set_name(label, record)
        self.scorer.set_label_name(label, record)
        if self.replay.learner:
            self.replay.learner.scorer.set_label_name(label, record)

    def advance_replay(self, max_count: int | None, read_entry: EntryReader) -> None:
        if learner := self.replay.run_slice(max_count, read_entry):
            self.scorer.adopt_ordered_state(learner.scorer)

    def get_weights(self) -> object:
        return self.scorer.network.get_state()

    def set_weights(self, weights: Any) -> None:
        if not self.scorer.network.set_state(weights):
            # They are based on another release's pretrained weights. A replay trains them again.
            self.replay.restart()

    def save(self, writer: ArrayWriter) -> None:
        writer.write_bytes(msgpack.packb(list(self.examples.items())))
        self.scorer.save(writer)
        self.replay.save(writer)

    def load(self, reader: ArrayReader) -> None:
        for key, (entry, date, target, is_response) in msgpack.unpackb(reader.read_bytes()):
            self._index_example(key, ExampleRecord(entry, date, Target(*target), is_response))
        self.scorer.load(reader)
        self.replay.load(reader)

    def _create_replay_learner(self) -> TagReplayLearner:
        scorer = TagScorer(Network(self._network_weights))
        for label, name in self.labels.names.items():
            scorer.set_label_name(label, name)
        return TagReplayLearner(scorer)

    def _get_first_tagged_date(self) -> float:
        if self._first_tagged_date is None:
            dates = (example.date for example in self.examples.values() if example.target.present)
            self._first_tagged_date = min(dates, default=inf)
        return self._first_tagged_date

    def _index_example(self, key: int, example: ExampleRecord) -> None:
        entry, date, target, is_response = example
        self.examples[key] = example
        if is_response:
            self.feedback_budget.add_response(entry)
        elif target.origin == Origin.IMPLICIT and target.present:
            self.feedback_budget.add_confirmation(entry)
        if not target.is_feedback:
            self.observed_dates[key] = date
        if target.origin == Origin.INACTIVE:
            self._inactive_dates[key] = date
            self._max_inactive_date = max(self._max_inactive_date, date)
        if target.present and self._first_tagged_date is not None:
            self._first_tagged_date = min(self._first_tagged_date, date)
        for label in target.present:
            self.example_counts[label] = self.example_counts.get(label, 0) + 1
