"""The policies NoIF, SIF, IFwoSIF and IFwSIF.

Input: the `Evidence` of what a user did with one message. Output: a `Decision` on what to learn.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Evidence(NamedTuple):
    """All that the user has done with one message so far."""

    shown: frozenset[str]
    """The tags that were on screen, both set and predicted."""
    corrections: Mapping[str, bool]
    """For each tag that the user added or removed: whether it is present."""
    event_count: int
    """Each tag change is one of the events."""
    is_attentive: bool = True
    """Whether the user is known to look at chips: the result of `Tagger.trusts_silence`."""

    @property
    def corrected_tags(self) -> frozenset[str]:
        """`shown`, with `corrections` applied."""
        tags = (*self.shown, *self.corrections)
        return frozenset(tag for tag in tags if self.corrections.get(tag, True))


class Origin(StrEnum):
    """Why a message is a training example. These values are stored."""

    EXPLICIT = "explicit"
    """The corrected tags are known, and the others are not."""
    SIMPLE = "simple"
    """Simple implicit feedback: a tag change confirmed the other tags."""
    IMPLICIT = "implicit"
    """The event count exceeded the threshold and confirmed all tags."""


class Decision(NamedTuple):
    """A message's training example. A later decision replaces an earlier one."""

    origin: Origin
    confirmed: frozenset[str] | None
    """All tags of the message, or None if only the corrections are known."""
    corrections: Mapping[str, bool]


class Policy(NamedTuple):
    """The kinds of implicit feedback that are learned.

    >>> evidence = Evidence(frozenset({"work"}), {}, event_count=5)
    >>> POLICIES["ifwsif"].decide(evidence, threshold=4).confirmed
    frozenset({'work'})
    >>> POLICIES["sif"].decide(evidence, threshold=4) is None
    True
    """

    label: str
    tag_change_confirms: bool
    events_confirm: bool

    def is_confirmed_by_events(self, event_count: int, threshold: int) -> bool:
        """Whether a user with `event_count` events is assumed to have noticed any mistake."""
        return self.events_confirm and event_count > threshold

    def decide(self, evidence: Evidence, threshold: int) -> Decision | None:
        """Return the message's training example, or None if there is none yet."""
        if evidence.corrections and self.tag_change_confirms:
            return Decision(Origin.SIMPLE, evidence.corrected_tags, evidence.corrections)
        has_seen_tags = evidence.is_attentive or evidence.corrections
        if has_seen_tags and self.is_confirmed_by_events(evidence.event_count, threshold):
            return Decision(Origin.IMPLICIT, evidence.corrected_tags, evidence.corrections)
        if evidence.corrections:
            return Decision(Origin.EXPLICIT, None, evidence.corrections)
        return None


POLICIES: Mapping[str, Policy] = {
    "noif": Policy("NoIF", tag_change_confirms=False, events_confirm=False),
    "sif": Policy("SIF", tag_change_confirms=True, events_confirm=False),
    "ifwosif": Policy("IFwoSIF", tag_change_confirms=False, events_confirm=True),
    "ifwsif": Policy("IFwSIF", tag_change_confirms=True, events_confirm=True),
}

DEFAULT_POLICY = "ifwsif"
# Thresholds of 1, 2 and 3 are equally accurate. At 2, reading and replying to a message confirms
# its tags, and reading alone does not.
DEFAULT_THRESHOLD = 2
