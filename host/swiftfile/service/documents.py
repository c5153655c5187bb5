"""Converts the add-on's mail to documents (hashed terms), so that each body is sent only once."""

from functools import cached_property

from cachetools import LRUCache
from msgspec import UNSET

from swiftfile import Document, Filer
from swiftfile.mail.envelope import compute_envelope_key, parse_envelope
from swiftfile.mail.identity import extract_address
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message
from swiftfile.service.protocol import Mail, RequestError

MAX_CACHED_TERMS = 1_500_000
"""About 30 MB, which is enough for the triage of a few thousand messages."""
MAX_DEFERRED_BACKFILLS = 2_000
_DOCUMENT_OVERHEAD_TERMS = 50
"""An empty document takes as much memory as this many terms."""


class DocumentCache:
    """The full documents of recently parsed messages, by message key."""

    def __init__(self, filer: Filer) -> None:
        self._filer = filer
        self._full_documents = LRUCache[int, Document](MAX_CACHED_TERMS, _estimate_size)
        self._deferred_envelope_documents = LRUCache[int, Document](MAX_DEFERRED_BACKFILLS)

    def __contains__(self, key: int) -> bool:
        return key in self._full_documents

    def get(self, key: int) -> Document | None:
        return self._full_documents.get(key)

    def add(self, full_document: Document) -> None:
        if _estimate_size(full_document) <= self._full_documents.maxsize:
            self._full_documents[full_document.key] = full_document

    def discard(self, key: int) -> None:
        self._full_documents.pop(key, None)

    def clear(self) -> None:
        self._full_documents.clear()

    def defer_backfill(self, envelope_document: Document) -> None:
        self._deferred_envelope_documents[envelope_document.key] = envelope_document

    def run_deferred_backfills(self) -> None:
        with self._filer.batch():
            for key, envelope_document in self._deferred_envelope_documents.items():
                if full_document := self.get(key):
                    _backfill_body(self._filer, envelope_document, full_document)
        self._deferred_envelope_documents.clear()


class ReceivedMail:
    """A message in a request. It is parsed only when its terms are needed."""

    def __init__(self, mail: Mail, filer: Filer, cache: DocumentCache) -> None:
        self._mail = mail
        self._filer = filer
        self._cache = cache
        self.has_body = mail.raw is not UNSET
        self.is_large = mail.large
        self.key = compute_envelope_key(mail.envelope)

    @property
    def sender_address(self) -> str:
        return extract_address(self._mail.envelope.get("author", "")).lower()

    @property
    def recipient_addresses(self) -> set[str]:
        envelope = self._mail.envelope
        recipients = envelope.get("to", []) + envelope.get("cc", [])
        return set(filter(None, map(extract_address, recipients)))

    @cached_property
    def message(self) -> Message:
        if self._mail.raw is UNSET:
            return parse_envelope(self._mail.envelope)
        try:
            raw_bytes = self._mail.raw.encode("latin-1")
        except UnicodeEncodeError:
            raise RequestError("`raw` must have one character per byte (Latin-1)") from None
        return parse_message(raw_bytes)._replace(key=self.key)

    @cached_property
    def full_document(self) -> Document | None:
        """The terms that a scan would learn, or None if the add-on must send the body for them."""
        if self.has_body:
            document = Document.of(self.message)
            self._cache.add(document)
            return document
        if cached_document := self._cache.get(self.key):
            return cached_document
        stored_document = self._filer.document(self.key)
        if self.is_large:
            return stored_document or self.envelope_document
        if _have_same_terms(stored_document, self.envelope_document):
            return None
        return stored_document

    @property
    def document(self) -> Document:
        """The full document if it is available, and otherwise the terms of the envelope."""
        return self.full_document or self.envelope_document

    def backfill_body(self) -> bool:
        """If the filer has learned only the envelope and the body is available, learn the body.

        Returns whether the filer changed.
        """
        if not self.has_body and self.key not in self._cache:
            return False
        return _backfill_body(self._filer, self.envelope_document, self.document)

    def defer_backfill(self) -> None:
        """Backfill the body at the next checkpoint, so that no suggestion waits for a write."""
        if self.has_body:
            self._cache.defer_backfill(self.envelope_document)

    @cached_property
    def envelope_document(self) -> Document:
        return Document.of(parse_envelope(self._mail.envelope))


def _backfill_body(filer: Filer, envelope_document: Document, full_document: Document) -> bool:
    is_envelope_only = _have_same_terms(filer.document(full_document.key), envelope_document)
    if not is_envelope_only or _have_same_terms(full_document, envelope_document):
        return False
    filer.revise(full_document)
    return True


def _estimate_size(document: Document) -> int:
    return len(document) + _DOCUMENT_OVERHEAD_TERMS


def _have_same_terms(first: Document | None, second: Document) -> bool:
    return first is not None and first.pack() == second.pack()
