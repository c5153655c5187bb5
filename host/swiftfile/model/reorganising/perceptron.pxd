from libcpp.vector cimport vector


cdef class Perceptron:
    cdef vector[float] input_to_hidden
    cdef vector[float] input_to_output
    cdef vector[float] hidden_to_output

    cdef float compute_score(self, const float* inputs) noexcept
