# Cython declares `vector.assign(count, value)` and `vector = other` without `except +`, so a failed
# allocation in either terminates the process. These wrappers raise MemoryError instead.

cdef extern from *:
    """
    template <class V, class T> inline void swiftfile_fill(V& items, size_t count, const T& value) {
        items.assign(count, value);
    }
    template <class T> inline void swiftfile_copy(T& target, const T& source) { target = source; }
    """
    void fill_vector "swiftfile_fill"(...) except +
    void copy_value "swiftfile_copy"(...) except +
