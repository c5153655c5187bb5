"""Opens, checkpoints and clears a profile's store."""

from swiftfile import Filer, Tagger
from swiftfile.service.protocol import Empty
from swiftfile.service.session import Session
from swiftfile.service.tag_training import train_from_all_histories
from swiftfile.store import feedback, journal, rules, tag_scan
from swiftfile.store.database import check_version

_SCHEMA_BY_FILE_NAME = {
    Filer.FILE: journal.SCHEMA,
    Tagger.FILE: journal.SCHEMA,
    feedback.FeedbackStore.FILE: feedback.SCHEMA,
    rules.RuleStore.FILE: rules.SCHEMA,
    tag_scan.TagScanStore.FILE: tag_scan.SCHEMA,
}


def open_store(session: Session) -> None:
    """Open the files that the first suggestion needs. The tagger is loaded on first use."""
    # All versions are checked first: if one file is from a newer release, none may be migrated.
    for file_name, schema in _SCHEMA_BY_FILE_NAME.items():
        check_version(session.store_directory / file_name, schema)
    # Accessing these properties opens the files, so that `hello` reports their errors.
    _ = session.filer, session.feedback
    if not (session.store_directory / Tagger.FILE).exists():
        session.tag_scan.clear()
    _restore_tag_feedback(session)


def checkpoint_store(session: Session, request: Empty) -> Empty:
    """Do the deferred writes, and save the snapshots that make the next start fast."""
    session.documents.run_deferred_backfills()
    session.filer.checkpoint()
    session.tagger.checkpoint()
    return Empty()


def clear_store(session: Session, request: Empty) -> Empty:
    """Forget everything that a scan can learn again.

    Feedback and rules are kept, and so are the counts of permanently deleted mail.
    """
    session.tag_scan.clear()
    session.documents.clear()
    session.filer.clear(keep_deleted=True)
    session.update_successors()
    session.tagger.clear()
    _restore_tag_feedback(session)
    return Empty()


def _restore_tag_feedback(session: Session) -> None:
    if not session.tag_scan.is_stage_complete("feedback"):
        train_from_all_histories(session)
        session.tag_scan.mark_stage_complete("feedback")


HANDLERS = {"checkpoint": checkpoint_store, "clear": clear_store}
