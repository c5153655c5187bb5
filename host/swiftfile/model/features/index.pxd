from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from swiftfile.model.text.document cimport KIND_COUNT, Document, Term

# Bit fields, which Cython cannot declare, halve the memory: a large index has ten million postings.
cdef extern from *:
    """
    #include <cstdint>
    struct Posting { uint64_t label : 16, count : 24, weight : 24; };
    struct Slot {
        uint32_t term, block;
        uint64_t posting_count : 16, message_count : 22, count : 26;
    };
    #if defined(__GNUC__)
    // Without the volatile statement, GCC drops every call of a function that only prefetches.
    #define swiftfile_prefetch(address) ({ __builtin_prefetch(address); __asm__ volatile(""); })
    #else
    #define swiftfile_prefetch(address) ((void)0)
    #endif
    """
    # The statistics of one term under one label.
    ctypedef struct Posting:
        int label
        int count   # F(f, w) in AIM
        int weight  # the sum of `Term.weight`
    # One term's slot in the hash table.
    ctypedef struct Slot:
        uint32_t term
        uint32_t block  # the page and offset of its posting list
        int posting_count
        int message_count
        int count  # F(all filed mail, w) in AIM
    void prefetch "swiftfile_prefetch"(const void*) noexcept nogil

cdef enum:
    MAX_LABELS = 65535
    SHARD_COUNT = 64
    SIZE_CLASS_COUNT = 32

cdef struct Centroid:
    int64_t message_count
    int64_t word_count
    uint64_t squared_norm  # with each term weighted by `approximate_squared_idf`
    int distinct_counts[<int>KIND_COUNT]  # distinct terms of each kind

# One term of a message, with its statistics from the index.
cdef struct Match:
    Term term
    const Posting* postings
    int posting_count   # labels that have the term
    int message_count   # messages that have it
    int count           # its occurrences in those messages
    float idf           # from 0 to 1
    float norm_share    # its share of the squared TF-IDF norm of the message's terms of its kind
    float query_weight  # its TF-IDF coordinate times its IDF, to multiply by a stored weight


cdef inline int find_posting(const Posting* postings, int length, int label) noexcept nogil:
    """Binary search: return the index at which the posting of `label` is, or would be inserted."""
    cdef int low = 0, half
    while length > 1:
        half = length >> 1
        low += half & -<int>(postings[low + half - 1].label < label)
        length -= half
    return low + (length > 0 and postings[low].label < label)


cdef inline int get_label_count(const Match* match, int label) noexcept nogil:
    """Return the term's number of occurrences under `label`."""
    cdef int index = find_posting(match.postings, match.posting_count, label)
    if index < match.posting_count and match.postings[index].label == label:
        return match.postings[index].count
    return 0


cdef void compute_tf_idf(vector[Match]& matches, int64_t message_count) noexcept


cdef class InvertedIndex:
    cdef vector[Slot] shards[<int>SHARD_COUNT]
    cdef uint32_t used_slot_counts[<int>SHARD_COUNT]
    cdef vector[vector[Posting]] pages
    cdef vector[uint32_t] free_blocks[<int>SIZE_CLASS_COUNT]
    cdef vector[Centroid] centroids
    cdef Centroid total
    cdef int nonempty_label_count

    cdef Slot* get_home_slot(self, uint32_t term) noexcept nogil
    cdef Slot* find_slot(self, uint32_t term) noexcept nogil
    cdef Slot* insert_slot(self, uint32_t term) except NULL
    cdef void delete_slot(self, Slot* slot) noexcept nogil
    cdef Posting* get_postings(self, uint32_t block) noexcept nogil
    cdef uint32_t allocate_block(self, int size_class) except? 0
    cdef int resize_postings(self, Slot* slot, int length) except -1
    cdef void update_posting(self, Slot* slot, Posting* posting, Term term, int sign) noexcept
    cdef void update_totals(self, Document document, int label, int sign) noexcept
    cdef int match_terms(self, Document document, vector[Match]& matches) except -1
    cdef void prefetch_postings(self, Document document, int label) noexcept
    cpdef int add(self, Document document, int label) except -1
    cpdef int remove(self, Document document, int label) except -1
