"""A normal workload for the models, which exposes any corruption that an input has caused."""

from datetime import UTC, datetime
from functools import cache

from harness.demo.sample_mail import build_sample_mailbox
from swiftfile import Document, Filer, Tagger


@cache
def load_sample_messages() -> list[bytes]:
    return [
        raw
        for messages in build_sample_mailbox(datetime(2025, 6, 1, tzinfo=UTC)).values()
        for raw in messages
    ]


@cache
def load_sample_documents() -> list[Document]:
    return [Document.of(raw) for raw in load_sample_messages()]


def run_workload(filer: Filer, tagger: Tagger, document: Document) -> None:
    sample = load_sample_documents()[0]
    for example, name in (sample, "0"), (document, "1"), (document, "new"):
        filer.learn(example, name)
        tagger.learn(example, {name})
        filer.suggest(document)
        tagger.suggest(document)
    for example, name in (sample, "0"), (document, "1"):
        filer.forget(example, name)
        tagger.forget(example)
    filer.suggest(sample)
    tagger.suggest(sample)
