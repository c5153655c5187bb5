from libcpp.vector cimport vector

from swiftfile.model.features.index cimport InvertedIndex, Match
from swiftfile.model.features.matrix cimport FeatureMatrix
from swiftfile.model.text.document cimport Document


cdef int compute_centroid_features(
    InvertedIndex index,
    Document document,
    vector[Match]& matches,
    FeatureMatrix matrix,
    vector[float]& sums,
) except -1
