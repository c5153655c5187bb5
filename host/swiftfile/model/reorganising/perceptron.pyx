# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""A fixed multilayer perceptron with one ReLU layer, a skip connection and one output.

Input: pretrained weights, and a vector without negative values. Output: a score in log odds.
"""

cimport cython
from libc.string cimport memset

from swiftfile.model.layers cimport HIDDEN_SIZE, MAX_INPUT_COUNT, add_matrix_product, dot_product

HIDDEN_UNIT_COUNT = HIDDEN_SIZE


@cython.final
cdef class Perceptron:
    def __cinit__(self, dict weights not None, input_names):
        """`weights` has the rows of the hidden layer and the skip weights by input name."""
        if len(input_names) > MAX_INPUT_COUNT:
            raise ValueError(f"expected at most {MAX_INPUT_COUNT} inputs, got {len(input_names)}")
        self.input_to_hidden = [
            weights["input_to_hidden"][name][unit]
            for name in input_names
            for unit in range(HIDDEN_SIZE)
        ]
        self.input_to_output = [weights["input_to_output"][name] for name in input_names]
        self.hidden_to_output = [weights["hidden_to_output"][unit] for unit in range(HIDDEN_SIZE)]

    def score_inputs(self, vector[float] inputs):
        if inputs.size() != self.input_to_output.size():
            raise ValueError(f"expected {self.input_to_output.size()} inputs, got {inputs.size()}")
        return self.compute_score(inputs.data())

    cdef float compute_score(self, const float* inputs) noexcept:
        cdef float[<int>HIDDEN_SIZE] hidden
        cdef int input_count = self.input_to_output.size(), unit
        memset(hidden, 0, sizeof(hidden))
        add_matrix_product(hidden, inputs, self.input_to_hidden.data(), input_count)
        for unit in range(HIDDEN_SIZE):
            hidden[unit] = max(hidden[unit], 0)
        return (
            dot_product(inputs, self.input_to_output.data(), input_count)
            + dot_product(hidden, self.hidden_to_output.data(), HIDDEN_SIZE)
        )
