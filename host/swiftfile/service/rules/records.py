"""Computes what a rule would have done on the mail that the filer has learned."""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import islice

from swiftfile import ARCHIVE, INBOX, TRASH, Document
from swiftfile.outcomes import folder_of, outcome_of
from swiftfile.service.labels import count_messages_by_label
from swiftfile.service.rules.definitions import create_example_document
from swiftfile.service.rules.protocol import (
    FolderCount,
    PastMessage,
    PreviewRuleReply,
    RuleDefinition,
    RuleRecord,
)
from swiftfile.service.session import Session
from swiftfile.store.rules import ARCHIVE_TARGET, SourceKind

MAX_LISTED_EXCEPTIONS = 50
MAX_LISTED_FOLDERS = 50
MAX_LISTED_INBOX_MESSAGES = 2_000
MAX_SEARCHED_MESSAGES = 50_000
"""The number of documents that one preview reads to name its exceptions. Counts are not limited."""

_NAME_BY_OUTCOME = {TRASH: "trash", ARCHIVE: ARCHIVE_TARGET}


def preview_rule(session: Session, rule: RuleDefinition) -> PreviewRuleReply:
    """Return the record of `rule`, with its exceptions and the matching mail in its Inboxes."""
    if rule.kind == "sure":
        record, messages = _replay_sure_rule(session, rule)
    else:
        example = create_example_document(rule.kind, rule.value)
        record = compute_source_record(session, example, rule.kind, rule.target)
        messages = list(_find_source_messages(session, rule, example, record))

    exceptions: list[PastMessage] = []
    inbox_messages: list[PastMessage] = []
    for message in messages:
        is_in_inbox = outcome_of(session.get_label(message.folder)) == INBOX
        (inbox_messages if is_in_inbox else exceptions).append(message)
    return PreviewRuleReply(
        rule.value,
        record,
        nlargest(MAX_LISTED_EXCEPTIONS, exceptions, key=lambda message: message.date),
        nlargest(MAX_LISTED_INBOX_MESSAGES, inbox_messages, key=lambda message: message.date),
    )


def compute_source_record(
    session: Session, example: Document, kind: SourceKind, target: str
) -> RuleRecord:
    """Return the record of a rule that files the sender or list of `example` to `target`."""
    filer = session.filer
    counts = Counter(
        {
            _get_destination(session, label): count
            for label, count in filer.count_by_source(example, kind).items()
        }
    )
    term_hash = example.get_term_hash(kind)
    target_labels = [
        label
        for label in count_messages_by_label(filer)
        if _get_destination(session, label) == target
    ]
    if counts[target]:
        # Mail that a rule filed is no evidence until reading has confirmed it.
        filed_keys = session.rules.list_filed_keys()
        for label in target_labels:
            for key in filed_keys & filer.keys(label):
                document = filer.document(key)
                if document and document.get_term_hash(kind) == term_hash:
                    counts[target] -= not _is_confirmed(session, key)
    agreed_count = counts.pop(target, 0)
    return _create_record(agreed_count, counts)


def _replay_sure_rule(
    session: Session, rule: RuleDefinition
) -> tuple[RuleRecord, list[PastMessage]]:
    """Return the record of a "sure" rule, and its messages that are not in their target."""
    folders = session.accounts.get_candidate_folders(frozenset(rule.accounts))
    filed_keys = session.rules.list_filed_keys()
    agreed_count = 0
    other_counts = Counter[str]()
    messages = []
    for key, target, label in session.filer.list_auto_file_trial():
        if target not in folders or rule.target not in ("", target):
            continue
        if _get_destination(session, label) == target:
            agreed_count += key not in filed_keys or _is_confirmed(session, key)
            continue
        if outcome_of(label) != INBOX:
            other_counts[_get_destination(session, label)] += 1
        if document := session.filer.document(key):
            messages.append(PastMessage(str(key), document.date, folder_of(label), target))
    return _create_record(agreed_count, other_counts), messages


def _find_source_messages(
    session: Session, rule: RuleDefinition, example: Document, record: RuleRecord
) -> Iterator[PastMessage]:
    """Yield the messages of the rule's sender or list in Inboxes, and in folders but its target."""
    destinations = {entry.folder for entry in record.elsewhere}
    counts = count_messages_by_label(session.filer)
    # Smaller folders come first, so that one huge folder cannot use up the limit.
    labels = [
        label
        for label in sorted(counts, key=counts.__getitem__)
        if outcome_of(label) == INBOX or _get_destination(session, label) in destinations
    ]
    term_hash = example.get_term_hash(rule.kind)
    for label, document in islice(_read_documents(session, labels), MAX_SEARCHED_MESSAGES):
        if document.get_term_hash(rule.kind) == term_hash:
            yield PastMessage(str(document.key), document.date, folder_of(label), rule.target)


def _read_documents(session: Session, labels: Iterable[str]) -> Iterator[tuple[str, Document]]:
    for label in labels:
        for key in session.filer.keys(label):
            if document := session.filer.document(key):
                yield label, document


def _is_confirmed(session: Session, key: int) -> bool:
    return session.feedback.load_feedback(key).folder_confirmed


def _get_destination(session: Session, label: str) -> str:
    """Return "trash" for any Trash, "archive" for any archive, or the folder's last successor."""
    folder = session.accounts.successors.get(label, label)
    return _NAME_BY_OUTCOME.get(outcome_of(label) or "", folder)


def _create_record(agreed_count: int, other_counts: Counter[str]) -> RuleRecord:
    elsewhere = [FolderCount(*entry) for entry in other_counts.most_common(MAX_LISTED_FOLDERS)]
    return RuleRecord(agreed_count + other_counts.total(), agreed_count, elsewhere)
