"""The operations of `Filer` that rank folders. They learn nothing, but may complete a replay.

`among` restricts the folders that may be suggested, unless it is None.
"""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext

from swiftfile.mail.message import Message
from swiftfile.model.folder_model import Ranking
from swiftfile.model.ranking.metadata import FilingMetadata
from swiftfile.model.ranking.reasons import Reason, find_reasons
from swiftfile.model.text.document import Document
from swiftfile.outcomes import Suggestion, outcome_of
from swiftfile.store.folder_store import FolderStore

# The number of each message's folders that count toward the ranking of a selection.
FOLDERS_PER_MESSAGE = 12


def rank_message(
    store: FolderStore, document: Document, count: int, allowed_labels: list[int] | None
) -> Ranking:
    model = store.get_current_model()
    if store.is_aim_only:
        return model.rank_by_aim(document, count, allowed_labels)
    return model.rank(document, count, allowed_labels)


def rank_selection(
    store: FolderStore, documents: Iterable[Document], count: int, among: Collection[str] | None
) -> list[Suggestion]:
    """Return the `count` folders with the highest mean probability."""
    allowed_labels = get_allowed_labels(store, among)
    depth = max(count, FOLDERS_PER_MESSAGE)
    rankings = [
        rank_message(store, document, depth, allowed_labels).folders for document in documents
    ]
    return _rank_by_mean(rankings)[:count]


def predict_destination(
    store: FolderStore, documents: Iterable[Document], among: Collection[str] | None
) -> Suggestion | None:
    """Return the folder, TRASH or ARCHIVE with the highest mean probability."""
    allowed_labels = get_allowed_labels(store, among)
    rankings = []
    for document in documents:
        folders, special = rank_message(store, document, FOLDERS_PER_MESSAGE, allowed_labels)
        rankings.append([*folders, special] if special else folders)
    return next(iter(_rank_by_mean(rankings)), None)


def explain_folder(store: FolderStore, message: Message, folder: str) -> list[Reason]:
    model = store.get_current_model()
    label = model.labels.by_name.get(outcome_of(folder) or folder)
    return [] if label is None else find_reasons(model.ranker, message, label)


def exclude_from_ranking(
    store: FolderStore, key: int, folder: str | None
) -> AbstractContextManager[None]:
    """Return a context that excludes the message `key` from the counts of `folder`.

    A folder's only message is not excluded, because an empty folder is not ranked.
    """
    if not folder or outcome_of(folder):
        return nullcontext()
    entries = store.get_entries(folder)
    if key not in entries or len(entries) == 1:
        return nullcontext()
    model = store.get_current_model()
    metadata, document = store.journal.read_entry(entries[key])
    return model.exclude_from_ranking(entries[key], FilingMetadata(*metadata), document)


def get_allowed_labels(store: FolderStore, among: Collection[str] | None) -> list[int] | None:
    if among is None:
        return None
    model = store.journal.model
    labels = map(model.labels.by_name.get, among)
    return [label for label in labels if label is not None and label not in model.roles]


def _rank_by_mean(rankings: list[list[Suggestion]]) -> list[Suggestion]:
    sums: dict[str, float] = {}
    for ranking in rankings:
        for folder, probability in ranking:
            sums[folder] = sums.get(folder, 0) + probability
    best_first = sorted(sums, key=lambda folder: -sums[folder])
    return [Suggestion(folder, sums[folder] / len(rankings)) for folder in best_first]
