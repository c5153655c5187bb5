"""Trains a new `TagScorer` during a replay."""

from typing import Any

import msgpack

from swiftfile.model.features.extractor import Recency
from swiftfile.model.serializer import ArrayReader, ArrayWriter
from swiftfile.model.tagging.metadata import Origin, TagMetadata
from swiftfile.model.tagging.scorer import TagScorer
from swiftfile.model.text.document import Document


class TagReplayLearner:
    def __init__(self, scorer: TagScorer) -> None:
        self.scorer = scorer

    def learn(self, entry: int, metadata: Any, document: Document, remaining_count: int) -> object:
        """Learn a message as if it were tagged now, and return its update."""
        target, _, _, learned_at = TagMetadata.from_fields(metadata)
        document = document.clamp_date(learned_at)
        update = None
        if target.origin != Origin.IMPLICIT:
            update = self.scorer.compute_update(document, target.present, target.absent)
            self.scorer.train_network(entry, document, target.present, target.absent)
        recency = Recency.CURRENT if target.is_feedback else Recency.IN_ORDER
        self.scorer.add(entry, document, target.get_centroid_labels(), recency, update)
        return update

    def remove(self, entry: int, metadata: Any, document: Document, update: object) -> None:
        target = TagMetadata.from_fields(metadata).target
        self.scorer.remove(entry, document, target.get_centroid_labels(), update)

    def save(self, writer: ArrayWriter) -> None:
        writer.write_bytes(msgpack.packb(self.scorer.network.get_state()))
        self.scorer.save(writer)

    def load(self, reader: ArrayReader) -> None:
        self.scorer.network.set_state(msgpack.unpackb(reader.read_bytes()))
        self.scorer.load(reader)
