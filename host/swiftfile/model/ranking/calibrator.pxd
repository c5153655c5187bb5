from swiftfile.model.features.extractor cimport GLOBAL_FEATURE_COUNT, FeatureExtractor
from swiftfile.model.features.matrix cimport FEATURE_COUNT
from swiftfile.model.layers cimport HIDDEN_SIZE
from swiftfile.model.ranking.expunged cimport ExpungedCounts
from swiftfile.model.ranking.inbox cimport InboxIndex
from swiftfile.model.text.document cimport Document

# The calibrator's classes: what the user does with a message.
cpdef enum Disposition:
    BEST_FOLDER
    OTHER_FOLDER
    TRASH_OR_ARCHIVE
    UNFILED  # left in the Inbox, or filed in a folder that is no candidate
    DISPOSITION_COUNT

# The calibrator's outputs. Each is added to the log probabilities of some classes.
cpdef enum Correction:
    INVERSE_TEMPERATURE    # times each class's own log probability, which keeps their order
    UNFILED_BIAS
    TRASH_OR_ARCHIVE_BIAS  # only if there is Inbox or expunged mail, which the ranker does not see
    CORRECTION_COUNT

# The terms that are compared together. The pretraining data has no thread or list headers, so those
# are grouped with the most similar kind.
cpdef enum TermGroup:
    BODY_START_WORDS
    SUBJECT_WORDS
    TOPIC_OR_THREAD
    SENDER_OR_LIST
    PEOPLE
    DOMAINS
    ALL_PARTICIPANTS
    TERM_GROUP_COUNT

# How a group's terms are distributed over the best folder, the Inbox and all other mail. "Skipped"
# Inbox mail is older than the folder's newest message, and "pending" mail is newer.
cpdef enum Statistic:
    FOLDER_FREQUENCY         # the count in the folder
    FOLDER_SHARE_VS_SKIPPED  # the folder's share of the folder and skipped mail
    FOLDER_SHARE_VS_INBOX    # the folder's share of the folder and the whole Inbox
    SKIPPED_SHARE            # skipped mail's share of the folder and skipped mail
    FOLDER_TO_OTHERS_RATIO   # the count in the folder over that in other labels and skipped mail
    PENDING_TO_FOLDER_RATIO  # the count in pending mail over that in the folder
    OTHER_LABELS_SHARE       # the share of the other folders, the Trash and the archive
    STATISTIC_COUNT

cpdef enum MailboxInput:
    FOLDER_SIZE
    INBOX_SIZE
    HAS_INBOX
    INBOX_SKIPPED_SHARE
    INBOX_PENDING_SHARE
    NEWER_IN_FOLDER  # messages in the best folder that are newer than this one
    NEWER_IN_ANY_LABEL
    HAS_TRASH_OR_ARCHIVE
    SOURCE_EXPUNGED_COUNT  # expunged messages from this sender or list
    SOURCE_EXPUNGED_SHARE
    TOTAL_EXPUNGED_SHARE
    MAILBOX_INPUT_COUNT

cdef enum:
    CALIBRATOR_INPUT_COUNT = (
        <int>DISPOSITION_COUNT
        + <int>MAILBOX_INPUT_COUNT
        + <int>TERM_GROUP_COUNT * <int>STATISTIC_COUNT
        + <int>FEATURE_COUNT
        + <int>GLOBAL_FEATURE_COUNT
    )

# In the order of `CALIBRATOR_INPUT_NAMES`.
cdef struct CalibratorInputs:
    float surprisals[<int>DISPOSITION_COUNT]  # of the ranker's probabilities, scaled from 0 to 1
    float mailbox[<int>MAILBOX_INPUT_COUNT]
    float term_statistics[<int>TERM_GROUP_COUNT][<int>STATISTIC_COUNT]
    float folder_features[<int>FEATURE_COUNT]
    float global_features[<int>GLOBAL_FEATURE_COUNT]


cdef class Calibrator:
    cdef readonly InboxIndex inbox
    cdef readonly ExpungedCounts expunged
    cdef float input_to_hidden[CALIBRATOR_INPUT_COUNT * HIDDEN_SIZE]
    cdef float input_to_output[<int>CORRECTION_COUNT * CALIBRATOR_INPUT_COUNT]
    cdef float hidden_to_output[<int>CORRECTION_COUNT * HIDDEN_SIZE]

    # Intermediate results of `calibrate`.
    cdef CalibratorInputs inputs
    cdef float log_probabilities[<int>DISPOSITION_COUNT]
    cdef float coefficients[<int>CORRECTION_COUNT][<int>DISPOSITION_COUNT]

    cdef int calibrate(
        self,
        FeatureExtractor extractor,
        Document document,
        int folder,
        float* probabilities,
        bint is_pending=*,
    ) except -1
    cdef int compute_folder_inputs(
        self, FeatureExtractor extractor, Document document, int folder, bint is_pending
    ) except -1
    cdef int compute_expunged_inputs(self, FeatureExtractor extractor) except -1
