# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Multi-label classification: an independent probability for each tag (binary relevance).

Input: a `Document`. Output: for each tag that has an example, the sigmoid of its `Network` score,
from the same features that rank folders.

`present` and `absent` are lists of labels. `absent` is None if all other tags are absent.
"""

cimport cython
from libc.math cimport expf
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from swiftfile.model.arrays cimport copy_value
from swiftfile.model.features.extractor cimport FeatureExtractor
from swiftfile.model.features.linear_classifier cimport LinearClassifier
from swiftfile.model.features.matrix cimport (
    LINEAR_PROBABILITY,
    RECENT_NEGATIVE_RESIDUAL,
    RECENT_POSITIVE_RESIDUAL,
    RECENT_SENDER_VOTES,
    get_row,
)
from swiftfile.model.network cimport Network
from swiftfile.model.serializer cimport ArrayReader, ArrayWriter
from swiftfile.model.text.document cimport Document

# The label of mail without tags. Its centroid competes with those of the tags for each term.
UNTAGGED = 0

cdef enum:
    MIN_WEIGHT_DELTA_PERCENT = 3


@cython.final
cdef class TagScorer:
    cdef readonly FeatureExtractor extractor
    cdef readonly Network network

    # Sums over the training examples and tags, in per cent. Their ratio estimates the precision.
    cdef int64_t squared_probability_sum
    cdef int64_t probability_sum

    # The result of `score_tags`, for `network.labels`, and its cache key.
    cdef vector[float] probabilities
    cdef Document cached_document
    cdef vector[float] errors

    def __cinit__(self, Network network not None):
        self.extractor = FeatureExtractor(LinearClassifier(header_weight=0.35))
        self.network = network

    def set_label_name(self, int label, str name):
        """Set the name of the tag `label`. None frees the label."""
        self.cached_document = None
        self.extractor.label_names.set_name(label, name or "")
        if name is None:
            self.network.reset_label(label)

    def predict_probabilities(self, Document document not None):
        """Return {label: probability} for the tags that have an example."""
        self.score_tags(document)
        return {
            self.network.labels[i]: self.probabilities[i] for i in range(self.probabilities.size())
        }

    def get_threshold(self):
        """Return the probability from which a tag is suggested.

        The threshold that maximises F1 is half of that F1, which differs widely between users. The
        expected precision approximates it. The prior equals ten certain tags, so that a new user
        starts with the highest threshold.
        """
        precision = (self.squared_probability_sum + 1000.0) / (self.probability_sum + 1000.0)
        return min(max(0.08 + 0.45 * precision, 0.25), 0.5)

    def compute_update(self, Document document not None, present, absent):
        """Return the update that `add` applies and `remove` reverts. It is stored.

        It is (residuals, weight deltas, sum of squared probabilities, sum of probabilities).
        """
        self.compute_errors(document, present, absent)
        cdef float squared_sum = 0, total = 0, probability, predicted
        cdef int label, percent
        cdef size_t i
        weight_deltas = []
        for i in range(self.errors.size()):
            label = self.network.labels[i]
            probability = self.probabilities[i]
            squared_sum += probability * probability
            total += probability
            if has_target(label, present, absent):
                predicted = get_row(self.extractor.matrix, LINEAR_PROBABILITY)[label]
                percent = to_percent((label in present) - predicted)
                if abs(percent) >= MIN_WEIGHT_DELTA_PERCENT:
                    weight_deltas.append((label, percent))
        residuals = self.network.select_residuals(self.errors)
        return residuals, weight_deltas, to_percent(squared_sum), to_percent(total)

    def train_network(self, int64_t entry, Document document not None, present, absent):
        self.compute_errors(document, present, absent)
        self.network.train_step(entry, self.errors)
        self.cached_document = None

    def add(self, int64_t entry, Document document not None, labels, int recency, update):
        """Add a message under each of `labels`. With an `update` of None, no weights change."""
        residuals = update[0] if update else ()
        for label in labels:
            self.extractor.add(entry, document, label, recency, residuals)
            residuals = ()  # they count once for each message
        self.apply_update(document, update, 1)

    def remove(self, int64_t entry, Document document not None, labels, update):
        """Revert `add`, and `train_network` if its step is still revertible."""
        for label in labels:
            self.extractor.remove(entry, document, label)
        self.network.revert_step(entry)
        self.apply_update(document, update, -1)

    def adopt_ordered_state(self, TagScorer replayed not None):
        """Take over the state that depends on the order of learning, except the recent usage."""
        self.cached_document = None
        self.network = replayed.network
        self.extractor.adopt_ordered_state(replayed.extractor)
        self.squared_probability_sum = replayed.squared_probability_sum
        self.probability_sum = replayed.probability_sum

    def save(self, ArrayWriter writer not None):
        self.extractor.save(writer)
        writer.write_array(&self.squared_probability_sum, 1, sizeof(int64_t))
        writer.write_array(&self.probability_sum, 1, sizeof(int64_t))

    def load(self, ArrayReader reader not None):
        self.extractor.load(reader)
        reader.read_array(&self.squared_probability_sum, 1, sizeof(int64_t))
        reader.read_array(&self.probability_sum, 1, sizeof(int64_t))

    cdef int apply_update(self, Document document, update, int sign) except -1:
        self.cached_document = None
        if update:
            _, weight_deltas, squared_sum, total = update
            self.extractor.linear_classifier.update_weights(document, weight_deltas, sign)
            self.squared_probability_sum += sign * squared_sum
            self.probability_sum += sign * total
        return 0

    cdef int score_tags(self, Document document) except -1:
        cdef vector[int] tags
        cdef size_t label
        if self.cached_document is document:
            return 0
        for label in range(1, self.extractor.index.centroids.size()):
            if self.extractor.index.centroids[label].message_count:
                tags.push_back(label)
        if tags.size():
            self.extractor.extract_features(document)
            # The tags' weights were pretrained without these features. Learning them from one user
            # alone reduces the gain from implicit feedback.
            for label in range(self.extractor.matrix.label_count):
                get_row(self.extractor.matrix, RECENT_SENDER_VOTES)[label] = 0
                get_row(self.extractor.matrix, RECENT_POSITIVE_RESIDUAL)[label] = 0
                get_row(self.extractor.matrix, RECENT_NEGATIVE_RESIDUAL)[label] = 0
        self.network.score_labels(self.extractor, tags)
        self.probabilities.clear()
        for score in self.network.scores:
            self.probabilities.push_back(1 / (1 + expf(-score)))
        self.cached_document = document
        return 0

    cdef int compute_errors(self, Document document, present, absent) except -1:
        """Set `errors` to each tag's probability minus its target, or 0 if it has no target."""
        cdef size_t i
        self.score_tags(document)
        copy_value(self.errors, self.probabilities)
        for i in range(self.errors.size()):
            label = self.network.labels[i]
            if has_target(label, present, absent):
                self.errors[i] = self.errors[i] - (label in present)
            else:
                self.errors[i] = 0
        return 0


cdef bint has_target(label, present, absent) except -1:
    return absent is None or label in present or label in absent


cdef inline int to_percent(double value) noexcept:
    """Return 0 for NaN or a huge value, which damaged weights can cause and C cannot cast."""
    return <int>(100 * value) if -1e6 < value < 1e6 else 0
