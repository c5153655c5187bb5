"""Tests that huge or deeply nested messages are parsed within limits on memory and CPU time."""

import multiprocessing
import sys

import psutil
import pytest

from swiftfile import Filer
from swiftfile.mail import limits
from swiftfile.mail.parser import parse_message

HEADERS = b"From: ann@example.org\nSubject: Hello\n"
MULTIPART_PREFIX = HEADERS + b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nfirst\n--b\n"
HTML_PREFIX = HEADERS + b"Content-Type: text/html\n\nfirst "
MEMORY_LIMIT_BYTES = 600 * 1024 * 1024
CPU_LIMIT_SECONDS = 20


def repeat_with_index(pattern, count):
    """Repeat `pattern` `count` times, replacing "#" with the index."""
    return b"".join(pattern.replace(b"#", b"%d" % index) for index in range(count))


# The body of every message starts with "first".
MESSAGE_FACTORIES = {
    "100 MB of text": lambda: HEADERS + b"\n" + b"first and more words\n" * 5_000_000,
    "a 100 MB attachment": lambda: (
        MULTIPART_PREFIX + b"Content-Type: image/png\n\n" + (b"A" * 76 + b"\n") * 1_300_000
    ),
    "text after a 20 MB attachment": lambda: (
        MULTIPART_PREFIX.replace(b"\nfirst", b"Content-Type: image/png\n\n" + b"A" * 20_000_000)
        + b"\nfirst"
    ),
    "a 10 MB line": lambda: HEADERS + b"\nfirst " + b"a" * 10_000_000,
    "a 10 MB header": lambda: b"To: " + b"a " * 5_000_000 + b"\n" + HEADERS + b"\nfirst",
    "50,000 recipients": lambda: (
        b"To:"
        + repeat_with_index(b" =?utf-8?q?R=C3=A9#?= <r#@example.org>,\n", 50_000)
        + HEADERS
        + b"\nfirst"
    ),
    "100,000 headers": lambda: HEADERS + repeat_with_index(b"X-#: a\n", 100_000) + b"\nfirst",
    "10,000 nested parts": lambda: (
        MULTIPART_PREFIX
        + repeat_with_index(b"Content-Type: multipart/mixed; boundary=n#x\n\n--n#x\n", 10_000)
    ),
    "10,000 nested messages": lambda: (
        MULTIPART_PREFIX + b"Content-Type: message/rfc822\n\n" * 10_000 + b"deep " * 2_000_000
    ),
    "a million parts": lambda: MULTIPART_PREFIX + b"\nx\n--b\n" * 1_000_000,
    "unterminated encoded words": lambda: MULTIPART_PREFIX + b"X: " + b"=? " * 2_000_000 + b"\n\n",
    "base64 of padding": lambda: (
        MULTIPART_PREFIX + b"Content-Transfer-Encoding: base64\n\n" + b"Q=" * 10**6
    ),
    "parameters in every part": lambda: (
        MULTIPART_PREFIX
        + repeat_with_index(
            b'Content-Type: multipart/mixed; #"' + b";" * 16_000 + b"\n--b\n", 2_000
        )
    ),
    "many lines, deeply nested": lambda: (
        MULTIPART_PREFIX
        + repeat_with_index(b"Content-Type: multipart/mixed; boundary=n#x\n\n--n#x\n", 200)
        + b"\r" * 10**7
    ),
    "a long delivery report": lambda: (
        MULTIPART_PREFIX + b"Content-Type: message/delivery-status\n" + b"\n" * 10**7
    ),
    "malformed header lines": lambda: HEADERS + b"no field\n" * 200_000 + b"\nfirst",
    "nested HTML": lambda: HTML_PREFIX + b"<div><blockquote>x" * 100_000,
    "unclosed HTML tags": lambda: (
        HTML_PREFIX + b"<p>" + repeat_with_index(b"<b a=#>", 4_000) + b"<p>x" * 4_000
    ),
    "unmatched HTML end tags": lambda: HTML_PREFIX + b"<span>" * 4_000 + b"</x>" * 200_000,
    "HTML attributes": lambda: HTML_PREFIX + b"<p " + repeat_with_index(b"a# ", 150_000) + b">",
}


def parse_with_resource_limits(case_name):
    import resource  # This module does not exist on Windows.

    raw = MESSAGE_FACTORIES[case_name]()
    address_space = psutil.Process().memory_info().vms + MEMORY_LIMIT_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_SECONDS, CPU_LIMIT_SECONDS))
    message = parse_message(raw)
    assert message.subject == "Hello"
    assert message.body.startswith("first")
    assert len(message.body) <= limits.MAX_BODY_CHARS
    assert len(message.to) <= limits.MAX_HEADER_CHARS
    filer = Filer()
    filer.learn(message, "Huge")
    assert filer.suggest(message)[0].folder == "Huge"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize("case_name", MESSAGE_FACTORIES)
def test_oversized_message_is_parsed_within_resource_limits(case_name):
    process = multiprocessing.get_context("fork").Process(
        target=parse_with_resource_limits, args=[case_name]
    )
    process.start()
    process.join()
    assert process.exitcode == 0


def test_long_references_header_keeps_first_and_last_ids():
    references = parse_message(
        b"References:" + repeat_with_index(b" <#@x>", 200) + b"\n\n"
    ).references
    assert len(references) == limits.MAX_REFERENCES
    assert (references[0], references[-1]) == ("0@x", "199@x")
