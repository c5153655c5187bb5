"""Decides which words can be shown to the user, as a reason or as the name of a group."""

from swiftfile.model.text.stop_words import STOP_WORDS
from swiftfile.model.text.tokenizer import IDEOGRAPH_RANGES, UNSPACED_RANGES


def is_keyword(word: str, min_length: int) -> bool:
    """`min_length` is for scripts with spaces. Other scripts are read in pairs of characters."""
    if not word or word[0].isdigit() or word in STOP_WORDS:
        return False
    return len(word) >= (2 if is_unspaced(word[0]) else min_length)


def is_unspaced(character: str) -> bool:
    """Return whether `character` is of a script that is written without spaces."""
    code = ord(character)
    return code > 0xFF and any(
        low <= code <= high for low, high in UNSPACED_RANGES + IDEOGRAPH_RANGES
    )
