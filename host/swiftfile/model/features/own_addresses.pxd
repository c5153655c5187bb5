from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from swiftfile.model.features.index cimport InvertedIndex, Match


cdef class OwnAddresses:
    cdef vector[uint32_t] term_hashes

    cdef bint contains(self, const Match* match) noexcept
    cdef void mask_matches(self, InvertedIndex index, vector[Match]& matches) noexcept
