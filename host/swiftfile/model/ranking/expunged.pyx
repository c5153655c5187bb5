# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""The number of expunged messages for each sender and list hash. Nothing else of them is kept."""

cimport cython

from swiftfile.model.serializer cimport ArrayReader, ArrayWriter
from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport LIST, SENDER

import msgpack


def extract_sources(Document document not None):
    """Return a document for the sender and one for the list: undated, and keyed by its one term."""
    cdef Document source
    sources = []
    for term in document.terms:
        if term.kind in (SENDER, LIST):
            source = Document.__new__(Document)
            source.key = term.hash
            source.terms.push_back(term)
            source.compute_term_weights()
            sources.append(source)
    return sources


@cython.final
cdef class ExpungedCounts:
    def __cinit__(self):
        self.counts = {}

    def add(self, Document source not None, int count):
        """Add `count`, which may be negative, for a result of `extract_sources`."""
        for term in source.terms:
            total = self.counts.pop(term.hash, 0) + count
            if total:
                self.counts[term.hash] = total
            if term.kind == SENDER:
                self.message_count += count

    cpdef int get_count(self, uint32_t term) except -1:
        return max(self.counts.get(term, 0), 0)

    def save(self, ArrayWriter writer not None):
        writer.write_bytes(msgpack.packb((self.message_count, self.counts)))

    def load(self, ArrayReader reader not None):
        self.message_count, self.counts = msgpack.unpackb(reader.read_bytes(), strict_map_key=False)
