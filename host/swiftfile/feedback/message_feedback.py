"""Accumulates the feedback on one message, event by event."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from swiftfile.feedback.policies import POLICIES, Decision, Evidence, Origin, Policy


class EventKind(StrEnum):
    OPENED = "opened"
    READ = "read"
    TAG_ADDED = "tag-added"
    TAG_REMOVED = "tag-removed"
    FLAG_ADDED = "flag-added"
    FLAG_REMOVED = "flag-removed"
    MOVED = "moved"
    COPIED = "copied"
    REPLIED = "replied"
    FORWARDED = "forwarded"
    PRINTED = "printed"
    ATTACHMENT_SAVED = "attachment-saved"

    @property
    def changes_tag(self) -> bool:
        return self in (EventKind.TAG_ADDED, EventKind.TAG_REMOVED)


class Event(NamedTuple):
    kind: EventKind
    folder: str
    """The message's folder at the time of the event."""
    shown: frozenset[str] | None
    """The tags on screen, both set and predicted. None if a predicted tag was not visible."""
    tag: str = ""
    """The tag that was added or removed."""


class MessageFeedback(Struct):
    """The field names are stored."""

    events: int = 0
    corrections: dict[str, bool] = field(default_factory=dict)
    origin: Origin | None = None
    confirmed: frozenset[str] | None = None
    automatic: frozenset[str] = frozenset()
    """Tags that the add-on wrote, and that the user has neither confirmed nor removed."""
    tagged_automatically: bool = False
    barred: frozenset[str] = frozenset()
    """Automatic tags that were removed in bulk. They are not learned, and not predicted again."""
    folder: str = ""
    folder_events: int = 0
    """The number of events since the message entered `folder`."""
    folder_confirmed: bool = False

    @property
    def decision(self) -> Decision | None:
        if self.origin is None:
            return None
        return Decision(self.origin, self.confirmed, dict(self.corrections))

    @property
    def rejected_tags(self) -> frozenset[str]:
        """The tags that are never predicted for this message again."""
        return self.barred | {tag for tag, is_present in self.corrections.items() if not is_present}

    def record_event(self, event: Event) -> None:
        self.events += 1
        if event.kind is EventKind.MOVED:
            self.folder = ""
            self.folder_events = 0
            self.folder_confirmed = False
        elif event.folder == self.folder:
            self.folder_events += 1
        else:
            self.folder = event.folder
            self.folder_events = 1
        if event.kind.changes_tag:
            self.corrections[event.tag] = event.kind is EventKind.TAG_ADDED
            self.automatic -= {event.tag}
            self.barred -= {event.tag}

    def update_decision(
        self,
        shown: frozenset[str] | None,
        policy: Policy,
        threshold: int,
        is_attentive: bool = True,
    ) -> None:
        """Apply `policy` to the events so far. `shown` is as in `Event`."""
        if shown is None:
            # Tags that nobody saw cannot be confirmed, whatever the policy.
            shown, policy = frozenset(), POLICIES["noif"]
        evidence = Evidence(shown, self.corrections, self.events, is_attentive)
        decision = policy.decide(evidence, threshold)
        if decision is None:
            return
        if decision.confirmed is not None:
            self.origin = decision.origin
            self.confirmed = decision.confirmed
            self.automatic -= decision.confirmed
        elif self.confirmed is not None:
            # An earlier confirmation remains valid, except for the tags corrected since.
            self.confirmed = Evidence(self.confirmed, self.corrections, self.events).corrected_tags
        else:
            self.origin = decision.origin

    def drop_tag(self, tag: str) -> bool:
        """Forget a deleted tag. Return whether this message's feedback referred to it."""
        if tag not in {*self.corrections, *self.automatic, *self.barred, *(self.confirmed or ())}:
            return False
        self.corrections.pop(tag, None)
        self.automatic -= {tag}
        self.barred -= {tag}
        if self.confirmed is not None:
            self.confirmed -= {tag}
        elif not self.corrections:
            self.origin = None
        return True
