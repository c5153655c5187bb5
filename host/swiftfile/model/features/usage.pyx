# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Features from the labels that the user chose recently: an exponential moving average.

Input: the user's filings in order, and the date of the message to rank. Output: for each label, its
decayed frequency, and the closeness of its last filing's date.
"""

cimport cython

from swiftfile.model.features.matrix cimport (
    USAGE_FREQUENCY,
    USAGE_RECENCY,
    compute_time_decay,
    get_row,
)
from swiftfile.model.serializer cimport ArrayReader, ArrayWriter, check_invariant

cdef enum:
    WINDOW_SIZE = 150
    RETAINED_COUNT = 2 * WINDOW_SIZE  # so that removing a filing restores an earlier one

cdef float DECAY = 0.5 ** (1.0 / 20)  # a half-life of twenty filings
cdef float HALF_DECAY_DAYS = 4


@cython.final
cdef class RecentUsage:
    cdef int add(self, int64_t entry, int64_t date, int label) except -1:
        if self.filings.size() >= 2 * RETAINED_COUNT:
            self.filings.erase(self.filings.begin(), self.filings.end() - RETAINED_COUNT)
        self.filings.push_back(Filing(entry, date, label))
        return 0

    cdef void remove(self, int64_t entry) noexcept:
        cdef size_t i = self.filings.size()
        while i:
            i -= 1
            if self.filings[i].entry == entry:
                self.filings.erase(self.filings.begin() + i)
                return

    cdef void compute_features(self, int64_t date, FeatureMatrix matrix) noexcept:
        cdef float* frequencies = get_row(matrix, USAGE_FREQUENCY)
        cdef float* recencies = get_row(matrix, USAGE_RECENCY)
        cdef const Filing* filing
        cdef float weight = 1 - DECAY
        cdef size_t age
        for age in range(min(self.filings.size(), <size_t>WINDOW_SIZE)):
            filing = &self.filings.back() - age
            if not frequencies[filing.label]:
                recencies[filing.label] = compute_time_decay(date, filing.date, HALF_DECAY_DAYS)
            frequencies[filing.label] += weight
            weight *= DECAY

    def save(self, ArrayWriter writer not None):
        writer.write_array(self.filings.data(), self.filings.size(), sizeof(Filing))

    def load(self, ArrayReader reader not None, int label_count):
        self.filings.resize(reader.read_length(sizeof(Filing)))
        reader.read_items(self.filings.data(), self.filings.size(), sizeof(Filing))
        for filing in self.filings:
            check_invariant(0 <= filing.label < label_count, "label is in range")
