# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Reads who wrote to whom, and in which thread, from the hashed terms of a document."""

from libc.stdint cimport uint32_t
from libcpp.algorithm cimport count

from swiftfile.model.features.own_addresses cimport OwnAddresses
from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport *

from collections import namedtuple

from swiftfile.model.text.tokenizer import REPLY_PREFIX_WORDS, get_words_by_hash

HeaderTerms = namedtuple(
    "HeaderTerms",
    ["sender", "recipients", "topic", "first_stem", "list_id", "thread_ids", "is_reply"],
)

cdef frozenset REPLY_PREFIX_HASHES = frozenset(
    [next(iter(get_words_by_hash(prefix))) for prefix in REPLY_PREFIX_WORDS]
)


def extract_header_terms(Document document not None, OwnAddresses own_addresses not None):
    """This relies on the tokenizer's order: the subject, From, the SENDER, and then To and Cc."""
    cdef uint32_t sender = 0, topic = 0, first_stem = 0, list_id = 0
    recipients = []
    thread_ids = []
    for term in document.terms:
        if term.kind == PERSON:
            recipients.append(term.hash)
        elif term.kind == SENDER:
            sender = recipients[len(recipients) - 1] if recipients else term.hash
            recipients.clear()
        elif term.kind == SUBJECT:
            first_stem = first_stem or term.hash
        elif term.kind == TOPIC:
            topic = term.hash
        elif term.kind == LIST:
            list_id = term.hash
        elif term.kind == THREAD:
            thread_ids.append(term.hash)
    recipients = [address for address in recipients if not is_own(own_addresses, address)]
    is_reply = len(thread_ids) > 1 or (topic != 0 and document.terms[0].hash in REPLY_PREFIX_HASHES)
    fields = sender, recipients, topic, first_stem, list_id, thread_ids, is_reply
    return tuple.__new__(HeaderTerms, fields)


cdef inline bint is_own(OwnAddresses own_addresses, uint32_t address) noexcept:
    return count(own_addresses.term_hashes.begin(), own_addresses.term_hashes.end(), address) > 0
