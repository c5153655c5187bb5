"""Finds the phrase that most subjects of a group contain, in any script."""

from collections import Counter
from collections.abc import Sequence
from unicodedata import category, normalize

from swiftfile.model.text.keywords import is_keyword, is_unspaced
from swiftfile.model.text.tokenizer import get_words_by_hash

MAX_SUBJECT_LENGTH = 200
MIN_WORD_LENGTH = 3
"""In a script with spaces. Other scripts are read in pairs of characters."""

_BRACKETS_TO_SPACES = str.maketrans(dict.fromkeys("[]()【】「」", " "))


def find_common_phrase(subjects: Sequence[str]) -> tuple[str, float]:
    """Return the phrase and the share of `subjects` that have it, or ("", 0) if none is shared.

    The phrase is the most common word, with the text around it that all its subjects share.

    >>> find_common_phrase(["Your order confirmation 17", "Order confirmation from Kite"])
    ('order confirmation', 1.0)
    """
    subjects = [normalize("NFKC", subject[:MAX_SUBJECT_LENGTH]) for subject in subjects]
    word_lists = [get_words_by_hash(subject).values() for subject in subjects]
    counts = Counter(word for words in word_lists for word in words)
    shared_words = [word for word, count in counts.items() if count > 1 and _is_keyword(word)]
    if not shared_words:
        return "", 0
    word = max(shared_words, key=lambda word: (counts[word], len(word)))
    matching = [each for each, words in zip(subjects, word_lists, strict=True) if word in words]
    return _extend_word(word, matching), len(matching) / len(subjects)


def _extend_word(word: str, subjects: list[str]) -> str:
    """Return the longest common text around `word`, as the first of `subjects` writes it."""
    occurrences = [
        (subject, lowered, start)
        for subject in subjects
        if len(lowered := subject.lower()) == len(subject) and (start := lowered.find(word)) >= 0
    ]
    # Case folding changes some words more than `lower` does, as with "ß".
    if len(occurrences) < 2:
        return word
    prefixes = [lowered[:start][::-1] for _, lowered, start in occurrences]
    suffixes = [lowered[start:] for _, lowered, start in occurrences]
    subject, _, word_start = occurrences[0]
    start = word_start - _measure_common_prefix(prefixes)
    end = word_start + _measure_common_prefix(suffixes)
    while start < word_start and _is_inside_word(subject, start):
        start += 1
    while end > word_start + len(word) and _is_inside_word(subject, end):
        end -= 1

    tokens = subject[start:end].translate(_BRACKETS_TO_SPACES).split()
    indexes = [
        index
        for index, token in enumerate(tokens)
        if any(map(_is_keyword, get_words_by_hash(token).values()))
    ]
    if not indexes:
        return word
    return " ".join(tokens[indexes[0] : indexes[-1] + 1]).strip("\"':,;.!?#-、。")


def _measure_common_prefix(texts: list[str]) -> int:
    first, last = min(texts), max(texts)
    return next((index for index, each in enumerate(first) if each != last[index]), len(first))


def _is_keyword(word: str) -> bool:
    return is_keyword(word, MIN_WORD_LENGTH)


def _is_inside_word(text: str, index: int) -> bool:
    """Return whether a cut of `text` before `index` would split a word or a character."""
    if not 0 < index < len(text):
        return False
    if category(text[index]).startswith("M"):
        return True
    pair = text[index - 1 : index + 1]
    return all(category(each)[0] in "LMN" and not is_unspaced(each) for each in pair)
