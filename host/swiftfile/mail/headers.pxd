cimport cython


@cython.final
cdef class Headers:
    cdef dict values_by_name
    cdef bytes raw_message

    cpdef str get_first(self, str name)
    cpdef list get_all(self, str name, Py_ssize_t max_count=*)
    cpdef str get_address_list(self, str name, Py_ssize_t max_count=*)
    cpdef str get_key_input(self, str name, Py_ssize_t max_count=*)
    cpdef str decode_value(self, str value, str charset=*)
    cdef list get_raw_values(self, str name, Py_ssize_t max_count)
    cdef str decode_raw_bytes(self, str value)
    cdef str find_body_charset(self)
    cdef bint are_all_utf8(self) except -1
