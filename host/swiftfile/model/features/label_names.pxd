from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from swiftfile.model.features.index cimport InvertedIndex, Match
from swiftfile.model.features.matrix cimport FeatureMatrix

cdef enum:
    FILTER_BYTES = 1 << 12


cdef class LabelNames:
    # A Bloom filter with one hash function. It avoids the index lookup for nearly all terms.
    cdef uint8_t bloom_filter[<int>FILTER_BYTES]
    cdef InvertedIndex index
    cdef dict documents

    cdef int set_name(self, int label, str name) except -1
    cdef void compute_features(
        self, InvertedIndex mail_index, vector[Match]& matches, FeatureMatrix matrix
    ) noexcept
