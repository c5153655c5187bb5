"""Finds the corrupt files of a store and quarantines them. The other files stay in use."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from swiftfile import Document, Filer, Tagger
from swiftfile.errors import StoreDamaged
from swiftfile.store.database import check_integrity, quarantine_database, translate_errors
from swiftfile.store.feedback import FeedbackStore
from swiftfile.store.rules import RuleStore
from swiftfile.store.tag_scan import TagScanStore


def _verify_feedback(store_directory: Path) -> None:
    with closing(FeedbackStore(store_directory)) as feedback:
        for key, _ in feedback.iter_feedback():
            stored_document = feedback.load_document(key)
            if stored_document is None:
                continue
            try:
                Document.unpack(stored_document.terms)
            except (TypeError, ValueError) as error:
                raise StoreDamaged(f"corrupt store: invalid terms for message {key}") from error


def _verify_rules(store_directory: Path) -> None:
    with closing(RuleStore(store_directory)) as rules:
        rules.list_rules()


# Each function takes the store directory, reads one file, and raises StoreDamaged if it is corrupt.
_VERIFIER_BY_FILE_NAME: dict[str, Callable[[Path], None]] = {
    Filer.FILE: lambda directory: Filer(directory, readonly=True).close(),
    Tagger.FILE: lambda directory: Tagger(directory, readonly=True).close(),
    FeedbackStore.FILE: _verify_feedback,
    RuleStore.FILE: _verify_rules,
    TagScanStore.FILE: lambda directory: TagScanStore(directory).close(),
}


def quarantine_corrupt_files(store_directory: Path) -> list[str]:
    """Rename each corrupt file to NAME.damaged, and return the names. The store must be closed."""
    corrupt_files = _find_corrupt_files(store_directory)
    if not corrupt_files:
        # A model that loads from its snapshot does not read its entries, so a corrupt entry can go
        # undetected. Without the snapshot it reads them all.
        with translate_errors():
            for snapshot in store_directory.glob("*.snapshot"):
                snapshot.unlink()
        corrupt_files = _find_corrupt_files(store_directory)
    for file_name in corrupt_files:
        quarantine_database(store_directory / file_name)
    return corrupt_files


def _find_corrupt_files(store_directory: Path) -> list[str]:
    corrupt_files = []
    for file_name, verify_file in _VERIFIER_BY_FILE_NAME.items():
        try:
            check_integrity(store_directory / file_name)
            verify_file(store_directory)
        except StoreDamaged:
            corrupt_files.append(file_name)
    return corrupt_files
