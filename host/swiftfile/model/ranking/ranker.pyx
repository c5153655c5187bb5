# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Two-stage ranking of folders, the Trash and the archive.

Input: a `Document`. Output: suggestions with calibrated probabilities.

A linear model generates CANDIDATE_COUNT candidate folders, so the cost of the second stage does not
grow with the number of folders. The `Network` then scores those, the Trash, the archive and "none
of these", a softmax gives probabilities, and the `Calibrator` corrects them.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport find, nth_element, sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from swiftfile.model.arrays cimport copy_value, fill_vector
from swiftfile.model.features.extractor cimport FeatureExtractor
from swiftfile.model.features.linear_classifier cimport LinearClassifier
from swiftfile.model.features.matrix cimport FEATURE_COUNT, LINEAR_PROBABILITY, get_row
from swiftfile.model.features.own_addresses cimport OwnAddresses
from swiftfile.model.layers cimport apply_softmax
from swiftfile.model.network cimport Network
from swiftfile.model.ranking.calibrator cimport (
    BEST_FOLDER,
    DISPOSITION_COUNT,
    OTHER_FOLDER,
    SOURCE_EXPUNGED_SHARE,
    TRASH_OR_ARCHIVE,
    UNFILED,
    Calibrator,
)
from swiftfile.model.residuals cimport select_largest_residuals
from swiftfile.model.text.document cimport Document

from swiftfile.outcomes import Suggestion

cdef enum:
    CANDIDATE_COUNT = 12
    # The best folders overall are scored even if they may not be suggested, so that they take their
    # share of the probability.
    COMPETITOR_COUNT = 2
    NO_LABEL = -1
    MAX_WEIGHT_DELTAS = 6

cdef float MIN_WEIGHT_DELTA = 0.05
cdef float MIN_PENDING_PROBABILITY = 0.03

# (negated score, label), so that ascending order puts the best first.
ctypedef pair[float, int] ScoredLabel


cdef inline float scale_other_folder(
    float probability, const float* raw, const float* calibrated
) noexcept:
    """Calibrate the `probability` of a folder that is not the best one."""
    cdef float scale = calibrated[<int>OTHER_FOLDER] / max(raw[<int>OTHER_FOLDER], <float>1e-30)
    return min(probability * scale, calibrated[<int>BEST_FOLDER])


@cython.final
cdef class Ranker:
    """A ranker without a calibrator can learn but not `rank`, which is enough for a replay."""

    cdef readonly FeatureExtractor extractor
    cdef readonly Network network
    cdef readonly Calibrator calibrator

    # The result of `score_candidates`.
    cdef vector[ScoredLabel] top_folders  # by linear score; can be longer than CANDIDATE_COUNT
    cdef vector[int] candidates           # folders, then Trash and archive, then NO_LABEL
    cdef size_t candidate_folder_count
    cdef vector[float] probabilities      # the network's, for `candidates`
    # The cache key of that result, if it is for all folders and the model has not changed since.
    # `learn` usually follows `suggest`, and then need not score the message again.
    cdef Document cached_document

    # Scratch buffers.
    cdef vector[float] linear_scores
    cdef vector[float] errors

    def __cinit__(
        self, Network network not None, OwnAddresses own_addresses not None, Calibrator calibrator
    ):
        self.extractor = FeatureExtractor(LinearClassifier(header_weight=0), own_addresses)
        self.network = network
        self.calibrator = calibrator

    def set_label_path(self, int label, str path):
        """Set the path of the folder `label`. None frees the label."""
        self.cached_document = None
        self.extractor.label_names.set_name(label, (path or "").rpartition("/")[2])
        if path is None:
            self.network.reset_label(label)

    def invalidate_cache(self):
        """Call this after the user's own addresses have changed."""
        self.cached_document = None

    cpdef tuple compute_residuals(self, Document document, int label):
        """Return the network's residuals and the linear classifier's weight deltas for `label`."""
        self.compute_errors(document, label)
        residuals = self.network.select_residuals(self.errors)
        cdef const float* predicted = get_row(self.extractor.matrix, LINEAR_PROBABILITY)
        self.errors.assign(predicted, predicted + self.extractor.matrix.label_count)
        self.errors.resize(max(self.errors.size(), <size_t>label + 1))
        self.errors[label] -= 1
        weight_deltas = select_largest_residuals(
            self.errors, NULL, MAX_WEIGHT_DELTAS, MIN_WEIGHT_DELTA
        )
        return residuals, weight_deltas

    cpdef int train_network(self, int64_t entry, Document document, int label) except -1:
        self.compute_errors(document, label)
        self.network.train_step(entry, self.errors)
        self.cached_document = None
        return 0

    cpdef int add(
        self, int64_t entry, Document document, int label, int recency, residuals, weight_deltas
    ) except -1:
        """Add a message to the features. The last two arguments are from `compute_residuals`."""
        self.cached_document = None
        self.extractor.add(entry, document, label, recency, residuals)
        return self.extractor.linear_classifier.update_weights(document, weight_deltas, 1)

    def remove(self, int64_t entry, Document document not None, int label, weight_deltas):
        """Revert `add`, and `train_network` if its step is still revertible."""
        self.cached_document = None
        self.extractor.remove(entry, document, label)
        self.extractor.linear_classifier.update_weights(document, weight_deltas, -1)
        self.network.revert_step(entry)

    def exclude_entry(self, int64_t entry, Document document not None, int label, weight_deltas):
        """Leave a learned message out of the features, until `restore_excluded`."""
        self.cached_document = None
        self.extractor.neighbours.exclude_entry(entry)
        self.extractor.index.remove(document, label)
        self.extractor.linear_classifier.update_weights(document, weight_deltas, -1)

    def restore_excluded(self, Document document not None, int label, weight_deltas):
        self.cached_document = None
        self.extractor.neighbours.restore_excluded()
        self.extractor.index.add(document, label)
        self.extractor.linear_classifier.update_weights(document, weight_deltas, 1)

    def adopt_ordered_state(self, Ranker replayed not None):
        """Take over the state that depends on the order of learning, except the recent usage."""
        self.cached_document = None
        self.network = replayed.network
        self.extractor.adopt_ordered_state(replayed.extractor)

    def compute_rank(self, Document document not None, int label):
        """Return the rank of the folder `label`, from 1, or 0 if it is no candidate."""
        cdef size_t index = 0, rank = 1, i
        self.score_candidates(document, 0, None)
        while index < self.candidate_folder_count and self.candidates[index] != label:
            index += 1
        if index == self.candidate_folder_count:
            return 0
        for i in range(self.candidate_folder_count):
            rank += self.probabilities[i] > self.probabilities[index]
        return rank

    def rank(
        self, Document document not None, size_t count, list allowed_labels, dict names not None
    ):
        """Return (folder suggestions, label, probability).

        There are up to `count` suggestions, best first, from `allowed_labels` unless that is None.
        `names` maps labels to folder names. The label and probability are those of the Trash or the
        archive, whichever is likelier; the label is -1 if neither is known.
        """
        cdef float[<int>DISPOSITION_COUNT] raw, calibrated
        self.score_candidates(document, count, allowed_labels)
        cdef int best_folder = self.sum_by_disposition(raw)
        calibrated = raw
        self.calibrator.calibrate(self.extractor, document, best_folder, calibrated)

        cdef size_t scored_count = min(self.top_folders.size(), <size_t>CANDIDATE_COUNT), i
        for i in range(scored_count):
            self.top_folders[i].first = -self.probabilities[i]
        sort(self.top_folders.begin(), self.top_folders.begin() + scored_count)

        cdef float probability
        cdef int label
        suggestions = []
        for i in range(min(count, self.top_folders.size())):
            label = self.top_folders[i].second
            if label == best_folder:
                probability = calibrated[<int>BEST_FOLDER]
            elif i < scored_count:
                probability = scale_other_folder(abs(self.top_folders[i].first), raw, calibrated)
            else:
                probability = 0
            # `tuple.__new__` is faster than a named tuple's constructor, which is Python code.
            suggestions.append(tuple.__new__(Suggestion, (names[label], probability)))

        cdef float archive_share = self.compute_archive_share(raw[<int>TRASH_OR_ARCHIVE])
        probability = calibrated[<int>TRASH_OR_ARCHIVE] * max(archive_share, 1 - archive_share)
        return suggestions, self.choose_trash_or_archive(archive_share), probability

    def rank_pending(self, Document document not None, list allowed_labels, dict names not None):
        """Return (name, pending probability, probability) for each plausible destination.

        The probability is that of `rank`. The pending one holds while the user clears a backlog,
        when old mail in the Inbox has not been skipped. The arguments are those of `rank`.
        """
        cdef float[<int>DISPOSITION_COUNT] raw, calibrated, pending
        self.score_candidates(document, 0, allowed_labels)
        cdef int best_folder = self.sum_by_disposition(raw), label
        calibrated = raw
        pending = raw
        self.calibrator.calibrate(self.extractor, document, best_folder, calibrated)
        self.calibrator.calibrate(self.extractor, document, best_folder, pending, True)

        cdef float probability, pending_probability
        cdef size_t i
        ranking = []
        for i in range(min(self.top_folders.size(), <size_t>CANDIDATE_COUNT)):
            label = self.candidates[i]
            if label == best_folder:
                probability = calibrated[<int>BEST_FOLDER]
                pending_probability = pending[<int>BEST_FOLDER]
            else:
                probability = scale_other_folder(self.probabilities[i], raw, calibrated)
                pending_probability = scale_other_folder(self.probabilities[i], raw, pending)
            if pending_probability >= MIN_PENDING_PROBABILITY:
                ranking.append((names[label], pending_probability, probability))

        cdef float share = self.compute_archive_share(raw[<int>TRASH_OR_ARCHIVE])
        label = self.choose_trash_or_archive(share)
        if label != NO_LABEL:
            share = max(share, 1 - share)
            probability = share * calibrated[<int>TRASH_OR_ARCHIVE]
            ranking.append((names[label], share * pending[<int>TRASH_OR_ARCHIVE], probability))
        return ranking

    def count_messages(self, int label):
        """Return the number of messages under `label`, and under all labels."""
        cdef int64_t total_count = self.extractor.index.total.message_count
        if not self.has_messages(label):
            return 0, total_count
        return self.extractor.index.centroids[label].message_count, total_count

    def compute_contributions(self, Document document not None, int label, list feature_groups):
        """Return, for each group of features, how far the score of `label` falls without it.

        Each feature is replaced by its minimum over all labels, because a value that every folder
        has does not explain one folder's score.
        """
        cdef vector[int] labels = [label]
        cdef vector[float] activations
        cdef int feature
        if not self.has_messages(label):
            return [0.0] * len(feature_groups)
        self.cached_document = None
        self.extractor.extract_features(document)
        self.network.score_labels(self.extractor, labels)
        contributions = []
        for group in feature_groups:
            copy_value(activations, self.network.activations)
            for feature in group:
                self.extractor.write_input(
                    feature, self.find_baseline(feature, label), activations.data()
                )
            contributions.append(
                self.network.scores[0] - self.network.score_candidate(activations.data(), label)
            )
        return contributions

    def get_features(self, int label):
        """Return each feature of `label`, for the message of the last `compute_contributions`."""
        if not self.has_messages(label) or label >= <int>self.extractor.matrix.label_count:
            return [0.0] * <int>FEATURE_COUNT
        return [get_row(self.extractor.matrix, row)[label] for row in range(<int>FEATURE_COUNT)]

    cdef inline bint has_messages(self, int label) noexcept:
        if not 0 <= label < <int>self.extractor.index.centroids.size():
            return False
        return self.extractor.index.centroids[label].message_count > 0

    cdef float find_baseline(self, int feature, size_t label) noexcept:
        """Return the minimum of `feature` over the labels, or 0 if `label` is the only one."""
        cdef const float* values = get_row(self.extractor.matrix, feature)
        cdef float minimum = values[label] if self.extractor.index.nonempty_label_count > 1 else 0
        cdef size_t other
        for other in range(self.extractor.matrix.label_count):
            if self.has_messages(other):
                minimum = min(minimum, values[other])
        return minimum

    cdef int score_candidates(self, Document document, size_t count, list allowed_labels) except -1:
        """Set `top_folders`, `candidates` and `probabilities`."""
        cdef vector[ScoredLabel] competitors
        cdef vector[int]* candidates = &self.candidates
        cdef size_t i
        self.cached_document = None
        self.extractor.extract_features(document)
        self.compute_linear_scores()
        if allowed_labels is not None:
            self.select_top_folders(None, COMPETITOR_COUNT)
            competitors.swap(self.top_folders)
        self.select_top_folders(allowed_labels, max(count, <size_t>CANDIDATE_COUNT))

        candidates.clear()
        for i in range(min(self.top_folders.size(), <size_t>CANDIDATE_COUNT)):
            candidates.push_back(self.top_folders[i].second)
        for competitor in competitors:
            if find(candidates.begin(), candidates.end(), competitor.second) == candidates.end():
                candidates.push_back(competitor.second)
        self.candidate_folder_count = candidates.size()
        if self.has_messages(self.extractor.trash_label):
            candidates.push_back(self.extractor.trash_label)
        if self.has_messages(self.extractor.archive_label):
            candidates.push_back(self.extractor.archive_label)
        candidates.push_back(NO_LABEL)

        self.network.score_labels(self.extractor, self.candidates)
        copy_value(self.probabilities, self.network.scores)
        apply_softmax(self.probabilities.data(), self.probabilities.size())
        if allowed_labels is None:
            self.cached_document = document
        return 0

    cdef int compute_linear_scores(self) except -1:
        cdef size_t label_count = self.extractor.matrix.label_count, label
        cdef int feature
        cdef float weight
        cdef const float* values
        fill_vector(self.linear_scores, label_count, <float>0)
        cdef float* scores = self.linear_scores.data()
        for feature in range(<int>FEATURE_COUNT):
            weight = (
                self.network.candidate_weights[feature] * self.extractor.inverse_maxima[feature]
            )
            if weight:
                values = get_row(self.extractor.matrix, feature)
                for label in range(label_count):
                    scores[label] += weight * values[label]
        return 0

    cdef int select_top_folders(self, list allowed_labels, size_t count) except -1:
        """Set `top_folders` to the `count` best allowed folders with messages, by linear score."""
        cdef int label_count = self.linear_scores.size(), label
        cdef vector[char] is_allowed
        if allowed_labels is not None:
            is_allowed.resize(label_count)
            for label in allowed_labels:
                if 0 <= label < label_count:
                    is_allowed[label] = True
        self.top_folders.clear()
        for label in range(label_count):
            if label == self.extractor.trash_label or label == self.extractor.archive_label:
                continue
            if (is_allowed.empty() or is_allowed[label]) and self.has_messages(label):
                self.top_folders.push_back(ScoredLabel(-self.linear_scores[label], label))
        count = min(count, self.top_folders.size())
        cdef vector[ScoredLabel].iterator first = self.top_folders.begin()
        if count < self.top_folders.size():
            nth_element(first, first + count, self.top_folders.end())
            self.top_folders.resize(count)
        sort(first, first + count)
        return 0

    cdef int sum_by_disposition(self, float* sums) noexcept:
        """Sum the probabilities into `sums`, and return the best folder's label or NO_LABEL.

        A class without candidates gets -1.
        """
        cdef size_t folder_count = self.candidate_folder_count
        cdef size_t last = self.candidates.size() - 1, best = 0, i
        for i in range(folder_count):
            if (
                ScoredLabel(-self.probabilities[i], self.candidates[i])
                < ScoredLabel(-self.probabilities[best], self.candidates[best])
            ):
                best = i
        sums[<int>BEST_FOLDER] = self.probabilities[best] if folder_count else -1
        sums[<int>OTHER_FOLDER] = 0 if folder_count > 1 else -1
        sums[<int>TRASH_OR_ARCHIVE] = 0 if last > folder_count else -1
        sums[<int>UNFILED] = self.probabilities[last]
        for i in range(folder_count):
            if i != best:
                sums[<int>OTHER_FOLDER] += self.probabilities[i]
        for i in range(folder_count, last):
            sums[<int>TRASH_OR_ARCHIVE] += self.probabilities[i]
        return self.candidates[best] if folder_count else NO_LABEL

    cdef float compute_archive_share(self, float combined_probability) noexcept:
        """Return the archive's share of TRASH_OR_ARCHIVE. Expunged mail counts for the Trash."""
        if not self.has_messages(self.extractor.archive_label):
            return 0
        cdef float expunged_share = self.calibrator.inputs.mailbox[<int>SOURCE_EXPUNGED_SHARE]
        # The archive is the candidate before NO_LABEL.
        cdef float probability = self.probabilities[self.candidates.size() - 2]
        return (1 - expunged_share) * probability / max(combined_probability, <float>1e-30)

    cdef int choose_trash_or_archive(self, float archive_share) noexcept:
        cdef int archive = self.extractor.archive_label
        cdef int label = archive if archive_share > 0.5 else self.extractor.trash_label
        if self.has_messages(label) or self.calibrator.expunged.counts:
            return label
        return archive if self.has_messages(archive) else NO_LABEL

    cdef int compute_errors(self, Document document, int label) except -1:
        """Set `errors` to each candidate's probability minus its target.

        If `label` is no candidate, the target is "none of these".
        """
        cdef size_t target = 0
        if document is None or label < 0:
            raise ValueError(f"expected a document and a label of 0 or more, got label {label}")
        if self.cached_document is not document:
            self.score_candidates(document, 0, None)
        copy_value(self.errors, self.probabilities)
        while self.candidates[target] != label and self.candidates[target] != NO_LABEL:
            target += 1
        self.errors[target] -= 1
        return 0
