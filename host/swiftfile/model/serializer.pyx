# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Serializes arrays in their memory layout, so that loading a model costs one copy.

Each array is written as a 64-bit length followed by its items.
"""

from cpython.buffer cimport PyBUF_READ, PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint64_t

from swiftfile.errors import StoreDamaged


cdef class ArrayWriter:
    """Passes arrays to `write` as memory views, which are valid only during that call."""

    def __cinit__(self, write):
        self.write = write

    cdef int write_array(self, const void* items, size_t count, size_t item_size) except -1:
        cdef uint64_t length = count
        self.write(PyMemoryView_FromMemory(<char*>&length, sizeof(length), PyBUF_READ))
        if count:
            self.write(PyMemoryView_FromMemory(<char*>items, count * item_size, PyBUF_READ))
        return 0

    def write_bytes(self, bytes data not None):
        self.write_array(<char*>data, len(data), 1)


cdef class ArrayReader:
    """Reads, through `read_into`, the `byte_count` bytes that an `ArrayWriter` wrote."""

    def __cinit__(self, read_into, size_t byte_count):
        self.read_into = read_into
        self.remaining_bytes = byte_count

    cdef Py_ssize_t read_length(self, size_t item_size) except -1:
        """Return the length of the next array. `read_items` must follow."""
        cdef uint64_t length = 0
        self.read_items(&length, 1, sizeof(length))
        check_invariant(length <= self.remaining_bytes // item_size, "array fits in the snapshot")
        return length

    cdef int read_items(self, void* items, size_t count, size_t item_size) except -1:
        cdef size_t byte_count = count * item_size
        if byte_count:
            check_invariant(byte_count <= self.remaining_bytes, "array fits in the snapshot")
            buffer = PyMemoryView_FromMemory(<char*>items, byte_count, PyBUF_WRITE)
            check_invariant(self.read_into(buffer) == byte_count, "snapshot is complete")
            self.remaining_bytes -= byte_count
        return 0

    cdef int read_array(self, void* items, size_t count, size_t item_size) except -1:
        """Read an array whose length must be `count`."""
        check_invariant(<size_t>self.read_length(item_size) == count, "array has its fixed length")
        return self.read_items(items, count, item_size)

    def read_bytes(self):
        data = bytearray(self.read_length(1))
        self.read_items(<char*>data, len(data), 1)
        return data


cdef int check_invariant(bint holds, const char* description) except -1:
    """Raise StoreDamaged unless `holds`. `description` states the expected condition."""
    if not holds:
        raise StoreDamaged(f"the store is damaged (failed check: {description.decode('ascii')})")
    return 0
