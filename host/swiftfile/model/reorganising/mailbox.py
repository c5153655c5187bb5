"""The filed mail that a search examines, and the types that its algorithms share."""

from collections.abc import Sequence
from typing import NamedTuple

from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.reorganising.features import MailboxFeatures
from swiftfile.model.text.document import Document
from swiftfile.steps import Steps


class FiledMessage(NamedTuple):
    """These sort by date."""

    date: int
    key: int
    folder: str
    """The folder for which it counts: its own, or the successor of a retired one."""
    packed_document: bytes
    source_folder: str = ""
    """The folder from which it was moved, if that is known."""
    is_exempt: bool = False
    """It is evidence about other mail, but is never reported."""


class Misfiled(NamedTuple):
    key: int
    folder: str
    """The folder that the message is in."""
    suggested_folder: str
    probability: float
    """The probability that the message belongs in `suggested_folder`."""


def build_features(
    messages: Sequence[FiledMessage], paths: dict[str, str], own_addresses: OwnAddresses
) -> Steps[MailboxFeatures]:
    """Index `messages`, which are in date order.

    `paths` has the readable path of each of their folders, and its order defines the labels.
    """
    labels = {folder: label for label, folder in enumerate(paths)}
    features = MailboxFeatures(list(paths.values()), own_addresses)
    for message in messages:
        features.add_message(Document.unpack(message.packed_document), labels[message.folder])
        yield
    for message in messages:
        features.link_message(Document.unpack(message.packed_document))
        yield
    return features
