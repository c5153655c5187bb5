"""Synchronizes a store with a mailbox on disk, for `swiftfile learn`.

A label is the name under which the filer learns a message: the name of an ordinary folder, or the
result of `place_of` for an Inbox, an archive or a Trash.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched

from swiftfile import Document, Filer, Tagger
from swiftfile.mailboxes.entries import MessageEntry, read_entries
from swiftfile.mailboxes.folders import Folder
from swiftfile.mailboxes.mailbox import Mailbox, select_newest
from swiftfile.mailboxes.roles import Role
from swiftfile.outcomes import ARCHIVE, INBOX, MOST_READ, TRASH, outcome_of, place_of
from swiftfile.store.tag_store import MAX_OBSERVED_COUNT

_OUTCOME_BY_ROLE = {Role.ARCHIVE: ARCHIVE, Role.INBOX: INBOX, Role.TRASH: TRASH}
_MESSAGES_PER_TRANSACTION = 1000


class MailboxTrainer:
    """Call `train_models`, and then `forget_stale_messages`.

    With `prune`, every learned message that is not in `mailbox` is stale. The constructor raises
    MailError if there is nothing to learn, so that no store is opened in that case.
    """

    def __init__(self, mailbox: Mailbox, *, prune: bool) -> None:
        self._mailbox = mailbox
        self._prune = prune

        filed_folders = mailbox.load_folders(Role.FILED)
        retained_folders = mailbox.load_folders(Role.ARCHIVE, Role.INBOX)
        trash_folders = select_newest(mailbox.load_folders(Role.TRASH), MOST_READ)
        recent_folders = select_newest(retained_folders, MOST_READ)
        self._recent_unfiled_entries = {
            entry for folder in recent_folders + trash_folders for entry in folder.entries
        }
        """The archived, Inbox and deleted messages that the filer learns."""
        self._has_tags = any(
            entry.tags for folder in filed_folders + retained_folders for entry in folder.entries
        )
        if self._has_tags:
            # The tagger learns from more of the archives and the Inbox than the filer does.
            recent_folders = select_newest(retained_folders, MAX_OBSERVED_COUNT, keep_tagged=True)
        self.folders = filed_folders + recent_folders + trash_folders
        """The folders to read. Filed ones come first, so that their copy of a message is used."""

        required_folders = filed_folders if prune else self.folders
        if not any(folder.entries for folder in required_folders):
            raise mailbox.create_no_filed_mail_error()

        self._keys_by_label: dict[str, set[int]] = defaultdict(set)
        """The keys of the messages that this run learned under each label."""
        self._seen_keys: set[int] = set()
        self._filed_keys: set[int] = set()
        self._incomplete_labels: set[str] = set()
        """Labels of folders in which a running mail client moved files during this run."""

    def train_models(self, filer: Filer, tagger: Tagger) -> int:
        """Learn all messages, and return how many filed messages were new to their folders."""
        # Untagged messages are negative examples, which are useless until some tag is known.
        should_train_tagger = self._has_tags or bool(tagger.tags())
        initial_count = sum(filer.folders().values())
        documents = self._read_documents_with_progress()
        for batch in batched(documents, _MESSAGES_PER_TRANSACTION, strict=False):
            with filer.batch(), tagger.batch():
                for folder, entry, document in batch:
                    self._train_filer(filer, folder, entry, document)
                    if should_train_tagger and folder.role is not Role.TRASH:
                        tagger.observe(document, entry.tags)
        return sum(filer.folders().values()) - initial_count

    def forget_stale_messages(self, filer: Filer) -> int:
        """Forget messages that have left their folders, unless part of the mailbox was unreadable.

        Returns the number of previously filed messages that are not filed anywhere in the mailbox.
        """
        self._report_unreadable_folders(filer)
        if self._mailbox.errors:
            return 0
        scanned_labels = {_get_label(folder) for folder in self.folders}
        stored_labels = filer.folders().keys() | filer.unfiled().keys()
        forgotten_keys: set[int] = set()
        with filer.batch():
            for label in stored_labels - self._incomplete_labels:
                stale_keys = self._find_stale_keys(filer, label, label in scanned_labels)
                outcome = outcome_of(label)
                for key in sorted(stale_keys):
                    if outcome == TRASH and key not in self._seen_keys:
                        filer.expunge(key, label)  # It was deleted permanently, not restored.
                    else:
                        filer.forget(key, label)
                if not outcome:
                    forgotten_keys |= stale_keys - self._filed_keys
        return len(forgotten_keys)

    def _report_unreadable_folders(self, filer: Filer) -> None:
        """Add an error for each learned folder whose file is no longer recognized as mail."""
        learned_folders = filer.folders()
        for path, reason, folder_name, _ in self._mailbox.skipped:
            if folder_name in learned_folders and folder_name not in self._keys_by_label:
                error = f"{path} was learned as a folder, but is now {reason}."
                self._mailbox.errors.append(error)

    def _find_stale_keys(self, filer: Filer, label: str, was_scanned: bool) -> set[int]:
        """Return the keys to forget under `label`. `was_scanned` says that its folder was read."""
        missing_keys = filer.keys(label) - self._keys_by_label[label]
        if self._prune or (was_scanned and outcome_of(label)):
            return missing_keys
        # A missing message may have been learned from another mailbox, so it is forgotten only
        # with evidence that it moved.
        if was_scanned:
            return missing_keys & self._seen_keys
        return missing_keys & self._filed_keys

    def _train_filer(
        self, filer: Filer, folder: Folder, entry: MessageEntry, document: Document
    ) -> None:
        is_duplicate = document.key in self._seen_keys
        self._seen_keys.add(document.key)
        if folder.role is Role.FILED:
            self._filed_keys.add(document.key)
        elif is_duplicate:
            return  # A copy in the Trash or the Inbox is no evidence against the first folder.
        elif entry not in self._recent_unfiled_entries:
            return  # It was read only for the tagger.
        label = _get_label(folder)
        self._keys_by_label[label].add(document.key)
        filer.learn(document, label, chosen=False)

    def _read_documents_with_progress(self) -> Iterator[tuple[Folder, MessageEntry, Document]]:
        # Importing the progress bar takes as long as learning 400 messages.
        if not sys.stderr.isatty():
            return self._read_documents()
        from swiftfile.cli.terminal import track_reading_progress

        message_count = sum(len(folder.entries) for folder in self.folders)
        return track_reading_progress(self._read_documents(), message_count)

    def _read_documents(self) -> Iterator[tuple[Folder, MessageEntry, Document]]:
        for folder in self.folders:
            read_count = 0
            for entry, raw in read_entries(folder.entries):
                read_count += 1
                yield folder, entry, Document.of(raw)
            if read_count < len(folder.entries) or folder.source.has_missing_files:
                self._incomplete_labels.add(_get_label(folder))


def _get_label(folder: Folder) -> str:
    outcome = _OUTCOME_BY_ROLE.get(folder.role)
    return place_of(outcome, folder.name) if outcome else folder.name
