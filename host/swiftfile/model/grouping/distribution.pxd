# A sparse distribution over targets: its few largest weights, in descending order.

cdef enum:
    SUPPORT_SIZE = 5
    NO_TARGET = -1

cdef struct Distribution:
    int size
    int targets[<int>SUPPORT_SIZE]
    float weights[<int>SUPPORT_SIZE]


cdef inline int get_top_target(const Distribution* distribution) noexcept:
    return distribution.targets[0] if distribution.size else NO_TARGET


cdef inline float get_top_weight(const Distribution* distribution) noexcept:
    return distribution.weights[0] if distribution.size else 0


cdef inline float get_weight(const Distribution* distribution, int target) noexcept:
    cdef int i
    for i in range(distribution.size):
        if distribution.targets[i] == target:
            return distribution.weights[i]
    return 0


cdef inline void add_weight(Distribution* distribution, int target, float weight) noexcept:
    """If there is no room for `target`, the smallest weight is dropped."""
    cdef int i = 0
    while i < distribution.size and distribution.targets[i] != target:
        i += 1
    if i < distribution.size:
        weight += distribution.weights[i]
    elif i < SUPPORT_SIZE:
        distribution.size += 1
    elif weight > distribution.weights[i - 1]:
        i -= 1
    else:
        return
    while i and distribution.weights[i - 1] < weight:
        distribution.targets[i] = distribution.targets[i - 1]
        distribution.weights[i] = distribution.weights[i - 1]
        i -= 1
    distribution.targets[i] = target
    distribution.weights[i] = weight


cdef inline void add_scaled(Distribution* total, const Distribution* addend, float factor) noexcept:
    cdef int i
    for i in range(addend.size):
        add_weight(total, addend.targets[i], factor * addend.weights[i])


cdef inline void scale_weights(Distribution* distribution, float factor) noexcept:
    cdef int i
    for i in range(distribution.size):
        distribution.weights[i] *= factor
