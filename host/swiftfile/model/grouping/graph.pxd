from libc.stdint cimport int64_t, uint32_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from swiftfile.model.text.document cimport Document

cdef enum:
    NEIGHBOUR_COUNT = 10

cdef struct Coordinate:
    uint32_t term  # an index in the vocabulary
    float weight

cdef struct Posting:
    int message
    float weight

cdef struct Edge:
    int target
    float similarity

cdef int keep_nearest(vector[Edge]& edges, size_t count) except -1


cdef class SimilarityGraph:
    cdef vector[vector[Edge]] neighbours  # of each message, the most similar first

    cdef vector[vector[Coordinate]] vectors
    cdef vector[int64_t] dates
    cdef vector[char] is_automated
    cdef vector[float] density_scales
    cdef unordered_map[uint32_t, uint32_t] vocabulary  # each term's index, by its hash
    cdef vector[uint32_t] document_frequencies
    cdef vector[vector[Posting]] postings  # by term, in date order
    cdef vector[uint32_t] posting_cursors  # by term: the posting of the next message to search for

    cdef int query  # the message whose vector is in `dense_query`
    cdef vector[float] dense_query
    cdef vector[float] partial_products  # by message; all 0 between two searches

    cdef int add_document(self, Document document) except -1
    cdef int apply_tf_idf(self, int message) except -1
    cdef int find_neighbours(self, int message) except -1
    cdef void normalize_densities(self) noexcept
    cdef void set_query(self, int message) noexcept
    cdef float compute_similarity(self, int message) noexcept
