# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""An inverted index from each term to its count under each label (a folder or a tag).

Input: documents with their labels. Output: a `Match` with the statistics of each term of a query.

All sums are integers, so removing a message restores exactly the previous state.

The index consists of flat arrays, because millions of terms must fit in memory and loading them
must be one copy. Terms are in a hash table with linear probing, split into shards that grow
independently. Each term's posting list is sorted by label, and occupies one block of a page. Blocks
are allocated from free lists by size class.
"""

cimport cython
from libc.math cimport logf, sqrtf
from libc.string cimport memmove

from swiftfile.model.arrays cimport fill_vector
from swiftfile.model.serializer cimport ArrayReader, ArrayWriter, check_invariant
from swiftfile.model.text.document cimport WORD

cdef enum:
    PAGE_BITS = 16
    PAGE_SIZE = 1 << PAGE_BITS
    MIN_SHARD_SIZE = 8

cdef Slot EMPTY_SLOT

# Most terms occur in few messages, so functions of that number are precomputed.
cdef enum:
    TABLE_SIZE = 1024
cdef float[TABLE_SIZE] log_frequencies
cdef int[TABLE_SIZE] squared_idfs
log_frequencies = [logf(2 * n + 1) for n in range(TABLE_SIZE)]
squared_idfs = [256] + [
    (256, 181)[bits % 2] >> bits // 2 for bits in range(10) for _ in range(1 << bits)
]


cdef inline float get_log_frequency(int message_count) noexcept nogil:
    """Return log(2 * message_count + 1)."""
    if message_count < TABLE_SIZE:
        return log_frequencies[message_count]
    return logf(2 * message_count + 1)


cdef inline int approximate_squared_idf(unsigned message_count) noexcept nogil:
    """Return about 256 / √message_count, which replaces IDF² in a centroid's norm.

    The value changes only where `message_count` passes a power of two, so the norms of the other
    centroids rarely need an update.
    """
    cdef int shift = 0
    while message_count >= TABLE_SIZE:
        message_count >>= 2
        shift += 1
    return squared_idfs[message_count] >> shift


cdef inline int get_capacity(int size_class) noexcept nogil:
    """Return the number of postings in a block of `size_class`: 1, 2, 3, 4, 6, 8, 12, 16, …"""
    return (2 + (~size_class & 1)) << ((size_class + 1) >> 1) >> 1


cdef signed char[PAGE_SIZE] size_classes


cdef void initialize_size_classes() noexcept:
    cdef int length, size_class = 0
    size_classes[0] = -1
    for length in range(1, PAGE_SIZE):
        size_class += length > get_capacity(size_class)
        size_classes[length] = size_class


initialize_size_classes()


cdef inline int get_size_class(int length) noexcept nogil:
    """Return the smallest size class that holds `length` postings, or -1 if `length` is 0."""
    return size_classes[length & (PAGE_SIZE - 1)]


@cython.final
cdef class InvertedIndex:
    def __cinit__(self):
        for shard in range(SHARD_COUNT):
            fill_vector(self.shards[shard], <size_t>MIN_SHARD_SIZE, EMPTY_SLOT)

    cdef inline Slot* get_home_slot(self, uint32_t term) noexcept nogil:
        """Return the slot at which probing for `term` starts."""
        cdef vector[Slot]* shard = &self.shards[term % SHARD_COUNT]
        return shard.data() + ((<uint64_t>term * shard.size()) >> 32)

    cdef inline Slot* find_slot(self, uint32_t term) noexcept nogil:
        """Return the slot of `term`, or the empty slot in which it would be inserted."""
        cdef vector[Slot]* shard = &self.shards[term % SHARD_COUNT]
        cdef Slot* slot = self.get_home_slot(term)
        while slot.term and slot.term != term:
            slot = shard.data() if slot == &shard.back() else slot + 1
        return slot

    cdef Slot* insert_slot(self, uint32_t term) except NULL:
        """Return the slot of `term`, inserting it if necessary. A shard is at most 3/4 full."""
        cdef Slot* slot = self.find_slot(term)
        cdef vector[Slot]* shard = &self.shards[term % SHARD_COUNT]
        cdef vector[Slot] old_slots
        if slot.term:
            return slot
        if 4 * (self.used_slot_counts[term % SHARD_COUNT] + 1) > 3 * shard.size():
            fill_vector(old_slots, shard.size() * 3 // 2, EMPTY_SLOT)
            old_slots.swap(shard[0])
            for old_slot in old_slots:
                if old_slot.term:
                    self.find_slot(old_slot.term)[0] = old_slot
            slot = self.find_slot(term)
        self.used_slot_counts[term % SHARD_COUNT] += 1
        slot.term = term
        return slot

    cdef void delete_slot(self, Slot* slot) noexcept nogil:
        """Empty `slot`, and reinsert the rest of its probe sequence."""
        cdef vector[Slot]* shard = &self.shards[slot.term % SHARD_COUNT]
        cdef Slot displaced
        self.used_slot_counts[slot.term % SHARD_COUNT] -= 1
        slot[0] = EMPTY_SLOT
        while True:
            slot = shard.data() if slot == &shard.back() else slot + 1
            if not slot.term:
                return
            displaced = slot[0]
            slot[0] = EMPTY_SLOT
            self.find_slot(displaced.term)[0] = displaced

    cdef inline Posting* get_postings(self, uint32_t block) noexcept nogil:
        return self.pages[block >> PAGE_BITS].data() + block % PAGE_SIZE

    cdef uint32_t allocate_block(self, int size_class) except? 0:
        cdef uint32_t block
        cdef int capacity = get_capacity(size_class)
        if self.free_blocks[size_class].size():
            block = self.free_blocks[size_class].back()
            self.free_blocks[size_class].pop_back()
            return block
        if self.pages.empty() or self.pages.back().size() + capacity > PAGE_SIZE:
            self.pages.resize(self.pages.size() + 1)
            self.pages.back().reserve(PAGE_SIZE)
        block = (self.pages.size() - 1) << PAGE_BITS | self.pages.back().size()
        self.pages.back().resize(self.pages.back().size() + capacity)
        return block

    cdef int resize_postings(self, Slot* slot, int length) except -1:
        """Resize the posting list of `slot` to `length`, keeping the postings that fit."""
        cdef int old_class = get_size_class(slot.posting_count)
        cdef int new_class = get_size_class(length)
        cdef uint32_t block = 0
        if new_class != old_class:
            if new_class >= 0:
                block = self.allocate_block(new_class)
            if old_class >= 0:
                memmove(
                    self.get_postings(block),
                    self.get_postings(slot.block),
                    min(length, <int>slot.posting_count) * sizeof(Posting),
                )
                self.free_blocks[old_class].push_back(slot.block)
            slot.block = block
        slot.posting_count = length
        return 0

    cdef inline void update_posting(
        self, Slot* slot, Posting* posting, Term term, int sign
    ) noexcept:
        """Add (`sign` 1) or subtract (`sign` -1) one message's `term`, and update the norms."""
        cdef Centroid* centroid = &self.centroids[posting.label]
        cdef uint64_t old_idf = approximate_squared_idf(slot.message_count)
        cdef uint64_t new_idf = approximate_squared_idf(slot.message_count + sign)
        cdef const Posting* other
        cdef int i
        centroid.squared_norm -= old_idf * posting.weight * posting.weight
        centroid.distinct_counts[term.kind] -= posting.count > 0
        slot.message_count += sign
        slot.count += sign * term.count
        posting.count += sign * term.count
        posting.weight += sign * term.weight
        centroid.squared_norm += old_idf * posting.weight * posting.weight
        centroid.distinct_counts[term.kind] += posting.count > 0
        if new_idf != old_idf:
            for i in range(<int>slot.posting_count):
                other = self.get_postings(slot.block) + i
                centroid = &self.centroids[other.label]
                centroid.squared_norm += (new_idf - old_idf) * other.weight * other.weight

    cdef void update_totals(self, Document document, int label, int sign) noexcept:
        cdef Centroid* centroid = &self.centroids[label]
        cdef int64_t word_count = document.kind_counts[<int>WORD]
        self.nonempty_label_count -= centroid.message_count > 0
        centroid.message_count += sign
        self.nonempty_label_count += centroid.message_count > 0
        centroid.word_count += sign * word_count
        self.total.message_count += sign
        self.total.word_count += sign * word_count

    cdef void prefetch_postings(self, Document document, int label) noexcept:
        """Prefetch the memory that `add` will change."""
        cdef const Slot* slot
        cdef const Posting* postings
        for term in document.terms:
            prefetch(self.get_home_slot(term.hash))
        # A common term's posting list is long. The label's posting is at about this fraction of it
        # (in units of 2⁻¹⁶), and the binary search starts in the middle.
        cdef size_t fraction = (<size_t>label << 16) // self.centroids.size()
        if self.pages.empty():
            return
        for term in document.terms:
            slot = self.get_home_slot(term.hash)
            postings = self.get_postings(slot.block)
            prefetch(postings + (fraction * slot.posting_count >> 16))
            prefetch(postings + (slot.posting_count >> 1))

    cpdef int add(self, Document document, int label) except -1:
        """Add the counts of `document` to the centroid of `label`: equation 7 of AIM."""
        cdef Slot* slot
        cdef Posting* posting
        cdef int index, length
        if not 0 <= label < MAX_LABELS:
            raise ValueError(f"at most {MAX_LABELS} folders or tags can be learned")
        if <size_t>label >= self.centroids.size():
            self.centroids.resize(label + 1)
        self.prefetch_postings(document, label)
        for term in document.terms:
            slot = self.find_slot(term.hash)
            if not slot.term:
                slot = self.insert_slot(term.hash)
            length = slot.posting_count
            index = find_posting(self.get_postings(slot.block), length, label) if length else 0
            if index == length or self.get_postings(slot.block)[index].label != label:
                self.resize_postings(slot, length + 1)
                posting = self.get_postings(slot.block) + index
                memmove(posting + 1, posting, (length - index) * sizeof(Posting))
                posting.label, posting.count, posting.weight = label, 0, 0
            posting = self.get_postings(slot.block) + index
            self.update_posting(slot, posting, term, 1)
        self.update_totals(document, label, 1)
        return 0

    cpdef int remove(self, Document document, int label) except -1:
        """Revert an `add` with the same arguments."""
        cdef Slot* slot
        cdef Posting* posting
        cdef int index, length
        check_invariant(0 <= label < <int>self.centroids.size(), "removed label is indexed")
        for term in document.terms:
            slot = self.find_slot(term.hash)
            length = slot.posting_count
            check_invariant(length, "removed term is indexed")
            index = find_posting(self.get_postings(slot.block), length, label)
            posting = self.get_postings(slot.block) + index
            check_invariant(index < length and posting.label == label, "removed posting exists")
            self.update_posting(slot, posting, term, -1)
            if not posting.count:
                memmove(posting, posting + 1, (length - 1 - index) * sizeof(Posting))
                self.resize_postings(slot, length - 1)
            if not slot.posting_count:
                self.delete_slot(slot)
        self.update_totals(document, label, -1)
        return 0

    cdef int match_terms(self, Document document, vector[Match]& matches) except -1:
        """Look up each term of `document`. The matches are valid until the index changes."""
        cdef Slot* slot
        cdef Match* match
        cdef size_t i
        matches.resize(document.terms.size())
        for term in document.terms:
            prefetch(self.get_home_slot(term.hash))
        for i in range(matches.size()):
            match = &matches[i]
            match.term = document.terms[i]
            slot = self.find_slot(match.term.hash)
            match.posting_count = slot.posting_count
            match.message_count = slot.message_count
            match.count = max(1, <int>slot.count)
            match.postings = self.get_postings(slot.block) if slot.posting_count else NULL
            prefetch(match.postings)
        return 0

    def export_counts(self):
        """Return {label: {term: (count, weight)}}, to compare two indexes."""
        cdef Posting posting
        counts = {}
        for shard in range(SHARD_COUNT):
            for slot in self.shards[shard]:
                for i in range(<int>slot.posting_count):
                    posting = self.get_postings(slot.block)[i]
                    label_counts = counts.setdefault(posting.label, {})
                    label_counts[slot.term] = posting.count, posting.weight
        return counts

    def save(self, ArrayWriter writer not None):
        cdef uint32_t page_count = self.pages.size()
        cdef vector[uint32_t]* blocks
        cdef size_t i
        writer.write_array(self.centroids.data(), self.centroids.size(), sizeof(Centroid))
        writer.write_array(&page_count, 1, sizeof(page_count))
        for i in range(page_count):
            writer.write_array(self.pages[i].data(), self.pages[i].size(), sizeof(Posting))
        for i in range(<size_t>SIZE_CLASS_COUNT):
            blocks = &self.free_blocks[i]
            writer.write_array(blocks.data(), blocks.size(), sizeof(uint32_t))
        for i in range(<size_t>SHARD_COUNT):
            writer.write_array(self.shards[i].data(), self.shards[i].size(), sizeof(Slot))

    def load(self, ArrayReader reader not None):
        """Fill a new index. Every offset is validated, so no input causes an invalid access."""
        cdef uint32_t page_count = 0
        cdef size_t i, size
        cdef int max_label
        cdef vector[uint32_t]* blocks
        cdef vector[uint32_t] page_sizes
        page_sizes.resize(PAGE_SIZE)  # one for every page number that a block can have

        self.centroids.resize(reader.read_length(sizeof(Centroid)))
        reader.read_items(self.centroids.data(), self.centroids.size(), sizeof(Centroid))
        check_invariant(self.centroids.size() <= MAX_LABELS, "label count is in range")
        for centroid in self.centroids:
            check_invariant(0 <= centroid.message_count < 1 << 30, "message count is in range")
            check_invariant(0 <= centroid.word_count < (<int64_t>1) << 46, "word count is in range")
            self.total.message_count += centroid.message_count
            self.total.word_count += centroid.word_count
            self.nonempty_label_count += centroid.message_count > 0

        reader.read_array(&page_count, 1, sizeof(page_count))
        check_invariant(page_count <= PAGE_SIZE, "page count is in range")
        self.pages.resize(page_count)
        for i in range(page_count):
            size = reader.read_length(sizeof(Posting))
            check_invariant(size <= PAGE_SIZE, "page size is in range")
            page_sizes[i] = size
            self.pages[i].reserve(PAGE_SIZE if i + 1 == page_count else size)
            self.pages[i].resize(size)
            reader.read_items(self.pages[i].data(), size, sizeof(Posting))
            max_label = -1
            for posting in self.pages[i]:
                max_label = max(max_label, <int>posting.label)
            check_invariant(max_label < <int>self.centroids.size(), "label is in range")

        for i in range(<size_t>SIZE_CLASS_COUNT):
            blocks = &self.free_blocks[i]
            blocks.resize(reader.read_length(sizeof(uint32_t)))
            reader.read_items(blocks.data(), blocks.size(), sizeof(uint32_t))
            for block in blocks[0]:
                check_invariant(is_inside_page(page_sizes, block, i), "free block is in its page")

        for i in range(<size_t>SHARD_COUNT):
            size = reader.read_length(sizeof(Slot))
            self.shards[i].resize(size)
            reader.read_items(self.shards[i].data(), size, sizeof(Slot))
            self.used_slot_counts[i] = validate_shard(self.shards[i], i, page_sizes)
            check_invariant(size >= MIN_SHARD_SIZE, "shard size is in range")
            check_invariant(4 * self.used_slot_counts[i] <= 3 * size, "shard has free slots")


cdef void compute_tf_idf(vector[Match]& matches, int64_t message_count) noexcept:
    """Set `idf`, `norm_share` and `query_weight` of each match, for an index of `message_count`."""
    cdef float[<int>KIND_COUNT] tf_norms, tf_idf_norms  # squared
    cdef float[<int>KIND_COUNT] share_scales, query_scales
    cdef float max_log_frequency = logf(2 * message_count + 2), weight
    cdef Match* match
    cdef size_t i
    for i in range(<size_t>KIND_COUNT):
        tf_norms[i] = tf_idf_norms[i] = 0
    for i in range(matches.size()):
        match = &matches[i]
        match.idf = max(<float>1e-3, 1 - get_log_frequency(match.message_count) / max_log_frequency)
        weight = match.term.weight
        match.norm_share = weight * weight * match.idf * match.idf
        tf_norms[match.term.kind] += weight * weight
        tf_idf_norms[match.term.kind] += match.norm_share
    for i in range(<size_t>KIND_COUNT):
        share_scales[i] = 1 / tf_idf_norms[i] if tf_idf_norms[i] else 0
        query_scales[i] = sqrtf(tf_norms[i] * share_scales[i]) / (255 * 255)
    for i in range(matches.size()):
        match = &matches[i]
        match.norm_share *= share_scales[match.term.kind]
        match.query_weight = (
            match.term.weight * match.idf * match.idf * query_scales[match.term.kind]
        )


cdef inline bint is_inside_page(
    vector[uint32_t]& page_sizes, uint32_t block, int size_class
) noexcept:
    return block % PAGE_SIZE + <size_t>get_capacity(size_class) <= page_sizes[block >> PAGE_BITS]


cdef int validate_shard(vector[Slot]& slots, size_t shard, vector[uint32_t]& page_sizes) except -1:
    """Check each slot, and return the number in use. The loop is branch-free, for a fast start."""
    cdef int used_count = 0
    cdef bint is_valid = True, is_empty, fits
    for slot in slots:
        is_empty = not slot.term
        fits = is_inside_page(page_sizes, slot.block, get_size_class(slot.posting_count | is_empty))
        is_valid &= is_empty == (slot.posting_count == 0)
        is_valid &= is_empty | (fits & (slot.term % SHARD_COUNT == shard))
        is_valid &= (slot.block == 0) | (not is_empty)
        used_count += not is_empty
    check_invariant(is_valid, "each slot is in its shard and points into a page")
    return used_count
