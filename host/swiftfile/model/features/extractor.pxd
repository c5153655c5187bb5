from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from swiftfile.model.features.index cimport InvertedIndex, Match
from swiftfile.model.features.label_names cimport LabelNames
from swiftfile.model.features.linear_classifier cimport LinearClassifier
from swiftfile.model.features.matrix cimport FEATURE_COUNT, FeatureMatrix
from swiftfile.model.features.neighbours cimport NeighbourIndex
from swiftfile.model.features.own_addresses cimport OwnAddresses
from swiftfile.model.features.usage cimport RecentUsage
from swiftfile.model.text.document cimport Document

# Properties of the message and the mailbox that do not depend on the candidate.
cpdef enum GlobalFeature:
    WORD_COUNT
    SUBJECT_LENGTH
    PERSON_COUNT
    MESSAGE_COUNT
    LABEL_COUNT
    BIAS
    GLOBAL_FEATURE_COUNT

# What a message says about where mail goes at present. Each kind is added to the centroids.
cpdef enum Recency:
    CURRENT       # the user's latest action: it counts as usage of the label, and votes
    IN_ORDER      # it is the latest message so far, and votes, but is no usage
    ORDERED_BULK  # like IN_ORDER, without a vote
    SCANNED       # it arrives in any order, is positioned by its date, and votes
    SCANNED_BULK  # like SCANNED, without a vote

cdef enum:
    # A candidate's inputs: each feature's square root, each feature relative to its maximum over
    # the labels, and a constant.
    INPUT_COUNT = 2 * <int>FEATURE_COUNT + 1
    # A message's context: the square root of each feature's maximum, and the global features.
    CONTEXT_SIZE = <int>FEATURE_COUNT + <int>GLOBAL_FEATURE_COUNT


cdef class FeatureExtractor:
    cdef readonly InvertedIndex index
    cdef LabelNames label_names
    cdef NeighbourIndex neighbours
    cdef RecentUsage usage
    cdef LinearClassifier linear_classifier
    cdef OwnAddresses own_addresses
    # Each is -1 while there is no such label.
    cdef public int trash_label
    cdef public int archive_label

    # The result of `extract_features`.
    cdef vector[Match] matches
    cdef FeatureMatrix matrix
    cdef float inverse_maxima[<int>FEATURE_COUNT]
    cdef float context[<int>CONTEXT_SIZE]
    # The storage of `matrix`, and a scratch buffer.
    cdef vector[float] matrix_values
    cdef vector[float] centroid_sums

    cdef int add(
        self, int64_t entry, Document document, int label, int recency, residuals
    ) except -1
    cdef int remove(self, int64_t entry, Document document, int label) except -1
    cdef void adopt_ordered_state(self, FeatureExtractor replayed) noexcept
    cdef int match_terms(self, Document document) except -1
    cdef int extract_features(self, Document document) except -1
    cdef void write_inputs(self, int label, float* inputs) noexcept
    cdef void write_input(self, int feature, float value, float* inputs) noexcept
