# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Computes the message key, from fields that both an envelope and the raw bytes contain.

Stores contain these keys, so the hash and the normalization of its inputs must never change.
"""

from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

import re

from xxhash import xxh3_64_intdigest

match_bracketed_address = re.compile(r'(?:"[^"]*"|[^"<])*+<([^<>]*)>').match
search_bare_address = re.compile(r"(?<![^\s,;:<>()])[^\s,;:<>()@]++@[^\s,;:<>()]+").search


cpdef compute_message_key(str identifier, str sender, date, str subject):
    """Return a 63-bit hash of the arguments.

    `identifier` is the Message-ID or a substitute for a missing one, `sender` is the From header
    and `date` is in Unix seconds. The sender's display name, and the subject's case, whitespace
    and reply prefixes are ignored, because Thunderbird may change them in an envelope.
    """
    cdef str address = extract_address(sender)
    cdef str normalized_subject = normalize_subject(subject.lower())
    hash_input = f"{identifier}\n{address}\n{date}\n{normalized_subject}"
    return <uint64_t>xxh3_64_intdigest(hash_input.encode("utf-8", "replace")) >> 1


cpdef str extract_address(str header):
    """Return the first address in an address header, in lowercase, or "" if there is none."""
    cdef Py_ssize_t bracket_index = header.find("<")
    if bracket_index >= 0:
        if header.find("<", bracket_index + 1) < 0:
            return strip_angle_brackets(header).lower()
        # There are several brackets, and some may be inside a quoted display name.
        match = match_bracketed_address(header)
        if match:
            return match[1].strip().lower()
    match = search_bare_address(header)
    return match[0].lower() if match else ""


cpdef str strip_angle_brackets(str header):
    """Return the trimmed text between the first "<" and the next ">". Either may be missing."""
    cdef Py_ssize_t start = header.find("<") + 1
    cdef Py_ssize_t end = header.find(">", start)
    if end < 0:
        end = len(header)
    while start < end and header[start].isspace():
        start += 1
    while start < end and header[end - 1].isspace():
        end -= 1
    return header[start:end]


cdef str normalize_subject(str subject):
    """Remove all whitespace and the leading reply prefixes from a lowercase `subject`."""
    cdef vector[Py_UCS4] characters = vector[Py_UCS4](len(subject) + 1)
    cdef Py_UCS4 character
    cdef size_t length = 0
    cdef size_t start = 0
    for character in subject:
        if not character.isspace():
            characters[length] = character
            length += 1
    characters[length] = 0
    while measure_reply_prefix(&characters[start]):
        start += measure_reply_prefix(&characters[start])
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, &characters[start], length - start)


cdef size_t measure_reply_prefix(const Py_UCS4* text) noexcept:
    """Return the length of a leading "re:", "re[2]:" or "re(2):", or 0. `text` ends with NUL."""
    cdef size_t length = 2
    cdef Py_UCS4 character, closing_bracket
    if text[0] != "r" or text[1] != "e":
        return 0
    if text[2] == "[" or text[2] == "(":
        closing_bracket = <Py_UCS4>"]" if text[2] == "[" else <Py_UCS4>")"
        length = 3
        while (character := text[length]).isdecimal():
            length += 1
        if character != closing_bracket:
            return 0
        length += 1
    return length + 1 if text[length] == ":" else 0
