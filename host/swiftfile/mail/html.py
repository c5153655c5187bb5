"""Converts an HTML part to plain text, in the form of a text/plain alternative."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from swiftfile.mail.limits import MAX_HTML_TAGS

_INVISIBLE_ELEMENTS = ["head", "script", "style", "template", "title"]
_BLOCK_TAG_START = re.compile(
    r"<(?=/?(?:t[dhr]|p|br|div|table|li|[ou]l|h[1-6r]|d[dt]|address|article|aside|caption|center"
    r"|figcaption|footer|form|header|main|nav|option|pre|section)[\s/>])",
    re.IGNORECASE | re.ASCII,
)
_TAG_START = re.compile(r"</?[A-Za-z]")
# Group 1 is the tag name, or None for a comment.
_COMMENT_OR_TAG_WITH_ATTRIBUTES = re.compile(
    r"""<(?:!--.*?(?:-->|\Z)"""
    r"""|([A-Za-z][^\s/>]*+)[\s/](?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+>?)""",
    re.DOTALL | re.ASCII,
)
_MAX_UNSIMPLIFIED_CHARS = 4 * 1024
"""HTML up to this length parses quickly, whatever its structure."""
_MAX_QUOTE_DEPTH = 8

# The sentinels are noncharacters, which Unicode reserves for a program's internal use.
_LINE_BREAK = "\ufdd0"
_QUOTE_START = "\ufdd1"
_QUOTE_END = "\ufdd2"


def convert_html_to_text(html: str) -> str:
    """Return one line for each block element, with one ">" for each enclosing blockquote."""
    if len(html) > _MAX_UNSIMPLIFIED_CHARS:
        html = _simplify_html(html)
    # Inserting sentinels into the source is several times faster than visiting the block nodes.
    tree = LexborHTMLParser(_BLOCK_TAG_START.sub(_LINE_BREAK + "<", html))
    tree.strip_tags(_INVISIBLE_ELEMENTS)
    if tree.body is None:
        return ""
    for blockquote in tree.body.css("blockquote"):
        blockquote.insert_before(_LINE_BREAK + _QUOTE_START + _LINE_BREAK)
        blockquote.insert_after(_LINE_BREAK + _QUOTE_END + _LINE_BREAK)

    blocks = map(str.strip, tree.body.text().split(_LINE_BREAK))
    lines = []
    quote_depth = 0
    for block in filter(None, blocks):
        if block == _QUOTE_START:
            quote_depth += 1
        elif block == _QUOTE_END:
            quote_depth -= 1
        else:
            line = " ".join(block.split())
            if quote_depth > 0:
                line = ">" * min(quote_depth, _MAX_QUOTE_DEPTH) + " " + line
            lines.append(line)
    return "\n".join(lines)


def _simplify_html(html: str) -> str:
    """Truncate `html` after MAX_HTML_TAGS tags, and remove its attributes and comments.

    Parsing time is quadratic in the number of open tags and in the number of attributes.
    """
    if html.count("<") > MAX_HTML_TAGS:
        first_excess_tag = next(islice(_TAG_START.finditer(html), MAX_HTML_TAGS, None), None)
        if first_excess_tag:
            html = html[: first_excess_tag.start()]
    # `split` puts the captured tag names at the odd indexes.
    segments = _COMMENT_OR_TAG_WITH_ATTRIBUTES.split(html)
    segments[1::2] = [f"<{tag_name}>" if tag_name else "" for tag_name in segments[1::2]]
    return "".join(segments)
