from libc.stdint cimport int64_t

from swiftfile.model.features.index cimport InvertedIndex
from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport Term

# A count over the Inbox, split at a day.
cdef struct SplitCount:
    float before
    float since

# The day at which to split counts, and the message to leave out of them.
cdef struct InboxQuery:
    int split_day
    int excluded_day
    int excluded_copy_count


cdef class InboxIndex:
    cdef InvertedIndex index
    cdef dict copy_counts  # by message key

    cdef InboxQuery create_query(self, Document document, int64_t split_date) except *
    cdef SplitCount count_messages(self, InboxQuery query) noexcept
    cdef SplitCount count_occurrences(self, InboxQuery query, Term term) noexcept
