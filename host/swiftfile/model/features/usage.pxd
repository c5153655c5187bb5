from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from swiftfile.model.features.matrix cimport FeatureMatrix

cdef struct Filing:
    int64_t entry
    float date
    int label


cdef class RecentUsage:
    cdef vector[Filing] filings

    cdef int add(self, int64_t entry, int64_t date, int label) except -1
    cdef void remove(self, int64_t entry) noexcept
    cdef void compute_features(self, int64_t date, FeatureMatrix matrix) noexcept
