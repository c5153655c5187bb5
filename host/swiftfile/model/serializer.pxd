cdef class ArrayWriter:
    cdef object write
    cdef int write_array(self, const void* items, size_t count, size_t item_size) except -1


cdef class ArrayReader:
    cdef object read_into
    cdef size_t remaining_bytes
    cdef Py_ssize_t read_length(self, size_t item_size) except -1
    cdef int read_items(self, void* items, size_t count, size_t item_size) except -1
    cdef int read_array(self, void* items, size_t count, size_t item_size) except -1


cdef int check_invariant(bint holds, const char* description) except -1
