# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""A message as a sparse vector of hashed terms (the hashing trick).

Input: raw bytes or a parsed `Message`. Output: a `Document`, which is all that the models read and
the store keeps.
"""

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport uint64_t
from libc.string cimport memset
from libc.time cimport time
from libcpp.string cimport string

from swiftfile.model.arrays cimport copy_value
from swiftfile.model.text.tokenizer cimport tokenize_message, tokenize_name

from swiftfile.errors import StoreDamaged
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

# Each kind's name, and the Euclidean norm of its terms in a message's vector. The norms are fixed,
# so that a long body does not outweigh the sender.
cdef dict KIND_PROPERTIES = {
    WORD: ("word", 254),
    SUBJECT: ("subject", 150),
    PERSON: ("person", 125),
    SENDER: ("sender", 100),
    DOMAIN: ("domain", 50),
    TOPIC: ("topic", 50),
    PARTICIPANT_SET: ("participant_set", 50),
    THREAD: ("thread", 0),
    LIST: ("list", 75),
    RECEIVER: ("receiver", 0),
}
KIND_NAMES, _kind_norms = zip(*[KIND_PROPERTIES[kind] for kind in range(<int>KIND_COUNT)])
cdef float[<int>KIND_COUNT] KIND_NORMS = _kind_norms

# The packed format is the key and the date, 8 bytes each, and then each term as a 4-byte hash and a
# 1-byte code. The code is the kind, or for a word its count and field mask. A code that does not
# fit is written as ESCAPE_CODE and two more bytes.
cdef enum:
    HEADER_BYTES = 16
    SHORT_TERM_BYTES = 5
    LONG_TERM_BYTES = 7
    FIRST_WORD_CODE = 16
    ESCAPE_CODE = 255

# A sender's wrong time zone can put a date up to a day ahead.
cdef int64_t MAX_CLOCK_SKEW_SECONDS = 86400

# The factor for one occurrence of a word, by the field in which the word first occurs. Quoted mail
# and signatures come late in a body, and addresses have terms of their own.
cdef float SUBJECT_WORD_FACTOR = 2
cdef float ADDRESS_WORD_FACTOR = 0.25
cdef float HALF_WEIGHT_BODY_POSITION = 80

# The last argument of `Document.of` and its result, because `learn` usually follows `suggest`.
cdef tuple cached_conversion = (None, None)


@cython.final
cdef class Document:
    """The terms of one message, without its text. Create it once to use it in several models."""

    @staticmethod
    def of(mail):
        """Return the document for `mail`, which is raw bytes, a `Message` or a `Document`.

        >>> raw = b"Subject: Your return"
        >>> Document.of(raw).key == Document.of(raw).key
        True
        """
        global cached_conversion
        if isinstance(mail, Document):
            return mail
        cached_mail, document = cached_conversion
        if isinstance(mail, Message):
            if mail is not cached_mail:
                document = create_document(mail)
                cached_conversion = mail, document
        elif type(mail) is not bytes or cached_mail != mail:
            document = create_document(parse_message(mail))
            cached_conversion = bytes(mail), document
        return document

    @staticmethod
    def from_name(str name not None):
        """Return the terms by which a message can mention the folder or tag `name`."""
        cdef Document document = Document.__new__(Document)
        tokenize_name(name, document.terms)
        document.compute_term_weights()
        return document

    def __len__(self):
        return self.terms.size()

    cdef void compute_term_weights(self) noexcept:
        # These operations round identically on every platform, so removing a document from an index
        # subtracts exactly what adding it added.
        cdef float[<int>KIND_COUNT] scales
        cdef float[<int>MAX_TERMS] squared_weights
        cdef Term* terms = self.terms.data()
        cdef size_t term_count = self.terms.size(), body_position = 0, i
        memset(scales, 0, sizeof(scales))
        for i in range(term_count):
            self.kind_counts[terms[i].kind] += terms[i].count
            squared_weights[i] = terms[i].count
            if terms[i].kind == WORD:
                body_position += (body_position > 0) | (terms[i].field_mask == IN_BODY_START)
                squared_weights[i] *= get_word_factor(terms[i].field_mask, body_position)
            scales[terms[i].kind] += squared_weights[i]
        for i in range(<size_t>KIND_COUNT):
            scales[i] = KIND_NORMS[i] / sqrtf(scales[i]) if scales[i] else 0
        for i in range(term_count):
            terms[i].weight = 1 + <uint8_t>(scales[terms[i].kind] * sqrtf(squared_weights[i]))

    cpdef bint has_future_date(self) noexcept:
        return self.date > <int64_t>time(NULL) + MAX_CLOCK_SKEW_SECONDS

    def clamp_date(self, int64_t learned_at):
        """Return this document, or a copy whose date in the future is replaced.

        `learned_at` is the replacement that was recorded when the message was learned. If it is 0,
        a date that is still in the future is replaced by the current time.
        """
        if not learned_at and not self.has_future_date():
            return self
        cdef Document clamped = Document.__new__(Document)
        clamped.key = self.key
        clamped.date = learned_at if learned_at else <int64_t>time(NULL)
        clamped.is_date_estimated = True
        copy_value(clamped.terms, self.terms)
        clamped.kind_counts = self.kind_counts
        return clamped

    def get_word_counts(self):
        """Return the number of occurrences of each word, by the word's hash."""
        return {term.hash: term.count for term in self.terms if term.kind == WORD}

    def get_term_hash(self, str kind_name not None):
        """Return the hash of the first term of a kind in KIND_NAMES, or 0 if there is none."""
        cdef int kind = KIND_NAMES.index(kind_name)
        for term in self.terms:
            if term.kind == kind:
                return term.hash
        return 0

    def pack(self):
        """Return the bytes that `unpack` reads."""
        cdef string buffer
        buffer.resize(HEADER_BYTES + LONG_TERM_BYTES * self.terms.size())
        cdef uint8_t* start = <uint8_t*>&buffer[0]
        cdef uint8_t* cursor = write_integer(start, self.key, 8)
        cdef uint32_t code
        cursor = write_integer(cursor, self.date, 8)
        for term in self.terms:
            code = term.kind
            if term.kind == WORD:
                code = FIRST_WORD_CODE + (term.count - 1) * FIELD_MASK_COUNT + term.field_mask
            cursor = write_integer(cursor, term.hash, 4)
            if code < ESCAPE_CODE:
                cursor = write_integer(cursor, code, 1)
            else:
                cursor = write_integer(cursor, ESCAPE_CODE, 1)
                cursor = write_integer(cursor, code, 2)
        return (<char*>start)[:cursor - start]

    @staticmethod
    def unpack(bytes packed not None):
        """Return the document that `pack` wrote. Raise StoreDamaged if `packed` is invalid."""
        cdef const uint8_t* cursor = packed
        cdef const uint8_t* end = cursor + len(packed)
        cdef Document document = Document.__new__(Document)
        cdef Term term
        cdef uint32_t code
        cdef bint is_long
        if end - cursor < HEADER_BYTES:
            raise StoreDamaged(f"a stored message is truncated at {len(packed)} bytes")
        document.key = read_integer(cursor, 8)
        document.date = read_integer(cursor + 8, 8)
        cursor += HEADER_BYTES
        while cursor < end:
            is_long = end - cursor >= SHORT_TERM_BYTES and cursor[4] == ESCAPE_CODE
            if end - cursor < (LONG_TERM_BYTES if is_long else SHORT_TERM_BYTES):
                raise StoreDamaged(f"a stored message is truncated at {len(packed)} bytes")
            code = read_integer(cursor + 5, 2) if is_long else cursor[4]
            term = Term(read_integer(cursor, 4), 1, code, 0, 0)
            cursor += LONG_TERM_BYTES if is_long else SHORT_TERM_BYTES
            if code >= FIRST_WORD_CODE:
                code -= FIRST_WORD_CODE
                term.kind = WORD
                term.count = code // FIELD_MASK_COUNT + 1
                term.field_mask = code % FIELD_MASK_COUNT
            if not term.hash or term.kind >= KIND_COUNT or document.terms.size() == MAX_TERMS:
                raise StoreDamaged(f"term {document.terms.size()} of a stored message is invalid")
            document.terms.push_back(term)
        document.compute_term_weights()
        return document

    def __reduce__(self):
        return _unpickle_document, (self.pack(),)


cdef Document create_document(message):
    cdef Document document = Document.__new__(Document)
    document.key = message.key
    document.date = message.date
    tokenize_message(message, document.terms)
    document.compute_term_weights()
    return document


def _unpickle_document(packed):
    return Document.unpack(packed)


cdef inline float get_word_factor(int field_mask, int body_position) noexcept nogil:
    """`body_position` counts the distinct words of the body so far, and is 0 in the headers."""
    if field_mask & IN_SUBJECT:
        return SUBJECT_WORD_FACTOR
    if not body_position:
        return ADDRESS_WORD_FACTOR
    return HALF_WEIGHT_BODY_POSITION / (HALF_WEIGHT_BODY_POSITION + body_position)


cdef inline uint8_t* write_integer(uint8_t* cursor, uint64_t value, int byte_count) noexcept nogil:
    """Write `value` in little-endian order, and return the position after it."""
    cdef int i
    for i in range(byte_count):
        cursor[i] = <uint8_t>(value >> (8 * i))
    return cursor + byte_count


cdef inline uint64_t read_integer(const uint8_t* cursor, int byte_count) noexcept nogil:
    cdef uint64_t value = 0
    cdef int i
    for i in range(byte_count):
        value |= <uint64_t>cursor[i] << (8 * i)
    return value
