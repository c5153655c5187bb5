# Vector arithmetic for the neural networks in `network.pyx` and `ranking/calibrator.pyx`.

from libc.math cimport expf
from libc.string cimport memcpy

cdef enum:
    HIDDEN_SIZE = 16
    MAX_INPUT_COUNT = 255


cdef inline float dot_product(const float* left, const float* right, int count) noexcept nogil:
    """Sums in four lanes, because a compiler may not reorder a floating-point sum to vectorise."""
    cdef float[4] sums = [0, 0, 0, 0]
    cdef int i, lane
    for i in range(count // 4):
        for lane in range(4):
            sums[lane] += left[4 * i + lane] * right[4 * i + lane]
    for i in range(count - count % 4, count):
        sums[0] += left[i] * right[i]
    return sums[0] + sums[1] + sums[2] + sums[3]


cdef inline void add_matrix_product(
    float* hidden, const float* inputs, const float* weights, int input_count
) noexcept nogil:
    """Add `inputs` times the `input_count` by HIDDEN_SIZE matrix `weights` to `hidden`.

    No input may be negative. About half of the inputs are zero, and those are skipped.
    """
    cdef float[<int>HIDDEN_SIZE] sums
    cdef int[<int>MAX_INPUT_COUNT + 1] nonzero_indexes
    cdef const float* weight_row
    cdef int i, unit, nonzero_count = 0
    for i in range(input_count):
        nonzero_indexes[nonzero_count] = i
        nonzero_count += inputs[i] > 0
    # The loop below ends on a sentinel. With a counted loop, GCC vectorises across the inputs, at a
    # third of the speed.
    nonzero_indexes[nonzero_count] = -1
    memcpy(sums, hidden, sizeof(sums))
    i = 0
    while nonzero_indexes[i] >= 0:
        weight_row = weights + nonzero_indexes[i] * HIDDEN_SIZE
        for unit in range(HIDDEN_SIZE):
            sums[unit] += inputs[nonzero_indexes[i]] * weight_row[unit]
        i += 1
    memcpy(hidden, sums, sizeof(sums))


cdef inline void apply_softmax(float* scores, size_t count) noexcept nogil:
    """Replace `scores` with probabilities."""
    cdef float max_score = scores[0], total = 0
    cdef size_t i
    for i in range(count):
        max_score = max(max_score, scores[i])
    for i in range(count):
        scores[i] = expf(scores[i] - max_score)
        total += scores[i]
    for i in range(count):
        scores[i] /= total
