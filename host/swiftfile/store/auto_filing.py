"""The operations of `Filer` for automatic filing: the target of one message, and a backtest."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from swiftfile.model.folder_model import FolderModel
from swiftfile.model.ranking.metadata import OWN_ADDRESSES, FilingMetadata
from swiftfile.model.text.document import Document
from swiftfile.outcomes import INBOX, outcome_of
from swiftfile.store.folder_queries import exclude_from_ranking
from swiftfile.store.folder_store import FolderStore

BACKTEST_MESSAGE_COUNT = 2000
# A backtest is repeated when the number of learned messages has changed by this share of its size.
BACKTEST_EXPIRY_SHARE = 0.025


class AutoFiling(NamedTuple):
    """A learned message that would have been filed automatically."""

    key: int
    target: str
    """The folder that it would have been filed to."""
    folder: str
    """The folder or special folder in which it is now. That is `target` if it has a copy there."""


def find_auto_file_target(
    store: FolderStore, document: Document, among: Collection[str] | None
) -> str | None:
    """Return the safe folder for `document`, or None. Its own learned copy is no evidence."""
    folders = [folder for folder in store.find_entries(document.key) if not outcome_of(folder)]
    # AIM gives no probabilities, and the ranker can exclude only one copy.
    if store.is_aim_only or len(folders) > 1:
        return None
    model = store.get_current_model()
    with exclude_from_ranking(store, document.key, next(iter(folders), None)):
        return model.find_auto_file_target(document, among)


class AutoFileBacktest:
    """Replays a store's newest mail through a new model, and caches that model's targets."""

    def __init__(self, store: FolderStore) -> None:
        self._store = store
        self._targets: dict[int, str] = {}
        self._folder_sizes: dict[str, int] = {}
        """The store's message counts when `_targets` was computed."""
        self._successors: dict[str, str] = {}

    def list_filings(self) -> list[AutoFiling]:
        folder_sizes = self._store.count_messages()
        successors = self._store.get_successors()
        if successors != self._successors or self._has_expired(folder_sizes):
            self._targets = _replay_newest_messages(self._store)
            self._folder_sizes = folder_sizes
            self._successors = successors
        filings = []
        for key, target in self._targets.items():
            if folders := {successors.get(name, name) for name in self._store.find_entries(key)}:
                filings.append(
                    AutoFiling(key, target, target if target in folders else min(folders))
                )
        return filings

    def _has_expired(self, folder_sizes: dict[str, int]) -> bool:
        if folder_sizes.keys() != self._folder_sizes.keys():
            return True
        change_count = sum(
            abs(size - self._folder_sizes[folder]) for folder, size in folder_sizes.items()
        )
        message_count = min(sum(folder_sizes.values()), BACKTEST_MESSAGE_COUNT)
        return change_count > BACKTEST_EXPIRY_SHARE * message_count


def _replay_newest_messages(store: FolderStore) -> dict[int, str]:
    """Return {message key: target} in date order, each predicted from earlier mail only."""
    replayed = FolderStore(
        None, FolderModel, readonly=False, auto_replay=True, is_aim_only=store.is_aim_only
    )
    for folder, path in store.get_folder_paths().items():
        replayed.set_folder_path(folder, path)
    replayed.set_successors(store.get_successors())
    for entry in store.get_entries(OWN_ADDRESSES).values():
        replayed.add_own_address(store.journal.read_entry(entry)[1])

    targets = {}
    for document, folders in _read_newest_messages(store):
        if target := find_auto_file_target(replayed, document, None):
            targets[document.key] = target
        for folder in folders:
            replayed.learn(document, folder, is_explicit=True)
    return targets


def _read_newest_messages(store: FolderStore) -> list[tuple[Document, list[str]]]:
    """Return the newest messages with their folders, oldest first, without automatic filings.

    Inbox mail of the same period is included, because it is evidence against filing.
    """
    model = store.journal.model
    documents: dict[int, Document] = {}
    folders_by_key: dict[int, list[str]] = defaultdict(list)

    def read_entries(entries: Collection[int], min_date: int) -> None:
        for entry in entries:
            metadata, document = store.journal.read_entry(entry)
            filing = FilingMetadata(*metadata)
            document = document.clamp_date(filing.learned_at)
            if document.date >= min_date and not filing.is_automatic:
                documents[document.key] = document
                folders_by_key[document.key].append(model.labels.names[filing.label])

    read_entries(model.replay.list_newest_entries(BACKTEST_MESSAGE_COUNT), 0)
    start_date = min((document.date for document in documents.values()), default=0)
    for label, role in model.roles.items():
        if role == INBOX:
            read_entries(model.entries[label].values(), start_date)
    keys = sorted(documents, key=lambda key: (documents[key].date, key))
    return [(documents[key], folders_by_key[key]) for key in keys]
