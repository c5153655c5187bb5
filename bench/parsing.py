"""Compares the speed of SwiftFile's message parser with that of the standard library's."""

import email
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from bench.mailboxes import Group, Mailbox
from bench.measure import Row, build_table_with_mean, time_learners
from swiftfile.evaluate.tables import Table
from swiftfile.mail.parser import parse_message

_Parser = Callable[[bytes], object]
_PARSER_FACTORIES: dict[str, Callable[[], AbstractContextManager[_Parser]]] = {
    "swiftfile": lambda: nullcontext(parse_message),
    "standard": lambda: nullcontext(email.message_from_bytes),
}


def benchmark_parsing(group: Group, repeat: int) -> Iterator[Table]:
    if group.filed:
        yield build_table_with_mean(
            f"Parsing, {group.name}: microseconds of CPU time a message, best of {repeat}",
            {"SwiftFile": 1, "email.message_from_bytes": 1, "ratio": 2},
            {mailbox.name: _time_parsers(mailbox, repeat) for mailbox in group.filed},
            "SwiftFile also decodes headers, text and HTML, which the standard parser leaves out.",
        )


def _time_parsers(mailbox: Mailbox, repeat: int) -> Row:
    def parse_mailbox(parse: _Parser) -> None:
        for message in mailbox.raw:
            parse(message.mail)

    _, durations = time_learners(_PARSER_FACTORIES, parse_mailbox, repeat)
    swiftfile_microseconds = 1e6 * durations["swiftfile"].cpu / len(mailbox.raw)
    standard_microseconds = 1e6 * durations["standard"].cpu / len(mailbox.raw)
    ratio = standard_microseconds / swiftfile_microseconds
    return [swiftfile_microseconds, standard_microseconds, ratio]
