# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Features from each label's centroid: AIM's SIM4, the TF-IDF cosine, and term statistics.

Input: a message's matches in the `InvertedIndex`. Output: rows of the feature matrix.

A term's *share* is the fraction of its occurrences that are under the label. *Coverage* is the
fraction of the label's messages that have the term. Sender diversity distinguishes a general
folder, which receives unfamiliar mail, from a narrow one.
"""

from libc.math cimport sqrtf

from swiftfile.model.arrays cimport fill_vector
from swiftfile.model.features.aim cimport compute_sim4, compute_weight_factor
from swiftfile.model.features.index cimport Centroid, Posting
from swiftfile.model.features.matrix cimport *
from swiftfile.model.text.term cimport *

# Each label's sums over the words. They are adjacent, so that one vector instruction updates all.
cdef enum:
    AIM_PRODUCT_SUM
    AIM_WEIGHT_SUM
    DOT_PRODUCT
    PADDING
    SUM_COUNT

cdef enum:
    NO_FEATURE = -1

# The share feature of each kind of term. Shares of words and participant sets add no accuracy.
cdef int[<int>KIND_COUNT] SHARE_FEATURES = [
    {
        SUBJECT: SUBJECT_SHARE,
        PERSON: PERSON_SHARE,
        SENDER: SENDER_SHARE,
        DOMAIN: DOMAIN_SHARE,
        TOPIC: TOPIC_SHARE,
        THREAD: THREAD_SHARE,
        LIST: LIST_SHARE,
        RECEIVER: RECEIVER_SHARE,
    }.get(kind, NO_FEATURE)
    for kind in range(<int>KIND_COUNT)
]

# Added to a term's total count, so that a single occurrence does not give a share of 1.
cdef float SHARE_SMOOTHING = 1


cdef inline bint is_common_word(InvertedIndex index, const Match* word) noexcept:
    """Common words have long posting lists and little weight. The linear classifier reads them."""
    return (
        word.posting_count > 3 and word.message_count > 20 + 0.05 * index.total.message_count
        or word.posting_count > 48 + index.nonempty_label_count // 4
    )


cdef int compute_centroid_features(
    InvertedIndex index,
    Document document,
    vector[Match]& matches,
    FeatureMatrix matrix,
    vector[float]& sums,
) except -1:
    """`sums` is a scratch buffer."""
    cdef const Match* match
    cdef float known_thread_share = 1e-9
    cdef size_t i, label
    fill_vector(sums, SUM_COUNT * matrix.label_count, <float>0)
    for i in range(matches.size()):
        match = &matches[i]
        if match.term.kind == WORD:
            if match.posting_count and not is_common_word(index, match):
                add_word(index, match, sums.data())
        elif match.posting_count:
            known_thread_share += match.norm_share if match.term.kind == THREAD else 0
            add_header_term(match, matrix)
    for label in range(matrix.label_count):
        if index.centroids[label].message_count:
            write_label_features(index, document, label, &sums[SUM_COUNT * label], matrix)
            # Normalise over the known ids: one known message identifies a thread.
            get_row(matrix, THREAD_SHARE)[label] /= known_thread_share
    return 0


cdef inline void add_word(InvertedIndex index, const Match* word, float* sums) noexcept:
    cdef float[SUM_COUNT] factors, values
    cdef Posting posting
    cdef int i, j
    factors[AIM_WEIGHT_SUM] = compute_weight_factor(index, word)
    factors[AIM_PRODUCT_SUM] = factors[AIM_WEIGHT_SUM] * word.term.count
    factors[DOT_PRODUCT] = word.query_weight
    factors[PADDING] = 0
    for i in range(word.posting_count):
        posting = word.postings[i]
        values[AIM_PRODUCT_SUM] = values[AIM_WEIGHT_SUM] = values[PADDING] = <int>posting.count
        values[DOT_PRODUCT] = <int>posting.weight
        for j in range(SUM_COUNT):
            sums[SUM_COUNT * <size_t>posting.label + j] += factors[j] * values[j]


cdef inline void add_header_term(const Match* match, FeatureMatrix matrix) noexcept:
    cdef int kind = match.term.kind, i
    cdef float* dot_products = get_row(matrix, CENTROID_COSINE)
    cdef float* coverages = get_row(matrix, SENDER_COVERAGE)
    cdef float norm_share = match.norm_share
    cdef float occurrence_share = norm_share / (match.count + SHARE_SMOOTHING)
    cdef float query_weight = 0 if kind == RECEIVER else match.query_weight
    cdef Posting posting
    for i in range(match.posting_count):
        posting = match.postings[i]
        dot_products[posting.label] += query_weight * <int>posting.weight
        if SHARE_FEATURES[kind] != NO_FEATURE:
            get_row(matrix, SHARE_FEATURES[kind])[posting.label] += (
                occurrence_share * <int>posting.count
            )
        if kind == SENDER:
            coverages[posting.label] += norm_share * <int>posting.count


cdef inline void write_label_features(
    InvertedIndex index, Document document, size_t label, const float* sums, FeatureMatrix matrix
) noexcept:
    cdef const Centroid* centroid = &index.centroids[label]
    cdef float message_count = centroid.message_count
    cdef float word_count = max(1, centroid.word_count)
    cdef float per_message = 1 / (message_count + 1)
    cdef float diversity = centroid.distinct_counts[<int>SENDER] * per_message
    cdef float norm = sqrtf((centroid.squared_norm + <float>1) / (256 * 255 * 255))
    cdef float sim4 = compute_sim4(
        sums[AIM_PRODUCT_SUM] / word_count,
        document.kind_counts[<int>WORD],
        sums[AIM_WEIGHT_SUM] / word_count,
    )
    # SIM4 is unbounded, and grows with the square of the number of labels.
    cdef float sim4_scale = <float>10 * index.nonempty_label_count * index.nonempty_label_count
    get_row(matrix, AIM)[label] = sim4 / (sim4 + sim4_scale)
    get_row(matrix, CENTROID_COSINE)[label] += sums[DOT_PRODUCT]
    get_row(matrix, CENTROID_COSINE)[label] /= max(norm, <float>0.01)
    get_row(matrix, SENDER_COVERAGE)[label] *= per_message
    get_row(matrix, LABEL_PRIOR)[label] = message_count / index.total.message_count
    get_row(matrix, INVERSE_SIZE)[label] = 4 * per_message * per_message
    get_row(matrix, SENDER_DIVERSITY)[label] = min(diversity * diversity, 1)
