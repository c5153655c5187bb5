from typing import NamedTuple

from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.text.document import Document

class HeaderTerms(NamedTuple):
    """Term hashes. A missing term is 0, and `recipients` omits the user's own addresses."""

    sender: int
    recipients: list[int]
    topic: int
    first_stem: int
    list_id: int
    thread_ids: list[int]
    is_reply: bool

def extract_header_terms(document: Document, own_addresses: OwnAddresses) -> HeaderTerms: ...
