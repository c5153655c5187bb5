"""Builds an Inbox of real mail and of made-up receipts, newsletters and notifications."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.parser import BytesHeaderParser
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.mailboxes import Mailbox
from harness.messages import build_message

DELETE = "Delete"
ARCHIVE = "Archive"

_FIRST_DATE = datetime(2002, 8, 20, tzinfo=UTC)
_DAY_COUNT = 50
_PRODUCTS = ["kettle", "garden hose", "atlas", "headphones", "rain jacket", "desk lamp", "teapot"]
_TOPICS = ["autumn bulbs", "sourdough", "night trains", "tide tables", "old maps", "chess endings"]
_PEOPLE = ["Ana Costa", "Ben Okafor", "Chen Wei", "Dara Quinn", "Emil Novak", "Farah Aziz"]


class BacklogMessage(NamedTuple):
    raw: bytes
    message_id: str
    destination: str
    """The name of the folder in which the user wants it, or DELETE or ARCHIVE."""


class _Template(NamedTuple):
    destination: str
    weight: int
    sender: str
    subject: str
    list_id: str | None = None


_TEMPLATES = [
    _Template("Receipts", 8, "Bazaar <orders@bazaar.example>", "Your receipt for order {number}"),
    _Template("Receipts", 4, "Paperleaf <shop@paperleaf.example>", "Receipt: {product}"),
    _Template("Receipts", 3, "Railway <tickets@rail.example>", "Payment receipt {number}"),
    _Template("Receipts", 1, "Corner Cafe <till@cafe.example>", "Thank you! Your receipt"),
    _Template(ARCHIVE, 8, "Bazaar <parcels@bazaar.example>", "Your {product} has been shipped"),
    _Template(
        "Allotment",
        30,
        "Allotment Weekly <editor@allotment.example>",
        "Issue {number}: {topic}",
        "Allotment Weekly <weekly.allotment.example>",
    ),
    _Template(ARCHIVE, 8, "Morning Brief <news@brief.example>", "Today: {topic} and more"),
    _Template(
        DELETE, 15, "{person} via Circle <notify@circle.example>", "{person} liked your post"
    ),
    _Template(DELETE, 8, "Builds <ci-{number}@builds.example>", "Build {number} passed"),
]


def read_message_id(raw: bytes) -> str:
    """Return the Message-ID as Thunderbird lists it, or "" if there is none."""
    return str(BytesHeaderParser().parsebytes(raw).get("Message-ID", "")).strip().strip("<>")


def build_backlog(mailbox_path: Path, real_count: int, made_up_count: int) -> list[BacklogMessage]:
    """Return the newest `real_count` messages of a mailbox, each destined for its present folder.

    Messages are identified by Message-ID, so those without a unique and plain one are left out.
    """
    real_messages = [
        BacklogMessage(raw, read_message_id(raw), folder.rpartition("/")[2])
        for raw, folder, _ in Mailbox(mailbox_path).raw
    ]
    id_counts = Counter(message.message_id for message in real_messages)
    identifiable_messages = [
        message
        for message in real_messages
        if id_counts[message.message_id] == 1 and len(message.message_id.split()) == 1
    ]
    return [*identifiable_messages[-real_count:], *_generate_made_up_messages(made_up_count)]


def _generate_made_up_messages(message_count: int) -> Iterator[BacklogMessage]:
    random = Random(0)
    weights = [template.weight for template in _TEMPLATES]
    for template in random.choices(_TEMPLATES, weights, k=message_count):
        fields = {
            "number": random.randrange(100, 10_000),
            "product": random.choice(_PRODUCTS),
            "topic": random.choice(_TOPICS),
            "person": random.choice(_PEOPLE),
        }
        subject = template.subject.format_map(fields)
        raw = build_message(
            subject,
            f"Hello,\n\n{subject}.\n\nThis message was sent automatically.",
            sender=template.sender.format_map(fields),
            date=_FIRST_DATE + timedelta(days=random.uniform(0, _DAY_COUNT)),
            headers={"List-Id": template.list_id},
        )
        yield BacklogMessage(raw, read_message_id(raw), template.destination)
