import re

UNSPACED_RANGES: tuple[tuple[int, int], ...]
IDEOGRAPH_RANGES: tuple[tuple[int, int], ...]
REPLY_PREFIX_WORDS: list[str]
REPLY_PREFIXES: re.Pattern[str]

def get_words_by_hash(text: str) -> dict[int, str]: ...
