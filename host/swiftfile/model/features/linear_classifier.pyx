# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""One-vs-rest logistic regression on hashed terms, trained by stochastic gradient descent.

Input: a message's matches, common words included. Output: one probability for each label.

Some folders and most tags depend on the type of message, not on its topic or participants, and
centroids predict those poorly. Weight updates are integers and are stored with their example, so
removing the example reverts them exactly.
"""

cimport cython
from libc.math cimport expf

from swiftfile.model.arrays cimport fill_vector
from swiftfile.model.features.index cimport MAX_LABELS, prefetch
from swiftfile.model.features.matrix cimport LINEAR_PROBABILITY, get_row
from swiftfile.model.serializer cimport ArrayReader, ArrayWriter, check_invariant
from swiftfile.model.text.document cimport WORD

cdef enum:
    # All terms and labels share one table. The weight for a term and label is at
    # hash % BUCKET_COUNT + label, so a term's weights are adjacent.
    BUCKET_COUNT = 1 << 20
    LANE_COUNT = 8
    TABLE_SIZE = BUCKET_COUNT + <int>MAX_LABELS + LANE_COUNT
    PREFETCH_DISTANCE = 12  # in terms
    # Weights are fixed-point numbers: one unit is WEIGHT_UNIT × (term weight × per cent).
    WEIGHT_UNIT_BITS = 5
    WEIGHT_UNIT = 1 << WEIGHT_UNIT_BITS

cdef float PRIOR_LOG_ODDS = -2
cdef float LEARNING_RATE = 4


@cython.final
cdef class LinearClassifier:
    def __cinit__(self, float header_weight):
        """`header_weight` scales the terms that are not words. With 0 they are ignored."""
        self.header_weight = header_weight

    cdef int update_weights(self, Document document, weight_deltas, int sign) except -1:
        """Apply (`sign` 1) or revert (`sign` -1) pairs of (label, residual in per cent)."""
        cdef uint16_t* weights
        cdef int change
        if not weight_deltas:
            return 0
        self.deltas.clear()
        for label, percent in weight_deltas:
            self.deltas.push_back(pair[uint16_t, int16_t](label, percent))
        self.weights.resize(TABLE_SIZE)
        for term in document.terms:
            if term.kind == WORD or self.header_weight:
                weights = self.weights.data() + term.hash % BUCKET_COUNT
                for delta in self.deltas:
                    change = (delta.second * term.weight + WEIGHT_UNIT // 2) >> WEIGHT_UNIT_BITS
                    weights[delta.first] += sign * change
        return 0

    cdef int compute_features(self, vector[Match]& matches, FeatureMatrix matrix) except -1:
        cdef size_t term_count = matches.size() if self.weights.size() else 0, i
        cdef size_t group_count = (matrix.label_count + LANE_COUNT - 1) // LANE_COUNT
        cdef const int16_t* table = <int16_t*>self.weights.data()
        cdef const int16_t* weights
        cdef float squared_norm = 1e-9, value
        cdef const Match* match
        fill_vector(self.sums, group_count * LANE_COUNT, <float>0)
        for i in range(term_count):
            match = &matches[min(i + PREFETCH_DISTANCE, term_count - 1)]
            weights = table + match.term.hash % BUCKET_COUNT
            prefetch(weights)
            prefetch(weights + matrix.label_count)

            match = &matches[i]
            value = match.term.weight * match.idf
            value *= 1 if match.term.kind == WORD else self.header_weight
            squared_norm += value * match.term.weight
            if value and match.posting_count:
                weights = table + match.term.hash % BUCKET_COUNT
                add_scaled(self.sums.data(), weights, value, group_count)
        cdef float scale = LEARNING_RATE * WEIGHT_UNIT / (100 * squared_norm)
        cdef float* probabilities = get_row(matrix, LINEAR_PROBABILITY)
        for i in range(matrix.label_count):
            probabilities[i] = 1 / (1 + expf(-PRIOR_LOG_ODDS - self.sums[i] * scale))
        return 0

    def save(self, ArrayWriter writer not None):
        writer.write_array(self.weights.data(), self.weights.size(), sizeof(uint16_t))

    def load(self, ArrayReader reader not None):
        self.weights.resize(reader.read_length(sizeof(uint16_t)))
        check_invariant(self.weights.size() in (0, TABLE_SIZE), "weight table size")
        reader.read_items(self.weights.data(), self.weights.size(), sizeof(uint16_t))


cdef inline void add_scaled(
    float* sums, const int16_t* weights, float scale, size_t group_count
) noexcept:
    """The length is a multiple of LANE_COUNT, so the vectorised loop has no scalar remainder."""
    cdef size_t i
    for i in range(group_count * LANE_COUNT):
        sums[i] += scale * weights[i]
