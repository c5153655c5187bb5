"""The operations of `Filer` that change the folder model, as additions to its journal and removals.

A `folder` argument is the name of a folder or of a special folder (see `outcomes.py`).
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from xxhash import xxh3_64_intdigest

from swiftfile.mail.message import Message
from swiftfile.model.folder_model import FolderModel
from swiftfile.model.ranking.expunged import extract_sources
from swiftfile.model.ranking.metadata import (
    EXPUNGED,
    NO_LABEL,
    OWN_ADDRESSES,
    FilingMetadata,
    TrainingMode,
)
from swiftfile.model.text.document import Document
from swiftfile.outcomes import INBOX, TRASH, outcome_of
from swiftfile.store.model_store import ModelStore, StorePath

# Senders and lists of expunged mail. The least recently expunged one is evicted.
MAX_EXPUNGED_SOURCES = 20_000


class FolderStore(ModelStore[FolderModel]):
    """With `is_aim_only`, nothing is trained: every filing is learned as scanned mail."""

    FILE = "folders.sqlite"

    def __init__(
        self,
        directory: StorePath | None,
        create_model: Callable[[], FolderModel],
        *,
        readonly: bool,
        auto_replay: bool,
        is_aim_only: bool,
    ) -> None:
        auto_replay = auto_replay and not is_aim_only
        super().__init__(directory, create_model, readonly=readonly, auto_replay=auto_replay)
        self.is_aim_only = is_aim_only
        self._batch_count = 0
        self._batch_id: int | None = None

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Consecutive filings to one folder in the outermost batch are one bulk action."""
        outer_batch_id = self._batch_id
        if outer_batch_id is None:
            self._batch_count += 1
            self._batch_id = self._batch_count
        try:
            with self.journal.batch():
                yield
        finally:
            self._batch_id = outer_batch_id

    def advance_replay(self, max_count: int | None) -> bool:
        return not self.is_aim_only and super().advance_replay(max_count)

    def get_entries(self, folder: str) -> dict[int, int]:
        """Return {message key: entry} for `folder`."""
        model = self.journal.model
        label = model.labels.by_name.get(folder)
        return {} if label is None else model.entries[label]

    def find_entries(self, key: int) -> dict[str, int]:
        """Return {folder: entry} for the message `key`."""
        model = self.journal.model
        entries = {}
        for label, entry in model.entries.find_message(key):
            folder = model.labels.names[label]
            if folder not in (EXPUNGED, OWN_ADDRESSES):
                entries[folder] = entry
        return entries

    def find_document(self, key: int) -> Document | None:
        for entry in self.find_entries(key).values():
            _, document = self.journal.read_entry(entry)
            return document
        return None

    def count_messages(self) -> dict[str, int]:
        """Return the number of messages in each folder and special folder that has any."""
        model = self.journal.model
        counts = {}
        for label, count in model.entries.count_messages().items():
            folder = model.labels.names[label]
            if folder not in (EXPUNGED, OWN_ADDRESSES):
                counts[folder] = count
        return counts

    def export_centroids(self) -> dict[str, dict[int, tuple[int, int]]]:
        model = self.journal.model
        counts = model.ranker.extractor.index.export_counts()
        return {model.labels.names[label]: terms for label, terms in counts.items()}

    def learn(self, document: Document, folder: str, is_explicit: bool) -> None:
        model = self.journal.model
        label = model.labels.by_name.get(folder)
        if label is None:
            label = self._ensure_label(folder)
        is_explicit = is_explicit and not self.is_aim_only and model.roles.get(label) != INBOX
        if document.key in model.entries[label]:
            if is_explicit:
                self.confirm(document.key, folder)
            return
        training_mode = None
        if is_explicit:
            training_mode = model.bulk_detector.classify_filing(
                document.key, document.date, label, self._batch_id
            )
            if model.replay.is_due and training_mode is not TrainingMode.DEFERRED:
                model = self.get_current_model()
        self.journal.add(model.create_metadata(document, label, training_mode), document)

    def learn_automatic(self, document: Document, folder: str) -> None:
        """Learn a message that a rule has filed, like one that the auto-filing policy approved."""
        label = self._ensure_label(folder)
        self.journal.model.auto_file_policy.remember_target(document.key, label)
        self.learn(document, folder, is_explicit=False)

    def confirm(self, key: int, folder: str) -> bool:
        """Turn a scanned message into an explicit filing. Return whether that changed anything."""
        entry = self.get_entries(folder).get(key)
        if entry is None or self.is_aim_only or outcome_of(folder) == INBOX:
            return False
        metadata, document = self.journal.read_entry(entry)
        if FilingMetadata(*metadata).is_explicit:
            return False
        with self.journal.batch():
            self.journal.remove(entry)
            self.learn(document, folder, is_explicit=True)
        return True

    def revise(self, document: Document) -> None:
        """Replace the terms of each entry of the message, and keep what it has trained."""
        with self.journal.batch():
            model = self.journal.model
            for entry in self.find_entries(document.key).values():
                metadata, _ = self.journal.read_entry(entry)
                filing = FilingMetadata(*metadata)
                weight_deltas = model.replay.get_update(entry, filing.weight_deltas)
                model.ranker.network.commit_step(entry)
                self.journal.remove(entry)
                revision = filing._replace(weight_deltas=weight_deltas, is_revision=True)
                self.journal.add(revision, document)

    def forget(self, key: int, folder: str) -> None:
        entry = self.get_entries(folder).get(key)
        if entry is not None:
            self.journal.remove(entry)

    def expunge(self, key: int, trash: str) -> None:
        entry = self.get_entries(trash).get(key)
        if entry is None:
            return
        with self.journal.batch():
            self.journal.model.ranker.network.commit_step(entry)
            for source in extract_sources(self.journal.erase_entry(entry)):
                self._count_expunged(source)

    def set_own_addresses(self, addresses: Iterable[str]) -> None:
        addresses_by_key = {
            xxh3_64_intdigest(address.casefold().encode(errors="replace")) >> 1: address
            for address in addresses
            if "@" in address
        }
        if addresses_by_key.keys() == self.get_entries(OWN_ADDRESSES).keys():
            return
        with self.journal.batch():
            self._remove_all(OWN_ADDRESSES)
            for key, address in addresses_by_key.items():
                self.add_own_address(Document.of(Message(key, sender=address)))

    def add_own_address(self, address: Document) -> None:
        """`address` is the document of an empty message whose sender is the user."""
        metadata = FilingMetadata(self._ensure_label(OWN_ADDRESSES), role=OWN_ADDRESSES)
        self.journal.add(metadata, address)

    def set_folder_path(self, folder: str, path: str) -> None:
        label = self._ensure_label(folder)
        model = self.journal.model
        if model.paths[label] != path:
            self._write_label(label, folder, path, model.successors.get(label))

    def get_folder_paths(self) -> dict[str, str]:
        """Return {ordinary folder: readable path}, which includes folders without mail."""
        model = self.journal.model
        return {
            folder: model.paths[label] or folder
            for label, folder in model.labels.names.items()
            if label not in model.roles
        }

    def get_successors(self) -> dict[str, str]:
        """Return {retired folder: successor}."""
        model = self.journal.model
        names = model.labels.names
        return {names[label]: names[successor] for label, successor in model.successors.items()}

    def set_successors(self, successors: Mapping[str, str]) -> None:
        """Replace the retired folders. No value of `successors` may also be a key."""
        previous_successors = self.get_successors()
        if successors == previous_successors:
            return
        with self.journal.batch():
            for folder in sorted(previous_successors.keys() | successors.keys()):
                successor = successors.get(folder)
                if successor != previous_successors.get(folder):
                    successor_label = self._ensure_label(successor) if successor else None
                    self._set_successor(self._ensure_label(folder), successor_label)

    def rename_folder(self, old_name: str, new_name: str) -> None:
        label = self.journal.model.labels.by_name.get(old_name)
        if label is None or old_name == new_name:
            return
        with self.journal.batch():
            if outcome_of(old_name) or outcome_of(new_name):
                # The role is part of each entry's metadata, so all entries are learned again.
                documents = self._remove_all(old_name)
                self._free_label(old_name)
            else:
                # The label keeps its entries and weights, and takes over the mail of `new_name`.
                documents = self._remove_all(new_name)
                predecessors = self._list_predecessors(new_name)
                self._free_label(new_name)
                successor_label = self.journal.model.successors.get(label)
                self._write_label(label, new_name, new_name, successor_label)
                for predecessor in predecessors:
                    if predecessor != label:
                        ranked_label = label if successor_label is None else successor_label
                        self._set_successor(predecessor, ranked_label)
            for document in documents:
                self.learn(document, new_name, is_explicit=False)

    def drop_folder(self, folder: str) -> None:
        if folder not in self.journal.model.labels.by_name:
            return
        with self.journal.batch():
            for entry in list(self.get_entries(folder).values()):
                self.journal.remove(entry)
            self._free_label(folder)
            if folder == TRASH:
                self._remove_all(EXPUNGED)

    def clear(self, keep_unrecoverable: bool) -> None:
        """With `keep_unrecoverable`, keep the expunged counts and the user's addresses."""
        kept_entries = []
        if keep_unrecoverable:
            for name in (EXPUNGED, OWN_ADDRESSES):
                for entry in self.get_entries(name).values():
                    kept_entries.append((name, *self.journal.read_entry(entry)))
        if not kept_entries:
            self.journal.clear()
            return
        with self.journal.batch():
            self.journal.clear()
            for name, metadata, document in kept_entries:
                filing = FilingMetadata(*metadata)._replace(label=self._ensure_label(name))
                self.journal.add(filing, document)
        self.journal.compact()

    def _ensure_label(self, name: str) -> int:
        """Return the label of `name`, creating it and the label under which it is ranked."""
        labels = self.journal.model.labels
        ranked_name = TRASH if name == EXPUNGED else outcome_of(name) or name
        for required_name in (ranked_name, name):
            if required_name not in labels.by_name:
                self.journal.set_label(labels.find_free_label(), (required_name, required_name))
        return labels.by_name[name]

    def _remove_all(self, folder: str) -> list[Document]:
        entries = sorted(self.get_entries(folder).values())
        return [self.journal.remove(entry)[1] for entry in entries]

    def _free_label(self, folder: str) -> None:
        """The labels of TRASH, ARCHIVE and INBOX stay, because special folders share them."""
        label = self.journal.model.labels.by_name.get(folder)
        if label is None or outcome_of(folder) == folder:
            return
        for predecessor in self._list_predecessors(folder):
            self._set_successor(predecessor, None)
        self.journal.set_label(label, None)

    def _list_predecessors(self, folder: str) -> list[int]:
        """Return the labels of the retired folders whose mail is ranked under `folder`."""
        model = self.journal.model
        label = model.labels.by_name.get(folder)
        return [retired for retired, successor in model.successors.items() if successor == label]

    def _write_label(
        self, label: int, name: str, path: str | None, successor_label: int | None
    ) -> None:
        record = (name, path) if successor_label is None else (name, path, successor_label)
        self.journal.set_label(label, record)

    def _set_successor(self, label: int, successor_label: int | None) -> None:
        """Rank the mail of `label` under `successor_label`, or under `label` if that is None."""
        model = self.journal.model
        self._write_label(label, model.labels.names[label], model.paths[label], successor_label)
        entries = sorted(model.entries[label].values())
        for entry in entries:
            metadata, document = self.journal.remove(entry)
            # The residuals and weight deltas were for the previous label.
            filing = FilingMetadata(*metadata)._replace(
                residuals=(),
                weight_deltas=(),
                is_revision=True,
                successor_label=NO_LABEL if successor_label is None else successor_label,
            )
            self.journal.add(filing, document)
        if entries and not self.is_aim_only:
            model.replay.restart()

    def _count_expunged(self, source: Document) -> None:
        label = self._ensure_label(EXPUNGED)
        entries = self.journal.model.entries[label]
        count = 1
        if source.key in entries:
            metadata, _ = self.journal.remove(entries[source.key])
            count += FilingMetadata(*metadata).expunged_count
        self.journal.add(FilingMetadata(label, role=EXPUNGED, expunged_count=count), source)
        excess_count = max(0, len(entries) - MAX_EXPUNGED_SOURCES)
        for entry in list(islice(entries.values(), excess_count)):
            self.journal.remove(entry)
