"""The four feedback policies, and how a message's feedback accumulates under them."""

import pytest

from harness.messages import build_message
from swiftfile import Document, Tagger
from swiftfile.feedback import (
    POLICIES,
    Event,
    EventKind,
    Evidence,
    MessageFeedback,
    Origin,
    apply_decision,
)

THRESHOLD = 3
SHOWN = frozenset({"work", "later"})
CORRECTIONS = {"later": False, "todo": True}
CORRECTED_TAGS = {"work", "todo"}


@pytest.mark.parametrize(
    ("policy", "corrections", "event_count", "expected"),
    [
        *[(policy, {}, THRESHOLD, None) for policy in POLICIES],
        ("noif", {}, 99, None),
        ("noif", CORRECTIONS, 99, (Origin.EXPLICIT, None)),
        ("sif", {}, 99, None),
        ("sif", CORRECTIONS, 2, (Origin.SIMPLE, CORRECTED_TAGS)),
        ("ifwosif", {}, THRESHOLD + 1, (Origin.IMPLICIT, SHOWN)),
        ("ifwosif", CORRECTIONS, THRESHOLD, (Origin.EXPLICIT, None)),
        ("ifwosif", CORRECTIONS, THRESHOLD + 1, (Origin.IMPLICIT, CORRECTED_TAGS)),
        ("ifwsif", {}, THRESHOLD + 1, (Origin.IMPLICIT, SHOWN)),
        ("ifwsif", CORRECTIONS, 2, (Origin.SIMPLE, CORRECTED_TAGS)),
    ],
)
def test_decisions_follow_the_paper(policy, corrections, event_count, expected):
    decision = POLICIES[policy].decide(Evidence(SHOWN, corrections, event_count), THRESHOLD)
    assert (decision and (decision.origin, decision.confirmed)) == expected


def test_a_correction_alone_says_nothing_of_other_tags():
    tagger, mail = Tagger(), Document.of(build_message("plans"))
    apply_decision(
        tagger, mail, POLICIES["noif"].decide(Evidence(SHOWN, CORRECTIONS, 2), THRESHOLD)
    )
    assert tagger.example(mail.key) == ({"todo"}, {"later"}, False, "explicit")


def test_a_later_correction_replaces_the_confirmed_example():
    tagger, mail = Tagger(), Document.of(build_message("plans"))
    for corrections in ({}, {}, CORRECTIONS):
        apply_decision(
            tagger, mail, POLICIES["ifwsif"].decide(Evidence(SHOWN, corrections, 9), THRESHOLD)
        )
    assert tagger.tags() == {"work": 1, "todo": 1}


def test_tags_that_were_never_on_screen_are_not_confirmed():
    feedback = MessageFeedback()
    feedback.record_event(Event(EventKind.TAG_ADDED, "Inbox", None, "todo"))
    feedback.update_decision(None, POLICIES["ifwsif"], threshold=0)
    assert feedback.decision == (Origin.EXPLICIT, None, {"todo": True})


def test_a_confirmation_outlasts_a_change_of_policy():
    feedback = MessageFeedback(events=9)
    feedback.update_decision(SHOWN, POLICIES["ifwsif"], THRESHOLD)
    feedback.record_event(Event(EventKind.TAG_REMOVED, "Inbox", SHOWN, "later"))
    feedback.update_decision(SHOWN, POLICIES["noif"], THRESHOLD)
    assert feedback.confirmed == {"work"}


def test_a_move_keeps_the_count_for_tags_and_restarts_that_for_the_folder():
    feedback = MessageFeedback()
    for kind, folder in [("read", "A"), ("moved", "A"), ("opened", "B"), ("read", "B")]:
        feedback.record_event(Event(EventKind(kind), folder, SHOWN))
    assert (feedback.events, feedback.folder, feedback.folder_events) == (4, "B", 2)
