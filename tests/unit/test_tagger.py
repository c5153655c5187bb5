"""The tagger, through the public API."""

import pytest
from synthetic_mail import make_mailbox, make_message

from swiftfile import Tagger
from swiftfile.feedback import POLICIES, Evidence, apply_decision
from swiftfile.model.tagging.feedback_budget import CONFIRMATIONS_PER_RESPONSE, MAX_CONFIRMATIONS
from swiftfile.store import journal, tag_store

TAGS = {"tax": {"todo", "money"}, "chess": {"fun"}, "travel": {"money"}, "garden": set()}


@pytest.fixture
def tagger():
    tagger = Tagger()
    for mail, topic in make_mailbox(80):
        tagger.learn(mail, TAGS[topic])
    return tagger


def test_none_one_or_several_tags(tagger):
    assert {topic: tagger.suggest(make_message(topic, 900)) for topic in TAGS} == TAGS


def test_an_untagged_mailbox_gives_no_probabilities():
    tagger = Tagger()
    for mail, _ in make_mailbox(30):
        tagger.observe(mail, set())
    assert tagger.probabilities(make_message("tax", 900)) == {}


def test_a_new_tag_needs_two_examples(tagger):
    for serial in (100, 101):
        tagger.correct(make_message("boat", serial), "sailing", True)
    assert tagger.suggest(make_message("boat", 102)) == {"sailing"}
    assert tagger.suggest(make_message("garden", 103)) == set()


def test_a_tag_that_spreads_to_other_mail_is_still_suggested_for_its_topic():
    tagger = Tagger()
    for serial in range(15):
        topic, tags = (
            ("club", {"p"}) if serial < 6 else ("boss", {"w"} if serial < 12 else {"w", "p"})
        )
        tagger.learn(make_message(topic, serial), tags)
    assert tagger.suggest(make_message("club", 20)) == {"p"}


def test_rejections_train_the_tagger(tagger):
    for serial in range(100, 115):
        tagger.correct(make_message("tax", serial), "todo", False)
    assert tagger.suggest(make_message("tax", 120)) == {"money"}


def test_a_correction_does_not_affect_other_tags(tagger):
    mail = make_message("tax", 100)
    tagger.correct(mail, "todo", False)
    assert tagger.example(100) == (set(), {"todo"}, False, "explicit")
    assert tagger.suggest(mail) == {"money"}


def test_a_correction_replaces_the_earlier_example(tagger):
    initial_tag_counts = tagger.tags()
    mail = make_message("chess", 100)
    tagger.learn(mail, {"fun", "todo"}, implicit=True)
    assert tagger.example(100).origin == "implicit"
    tagger.correct(mail, "todo", False)
    assert tagger.example(100) == (set(), {"todo"}, False, "explicit")
    assert tagger.tags() == initial_tag_counts


def test_a_scan_never_overrides_feedback(tagger):
    tagger.correct(make_message("tax", 100), "todo", False)
    tagger.observe(make_message("tax", 100), {"todo"})
    assert tagger.example(100).present == set()


@pytest.mark.parametrize("slice_step", [1, -1])
def test_untagged_mail_before_the_first_tag_has_no_effect(slice_step):
    def get_todo_probability(mail):
        tagger = Tagger()
        for serial, topic, tags in mail[::slice_step]:
            tagger.observe(make_message(topic, serial), tags)
        return tagger.probabilities(make_message("tax", mail[-1][0] + 1))["todo"]

    tagged = [(500 + i, *(("tax", {"todo"}), ("chess", set()))[i % 2]) for i in range(8)]
    assert (
        get_todo_probability([(i, "tax", set()) for i in range(200)] + tagged)
        == get_todo_probability(tagged)
        > 0.5
    )
    assert get_todo_probability(tagged + [(600 + i, "tax", set()) for i in range(200)]) < 0.25


def test_a_scan_keeps_the_newest_mail_and_rare_tags(monkeypatch):
    monkeypatch.setattr(tag_store, "MAX_OBSERVED_COUNT", 50)
    tagger = Tagger()
    for serial in range(300):
        tagger.observe(make_message("tax", serial), {"rare"} if serial == 0 else set())
    kept = [serial for serial in range(300) if tagger.example(serial)]
    assert len(kept) < 60
    assert {0, *range(250, 300)} <= set(kept)


def test_a_dropped_tag_leaves_the_others(tagger):
    tagger.drop_tag("todo")
    assert tagger.tags().keys() == {"money", "fun"}
    assert tagger.suggest(make_message("tax", 900)) == {"money"}


def test_one_string_is_not_a_set_of_tags(tagger):
    with pytest.raises(TypeError, match="set of tags"):
        tagger.learn(make_message("tax", 900), "todo")


@pytest.mark.parametrize("example_count", [1, 2, 3])
def test_the_very_first_tag_is_not_suggested_for_unrelated_mail(example_count):
    tagger = Tagger()
    for serial in range(example_count):
        tagger.correct(make_message("tax", serial, sender="office@tax.example"), "money", True)
    unrelated_suggestions = [
        tagger.suggest(mail) for mail, _ in make_mailbox(30, ["chess", "garden"], first_serial=10)
    ]
    assert unrelated_suggestions == [set()] * 30
    assert tagger.suggest(make_message("tax", 50, sender="office@tax.example")) == {"money"}


def test_untagged_mail_without_a_date_is_a_negative_example():
    tagger = Tagger()
    for serial in range(10):
        tagger.observe(make_message("chess", serial, date=0), set())
    tagger.observe(make_message("tax", 10, date=0), {"money"})
    assert tagger.probabilities(make_message("chess", 20))["money"] < 0.05


def create_scanned_tagger(path=None):
    tagger = Tagger(path)
    for mail, topic in make_mailbox(80):
        tagger.observe(mail, TAGS[topic])
    return tagger


def count_accepted_confirmations(tagger, first_serial=200):
    """Confirm a hundred messages implicitly, and return how many of them are learned."""
    for serial in range(first_serial, first_serial + 100):
        tagger.learn(make_message("chess", serial), {"fun"}, implicit=True)
    return sum(
        tagger.example(serial) is not None for serial in range(first_serial, first_serial + 100)
    )


def test_a_stray_tag_is_not_reinforced_by_its_own_suggestions():
    tagger = Tagger()
    tagger.learn(make_message("tax", 0), {"stray"})
    for mail, _ in make_mailbox(60, first_serial=1):
        tagger.learn(mail, {"stray"}, implicit=True)
        apply_decision(
            tagger, mail, POLICIES["ifwsif"].decide(Evidence(frozenset({"stray"}), {}, 9), 2)
        )
    assert tagger.tags() == {"stray": 1}


@pytest.mark.parametrize(
    ("apply_feedback", "is_response"),
    [
        (lambda tagger, mail: tagger.correct(mail, "fun", True), True),
        (lambda tagger, mail: tagger.correct(mail, "fun", False), True),
        (lambda tagger, mail: tagger.learn(mail, {"fun"}), True),
        (lambda tagger, mail: tagger.learn(mail, {"todo"}), True),
        (lambda tagger, mail: tagger.correct(mail, "todo", True), False),
        (lambda tagger, mail: tagger.learn(mail, {"fun", "todo"}), False),
        (lambda tagger, mail: tagger.observe(mail, {"fun"}), False),
    ],
)
def test_only_accepting_or_rejecting_a_suggestion_earns_feedback_budget(
    apply_feedback, is_response
):
    tagger = create_scanned_tagger()
    mail = make_message("chess", 100)
    assert tagger.suggest(mail) == {"fun"}
    apply_feedback(tagger, mail)
    assert count_accepted_confirmations(tagger) == is_response * CONFIRMATIONS_PER_RESPONSE
    tagger.forget(mail)
    assert not tagger.trusts_silence({"fun"})


def test_removing_an_existing_tag_earns_no_feedback_budget():
    tagger = create_scanned_tagger()
    mail = make_message("chess", 100)
    tagger.observe(mail, {"fun"})
    tagger.correct(mail, "fun", False)
    assert not tagger.trusts_silence({"fun"})


def test_untagged_mail_is_confirmed_only_with_the_maximum_budget(tagger):
    new_user_tagger = create_scanned_tagger()
    new_user_tagger.correct(make_message("chess", 100), "fun", True)
    for model in (new_user_tagger, tagger):
        model.learn(make_message("garden", 101), set(), implicit=True)
    assert new_user_tagger.example(101) is None
    assert tagger.example(101).origin == "implicit"


def test_the_budget_has_a_limit_and_the_next_response_renews_it(tagger):
    assert count_accepted_confirmations(tagger) == MAX_CONFIRMATIONS
    tagger.correct(make_message("chess", 100), "fun", True)
    assert count_accepted_confirmations(tagger, first_serial=300) == MAX_CONFIRMATIONS


@pytest.mark.parametrize("snapshot_change_count", [1, 1000])
def test_the_budget_is_kept_in_the_store(tmp_path, monkeypatch, snapshot_change_count):
    monkeypatch.setattr(journal, "SNAPSHOT_CHANGE_COUNT", snapshot_change_count)
    with create_scanned_tagger(tmp_path) as tagger:
        tagger.correct(make_message("chess", 100), "fun", True)
        tagger.learn(make_message("chess", 101), {"fun"}, implicit=True)
    with Tagger(tmp_path) as tagger:
        assert count_accepted_confirmations(tagger) == CONFIRMATIONS_PER_RESPONSE - 1
