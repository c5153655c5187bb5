"""Implicit feedback for tags, from Sorower, Slater and Dietterich (2015).

    evidence = Evidence(shown=frozenset({"work"}), corrections={"todo": True}, event_count=2)
    decision = POLICIES["ifwsif"].decide(evidence, DEFAULT_THRESHOLD)
    apply_decision(tagger, mail, decision)

The host and the evaluation both learn through these calls. Nothing here does I/O.
"""

from swiftfile.feedback.message_feedback import Event, EventKind, MessageFeedback
from swiftfile.feedback.policies import (
    DEFAULT_POLICY,
    DEFAULT_THRESHOLD,
    POLICIES,
    Decision,
    Evidence,
    Origin,
    Policy,
)
from swiftfile.feedback.training import apply_decision

__all__ = [
    "DEFAULT_POLICY",
    "DEFAULT_THRESHOLD",
    "POLICIES",
    "Decision",
    "Event",
    "EventKind",
    "Evidence",
    "MessageFeedback",
    "Origin",
    "Policy",
    "apply_decision",
]
