"""Makes untrusted text, such as folder and file names, safe to print."""

import re

_CONTROL_OR_SURROGATE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def replace_control_characters(text: str) -> str:
    """Return `text` without terminal escapes, tabs or line breaks, which become U+FFFD."""
    return _CONTROL_OR_SURROGATE.sub("\ufffd", text)
