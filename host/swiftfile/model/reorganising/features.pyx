# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Leave-one-out features of filed mail: how well each message fits each folder, given all others.

Input: labelled documents in date order. Output: one message's features for each label.

The ranker's features describe new mail, which has only a past. A filed message also has later
neighbours, and its folder was either in use at its date or not.
"""

cimport cython
from libc.math cimport logf, sqrtf
from libc.stdlib cimport abs
from libcpp.algorithm cimport partial_sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

from swiftfile.model.arrays cimport fill_vector
from swiftfile.model.features cimport matrix as ranker
from swiftfile.model.features.centroids cimport compute_centroid_features
from swiftfile.model.features.index cimport Centroid, InvertedIndex, Match, compute_tf_idf
from swiftfile.model.features.label_names cimport LabelNames
from swiftfile.model.features.matrix cimport FeatureMatrix, compute_time_decay, get_row
from swiftfile.model.features.own_addresses cimport OwnAddresses
from swiftfile.model.reorganising.neighbour_graph cimport Neighbour, NeighbourGraph
from swiftfile.model.reorganising.perceptron cimport Perceptron
from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport PERSON, SUBJECT, WORD

from swiftfile.model.features.matrix import FEATURE_INDEXES

# These rows follow the ranker's in the feature matrix.
cpdef enum FitFeature:
    # The share of the message's TF-IDF norm whose terms occur in the folder at all.
    WORD_OVERLAP
    PERSON_OVERLAP
    SUBJECT_OVERLAP
    # The mean log ratio of a term's frequency in the folder to its frequency in all mail.
    WORD_LIFT
    PERSON_LIFT
    SUBJECT_LIFT
    # The norm of the folder's mean vector, which is low for a folder of miscellaneous mail.
    COHESION
    LOG_SIZE
    # The similarity of the folder's nearest message.
    NEAREST
    NEAREST_BY_TEXT
    NEAREST_BY_PEOPLE
    NEAREST_IN_DAYS
    # The folder's share of the neighbours' votes.
    VOTES
    TEXT_VOTES
    PEOPLE_VOTES
    SENDER_VOTES
    VOTES_IN_DAYS
    # The folder's share of the mail around the message's date, and its adjacent messages' recency.
    PERIOD_SHARE
    ADJACENT_SHARE
    PREVIOUS_RECENCY
    NEXT_RECENCY
    FIT_FEATURE_COUNT

cdef enum:
    ROW_COUNT = <int>ranker.FEATURE_COUNT + <int>FIT_FEATURE_COUNT
    CANDIDATE_COUNT = 12
    # The number of earlier messages, and of later ones, that make up a message's period.
    PERIOD_RADIUS = 200

cdef float TEXT_WEIGHT = 0.65
# Lighter words are mostly common ones, whose posting lists grow with the number of folders.
cdef float MIN_WORD_SHARE = 0.002
cdef float SHORT_HALF_DAYS = 3
cdef float LONG_HALF_DAYS = 30
# Added to the sum of each kind of vote, so that a few weak votes give no large share.
cdef dict VOTE_SMOOTHING = {
    VOTES: 0.05, TEXT_VOTES: 0.05, PEOPLE_VOTES: 0.1, SENDER_VOTES: 0.2, VOTES_IN_DAYS: 0.3
}

_RANKER_FEATURE_NAMES = (
    "aim",
    "centroid_cosine",
    "subject_share",
    "person_share",
    "sender_share",
    "domain_share",
    "topic_share",
    "receiver_share",
    "sender_coverage",
    "label_prior",
    "inverse_size",
    "sender_diversity",
    "name_in_subject",
    "name_in_sender",
    "name_in_body_start",
    "name_in_text",
)
FEATURE_NAMES = (
    *_RANKER_FEATURE_NAMES,
    *[FitFeature(index).name.lower() for index in range(<int>FIT_FEATURE_COUNT)],
)
# Each feature's square root, its ratio to the candidates' maximum, and that maximum's root.
INPUT_NAMES = (
    *[f"{prefix}{name}" for prefix in ("", "relative.", "max.") for name in FEATURE_NAMES],
    "label_count",
    "bias",
)
# The matrix row of each of FEATURE_NAMES.
cdef vector[int] FEATURE_ROWS = [
    *[FEATURE_INDEXES[name] for name in _RANKER_FEATURE_NAMES],
    *range(<int>ranker.FEATURE_COUNT, ROW_COUNT),
]

# (negated score, index), so that ascending order puts the best first.
ctypedef pair[float, int] ScoredIndex


cdef inline float get_similarity(Neighbour neighbour) noexcept:
    return TEXT_WEIGHT * neighbour.text_similarity + (1 - TEXT_WEIGHT) * neighbour.people_similarity


cdef inline void keep_maximum(float* maximum, float value) noexcept:
    maximum[0] = max(maximum[0], value)


cdef inline void keep_best(vector[ScoredIndex]& items, size_t count) noexcept:
    count = min(count, items.size())
    partial_sort(items.begin(), items.begin() + count, items.end())
    items.resize(count)


@cython.final
cdef class MailboxFeatures:
    """Pass every message to `add_message`, and then again, in the same order, to `link_message`.

    A label is an index in `folder_paths`. The methods after `extract_features` read its latest
    result.
    """

    cdef InvertedIndex index
    cdef LabelNames label_names
    cdef OwnAddresses own_addresses
    cdef NeighbourGraph graph
    cdef vector[int] labels
    cdef vector[float] dates

    # The result of `extract_features`.
    cdef int own_label
    cdef FeatureMatrix matrix
    cdef vector[ScoredIndex] candidates  # the most similar labels
    cdef vector[char] is_selected        # by label: whether its features are complete
    cdef vector[float] maxima            # of each feature, over the candidates
    # The storage of `matrix`, and scratch buffers.
    cdef vector[float] matrix_values
    cdef vector[Match] matches
    cdef vector[float] centroid_sums
    cdef vector[float] inputs

    def __cinit__(self, folder_paths, OwnAddresses own_addresses not None):
        self.index = InvertedIndex()
        self.label_names = LabelNames()
        self.own_addresses = own_addresses
        self.graph = NeighbourGraph()
        self.maxima.resize(FEATURE_ROWS.size())
        self.inputs.resize(len(INPUT_NAMES))
        for label, path in enumerate(folder_paths):
            self.label_names.set_name(label, path.rpartition("/")[2])

    def add_message(self, Document document not None, int label):
        self.index.add(document, label)
        self.labels.push_back(label)
        self.dates.push_back(document.date)

    def link_message(self, Document document not None):
        """This is a second pass, because a term's IDF depends on all messages."""
        self.match_terms(document)
        self.graph.add(self.matches)

    def compute_own_vote_share(self, size_t message_index):
        """Return VOTES for the message's own label, at a third of the cost of all features."""
        cdef float own_votes = 0, total = VOTE_SMOOTHING[VOTES], vote
        self.check_index(message_index)
        self.graph.find_neighbours(message_index)
        for neighbour in self.graph.neighbours:
            vote = self.compute_vote(message_index, neighbour)
            total += vote
            own_votes += vote * (self.labels[neighbour.message_index] == self.labels[message_index])
        return own_votes / total

    def extract_features(
        self, size_t message_index, Document document not None, bint for_all_labels=False
    ):
        """Compute the features of `document`, which was added as number `message_index`.

        They are complete for the candidates and the message's own label, or `for_all_labels`.
        """
        cdef size_t label_count = self.index.centroids.size(), i
        self.check_index(message_index)
        fill_vector(self.matrix_values, label_count * ROW_COUNT, <float>0)
        self.matrix = FeatureMatrix(self.matrix_values.data(), label_count)
        self.own_label = self.labels[message_index]
        self.compute_neighbour_features(message_index)
        self.index.prefetch_postings(document, self.own_label)
        self.compute_period_features(message_index)

        self.index.remove(document, self.own_label)
        self.match_terms(document)
        compute_centroid_features(
            self.index, document, self.matches, self.matrix, self.centroid_sums
        )
        self.label_names.compute_features(self.index, self.matches, self.matrix)
        self.select_candidates()
        fill_vector(self.is_selected, label_count, <char>for_all_labels)
        self.is_selected[self.own_label] = True
        for candidate in self.candidates:
            self.is_selected[candidate.second] = True
        self.compute_term_features()
        self.compute_label_features()
        self.index.add(document, self.own_label)

        for i in range(FEATURE_ROWS.size()):
            self.maxima[i] = 0
            for candidate in self.candidates:
                keep_maximum(
                    &self.maxima[i], get_row(self.matrix, FEATURE_ROWS[i])[candidate.second]
                )

    def get_features(self, size_t label):
        """Return the square root of each of FEATURE_NAMES for `label`."""
        if label >= self.matrix.label_count:
            raise ValueError(f"expected a label below {self.matrix.label_count}, got {label}")
        self.write_inputs(label)
        return [self.inputs[i] for i in range(FEATURE_ROWS.size())]

    def export_inputs(self):
        """Return the INPUT_NAMES of every label as 32-bit floats, for fitting."""
        rows = []
        for label in range(self.matrix.label_count):
            self.write_inputs(label)
            rows.append((<char*>self.inputs.data())[:self.inputs.size() * sizeof(float)])
        return b"".join(rows)

    def get_nearest_messages(self, size_t count):
        """Return (message index, similarity) of up to `count` neighbours."""
        cdef vector[ScoredIndex] nearest
        for neighbour in self.graph.neighbours:
            nearest.push_back(ScoredIndex(-get_similarity(neighbour), neighbour.message_index))
        keep_best(nearest, count)
        return [(item.second, -item.first) for item in nearest]

    def score_candidates(self, Perceptron perceptron not None):
        """Return {label: score} for the labels whose features are complete."""
        cdef size_t label
        if perceptron.input_to_output.size() != self.inputs.size():
            raise ValueError(f"expected a perceptron with {self.inputs.size()} inputs")
        scores = {}
        for label in range(self.matrix.label_count):
            if self.is_selected[label]:
                self.write_inputs(label)
                scores[label] = perceptron.compute_score(self.inputs.data())
        return scores

    cdef int check_index(self, size_t message_index) except -1:
        cdef size_t message_count = self.labels.size()
        if message_index >= message_count or self.graph.message_terms.size() != message_count:
            raise ValueError(f"message {message_index} of {message_count} is not added and linked")
        return 0

    cdef inline float compute_vote(self, int message_index, Neighbour neighbour) noexcept:
        cdef float similarity = get_similarity(neighbour)
        return similarity * similarity * similarity * compute_time_decay(
            self.dates[message_index], self.dates[neighbour.message_index], LONG_HALF_DAYS
        )

    cdef int select_candidates(self) except -1:
        """The message's own label gets no preference, or the features would reveal it."""
        cdef float similarity
        cdef int label
        self.candidates.clear()
        for label in range(<int>self.matrix.label_count):
            if self.index.centroids[label].message_count:
                similarity = (
                    get_row(self.matrix, ranker.CENTROID_COSINE)[label]
                    + self.get_fit_row(NEAREST)[label]
                    + self.get_fit_row(VOTES)[label]
                )
                self.candidates.push_back(ScoredIndex(-similarity, label))
        keep_best(self.candidates, CANDIDATE_COUNT)
        return 0

    cdef inline float* get_fit_row(self, int feature) noexcept:
        return get_row(self.matrix, <int>ranker.FEATURE_COUNT + feature)

    cdef int match_terms(self, Document document) except -1:
        self.index.match_terms(document, self.matches)
        self.own_addresses.mask_matches(self.index, self.matches)
        compute_tf_idf(self.matches, self.index.total.message_count)
        return 0

    cdef void compute_term_features(self) noexcept:
        cdef const Match* match
        cdef int offset, label, j
        cdef float inverse_frequency, frequency
        cdef size_t i
        for i in range(self.matches.size()):
            match = &self.matches[i]
            if match.term.kind == WORD and match.norm_share >= MIN_WORD_SHARE:
                offset = 0
            elif match.term.kind == PERSON:
                offset = 1
            elif match.term.kind == SUBJECT:
                offset = 2
            else:
                continue
            inverse_frequency = <float>self.index.total.message_count / match.count
            for j in range(match.posting_count):
                label = match.postings[j].label
                if not self.is_selected[label]:
                    continue
                frequency = match.postings[j].count
                frequency /= self.index.centroids[label].message_count + 2
                self.get_fit_row(<int>WORD_OVERLAP + offset)[label] += match.norm_share
                self.get_fit_row(<int>WORD_LIFT + offset)[label] += (
                    match.norm_share * logf(1 + 4 * frequency * inverse_frequency) / 6
                )

    cdef void compute_label_features(self) noexcept:
        cdef const Centroid* centroid
        cdef float log_size
        cdef size_t label
        for label in range(self.matrix.label_count):
            if not self.is_selected[label]:
                continue
            centroid = &self.index.centroids[label]
            log_size = logf(1 + centroid.message_count) / 8
            self.get_fit_row(LOG_SIZE)[label] = log_size * log_size
            self.get_fit_row(COHESION)[label] = (
                sqrtf(centroid.squared_norm / <float>(256 * 255 * 255))
                / (centroid.message_count + 1)
            )
            # The pretraining mail has no list or thread headers. Their closest analogues stand in.
            keep_maximum(
                get_row(self.matrix, ranker.SENDER_SHARE) + label,
                get_row(self.matrix, ranker.LIST_SHARE)[label],
            )
            keep_maximum(
                get_row(self.matrix, ranker.TOPIC_SHARE) + label,
                get_row(self.matrix, ranker.THREAD_SHARE)[label],
            )

    cdef int compute_neighbour_features(self, int message_index) except -1:
        cdef float date = self.dates[message_index], other_date, short_decay, long_decay
        cdef float similarity, squared_text, squared_people, total
        cdef float* votes
        cdef size_t label
        self.graph.find_neighbours(message_index)
        for neighbour in self.graph.neighbours:
            label = self.labels[neighbour.message_index]
            other_date = self.dates[neighbour.message_index]
            short_decay = compute_time_decay(date, other_date, SHORT_HALF_DAYS)
            long_decay = compute_time_decay(date, other_date, LONG_HALF_DAYS)
            similarity = get_similarity(neighbour)
            squared_text = neighbour.text_similarity * neighbour.text_similarity
            squared_people = neighbour.people_similarity * neighbour.people_similarity
            keep_maximum(self.get_fit_row(NEAREST) + label, similarity * similarity)
            keep_maximum(self.get_fit_row(NEAREST_BY_TEXT) + label, squared_text)
            keep_maximum(self.get_fit_row(NEAREST_BY_PEOPLE) + label, squared_people * long_decay)
            keep_maximum(self.get_fit_row(NEAREST_IN_DAYS) + label, similarity * short_decay)
            self.get_fit_row(VOTES)[label] += self.compute_vote(message_index, neighbour)
            self.get_fit_row(TEXT_VOTES)[label] += squared_text * long_decay
            self.get_fit_row(PEOPLE_VOTES)[label] += squared_people * short_decay
            self.get_fit_row(SENDER_VOTES)[label] += neighbour.sender_similarity * short_decay
            self.get_fit_row(VOTES_IN_DAYS)[label] += similarity * short_decay
        for feature, smoothing in VOTE_SMOOTHING.items():
            votes = self.get_fit_row(feature)
            total = smoothing
            for label in range(self.matrix.label_count):
                total += votes[label]
            for label in range(self.matrix.label_count):
                votes[label] /= total
        return 0

    cdef void compute_period_features(self, int message_index) noexcept:
        cdef int end = min(message_index + PERIOD_RADIUS + 1, <int>self.labels.size()), other, label
        for other in range(max(0, message_index - PERIOD_RADIUS), end):
            if other == message_index:
                continue
            label = self.labels[other]
            self.get_fit_row(PERIOD_SHARE)[label] += <float>0.5 / PERIOD_RADIUS
            # The weights of all offsets sum to about 1.
            self.get_fit_row(ADJACENT_SHARE)[label] += (
                <float>1 / (9 * (3 + abs(other - message_index)))
            )
            keep_maximum(
                self.get_fit_row(PREVIOUS_RECENCY if other < message_index else NEXT_RECENCY)
                + label,
                compute_time_decay(self.dates[message_index], self.dates[other], SHORT_HALF_DAYS),
            )

    cdef void write_inputs(self, size_t label) noexcept:
        cdef size_t count = FEATURE_ROWS.size(), i
        cdef float value
        for i in range(count):
            value = get_row(self.matrix, FEATURE_ROWS[i])[label]
            self.inputs[i] = sqrtf(min(value, 1))
            self.inputs[count + i] = min(value / (self.maxima[i] + <float>1e-9), 1)
            self.inputs[2 * count + i] = sqrtf(min(self.maxima[i], 1))
        self.inputs[3 * count] = min(logf(1 + self.index.nonempty_label_count) / 4, 1)
        self.inputs[3 * count + 1] = 1
