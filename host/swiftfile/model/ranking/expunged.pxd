from libc.stdint cimport int64_t, uint32_t


cdef class ExpungedCounts:
    cdef dict counts  # by term hash
    cdef int64_t message_count

    cpdef int get_count(self, uint32_t term) except -1
