# The feature matrix of one message: a value for each feature and label. Each value lies between 0
# and about 1, and is 0 where there is no evidence.

from libc.math cimport fabsf

# The only list of the features; the pretrained weights refer to them by name. Add a new feature
# before FEATURE_COUNT, so that a user's stored weights can be extended.
cpdef enum Feature:
    # centroids.pyx
    AIM
    CENTROID_COSINE
    SUBJECT_SHARE
    PERSON_SHARE
    SENDER_SHARE
    DOMAIN_SHARE
    TOPIC_SHARE
    THREAD_SHARE
    LIST_SHARE
    RECEIVER_SHARE
    SENDER_COVERAGE
    LABEL_PRIOR
    INVERSE_SIZE
    SENDER_DIVERSITY
    # neighbours.pyx
    NEIGHBOUR_MAX_SIMILARITY
    NEIGHBOUR_SIMILARITY_SUM
    RECENT_WORD_VOTES
    RECENT_PERSON_VOTES
    NEIGHBOUR_POSITIVE_RESIDUAL
    NEIGHBOUR_NEGATIVE_RESIDUAL
    # usage.pyx
    USAGE_FREQUENCY
    USAGE_RECENCY
    # label_names.pyx
    NAME_IN_SUBJECT
    NAME_IN_SENDER
    NAME_IN_BODY_START
    NAME_IN_TEXT
    # linear_classifier.pyx
    LINEAR_PROBABILITY
    # neighbours.pyx
    RECENT_SENDER_VOTES
    RECENT_POSITIVE_RESIDUAL
    RECENT_NEGATIVE_RESIDUAL
    # extractor.pyx
    IS_TRASH_OR_ARCHIVE
    FEATURE_COUNT

cdef struct FeatureMatrix:
    float* values
    size_t label_count


cdef inline float* get_row(FeatureMatrix matrix, int feature) noexcept nogil:
    """Return the values of `feature`, indexed by label."""
    return matrix.values + feature * matrix.label_count


cdef inline float compute_time_decay(float date, float other_date, float half_days) noexcept nogil:
    """Return 1 for equal dates, decaying hyperbolically to 0.5 at a distance of `half_days`."""
    return half_days / (half_days + fabsf(date - other_date) * <float>(1.0 / 86400))
