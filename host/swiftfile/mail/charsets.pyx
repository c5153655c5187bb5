# cython: cdivision=True, boundscheck=False, wraparound=False, auto_pickle=False
"""Decodes bytes to text. Charset labels follow the WHATWG Encoding Standard, as in Thunderbird."""

from cpython.unicode cimport PyUnicode_DecodeUTF8Stateful

import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import lru_cache

# Charsets that mail uses but the WHATWG standard omits, or maps to a smaller repertoire.
MAIL_CODEC_BY_LABEL = {
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "utf-16": "utf-16",
    "utf-32": "utf-32",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-jp-2": "iso2022_jp_2",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "latin-9": "iso8859_15",
    "cp936": "gb18030",
}
# Group 1 is the label without quotes, a trailing comment or an RFC 2231 language suffix.
CHARSET_LABEL = re.compile(r"\W*([\w.:-]{0,40})", re.ASCII)
ALLOWED_PYTHON_CODEC = re.compile(
    r"cp(437|85[0257]|86[0-6]|874|932|949|950|125[0-8])|iso8859_([2-9]|1[013-6])|euc_(jp|kr)"
    r"|iso2022_(jp|kr)|koi8_[ru]|shift_jis|mac_roman"
)


cpdef str decode_bytes(bytes data, str charset, bint is_truncated=False):
    """Decode `data`, replacing invalid bytes and removing a byte order mark.

    `charset` is the declared label, or "" if there is none. `is_truncated` says that `data` was
    truncated at a size limit, so that its last character may be incomplete.
    """
    cdef str codec = resolve_codec(charset)
    cdef str text = None
    if codec == "cp1252":
        # UTF-8 is often unlabelled, or mislabelled as "us-ascii" or "latin1".
        text = try_decode_utf8(data, is_truncated)
    if not text:
        text = data.decode(codec, "replace")
    if text.startswith("\ufeff"):
        return text[1:]
    return text


cpdef str try_decode_utf8(bytes data, bint is_truncated=False):
    """Decode `data` as UTF-8, or return None if it is invalid.

    With `is_truncated`, an incomplete last character is dropped and is not an error.
    """
    cdef Py_ssize_t consumed_bytes = 0
    cdef Py_ssize_t* consumed_pointer = &consumed_bytes if is_truncated else NULL
    try:
        return PyUnicode_DecodeUTF8Stateful(data, len(data), NULL, consumed_pointer)
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=256)
def resolve_codec(charset: str) -> str:
    """Return the name of the Python codec for the label `charset`; cp1252 if it is unknown."""
    label = CHARSET_LABEL.match(charset.lower())[1]
    if label in MAIL_CODEC_BY_LABEL:
        return MAIL_CODEC_BY_LABEL[label]
    import webencodings

    encoding = webencodings.lookup(label)
    if encoding is None:
        # Mail that a script generated may carry a programming language's codec name, like euc_jp.
        normalized_label = normalize_encoding(label)
        codec = aliases.get(normalized_label, normalized_label)
        return codec if ALLOWED_PYTHON_CODEC.fullmatch(codec) else "cp1252"
    if encoding.name in ("replacement", "x-user-defined"):
        return "cp1252"
    if encoding.name == "gbk":
        return "gb18030"
    return str(encoding.codec_info.name)
