from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from swiftfile.model.text.term cimport *


cdef class Document:
    cdef readonly int64_t key
    cdef readonly int64_t date
    cdef bint is_date_estimated  # set by `clamp_date`, and not packed
    cdef vector[Term] terms
    cdef uint32_t kind_counts[<int>KIND_COUNT]  # occurrences of each kind of term

    cdef void compute_term_weights(self) noexcept
    cpdef bint has_future_date(self) noexcept
