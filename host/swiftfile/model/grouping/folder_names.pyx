# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Matches messages with the names of empty folders, about which nothing has been learned.

Input: the folders' names, and a document. Output: the folders whose whole name is in the message.
"""

cimport cython
from libc.stdint cimport uint32_t
from libcpp.unordered_set cimport unordered_set

from swiftfile.model.text.document cimport Document
from swiftfile.model.text.term cimport IN_SENDER, IN_SUBJECT, WORD

from swiftfile.model.text.stop_words import STOP_WORDS
from swiftfile.model.text.tokenizer import get_words_by_hash

cdef float HEADER_MATCH_STRENGTH = 0.9
cdef float BODY_MATCH_STRENGTH = 0.45

cdef enum:
    MIN_STEM_LENGTH = 4


def list_inflections(str word):
    """Return `word`, and its likely singular and plural in languages that add or change endings."""
    if len(word) < MIN_STEM_LENGTH or not word.isalpha():
        return [word]
    forms = [word, word + "s", word + "en"]
    if len(word) > MIN_STEM_LENGTH:
        stem = word[:len(word) - 1]
        forms += [stem, stem + "a", stem + "e", stem + "o", stem + "а"]
    elif word.endswith(("s", "и", "ы")):
        forms.append(word[:len(word) - 1])
    if word.endswith(("en", "es", "er")) and len(word) > MIN_STEM_LENGTH:
        forms.append(word[:len(word) - 2])
    if word.endswith("ies"):
        forms.append(word[:len(word) - 3] + "y")
    return forms


def hash_inflections(str word):
    """A pair of ideographs is also two words by themselves, which must not match it."""
    forms = list_inflections(word)
    words_by_hash = get_words_by_hash(" ".join(forms))
    return [word_hash for word_hash, form in words_by_hash.items() if form in forms]


@cython.final
cdef class FolderNameMatcher:
    cdef unordered_set[uint32_t] known_hashes
    cdef dict words_by_hash  # lists of (folder, word)
    cdef dict word_counts  # by folder

    def __cinit__(self, dict names not None):
        """`names` has each folder's readable name."""
        self.words_by_hash = {}
        self.word_counts = {}
        for folder, name in names.items():
            words = [word for word in get_words_by_hash(name).values() if word not in STOP_WORDS]
            self.word_counts[folder] = len(words)
            for word in words:
                for word_hash in hash_inflections(word):
                    self.known_hashes.insert(word_hash)
                    self.words_by_hash.setdefault(word_hash, []).append((folder, word))

    def find_matches(self, Document document not None):
        """Return (folder, strength) for each folder whose words are all in `document`.

        The strength is from 0 to 1, and higher in the subject or sender than in the body's start.
        """
        if self.known_hashes.empty():
            return []
        strengths_by_folder = {}
        for term in document.terms:
            if term.kind != WORD or not term.field_mask or not self.known_hashes.count(term.hash):
                continue
            is_in_header = term.field_mask & (IN_SUBJECT | IN_SENDER)
            strength = HEADER_MATCH_STRENGTH if is_in_header else BODY_MATCH_STRENGTH
            for folder, word in self.words_by_hash[term.hash]:
                strengths = strengths_by_folder.setdefault(folder, {})
                strengths[word] = max(strengths.get(word, 0), strength)
        return [
            (folder, min(strengths.values()))
            for folder, strengths in strengths_by_folder.items()
            if len(strengths) == self.word_counts[folder]
        ]
