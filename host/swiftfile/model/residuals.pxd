# A residual is the target (0 or 1) minus the predicted probability. It is stored with its training
# example as a pair (label, residual in per cent).

from libc.math cimport fabsf
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector


cdef inline tuple select_largest_residuals(
    vector[float]& errors, const int* labels, size_t max_count, float min_magnitude
):
    """Return up to `max_count` pairs (label, residual), the largest magnitude first.

    `errors[i]` is the predicted probability minus the target, for `labels[i]`. If `labels` is NULL,
    the label is `i`.
    """
    cdef vector[pair[float, int]] selected
    cdef size_t i
    selected.reserve(16)
    for i in range(errors.size()):
        if min_magnitude < fabsf(errors[i]) <= 1 and (labels == NULL or labels[i] >= 0):
            selected.push_back(pair[float, int](-fabsf(errors[i]), i))
    sort(selected.begin(), selected.end())
    selected.resize(min(max_count, selected.size()))
    return tuple([
        (labels[item.second] if labels else item.second, <int>(-100 * errors[item.second]))
        for item in selected
    ])
