"""Parses IMAP commands and formats FETCH items (RFC 3501, section 9)."""

import io
import re
from collections.abc import Callable, Iterable
from typing import Any

_LITERAL_MARKER = re.compile(r"\{(\d+)(\+?)\}$")
# An atom includes its bracketed section, which can contain spaces: BODY[HEADER.FIELDS (To Cc)].
_TOKEN = re.compile(r'[()]|"(?:[^"\\]|\\.)*"|(?:\[[^\]]*\]|[^\s()"])+')
_BODY_ITEM = re.compile(r"BODY(?:\.PEEK)?\[(.*)\](?:<(\d+)\.(\d+)>)?")


def read_command(stream: io.BufferedIOBase, request_literal: Callable[[], None]) -> list[Any]:
    """Return the next command as strings, bytes (literals) and nested lists.

    `request_literal` must send a continuation request. Raises ConnectionError at the end of
    `stream`, so that a truncated command is never executed.
    """
    stack: list[list[Any]] = [[]]
    while True:
        line = stream.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the client closed the connection")
        text = line.decode().rstrip("\r\n")
        marker = _LITERAL_MARKER.search(text)
        for token in _TOKEN.findall(text[: marker.start()] if marker else text):
            if token == "(":
                stack.append([])
            elif token == ")":
                nested_list = stack.pop()
                stack[-1].append(nested_list)
            elif token.startswith('"'):
                stack[-1].append(re.sub(r"\\(.)", r"\1", token[1:-1]))
            else:
                stack[-1].append(token)
        if not marker:
            return stack[0]
        if not marker[2]:
            request_literal()
        stack[-1].append(stream.read(int(marker[1])))


def filter_by_sequence_set(sequence_set: str, numbers: Iterable[int]) -> list[int]:
    """Return the `numbers` that are in `sequence_set`, such as "2,5:*"."""
    numbers = list(numbers)
    largest = max(numbers, default=0)
    ranges = []
    for text in sequence_set.split(","):
        bounds = [largest if bound == "*" else int(bound) for bound in text.split(":")]
        ranges.append(range(min(bounds), max(bounds) + 1))
    return [number for number in numbers if any(number in each for each in ranges)]


def matches_list_pattern(pattern: str, name: str) -> bool:
    """In `pattern`, "*" matches any text, and "%" any text within one hierarchy level."""
    expression = re.escape(pattern).replace(r"\*", ".*").replace("%", "[^/]*")
    return re.fullmatch(expression, name) is not None


def _extract_section(raw: bytes, section: str) -> bytes:
    header, separator, body = raw.partition(b"\r\n\r\n")
    if section == "":
        return raw
    if section == "TEXT":
        return body
    if section == "HEADER":
        return header + separator
    if section.startswith("HEADER.FIELDS ("):
        names = section.removeprefix("HEADER.FIELDS (").removesuffix(")").encode().split()
        fields = re.split(rb"\r\n(?![ \t])", header)
        selected = [field for field in fields if field.partition(b":")[0].upper() in names]
        return b"".join(field + b"\r\n" for field in selected) + b"\r\n"
    raise NotImplementedError(f"body section {section!r} is not implemented")


def format_body_item(raw: bytes, item: str) -> bytes:
    """Return the FETCH response for an upper-case `item` such as "BODY.PEEK[TEXT]<0.100>"."""
    match = _BODY_ITEM.fullmatch(item)
    if not match:
        raise NotImplementedError(f"FETCH item {item!r} is not implemented")
    section, offset, length = match.groups()
    name = f"BODY[{section}]"
    content = _extract_section(raw, section)
    if offset is not None:
        name += f"<{offset}>"
        content = content[int(offset) : int(offset) + int(length)]
    return f"{name} {{{len(content)}}}\r\n".encode() + content
