# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Masks the user's own addresses, which identify the receiving account and not a correspondent.

Input: the known addresses, and a message's matches. Output: the same matches, changed in place.

Only the message that is being ranked is masked. Stored documents keep these addresses as
participants, so an address can be declared as the user's at any time.
"""

cimport cython
from libcpp.algorithm cimport count, find

from swiftfile.model.serializer cimport ArrayReader, ArrayWriter
from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport DOMAIN, PARTICIPANT_SET, PERSON, RECEIVER, SENDER, WORD


@cython.final
cdef class OwnAddresses:
    def add(self, Document address not None):
        """`address` is the document of an empty message whose sender is the user."""
        for term in address.terms:
            if term.kind in (PERSON, SENDER, DOMAIN):
                self.term_hashes.push_back(term.hash)

    def remove(self, Document address not None):
        for term in address.terms:
            position = find(self.term_hashes.begin(), self.term_hashes.end(), term.hash)
            if position != self.term_hashes.end():
                self.term_hashes.erase(position)

    cdef bint contains(self, const Match* match) noexcept:
        return count(self.term_hashes.begin(), self.term_hashes.end(), match.term.hash) > 0

    cdef void mask_matches(self, InvertedIndex index, vector[Match]& matches) noexcept:
        """Convert each own address to a RECEIVER, and mask its domain and display name.

        This relies on the tokenizer's order: the words, domain and address of From; the SENDER; the
        terms of To and Cc, with each domain just before its first address; the PARTICIPANT_SET.
        """
        cdef size_t first_recipient = 0, end = 0, i
        cdef int recipient_count = 0, own_recipient_count = 0
        cdef bint is_from_user = False, is_recipient, is_sole_recipient
        cdef Match* match
        while end < matches.size() and matches[end].term.kind != PARTICIPANT_SET:
            if matches[end].term.kind == SENDER:
                first_recipient = end + 1
                recipient_count = 0
                is_from_user = self.contains(&matches[end])
            recipient_count += matches[end].term.kind == PERSON
            end += 1
        if end == matches.size():
            return

        is_sole_recipient = recipient_count == 1 and not is_from_user
        for i in range(end):
            match = &matches[i]
            is_recipient = i >= first_recipient
            if match.term.kind == PERSON:
                if self.contains(match) or (
                    is_recipient and (is_sole_recipient or is_frequent_address(index, match))
                ):
                    mask_domain(index, matches, i)
                    match.term.kind = RECEIVER
                    match.term.weight = is_recipient
                    own_recipient_count += is_recipient
            elif match.term.kind in (SENDER, DOMAIN) and self.contains(match):
                mask_match(match)

        if first_recipient and own_recipient_count == recipient_count:
            for i in range(first_recipient, end):
                if matches[i].term.kind == WORD and not matches[i].term.field_mask:
                    mask_match(&matches[i])

    def save(self, ArrayWriter writer not None):
        writer.write_array(self.term_hashes.data(), self.term_hashes.size(), sizeof(uint32_t))

    def load(self, ArrayReader reader not None):
        self.term_hashes.resize(reader.read_length(sizeof(uint32_t)))
        reader.read_items(self.term_hashes.data(), self.term_hashes.size(), sizeof(uint32_t))


cdef inline bint is_frequent_address(InvertedIndex index, const Match* person) noexcept:
    """Whether the address is in so many messages or folders that it must be the user's."""
    # The limit is a third of all messages, or half if they are in one folder.
    cdef int divisor = 2 if person.posting_count < 2 else 3
    if divisor * person.message_count > index.total.message_count:
        return True
    return person.posting_count > 2 and 2 * person.posting_count > index.nonempty_label_count


cdef inline void mask_match(Match* match) noexcept:
    match.term.weight = 0
    match.posting_count = 0


cdef void mask_domain(InvertedIndex index, vector[Match]& matches, size_t person_index) noexcept:
    cdef const Match* person = &matches[person_index]
    cdef size_t i
    if person_index and matches[person_index - 1].term.kind == DOMAIN:
        mask_match(&matches[person_index - 1])
    elif is_frequent_address(index, person):
        # An earlier address has the same domain. That domain is in at least as many messages.
        for i in range(person_index):
            if matches[i].term.kind == DOMAIN and matches[i].message_count >= person.message_count:
                mask_match(&matches[i])
