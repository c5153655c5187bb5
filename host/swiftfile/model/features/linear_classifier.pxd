from libc.stdint cimport int16_t, uint16_t
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from swiftfile.model.features.index cimport Match
from swiftfile.model.features.matrix cimport FeatureMatrix
from swiftfile.model.text.document cimport Document


cdef class LinearClassifier:
    cdef float header_weight
    # Signed values in an unsigned type: unsigned overflow wraps, so every update can be reverted.
    cdef vector[uint16_t] weights
    # Scratch buffers.
    cdef vector[float] sums
    cdef vector[pair[uint16_t, int16_t]] deltas

    cdef int update_weights(self, Document document, weight_deltas, int sign) except -1
    cdef int compute_features(self, vector[Match]& matches, FeatureMatrix matrix) except -1
