from libcpp.vector cimport vector

from swiftfile.model.text.term cimport Term


cdef int tokenize_message(message, vector[Term]& terms) except -1
cdef int tokenize_name(str name, vector[Term]& terms) except -1
