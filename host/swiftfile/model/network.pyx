# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""A neural network with one hidden layer, whose output layer learns online with AdaGrad.

Input: the features of one message for each candidate label, from `FeatureExtractor`.
Output: one score for each candidate.

    score = shared weights · (inputs, relu(hidden layer)) + the label's weights · inputs

The hidden layer is pretrained and fixed. It also reads the message's context, and so can weight
each feature by its reliability. The shared weights start from pretrained values, so a new folder
is ranked well at once. A label's weights start at zero, and learn which features predict that
label. The last MAX_REVERTIBLE_STEPS training steps can be reverted exactly.
"""

cimport cython
from libc.math cimport sqrtf
from libc.string cimport memcpy

from swiftfile.model.arrays cimport copy_value, fill_vector
from swiftfile.model.features.index cimport MAX_LABELS
from swiftfile.model.features.neighbours cimport MAX_RESIDUALS
from swiftfile.model.layers cimport add_matrix_product, dot_product
from swiftfile.model.residuals cimport select_largest_residuals
from swiftfile.model.serializer cimport check_invariant

from swiftfile.model.features.extractor import CONTEXT_NAMES, INPUT_NAMES
from swiftfile.model.features.matrix import FEATURE_NAMES

cdef enum:
    NO_ENTRY = -1
    DEFAULT_FEATURE_COUNT = 27  # release 0.1.0 did not store the feature count
    MAX_REVERTIBLE_STEPS = 128

# AdaGrad's accumulators start here, so that the first steps do not override the pretrained weights.
cdef float INITIAL_ACCUMULATOR = 2
# A label's weights are updated only if its error is larger than this.
cdef float MIN_LABEL_ERROR = 0.02
cdef float MIN_STORED_RESIDUAL = 0.1

HIDDEN_UNIT_COUNT = HIDDEN_SIZE


cdef inline void apply_adagrad(
    OutputLayer* layer, size_t offset, const float* gradient, int count, float learning_rate
) noexcept nogil:
    cdef float* weights = &layer.weights[offset]
    cdef float* accumulators = &layer.accumulators[offset]
    cdef int i
    for i in range(count):
        accumulators[i] += gradient[i] * gradient[i]
        weights[i] -= learning_rate * gradient[i] / sqrtf(accumulators[i])


cdef inline size_t get_label_offset(int label) noexcept nogil:
    """Return the index of the label's first weight in an `OutputLayer`."""
    return ACTIVATION_COUNT + <size_t>label * INPUT_COUNT


cdef bytes pack_floats(vector[float]& values):
    return (<char*>values.data())[:values.size() * sizeof(float)]


cdef int unpack_weights(
    bytes packed, int stored_feature_count, float padding, vector[float]& values
) except -1:
    """Append the shared block and the labels' blocks of `packed` to `values`.

    Features that were added after `stored_feature_count` get the value `padding`.
    """
    cdef const float* cursor = <float*><char*>packed
    cdef const float* end = cursor + len(packed) // sizeof(float)
    # A block has two inputs for each feature and the constant input. The shared block also has the
    # hidden units.
    cdef int tail_size = 1 + HIDDEN_SIZE
    while cursor < end:
        check_invariant(
            end - cursor >= 2 * stored_feature_count + tail_size, "weight block is complete"
        )
        for _ in range(2):
            values.insert(values.end(), cursor, cursor + stored_feature_count)
            values.resize(values.size() + <int>FEATURE_COUNT - stored_feature_count, padding)
            cursor += stored_feature_count
        values.insert(values.end(), cursor, cursor + tail_size)
        cursor += tail_size
        tail_size = 1
    return 0


@cython.final
cdef class Network:
    def __cinit__(self, dict pretrained not None):
        self.weights_version = bytes.fromhex(pretrained["version"])
        self.shared_learning_rate = pretrained["shared_learning_rate"]
        self.label_learning_rate = pretrained["label_learning_rate"]
        self.candidate_weights = [pretrained["candidate_weights"][name] for name in FEATURE_NAMES]
        self.input_weights = [
            weight for name in INPUT_NAMES for weight in pretrained["input_to_hidden"][name]
        ]
        self.context_weights = [
            weight for name in CONTEXT_NAMES for weight in pretrained["context_to_hidden"][name]
        ]
        for name in INPUT_NAMES:
            self.committed.weights.push_back(pretrained["input_to_output"][name])
        for weight in pretrained["hidden_to_output"]:
            self.committed.weights.push_back(weight)
        check_invariant(self.committed.weights.size() == ACTIVATION_COUNT, "output layer size")
        self.committed.accumulators.resize(ACTIVATION_COUNT, INITIAL_ACCUMULATOR)
        self.rebuild_current()

    cdef int score_labels(self, FeatureExtractor extractor, vector[int]& labels) except -1:
        """Score `labels` for the message whose features `extractor` holds."""
        cdef size_t i
        cdef float* activations
        copy_value(self.labels, labels)
        self.activations.resize(labels.size() * ACTIVATION_COUNT)
        self.scores.resize(labels.size())
        for i in range(HIDDEN_SIZE):
            self.hidden_bias[i] = 0
        add_matrix_product(self.hidden_bias, extractor.context, self.context_weights, CONTEXT_SIZE)
        for i in range(labels.size()):
            activations = &self.activations[i * ACTIVATION_COUNT]
            extractor.write_inputs(labels[i], activations)
            self.scores[i] = self.score_candidate(activations, labels[i])
        return 0

    cdef float score_candidate(self, float* activations, int label) noexcept:
        """Return the score of the inputs in `activations`. The hidden units are written there."""
        cdef float* hidden = activations + <int>INPUT_COUNT
        cdef size_t offset = get_label_offset(label)
        cdef int unit
        memcpy(hidden, self.hidden_bias, sizeof(self.hidden_bias))
        add_matrix_product(hidden, activations, self.input_weights, INPUT_COUNT)
        for unit in range(HIDDEN_SIZE):
            hidden[unit] = max(hidden[unit], 0)
        cdef float score = dot_product(activations, self.current.weights.data(), ACTIVATION_COUNT)
        if label >= 0 and offset < self.current.weights.size():
            score += dot_product(activations, &self.current.weights[offset], INPUT_COUNT)
        return score

    cdef tuple select_residuals(self, vector[float]& errors):
        """Return the residuals to store with a training example, given each candidate's error."""
        return select_largest_residuals(
            errors, self.labels.data(), MAX_RESIDUALS, MIN_STORED_RESIDUAL
        )

    cdef int train_step(self, int64_t entry, vector[float]& errors) except -1:
        """Take one step on the log loss. `errors[i]` is candidate i's probability minus target."""
        cdef size_t i, j, offset
        cdef const float* activations
        self.revertible_steps.resize(self.revertible_steps.size() + 1)
        cdef TrainingStep* step = &self.revertible_steps.back()
        step.entry = entry
        if self.revertible_steps.size() > MAX_REVERTIBLE_STEPS:
            self.apply_step(&self.committed, &self.revertible_steps.front())
            # Reuse the oldest step's buffers.
            step.labels.swap(self.revertible_steps.front().labels)
            step.gradient.swap(self.revertible_steps.front().gradient)
            self.revertible_steps.pop_front()
        step.labels.clear()
        fill_vector(step.gradient, <size_t>ACTIVATION_COUNT, <float>0)
        for i in range(errors.size()):
            activations = &self.activations[i * ACTIVATION_COUNT]
            for j in range(ACTIVATION_COUNT):
                step.gradient[j] += errors[i] * activations[j]
            if self.labels[i] >= 0 and abs(errors[i]) > MIN_LABEL_ERROR:
                step.labels.push_back(self.labels[i])
                offset = step.gradient.size()
                step.gradient.resize(offset + INPUT_COUNT)
                for j in range(INPUT_COUNT):
                    step.gradient[offset + j] = errors[i] * activations[j]
        return self.apply_step(&self.current, step)

    cdef int apply_step(self, OutputLayer* layer, const TrainingStep* step) except -1:
        cdef size_t i, offset
        cdef const float* label_gradient
        apply_adagrad(layer, 0, step.gradient.data(), ACTIVATION_COUNT, self.shared_learning_rate)
        for i in range(step.labels.size()):
            offset = get_label_offset(step.labels[i])
            if offset >= layer.weights.size():
                layer.weights.resize(offset + INPUT_COUNT)
                layer.accumulators.resize(offset + INPUT_COUNT, INITIAL_ACCUMULATOR)
            label_gradient = &step.gradient[ACTIVATION_COUNT + i * INPUT_COUNT]
            apply_adagrad(layer, offset, label_gradient, INPUT_COUNT, self.label_learning_rate)
        return 0

    cdef int revert_step(self, int64_t entry) except -1:
        """Recompute the weights without the step of `entry`, if that step is still revertible."""
        cdef size_t i
        for i in range(self.revertible_steps.size()):
            if self.revertible_steps[i].entry == entry:
                self.revertible_steps.erase(self.revertible_steps.begin() + i)
                return self.rebuild_current()
        return 0

    cdef int reset_label(self, int label) except -1:
        """Clear the weights of a freed label, so that the next folder or tag starts from zero."""
        cdef size_t offset = get_label_offset(label), i, j, k
        cdef TrainingStep* step
        for i in range(offset, min(offset + INPUT_COUNT, self.committed.weights.size())):
            self.committed.weights[i] = 0
            self.committed.accumulators[i] = INITIAL_ACCUMULATOR
        for i in range(self.revertible_steps.size()):
            step = &self.revertible_steps[i]
            for j in range(step.labels.size()):
                if step.labels[j] == label:
                    for k in range(INPUT_COUNT):
                        step.gradient[ACTIVATION_COUNT + j * INPUT_COUNT + k] = 0
        return self.rebuild_current()

    cdef int rebuild_current(self) except -1:
        cdef size_t i
        copy_value(self.current, self.committed)
        for i in range(self.revertible_steps.size()):
            self.apply_step(&self.current, &self.revertible_steps[i])
        return 0

    def export_activations(self, FeatureExtractor extractor not None):
        """Return the last candidates, and their activations and context as float32, for fitting."""
        context = (<char*>extractor.context)[:sizeof(extractor.context)]
        return self.labels, pack_floats(self.activations), context

    def commit_step(self, int64_t entry):
        """Keep the step of `entry` even when that entry is removed."""
        cdef size_t i
        for i in range(self.revertible_steps.size()):
            if self.revertible_steps[i].entry == entry:
                self.revertible_steps[i].entry = NO_ENTRY

    def get_state(self):
        """Return the output layer and the revertible steps, in the format that the store keeps."""
        cdef size_t i
        cdef TrainingStep* step
        steps = []
        for i in range(self.revertible_steps.size()):
            step = &self.revertible_steps[i]
            steps.append((step.entry, step.labels, pack_floats(step.gradient)))
        weights = pack_floats(self.committed.weights)
        accumulators = pack_floats(self.committed.accumulators)
        return self.weights_version, weights, accumulators, steps, <int>FEATURE_COUNT

    def set_state(self, state):
        """Load a result of `get_state`. Return False if it is based on other pretrained weights."""
        weights_version, weights, accumulators, stored_steps, *optional_fields = state
        feature_count = optional_fields[0] if optional_fields else <int>DEFAULT_FEATURE_COUNT
        if weights_version != self.weights_version or not 0 < feature_count <= FEATURE_COUNT:
            return False

        cdef OutputLayer committed
        unpack_weights(weights, feature_count, 0, committed.weights)
        unpack_weights(accumulators, feature_count, INITIAL_ACCUMULATOR, committed.accumulators)
        cdef size_t size = committed.weights.size()
        check_invariant(size == committed.accumulators.size(), "one accumulator for each weight")
        check_invariant(
            size >= ACTIVATION_COUNT and (size - ACTIVATION_COUNT) % INPUT_COUNT == 0,
            "output layer size",
        )

        cdef deque[TrainingStep] steps
        for entry, labels, gradient in stored_steps:
            steps.resize(steps.size() + 1)
            steps.back().entry = entry
            unpack_weights(gradient, feature_count, 0, steps.back().gradient)
            check_invariant(
                steps.back().gradient.size() == get_label_offset(len(labels)), "gradient size"
            )
            for label in labels:
                check_invariant(0 <= label < MAX_LABELS, "label is in range")
                steps.back().labels.push_back(label)

        copy_value(self.committed, committed)
        self.revertible_steps.swap(steps)
        self.rebuild_current()
        return True
