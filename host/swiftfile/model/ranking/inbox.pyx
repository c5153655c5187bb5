# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Term counts of the unlabelled mail in the Inbox: an inverted index whose labels are days.

Input: the Inbox's documents. Output: the count of a term before and since a given day.

Inbox mail that is older than a folder's newest message was skipped by the user, and is evidence
against that folder. Newer mail may only be waiting to be filed.
"""

cimport cython

from swiftfile.model.features.index cimport Posting, Slot
from swiftfile.model.serializer cimport ArrayReader, ArrayWriter

import msgpack

cdef enum:
    MAX_DAY = 47482  # 1 January 2100


cdef inline int get_day(int64_t date) noexcept:
    return min(max(date // 86400, 0), <int64_t>MAX_DAY)


@cython.final
cdef class InboxIndex:
    def __cinit__(self):
        self.index = InvertedIndex()
        self.copy_counts = {}

    def add(self, Document document not None):
        self.index.add(document, get_day(document.date))
        self.copy_counts[document.key] = self.copy_counts.get(document.key, 0) + 1

    def remove(self, Document document not None):
        self.index.remove(document, get_day(document.date))
        remaining_count = self.copy_counts.pop(document.key) - 1
        if remaining_count:
            self.copy_counts[document.key] = remaining_count

    cdef InboxQuery create_query(self, Document document, int64_t split_date) except *:
        """Return a query that splits counts at `split_date`, and leaves out `document`."""
        cdef int copy_count = self.copy_counts.get(document.key, 0)
        return InboxQuery(get_day(split_date), get_day(document.date), copy_count)

    cdef SplitCount count_messages(self, InboxQuery query) noexcept:
        cdef int64_t since = 0
        cdef size_t day
        if query.split_day:
            for day in range(query.split_day, self.index.centroids.size()):
                since += self.index.centroids[day].message_count
        return split_count(query, self.index.total.message_count, since, 1)

    cdef SplitCount count_occurrences(self, InboxQuery query, Term term) noexcept:
        cdef const Slot* slot = self.index.find_slot(term.hash)
        cdef const Posting* postings
        cdef int index = slot.posting_count, since = 0
        if index and query.split_day:
            postings = self.index.get_postings(slot.block)
            while index and <int>postings[index - 1].label >= query.split_day:
                index -= 1
                since += postings[index].count
        return split_count(query, slot.count, since, term.count)

    def save(self, ArrayWriter writer not None):
        self.index.save(writer)
        writer.write_bytes(msgpack.packb(self.copy_counts))

    def load(self, ArrayReader reader not None):
        self.index.load(reader)
        self.copy_counts = msgpack.unpackb(reader.read_bytes(), strict_map_key=False)


cdef inline SplitCount split_count(
    InboxQuery query, float total, float since, float excluded_count
) noexcept:
    """Split `total`, and subtract `excluded_count` for each copy of the excluded message."""
    cdef SplitCount count = SplitCount(0, total)
    if query.split_day:
        count = SplitCount(total - since, since)
    cdef float* side = &count.before if query.excluded_day < query.split_day else &count.since
    side[0] = max(side[0] - query.excluded_copy_count * excluded_count, 0)
    return count
