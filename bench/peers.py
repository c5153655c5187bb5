"""Baselines: Vowpal Wabbit as a folder classifier and as a tagger, with SwiftFile's MIME parser.

For a fair timing, a `learn` after a `suggest` reuses the parsed example, as SwiftFile does.
"""

import re
from collections.abc import Set
from heapq import nlargest
from typing import Any, Self

from vowpalwabbit import PredictionType, Workspace

from swiftfile import Suggestion
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

OPTIONS = "-b 24 --loss_function squared --adaptive -l 0.15 --quiet"
TAG_THRESHOLD = -0.2

_WORD = re.compile(r"\w+")
_ADDRESS_WORD = re.compile(r"[\w.@-]+")


def format_features(mail: bytes | Message) -> str:
    """Return the features of `mail` in Vowpal Wabbit's text format.

    The sender, the recipients, the subject and the body are one namespace each. A namespace holds
    its distinct words, and is scaled to unit length.
    """
    message = mail if isinstance(mail, Message) else parse_message(mail)
    fields = (
        ("f", _ADDRESS_WORD, message.sender),
        ("t", _ADDRESS_WORD, f"{message.to} {message.cc}"),
        ("s", _WORD, message.subject),
        ("b", _WORD, message.body),
    )
    namespaces = []
    for name, word_pattern, text in fields:
        if words := dict.fromkeys(word_pattern.findall(text.lower())):
            namespaces.append(f"|{name}:{len(words) ** -0.5:.4f} {' '.join(words)}")
    return " ".join(namespaces) or "|"


class VowpalWabbitFiler:
    """A one-against-all classifier, which needs the final `folder_count` in advance."""

    def __init__(self, folder_count: int) -> None:
        self._workspace = Workspace(f"--oaa {folder_count} --scores {OPTIONS}")
        self._labels_by_folder: dict[str, int] = {}
        self._folders: list[str] = []
        self._cached_mail: bytes | Message = b""
        self._cached_example: Any = None

    def suggest(self, mail: bytes | Message, count: int) -> list[Suggestion]:
        scores = self._workspace.predict(self._get_example(mail), PredictionType.SCALARS)
        top_indexes = nlargest(count, range(len(self._folders)), key=scores.__getitem__)
        return [Suggestion(self._folders[index], scores[index]) for index in top_indexes]

    def learn(self, mail: bytes | Message, folder: str, *, chosen: bool = True) -> None:
        if folder not in self._labels_by_folder:
            self._folders.append(folder)
            # Vowpal Wabbit's labels start at 1.
            self._labels_by_folder[folder] = len(self._folders)
        example = self._get_example(mail)
        example.set_label_string(str(self._labels_by_folder[folder]))
        self._workspace.learn(example)

    def _get_example(self, mail: bytes | Message) -> Any:
        if mail is not self._cached_mail:
            if self._cached_example is not None:
                self._workspace.finish_example(self._cached_example)
            self._cached_mail = mail
            self._cached_example = self._workspace.parse(f"1 {format_features(mail)}")
        return self._cached_example

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cached_example = None
        self._workspace.finish()


class VowpalWabbitTagger:
    """One binary classifier for each tag, which is trained from the tag's first use on."""

    def __init__(self, tag_count: int) -> None:
        self._workspaces_by_tag: dict[str, Any] = {}
        # These are created here so that their startup is not part of the measured time.
        self._unused_workspaces = [Workspace(OPTIONS) for _ in range(tag_count)]
        self._cached_raw = b""
        self._cached_features = ""
        self._cached_examples_by_tag: dict[str, Any] = {}

    def suggest(self, raw: bytes) -> set[str]:
        return {
            tag
            for tag, workspace in self._workspaces_by_tag.items()
            if workspace.predict(self._get_example(raw, tag), PredictionType.SCALAR) > TAG_THRESHOLD
        }

    def learn(self, raw: bytes, tags: Set[str]) -> None:
        for tag in sorted(tags - self._workspaces_by_tag.keys()):
            self._workspaces_by_tag[tag] = self._unused_workspaces.pop()
        for tag, workspace in self._workspaces_by_tag.items():
            example = self._get_example(raw, tag)
            example.set_label_string("1" if tag in tags else "-1")
            workspace.learn(example)

    def _get_example(self, raw: bytes, tag: str) -> Any:
        examples = self._cached_examples_by_tag
        if raw is not self._cached_raw:
            while examples:
                cached_tag, example = examples.popitem()
                self._workspaces_by_tag[cached_tag].finish_example(example)
            self._cached_raw = raw
            self._cached_features = format_features(raw)
        if tag not in examples:
            examples[tag] = self._workspaces_by_tag[tag].parse(f"1 {self._cached_features}")
        return examples[tag]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cached_examples_by_tag.clear()
        for workspace in (*self._workspaces_by_tag.values(), *self._unused_workspaces):
            workspace.finish()
