"""Counts the learned messages of a folder from the list or sender of mail that has left it."""

from collections.abc import Collection, Sequence
from itertools import islice

from cachetools import LRUCache

from swiftfile import Document, Filer
from swiftfile.mail.message import Message
from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.grouping.headers import HeaderTerms, extract_header_terms
from swiftfile.model.grouping.sources import find_list_addresses
from swiftfile.outcomes import MOST_READ
from swiftfile.service.documents import ReceivedMail
from swiftfile.service.protocol import MailSource, WaitingMailReply

MAX_EXAMINED_MESSAGES = MOST_READ + 500
"""Enough for all that is learned of an Inbox. Of a larger folder, the count is a lower bound."""

_NO_OWN_ADDRESSES = OwnAddresses()


class WaitingMailCounter:
    """Caches the header terms, so that a series of filings reads each message once."""

    def __init__(self, filer: Filer) -> None:
        self._filer = filer
        self._headers = LRUCache[int, HeaderTerms](2 * MAX_EXAMINED_MESSAGES)

    def count_messages(
        self, label: str, filed: Sequence[ReceivedMail], own_addresses: Collection[str]
    ) -> WaitingMailReply:
        """`filed` have left the folder `label`, although the filer may not know that yet."""
        keys = self._filer.keys(label) - {mail.key for mail in filed}
        waiting = [self._load_headers(key) for key in islice(keys, MAX_EXAMINED_MESSAGES)]
        filed_headers = [_extract_headers(mail.document) for mail in filed]

        recipients = set.intersection(*(mail.recipient_addresses for mail in filed))
        recipients.difference_update(own_addresses)
        lists = find_list_addresses(filed_headers + waiting) if recipients else {}
        for address in sorted(recipients):
            term = _hash_address(address)
            if term in lists or filed_headers[0].list_id == _hash_list_id(address):
                count = sum(term in headers.recipients for headers in waiting)
                return WaitingMailReply(MailSource("list", address), count, len(waiting))

        address, *other_addresses = {mail.sender_address for mail in filed}
        if other_addresses or not address or address in own_addresses:
            return WaitingMailReply(None, 0, len(waiting))
        count = sum(headers.sender == filed_headers[0].sender for headers in waiting)
        return WaitingMailReply(MailSource("sender", address), count, len(waiting))

    def _load_headers(self, key: int) -> HeaderTerms:
        headers = self._headers.get(key)
        if headers is None:
            document = self._filer.document(key)
            assert document is not None
            headers = self._headers[key] = _extract_headers(document)
        return headers


def _extract_headers(document: Document) -> HeaderTerms:
    return extract_header_terms(document, _NO_OWN_ADDRESSES)


def _hash_address(address: str) -> int:
    return _extract_headers(Document.of(Message(0, sender=address))).sender


def _hash_list_id(address: str) -> int:
    """Return the hash of the List-Id that most list servers derive from `address`."""
    return _extract_headers(Document.of(Message(0, list_id=address.replace("@", ".")))).list_id
