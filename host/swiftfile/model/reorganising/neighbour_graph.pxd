from libc.stdint cimport uint32_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from swiftfile.model.features.index cimport Match

cdef struct Occurrence:
    int message_index
    float coordinate

# One term of a message, and its position in the term's occurrences.
cdef struct TermReference:
    int term_index
    int position
    int kind

cdef struct Neighbour:
    int message_index
    float text_similarity
    float people_similarity
    float sender_similarity


cdef class NeighbourGraph:
    cdef unordered_map[uint32_t, int] term_indexes
    cdef vector[vector[Occurrence]] occurrences
    cdef vector[vector[TermReference]] message_terms

    # The result of `find_neighbours`.
    cdef vector[Neighbour] neighbours
    # For each message, its index in `neighbours`, or -1.
    cdef vector[int] neighbour_indexes

    cdef int add(self, vector[Match]& matches) except -1
    cdef int find_neighbours(self, int message_index) except -1
