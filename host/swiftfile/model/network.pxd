from libc.stdint cimport int64_t
from libcpp.deque cimport deque
from libcpp.vector cimport vector

from swiftfile.model.features.extractor cimport CONTEXT_SIZE, INPUT_COUNT, FeatureExtractor
from swiftfile.model.features.matrix cimport FEATURE_COUNT
from swiftfile.model.layers cimport HIDDEN_SIZE

cdef enum:
    # A candidate's activations: its inputs, then its hidden units.
    ACTIVATION_COUNT = INPUT_COUNT + HIDDEN_SIZE

# The weights that learn online: ACTIVATION_COUNT shared ones, then INPUT_COUNT for each label.
cdef struct OutputLayer:
    vector[float] weights
    vector[float] accumulators  # AdaGrad's sums of squared gradients

cdef struct TrainingStep:
    int64_t entry
    vector[int] labels
    vector[float] gradient  # for the shared weights, then for the weights of each of `labels`


cdef class Network:
    cdef bytes weights_version
    cdef float shared_learning_rate
    cdef float label_learning_rate
    cdef float candidate_weights[<int>FEATURE_COUNT]  # the linear model that generates candidates
    cdef float input_weights[INPUT_COUNT * HIDDEN_SIZE]
    cdef float context_weights[CONTEXT_SIZE * HIDDEN_SIZE]
    cdef OutputLayer current
    cdef OutputLayer committed  # `current` without `revertible_steps`
    cdef deque[TrainingStep] revertible_steps

    # The result of `score_labels`, for each candidate.
    cdef vector[int] labels
    cdef vector[float] activations
    cdef vector[float] scores
    cdef float hidden_bias[<int>HIDDEN_SIZE]

    cdef int score_labels(self, FeatureExtractor extractor, vector[int]& labels) except -1
    cdef float score_candidate(self, float* activations, int label) noexcept
    cdef tuple select_residuals(self, vector[float]& errors)
    cdef int train_step(self, int64_t entry, vector[float]& errors) except -1
    cdef int apply_step(self, OutputLayer* layer, const TrainingStep* step) except -1
    cdef int revert_step(self, int64_t entry) except -1
    cdef int reset_label(self, int label) except -1
    cdef int rebuild_current(self) except -1
