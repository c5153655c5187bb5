# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Features from the words of a label's own name that occur in a message.

Input: the name of each label, and a message's matches. Output: for each label, the fraction of its
name that occurs in the subject, the sender, the start of the body and the whole text.
"""

cimport cython

from swiftfile.model.features.index cimport Slot
from swiftfile.model.features.matrix cimport *
from swiftfile.model.text.document cimport IN_BODY_START, IN_SENDER, SUBJECT, Document


@cython.final
cdef class LabelNames:
    """An inverted index in which each label has one document: its name."""

    def __cinit__(self):
        self.index = InvertedIndex()
        self.documents = {}

    cdef int set_name(self, int label, str name) except -1:
        cdef Document document = Document.from_name(name)
        for term in document.terms:
            self.bloom_filter[term.hash // 8 % FILTER_BYTES] |= 1 << term.hash % 8
        if label in self.documents:
            self.index.remove(self.documents.pop(label), label)
        self.index.add(document, label)
        self.documents[label] = document
        return 0

    cdef void compute_features(
        self, InvertedIndex mail_index, vector[Match]& matches, FeatureMatrix matrix
    ) noexcept:
        cdef const Slot* slot
        cdef size_t term_hash, i, label
        cdef int name_length, j
        for i in range(matches.size()):
            term_hash = matches[i].term.hash
            if not self.bloom_filter[term_hash // 8 % FILTER_BYTES] & 1 << term_hash % 8:
                continue
            slot = self.index.find_slot(term_hash)
            for j in range(<int>slot.posting_count):
                label = self.index.get_postings(slot.block)[j].label
                if label < matrix.label_count and mail_index.centroids[label].message_count:
                    name_length = self.index.centroids[label].distinct_counts[<int>SUBJECT]
                    add_name_word(&matches[i], label, name_length, matrix)


cdef void add_name_word(
    const Match* match, size_t label, int name_length, FeatureMatrix matrix
) noexcept:
    """Count `match` as one of the `name_length` words in the name of `label`."""
    cdef float fraction = <float>1 / max(1, name_length)
    cdef float weight = fraction * match.idf
    if match.term.kind == SUBJECT:
        get_row(matrix, NAME_IN_SUBJECT)[label] += weight
        return
    get_row(matrix, NAME_IN_TEXT)[label] += weight * match.term.count / (match.term.count + 1)
    if match.term.field_mask & IN_SENDER:
        get_row(matrix, NAME_IN_SENDER)[label] += fraction
    if match.term.field_mask & IN_BODY_START:
        get_row(matrix, NAME_IN_BODY_START)[label] += weight
