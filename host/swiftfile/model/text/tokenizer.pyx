# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Tokenizes a message into terms, each hashed with FNV-1a.

Input: a parsed `Message`, or the name of a folder or tag. Output: its distinct terms, in order of
first occurrence. The hashes are stored, so changing them changes the store's format.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport SIZE_MAX, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset
from libcpp.vector cimport vector

from swiftfile.model.text.term cimport *

import re
from functools import lru_cache
from unicodedata import category, normalize

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(str text)

cdef enum:
    MAX_WORDS = 2048
    MAX_ADDRESSES = 256
    MAX_REFERENCES = 32
    MAX_SUBJECT_WORDS = 64
    MAX_HEADER_CHARACTERS = 16384
    MAX_COMBINING_MARKS = 30  # on one letter, as in Unicode's stream-safe text format
    STEM_LENGTH = 5
    BODY_START_WORD_COUNT = 60
    SLOT_COUNT = 2 * MAX_TERMS
    CHUNK_SIZE = 256  # characters that are read between two checks of the output's capacity

cdef enum CharacterClass:
    UNCLASSIFIED
    INVISIBLE  # soft hyphens, joiners and the like, which do not end a word
    WHITESPACE
    SEPARATOR      # any other character that ends a word
    UNSPACED   # of a script written without spaces: read in overlapping pairs
    IDEOGRAPH  # like UNSPACED, and also a word by itself
    LETTER
    CAPITAL = 32  # an ASCII capital; this value is also the bit that makes it lower case

cdef struct Word:
    uint64_t hash
    uint32_t start
    uint32_t end

ctypedef fused Character:
    uint8_t
    uint16_t
    uint32_t

cdef struct TextView:
    int width
    void* data
    Py_ssize_t length

cdef uint64_t FNV_OFFSET = 0xcbf29ce484222325ULL
cdef uint64_t FNV_PRIME = 0x100000001b3ULL
cdef uint8_t character_classes[0x110000]  # by code point; filled on first use
cdef uint8_t is_combining_mark[0x110000]

# Thai and Lao, Tibetan, Myanmar, Khmer, kana, and Hangul, which joins particles to its words.
UNSPACED_RANGES = (
    (0x0E00, 0x0FFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x31FF), (0xAC00, 0xD7AF),
)
IDEOGRAPH_RANGES = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))

# "Re:" and "Fwd:" as mail programs write them in their users' languages.
REPLY_PREFIX_WORDS = """
    re fwd fw aw wg sv vs vl vb tr rv res enc odp pd antw doorst rif r i ynt отв ответ
    回复 回覆 答复 转发 轉寄 返信 転送 회신 전달""".split()
REPLY_PREFIXES = re.compile(
    r"(?:\s*(?:" + "|".join(REPLY_PREFIX_WORDS) + r")\s*(?:\[\d+\])?\s*:){0,32}", re.IGNORECASE
)


@lru_cache(maxsize=64)
def measure_reply_prefixes(str subject_start):
    """Return the number of characters that "Re:" and similar prefixes take."""
    return REPLY_PREFIXES.match(subject_start).end()


cdef int classify_character(Py_UCS4 character) except -1:
    cdef uint32_t code = character
    cdef str general_category = category(character)
    cdef int char_class = LETTER
    # U+0307 is what case folding leaves of the dot of a Turkish capital I.
    if general_category == "Cf" or code == 0x307 or 0xFE00 <= code <= 0xFE0F:
        char_class = INVISIBLE
    elif character.isspace():
        char_class = WHITESPACE
    elif "A" <= character <= "Z":
        char_class = CAPITAL
    elif general_category[0] not in "LMN":
        char_class = SEPARATOR
    elif any([low <= code <= high for low, high in IDEOGRAPH_RANGES]):
        char_class = IDEOGRAPH
    elif any([low <= code <= high for low, high in UNSPACED_RANGES]):
        char_class = UNSPACED
    character_classes[code] = char_class
    is_combining_mark[code] = category(normalize("NFKD", character)[0])[0] == "M"
    return char_class


cdef str fold_text(str text):
    if PyUnicode_IS_ASCII(text):
        return text  # `update_hash` folds the case of ASCII letters, which saves a copy
    # Case folding can undo normalisation. Dotless i maps to i, because both have the capital I.
    text = normalize("NFKC", limit_combining_marks(text))
    text = text.casefold().replace("ı", "i")
    return normalize("NFKC", text)


cdef str limit_combining_marks(str text):
    """Shorten long runs of combining marks, which take quadratic time to normalise."""
    cdef TextView characters = get_text_view(text)
    cdef Py_ssize_t i, run_length = 0, start = 0
    cdef uint32_t character
    pieces = []
    for i in range(characters.length):
        character = get_character(characters, i)
        if not character_classes[character]:
            classify_character(character)
        run_length = run_length + 1 if is_combining_mark[character] else 0
        if run_length > MAX_COMBINING_MARKS:
            pieces.append(text[start:i])
            start = i + 1
    return "".join(pieces) + text[start:]


cdef inline TextView get_text_view(str text) noexcept:
    return TextView(PyUnicode_KIND(text), PyUnicode_DATA(text), len(text))


cdef inline uint32_t get_character(TextView text, Py_ssize_t i) noexcept:
    return PyUnicode_READ(text.width, text.data, i)


cdef inline uint64_t update_hash(uint64_t state, uint32_t character) noexcept nogil:
    """Take one step of FNV-1a, over code points."""
    return (state ^ (character | (32 if character - 65u < 26u else 0))) * FNV_PRIME


cdef inline uint64_t mix_bits(uint64_t state) noexcept nogil:
    state = (state ^ (state >> 32)) * 0x9e3779b97f4a7c15ULL
    return (state ^ (state >> 29)) * 0xbf58476d1ce4e5b9ULL


cdef inline uint32_t finalize_hash(uint64_t state, int kind) noexcept nogil:
    """The result is never 0, which marks an empty slot in the index."""
    return max(1u, <uint32_t>(mix_bits(state ^ (<uint64_t>kind << 56)) >> 32))


cdef uint64_t hash_span(TextView text, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef uint64_t state = FNV_OFFSET
    cdef Py_ssize_t i
    for i in range(start, end):
        state = update_hash(state, get_character(text, i))
    return state


cdef uint64_t hash_stem(TextView text, Word word) noexcept:
    """Return the hash of the first STEM_LENGTH letters, which most inflections share."""
    cdef uint64_t state = FNV_OFFSET
    cdef uint32_t i, letter_count = 0
    for i in range(word.start, word.end):
        if character_classes[get_character(text, i)] >= UNSPACED and letter_count < STEM_LENGTH:
            state = update_hash(state, get_character(text, i))
            letter_count += 1
    return state


cdef int split_words(str folded, vector[Word]& words) except -1:
    """Write the words of `folded` to the start of `words`, and return their number."""
    cdef TextView text = get_text_view(folded)
    if text.width == 1:
        return split_characters(<const uint8_t*>text.data, text.length, words)
    if text.width == 2:
        return split_characters(<const uint16_t*>text.data, text.length, words)
    return split_characters(<const uint32_t*>text.data, text.length, words)


cdef int split_characters(const Character* text, uint32_t length, vector[Word]& words) except -1:
    """Word boundaries defeat branch prediction, so bit masks replace those branches."""
    cdef uint64_t state = 0
    cdef uint64_t letter_mask, in_word_mask = 0  # all bits set, or none
    cdef uint64_t pair_hash
    cdef size_t chunk_start, i
    cdef uint32_t start = 0, previous = 0, previous_index = 0, character, char_class
    cdef size_t count = 0
    cdef Word* output
    # Python ends every string with a NUL, which ends the last word.
    for chunk_start in range(0, length + 1, CHUNK_SIZE):
        if words.size() < count + 2 * CHUNK_SIZE + 2:
            words.resize(count + 2 * CHUNK_SIZE + 2)
        output = words.data() + count
        for i in range(chunk_start, min(chunk_start + CHUNK_SIZE, length + 1)):
            character = text[i]
            char_class = character_classes[character]
            if char_class <= INVISIBLE:
                char_class = char_class or classify_character(character)
                if char_class == INVISIBLE:
                    start += not in_word_mask
                    continue
            letter_mask = -<uint64_t>(char_class >= LETTER)
            output[0] = Word(state, start, i)
            output += in_word_mask & ~letter_mask & 1
            # `update_hash`, but restarting from FNV_OFFSET at a first letter, and 0 between words.
            state ^= (character | (char_class & CAPITAL)) ^ (FNV_OFFSET & ~in_word_mask)
            state *= FNV_PRIME & letter_mask
            start = start if letter_mask else i + 1
            in_word_mask = letter_mask
            if sizeof(Character) == 1:
                continue
            if char_class == UNSPACED or char_class == IDEOGRAPH:
                output[0] = Word(update_hash(FNV_OFFSET, character), i, i + 1)
                output += char_class == IDEOGRAPH
                pair_hash = update_hash(update_hash(FNV_OFFSET, previous), character)
                output[0] = Word(pair_hash, previous_index, i + 1)
                output += previous != 0
                previous, previous_index = character, i
            elif previous and char_class != WHITESPACE:  # a line break can split any pair
                previous = 0
        count = output - words.data()
    return count


cdef inline bint is_address_character(uint32_t character) noexcept:
    return character > 32 and character not in b'<>()[],;:"@\\'


cdef inline bint is_trimmed(uint32_t character) noexcept:
    """Whether `character` is removed from both ends of an address."""
    return character in b"'."


cdef Py_ssize_t find_closing_quote(TextView text, Py_ssize_t opening_index) noexcept:
    cdef Py_ssize_t i = opening_index + 1
    while i < text.length and get_character(text, i) != b'"':
        i += 1 + (get_character(text, i) == b"\\")
    return i


cdef bint is_display_name(TextView text, Py_ssize_t quote_end) noexcept:
    """Whether the quoted string is a display name, whose text must not count as an address."""
    cdef Py_ssize_t i
    for i in range(quote_end + 1, text.length):
        if get_character(text, i) in b"<)":
            return True
        if get_character(text, i) in b',;@"':
            break
    return False


@cython.final
cdef class TermBuilder:
    """A hash set of distinct terms, with the number of occurrences of each word."""

    cdef Term terms[MAX_TERMS + 2]  # index 0 is the sentinel of `add_term`
    cdef uint16_t slots[<int>SLOT_COUNT]  # each term's index in `terms`, by hash
    cdef uint32_t term_count
    cdef uint32_t kind_counts[<int>KIND_COUNT]
    cdef uint64_t participant_hash
    cdef vector[Word] words  # from the last call of `add_words`
    cdef size_t word_count

    cdef inline bint add_term(self, uint64_t state, int kind, int field_mask=0) noexcept:
        """Return whether the term is new. Like `split_characters`, it avoids branching on that."""
        cdef uint32_t code = finalize_hash(state, kind), slot = code % SLOT_COUNT
        # An empty slot points to the sentinel, which ends the probe like a match.
        self.terms[0].hash = code
        while self.terms[self.slots[slot]].hash != code:
            slot = (slot + 1) % SLOT_COUNT
        cdef uint32_t term_index = self.slots[slot], is_new = term_index == 0
        if self.term_count == MAX_TERMS or (kind == WORD and self.kind_counts[kind] == MAX_WORDS):
            if is_new:
                return False
        self.terms[self.term_count + 1] = Term(code, 0, kind, 0, 0)
        self.term_count += is_new
        self.kind_counts[kind] += is_new
        self.slots[slot] = term_index = term_index | (self.term_count & -is_new)
        cdef Term* term = &self.terms[term_index]
        if term.kind == kind and (kind == WORD or is_new):
            term.count += term.count < MAX_TERM_FREQUENCY
            term.field_mask |= field_mask
        return is_new

    cdef int add_words(self, str folded, int field_mask, size_t masked_count=SIZE_MAX) except -1:
        """Add the words of `folded`. Only the first `masked_count` get `field_mask`."""
        cdef size_t i
        self.word_count = split_words(folded, self.words)
        for i in range(self.word_count):
            self.add_term(self.words[i].hash, WORD, field_mask if i < masked_count else 0)
        return 0

    cdef int add_single_term(self, str text, int kind) except -1:
        if text:
            text = fold_text(text[:MAX_HEADER_CHARACTERS])
            self.add_term(hash_span(get_text_view(text), 0, len(text)), kind)
        return 0

    cdef int add_subject(self, str subject) except -1:
        cdef str folded = fold_text(subject[:MAX_HEADER_CHARACTERS])
        cdef Py_ssize_t colon = folded.rfind(":")
        cdef uint32_t topic_start = 0
        cdef uint64_t topic = 0
        if colon > 0:
            topic_start = measure_reply_prefixes(folded[:colon + 1])
        self.add_words(folded, IN_SUBJECT)
        for word in self.words.data()[:self.word_count]:
            if word.start >= topic_start and self.kind_counts[<int>SUBJECT] < MAX_SUBJECT_WORDS:
                self.add_term(hash_stem(get_text_view(folded), word), SUBJECT)
                topic = mix_bits(topic ^ word.hash)
        if topic:
            self.add_term(topic, TOPIC)
        return 0

    cdef int add_addresses(self, str header, bint is_sender) except -1:
        if not header:
            return 0
        cdef str folded = fold_text(header[:MAX_HEADER_CHARACTERS])
        cdef TextView text = get_text_view(folded)
        cdef Py_ssize_t i, start, end, quote_end = -1, name_end = -1
        cdef uint64_t address = 0, domain = 0
        self.add_words(folded, IN_SENDER if is_sender else 0)
        for i in range(text.length):
            if get_character(text, i) == b'"' and i > quote_end:
                quote_end = find_closing_quote(text, i)
                if is_display_name(text, quote_end):
                    name_end = quote_end
            if get_character(text, i) != b"@" or i < name_end:
                continue
            start, end = i, i + 1
            while start and is_address_character(get_character(text, start - 1)):
                start -= 1
            while end < text.length and is_address_character(get_character(text, end)):
                end += 1
            while is_trimmed(get_character(text, start)):
                start += 1
            while is_trimmed(get_character(text, end - 1)):
                end -= 1
            address, domain = hash_span(text, start, end), hash_span(text, i, end)
            if self.kind_counts[<int>PERSON] < MAX_ADDRESSES:
                self.add_term(domain, DOMAIN)
                if self.add_term(address, PERSON):
                    self.participant_hash += mix_bits(address)
        # The sender is the last address, because an unquoted display name can contain one too.
        if is_sender:
            self.add_term(address or hash_span(text, 0, text.length), SENDER)
        return 0

    cdef int flush_terms(self, vector[Term]& terms) except -1:
        """Copy the terms to `terms`, and return this builder to the pool, empty."""
        terms.assign(&self.terms[1], &self.terms[1 + self.term_count])
        memset(self.slots, 0, sizeof(self.slots))
        memset(self.kind_counts, 0, sizeof(self.kind_counts))
        self.term_count = self.participant_hash = 0
        if self.words.size() <= MAX_TERMS:
            builder_pool.append(self)
        return 0


cdef list builder_pool = []  # a builder is large, and each thread needs its own


cdef TermBuilder acquire_builder():
    return builder_pool.pop() if builder_pool else TermBuilder.__new__(TermBuilder)


cdef int tokenize_message(message, vector[Term]& terms) except -1:
    cdef TermBuilder builder = acquire_builder()
    builder.add_subject(message.subject)
    builder.add_addresses(message.sender, True)
    builder.add_addresses(message.to, False)
    builder.add_addresses(message.cc, False)
    if builder.participant_hash:
        builder.add_term(builder.participant_hash, PARTICIPANT_SET)
    builder.add_single_term(message.message_id, THREAD)
    references = message.references
    if len(references) > MAX_REFERENCES:
        # Keep the thread's root and the nearest ancestors.
        references = references[:1] + references[1 - MAX_REFERENCES:]
    for reference in references:
        builder.add_single_term(reference, THREAD)
    builder.add_single_term(message.list_id, LIST)
    for receiver in message.receivers[:MAX_ADDRESSES]:
        builder.add_single_term(receiver, RECEIVER)
    for name in message.attachments:
        builder.add_words(fold_text(name), IN_BODY_START)
    builder.add_words(fold_text(message.body), IN_BODY_START, BODY_START_WORD_COUNT)
    return builder.flush_terms(terms)


cdef int tokenize_name(str name, vector[Term]& terms) except -1:
    cdef TermBuilder builder = acquire_builder()
    cdef str folded = fold_text(name[:MAX_HEADER_CHARACTERS])
    cdef TextView text = get_text_view(folded)
    cdef size_t count = split_words(folded, builder.words)
    for word in builder.words.data()[:count]:
        builder.add_term(hash_stem(text, word), SUBJECT)
        builder.add_term(word.hash, WORD)
        # Folders are often named in the plural.
        if word.end - word.start > 3 and get_character(text, word.end - 1) in b"sS":
            builder.add_term(hash_span(text, word.start, word.end - 1), WORD)
    return builder.flush_terms(terms)


def get_words_by_hash(str text not None):
    """Return the folded words of a text by their hashes."""
    cdef str folded = fold_text(text).lower()
    cdef vector[Word] words
    words.resize(split_words(folded, words))
    return {
        finalize_hash(word.hash, WORD): "".join(folded[word.start:word.end].split())
        for word in words
    }
