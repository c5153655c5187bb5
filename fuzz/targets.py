"""The fuzz targets. Each check accepts any bytes, and raises or crashes only on a bug."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from fuzz import stores
from fuzz.workload import load_sample_messages, run_workload
from harness.messages import build_message
from swiftfile import Document, Filer, Tagger
from swiftfile.errors import MailError, StoreDamaged
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message
from swiftfile.model.text.tokenizer import get_words_by_hash

# CPython stores a string with 1, 2 or 4 bytes per character, and the tokenizer reads all three.
_ENCODINGS = ("latin-1", "utf-8", "utf-16-le")
_MULTISCRIPT_TEXT = (
    "İstanbul Straße ﬁn e\u0301 日本語のメール ภาษาไทย 한국어 "
    'so\u00adft \U00020000 \ufdfa <a@b.c>, "x" (y)'
)
_OVERFLOW_TEXT = "".join(f",w{number}@d{number}.org" for number in range(2200))


class Target(NamedTuple):
    check: Callable[[bytes], None]
    generate_seeds: Callable[[], Iterable[bytes]]


def check_tokens(data: bytes) -> None:
    """Tokenize the NUL-separated fields in `data[2:]`.

    `data[0]` selects an encoding. If `data[1]` is a field index, that field is filled beyond
    its token limit.
    """
    encoding_index, overflow_index = data[:2].ljust(2, b"\xff")
    text = data[2:].decode(_ENCODINGS[encoding_index % len(_ENCODINGS)], "replace")
    fields = text.split("\0") + [""] * 10
    if overflow_index < 10:
        fields[overflow_index] += _OVERFLOW_TEXT
    sender, to, cc, subject, body, message_id, list_id, *list_fields = fields
    references, receivers, attachments = (tuple(field.split(",")) for field in list_fields[:3])
    document = Document.of(
        Message(
            1,
            0,
            sender,
            to,
            cc,
            subject,
            body,
            message_id,
            references,
            list_id,
            receivers,
            attachments,
        )
    )
    packed = document.pack()
    assert Document.unpack(packed).pack() == packed
    Document.from_name(subject)
    get_words_by_hash(body)


def generate_token_seeds() -> Iterable[bytes]:
    for mail in map(parse_message, load_sample_messages()[:8]):
        yield (
            b"\1\xff" + "\0".join([mail.sender, mail.to, mail.cc, mail.subject, mail.body]).encode()
        )
    for number, encoding in enumerate(_ENCODINGS):
        yield bytes([number, 255]) + "\0".join([_MULTISCRIPT_TEXT] * 10).encode(encoding, "replace")
    yield from (bytes([0, field]) for field in range(10))


def check_mail(data: bytes) -> None:
    with suppress(MailError):
        Document.of(data)


def generate_mail_seeds() -> Iterable[bytes]:
    yield from load_sample_messages()[:4]
    yield build_message(
        _MULTISCRIPT_TEXT,
        _MULTISCRIPT_TEXT,
        html=f"<p>{_MULTISCRIPT_TEXT}&amp;",
        attachments={"é.pdf": b"%PDF"},
    )


def check_document(data: bytes) -> None:
    try:
        document = Document.unpack(data)
    except StoreDamaged:
        return
    with Filer() as filer, Tagger() as tagger:
        run_workload(filer, tagger, document)


TARGETS = {
    "tokens": Target(check_tokens, generate_token_seeds),
    "mail": Target(check_mail, generate_mail_seeds),
    "document": Target(
        check_document, lambda: (Document.of(raw).pack() for raw in load_sample_messages()[:8])
    ),
    "damage": Target(stores.check_corrupted_file, stores.generate_edit_seeds),
    "snapshot": Target(stores.check_forged_snapshot, stores.generate_edit_seeds),
    "records": Target(stores.check_forged_records, stores.generate_edit_seeds),
}
