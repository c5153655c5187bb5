# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Probability calibration: a neural network that predicts a temperature and class biases.

Input: the ranker's probability of each `Disposition`, and statistics that compare the message with
its best folder and with the Inbox. Output: probabilities that hold for all incoming mail.

The ranker is trained on filed and deleted mail only, so it is overconfident when there are few
folders. The calibrator is pretrained and fixed, because mail that stays unfiled gives no label.
"""

cimport cython
from libc.math cimport logf, sqrtf
from libc.string cimport memcpy, memset

from swiftfile.model.features.index cimport Match, get_label_count
from swiftfile.model.features.matrix cimport get_row
from swiftfile.model.features.neighbours cimport NewerMessages
from swiftfile.model.layers cimport add_matrix_product, apply_softmax, dot_product
from swiftfile.model.ranking.inbox cimport InboxQuery, SplitCount
from swiftfile.model.text.term cimport *

from swiftfile.model.features.extractor import GLOBAL_FEATURE_NAMES
from swiftfile.model.features.matrix import FEATURE_NAMES

# Added to each probability, so that the calibrator can correct a probability of 0 or 1.
cdef float PROBABILITY_FLOOR = 1e-4
# From -4 down, the correction would reverse the order of the classes.
cdef float MIN_INVERSE_TEMPERATURE = -3
cdef float IMPOSSIBLE_LOG_PROBABILITY = -100


def _list_member_names(enumeration):
    """Return the lower-case names, without the last member, which counts the others."""
    *names, _ = enumeration.__members__
    return tuple([name.lower() for name in names])


DISPOSITION_NAMES = _list_member_names(Disposition)
CORRECTION_NAMES = _list_member_names(Correction)
CALIBRATOR_INPUT_NAMES = (
    *[f"surprisal.{disposition}" for disposition in DISPOSITION_NAMES],
    *_list_member_names(MailboxInput),
    *[
        f"{group}.{statistic}"
        for group in _list_member_names(TermGroup)
        for statistic in _list_member_names(Statistic)
    ],
    *[f"folder.{feature}" for feature in FEATURE_NAMES],
    *GLOBAL_FEATURE_NAMES,
)

cdef enum:
    NO_GROUP = -1


cdef inline int get_term_group(Term term) noexcept:
    if term.kind == WORD and term.field_mask:
        return BODY_START_WORDS
    if term.kind == SUBJECT:
        return SUBJECT_WORDS
    if term.kind in (TOPIC, THREAD):
        return TOPIC_OR_THREAD
    if term.kind in (SENDER, LIST):
        return SENDER_OR_LIST
    if term.kind == PERSON:
        return PEOPLE
    if term.kind == DOMAIN:
        return DOMAINS
    if term.kind == PARTICIPANT_SET:
        return ALL_PARTICIPANTS
    return NO_GROUP


cdef inline float squash_count(float count) noexcept:
    """Map 0 to 0 and several hundred to nearly 1. This is cheaper than a logarithm."""
    cdef float root = sqrtf(count)
    return root / (root + 4)


@cython.final
cdef class Calibrator:
    def __cinit__(self, dict pretrained not None):
        self.inbox = InboxIndex()
        self.expunged = ExpungedCounts()
        self.input_to_hidden = [
            weight
            for name in CALIBRATOR_INPUT_NAMES
            for weight in pretrained["input_to_hidden"][name]
        ]
        self.input_to_output = [
            pretrained["input_to_output"][name][correction]
            for correction in CORRECTION_NAMES
            for name in CALIBRATOR_INPUT_NAMES
        ]
        self.hidden_to_output = [
            weight
            for correction in CORRECTION_NAMES
            for weight in pretrained["hidden_to_output"][correction]
        ]

    cdef int calibrate(
        self,
        FeatureExtractor extractor,
        Document document,
        int folder,
        float* probabilities,
        bint is_pending=False,
    ) except -1:
        """Replace the ranker's probability of each `Disposition` with a calibrated one.

        A negative probability marks a class without candidates. `folder` is the label of the best
        folder, or -1. With `is_pending`, all Inbox mail waits to be filed, and none was skipped.
        """
        cdef CalibratorInputs* inputs = &self.inputs
        cdef float[<int>HIDDEN_SIZE] hidden
        cdef float correction, log_probability
        cdef int i, disposition
        memset(inputs, 0, sizeof(CalibratorInputs))
        memcpy(
            inputs.global_features,
            extractor.context + <int>FEATURE_COUNT,
            sizeof(inputs.global_features),
        )
        if folder >= 0:
            for i in range(<int>FEATURE_COUNT):
                inputs.folder_features[i] = sqrtf(min(get_row(extractor.matrix, i)[folder], 1))
            self.compute_folder_inputs(extractor, document, folder, is_pending)
        if self.expunged.counts:
            self.compute_expunged_inputs(extractor)
            probabilities[<int>TRASH_OR_ARCHIVE] = max(probabilities[<int>TRASH_OR_ARCHIVE], 0)
        inputs.mailbox[<int>HAS_TRASH_OR_ARCHIVE] = probabilities[<int>TRASH_OR_ARCHIVE] >= 0

        for i in range(<int>DISPOSITION_COUNT):
            log_probability = IMPOSSIBLE_LOG_PROBABILITY
            self.coefficients[<int>INVERSE_TEMPERATURE][i] = 0
            if probabilities[i] >= 0:
                log_probability = logf(probabilities[i] + PROBABILITY_FLOOR)
                self.coefficients[<int>INVERSE_TEMPERATURE][i] = log_probability / 4
            self.log_probabilities[i] = log_probability
            inputs.surprisals[i] = min(max(log_probability / logf(PROBABILITY_FLOOR), 0), 1)
        self.coefficients[<int>UNFILED_BIAS][<int>UNFILED] = 1
        self.coefficients[<int>TRASH_OR_ARCHIVE_BIAS][<int>TRASH_OR_ARCHIVE] = (
            inputs.mailbox[<int>HAS_INBOX] + inputs.mailbox[<int>TOTAL_EXPUNGED_SHARE] > 0
        )

        memset(hidden, 0, sizeof(hidden))
        add_matrix_product(hidden, <float*>inputs, self.input_to_hidden, CALIBRATOR_INPUT_COUNT)
        for i in range(HIDDEN_SIZE):
            hidden[i] = max(hidden[i], 0)
        memcpy(probabilities, self.log_probabilities, sizeof(self.log_probabilities))
        for i in range(<int>CORRECTION_COUNT):
            correction = dot_product(hidden, self.hidden_to_output + i * HIDDEN_SIZE, HIDDEN_SIZE)
            correction += dot_product(
                <float*>inputs,
                self.input_to_output + i * CALIBRATOR_INPUT_COUNT,
                CALIBRATOR_INPUT_COUNT,
            )
            if i == INVERSE_TEMPERATURE:
                correction = max(correction, MIN_INVERSE_TEMPERATURE)
            for disposition in range(<int>DISPOSITION_COUNT):
                probabilities[disposition] += correction * self.coefficients[i][disposition]
        apply_softmax(probabilities, DISPOSITION_COUNT)
        return 0

    cdef int compute_folder_inputs(
        self, FeatureExtractor extractor, Document document, int folder, bint is_pending
    ) except -1:
        """Compute the inputs that compare `folder` with the Inbox and the other labels."""
        cdef float folder_size = extractor.index.centroids[folder].message_count
        cdef float labelled_count = extractor.index.total.message_count
        cdef float message_count = labelled_count + self.inbox.index.total.message_count
        cdef bint has_inbox = self.inbox.index.total.message_count > 0
        cdef float* mailbox = self.inputs.mailbox
        cdef SplitCount inbox = SplitCount(0, 0)
        cdef InboxQuery query = InboxQuery(0, 0, 0)
        cdef NewerMessages newer
        mailbox[<int>FOLDER_SIZE] = squash_count(folder_size / 4)
        if has_inbox:
            if is_pending:
                memset(&newer, 0, sizeof(newer))
            else:
                newer = extractor.neighbours.count_newer(document.date, folder)
            mailbox[<int>NEWER_IN_FOLDER] = squash_count(newer.label_count)
            mailbox[<int>NEWER_IN_ANY_LABEL] = squash_count(newer.total_count)
            query = self.inbox.create_query(
                document, <long long>min(max(newer.label_max_date, 0), <float>1e12)
            )
            inbox = self.inbox.count_messages(query)
            mailbox[<int>HAS_INBOX] = inbox.before + inbox.since > 0
            mailbox[<int>INBOX_SIZE] = squash_count((inbox.before + inbox.since) / 4)
            mailbox[<int>INBOX_SKIPPED_SHARE] = inbox.before / (inbox.before + labelled_count)
            mailbox[<int>INBOX_PENDING_SHARE] = inbox.since / (inbox.since + labelled_count)

        cdef float[<int>TERM_GROUP_COUNT] group_weights
        cdef const Match* match
        cdef float total_count, weight
        cdef int group, statistic
        cdef size_t i
        memset(group_weights, 0, sizeof(group_weights))
        for i in range(extractor.matches.size()):
            match = &extractor.matches[i]
            group = get_term_group(match.term)
            if group == NO_GROUP or not match.term.weight:
                continue
            if has_inbox:
                inbox = self.inbox.count_occurrences(query, match.term)
            elif group == BODY_START_WORDS:
                continue
            total_count = (match.count if match.posting_count else 0) + inbox.before + inbox.since
            if match.term.kind == THREAD and not total_count:
                continue  # most ids, including the message's own, belong to no learned message
            # Rare terms weigh more. `match.idf` cannot be used, because it excludes the Inbox.
            weight = (
                match.term.weight * match.term.weight * message_count
                / (message_count + 8 * total_count)
            )
            group_weights[group] += weight
            add_term_statistics(
                self.inputs.term_statistics[group], weight, match, folder, inbox, total_count
            )
        for group in range(<int>TERM_GROUP_COUNT):
            if group_weights[group]:
                for statistic in range(<int>STATISTIC_COUNT):
                    self.inputs.term_statistics[group][statistic] /= group_weights[group]
        return 0

    cdef int compute_expunged_inputs(self, FeatureExtractor extractor) except -1:
        cdef float* mailbox = self.inputs.mailbox
        cdef float expunged_count = max(self.expunged.message_count, 0), kept_count, share
        mailbox[<int>TOTAL_EXPUNGED_SHARE] = sqrtf(
            expunged_count / (expunged_count + extractor.index.total.message_count + 1)
        )
        for match in extractor.matches:
            if match.term.kind in (SENDER, LIST) and match.term.weight:
                expunged_count = self.expunged.get_count(match.term.hash)
                kept_count = match.message_count
                share = expunged_count / (expunged_count + kept_count + 1)
                if share > mailbox[<int>SOURCE_EXPUNGED_SHARE]:
                    mailbox[<int>SOURCE_EXPUNGED_SHARE] = share
                    mailbox[<int>SOURCE_EXPUNGED_COUNT] = squash_count(expunged_count)
        return 0

    def export_inputs(self):
        """Return the last inputs as float32, log probabilities and coefficients, for fitting."""
        inputs = (<char*>&self.inputs)[:sizeof(CalibratorInputs)]
        return inputs, self.log_probabilities, self.coefficients


cdef inline void add_term_statistics(
    float* sums, float weight, const Match* match, int folder, SplitCount inbox, float total_count
) noexcept:
    """Add `weight` times each `Statistic` of one term to `sums`."""
    cdef float in_folder = get_label_count(match, folder)
    cdef float in_others = max(total_count - inbox.since - in_folder, 0)
    sums[<int>FOLDER_FREQUENCY] += weight * squash_count(in_folder)
    sums[<int>FOLDER_SHARE_VS_SKIPPED] += weight * in_folder / (in_folder + inbox.before + 1)
    sums[<int>FOLDER_SHARE_VS_INBOX] += (
        weight * in_folder / (in_folder + inbox.before + inbox.since + 1)
    )
    sums[<int>SKIPPED_SHARE] += weight * inbox.before / (in_folder + inbox.before + 1)
    sums[<int>FOLDER_TO_OTHERS_RATIO] += weight * squash_count(in_folder / (4 * in_others + 1))
    sums[<int>PENDING_TO_FOLDER_RATIO] += weight * squash_count(inbox.since / (in_folder + 1))
    if match.posting_count:
        sums[<int>OTHER_LABELS_SHARE] += (
            weight * max(match.count - in_folder, 0) / (match.count + 1)
        )
