"""Counts the learned messages of one sender or mailing list, from the inverted index."""

from typing import Literal

from swiftfile.model.ranking.expunged import extract_sources
from swiftfile.model.text.document import Document
from swiftfile.outcomes import ARCHIVE, TRASH
from swiftfile.store.folder_store import FolderStore


def count_by_source(
    store: FolderStore, document: Document, kind: Literal["sender", "list"]
) -> dict[str, int]:
    """Return the number of messages with the sender or list of `document`, by folder."""
    term_hash = document.get_term_hash(kind)
    source = next((each for each in extract_sources(document) if each.key == term_hash), None)
    if source is None:
        return {}
    model = store.journal.model
    counts = {}
    for label, name in model.labels.names.items():
        # The index counts all Trash folders under one label, and all archives under another.
        if label in model.roles and name not in (TRASH, ARCHIVE):
            continue
        statistics = model.ranker.extractor.get_term_statistics(source, label)
        count = sum(label_count for _, _, label_count, _, _ in statistics)
        if name == TRASH:
            count += model.ranker.calibrator.expunged.get_count(term_hash)
        if count:
            counts[name] = count
    return counts
