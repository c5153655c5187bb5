"""The default ranker, through the public API."""

import doctest
from random import Random

import pytest
from synthetic_mail import make_mailbox, make_message

import swiftfile.filer
from swiftfile import Filer
from swiftfile.filer import SURE
from swiftfile.mail.message import Message


@pytest.fixture(params=[True, False], ids=["filed", "scanned"])
def filer(request):
    filer = Filer()
    for mail, topic in make_mailbox(200):
        filer.learn(mail, topic, chosen=request.param)
    return filer


def get_first_folder(filer, mail):
    return filer.suggest(mail)[0].folder


def test_the_example_in_the_docstring():
    results = doctest.testmod(swiftfile.filer)
    assert results.failed == 0 and results.attempted > 0


def test_an_empty_filer_suggests_nothing():
    assert Filer().suggest(b"Subject: hello\n\n") == []


def test_three_folders_come_best_first(filer):
    suggestions = filer.suggest(make_message("chess", 900))
    probabilities = [suggestion.probability for suggestion in suggestions]
    assert (suggestions[0].folder, len(suggestions)) == ("chess", 3)
    assert probabilities == sorted(probabilities, reverse=True)
    assert SURE < sum(probabilities) <= 1


def test_a_folder_wins_after_one_message(filer):
    filer.learn(make_message("boat", 900), "New")
    assert get_first_folder(filer, make_message("boat", 901)) == "New"


@pytest.mark.parametrize("chosen", [True, False])
def test_a_general_folder_does_not_attract_a_small_folders_mail(chosen):
    filer = Filer()
    for mail, topic in make_mailbox(2000, ["garden", "tax", *(f"odd{n}" for n in range(80))]):
        filer.learn(mail, "Everything" if topic.startswith("odd") else topic, chosen=chosen)
    assert {
        get_first_folder(filer, make_message("garden", 2000 + serial)) for serial in range(10)
    } == {"garden"}


def test_a_reply_follows_its_thread(filer):
    for folder, serial in (("tax", 900), ("travel", 901)):
        filer.learn(Message(serial, message_id=f"{folder}@example.org"), folder, chosen=False)
    for folder in ("tax", "travel"):
        reply = Message(902, body="Agreed.", references=("unseen@x", f"{folder}@example.org"))
        assert get_first_folder(filer, reply) == folder
        assert filer.explain(reply, folder)[0].kind == "thread"


def test_list_mail_follows_its_list(filer):
    for serial in range(900, 906):
        filer.learn(
            make_message(f"any{serial}", serial, list_id=f"list{serial % 2}"), f"L{serial % 2}"
        )
    for number in (0, 1):
        assert (
            get_first_folder(filer, make_message("other", 910, list_id=f"list{number}"))
            == f"L{number}"
        )


def test_folders_that_differ_only_in_common_words_are_separated():
    """Each word is in half of the folders and of the mail, so centroids cannot separate them."""

    def make_category_message(category, serial):
        common = " ".join(f"word{(category + offset) % 8}" for offset in range(4))
        return Message(serial, body=f"{common} rare{serial}")

    filer = Filer()
    for serial, category in enumerate(Random(0).choices(range(8), k=1000)):
        filer.learn(make_category_message(category, serial), str(category))
    assert [
        get_first_folder(filer, make_category_message(category, 5000)) for category in range(8)
    ] == list("01234567")


@pytest.mark.parametrize(("new", "quoted"), [("tax", "chess"), ("chess", "tax")])
def test_new_text_outweighs_what_is_quoted_below_it(filer, new, quoted):
    def make_text(topic):
        return " ".join(f"{topic}{number}x" for number in range(30))

    filler = " ".join(f"filler{number}" for number in range(100))
    assert (
        get_first_folder(
            filer, Message(1000, body=f"{make_text(new)} {filler} {make_text(quoted)}")
        )
        == new
    )


def test_a_folders_name_counts():
    filer = Filer()
    for serial, name in enumerate(["Invoices", "Recipes", "Tickets"]):
        filer.learn(make_message("misc", serial), f"id{serial}", chosen=False)
        filer.name_folder(f"id{serial}", f"Home/{name}")
    assert get_first_folder(filer, Message(9, subject="Your invoice")) == "id0"
    assert get_first_folder(filer, Message(9, subject="A recipe")) == "id1"


def test_scanned_mail_updates_the_centroid_but_not_recent_usage():
    probabilities = {}
    for chosen in (True, False):
        filer = Filer()
        for mail, topic in make_mailbox(100):
            filer.learn(mail, topic)
        for mail, topic in make_mailbox(300, ["news"], first_serial=100):
            filer.learn(mail, topic, chosen=chosen)
        assert get_first_folder(filer, make_message("news", 400)) == "news"
        probabilities[chosen] = dict(filer.suggest(make_message("unrelated", 400), 9))["news"]
    assert probabilities[False] < probabilities[True] / 2


def test_confirming_scanned_mail_counts_once():
    filer = Filer()
    mail = make_message("tax", 1)
    filer.learn(mail, "tax", chosen=False)
    assert [filer.confirm(1, "chess"), filer.confirm(1, "tax"), filer.confirm(1, "tax")] == [
        False,
        True,
        False,
    ]
    assert filer.folders() == {"tax": 1}


def test_unfamiliar_mail_is_never_confident(filer):
    assert filer.suggest(make_message("unheard", 900))[0].probability < SURE


def test_excluding_the_best_folder_does_not_inflate_other_probabilities(filer):
    (only,) = filer.suggest(make_message("chess", 900), among={"tax", "no such folder"})
    assert only.folder == "tax"
    assert only.probability < 0.05


def test_all_folders_can_be_ordered():
    filer = Filer()
    for mail, topic in make_mailbox(300, [f"t{number}t" for number in range(40)]):
        filer.learn(mail, topic)
    order = [suggestion.folder for suggestion in filer.suggest(make_message("t7t", 900), 1000)]
    assert order[0] == "t7t"
    assert sorted(order) == sorted(filer.folders())


def test_a_selection_goes_where_most_of_it_belongs(filer):
    selection = [make_message(topic, 900 + i) for i, topic in enumerate(["tax", "chess", "chess"])]
    assert [suggestion.folder for suggestion in filer.suggest_together(selection, 2)] == [
        "chess",
        "tax",
    ]


def test_reasons_name_only_features_that_contributed(filer):
    known_words = make_message("chess", 900, sender="stranger@elsewhere.example", subject="")
    reasons = {reason.kind: reason for reason in filer.explain(known_words, "chess")}
    assert "sender" not in reasons
    assert reasons["words"].words[0].startswith("chess")


@pytest.mark.parametrize("header", ["X-Mozilla-Keys", "X-Keywords", "X-Gmail-Labels", "X-Folder"])
def test_labels_in_headers_do_not_leak(filer, header):
    raw = b"From: a@example.org\nSubject: hello\n\nSome text."
    assert filer.suggest(f"{header}: chess\n".encode() + raw) == filer.suggest(raw)


def test_invalid_arguments_raise_descriptive_errors(filer):
    before = filer.folders()
    with pytest.raises(TypeError, match="bytes, not str"):
        filer.learn("Subject: text", "tax")
    with pytest.raises(ValueError, match="empty"):
        filer.learn(b"Subject: x", "")
    with pytest.raises(TypeError, match="string"):
        filer.name_folder("tax", b"Tax")
    with pytest.raises(TypeError, match="one string"):
        filer.suggest(b"Subject: x", among="tax")
    with pytest.raises(ValueError, match="negative"):
        filer.suggest_together([b"Subject: x"], -1)
    with pytest.raises(ValueError, match="ranker"):
        Filer(ranker="bayes")
    assert filer.folders() == before


def test_words_that_all_folders_have_are_not_keywords():
    filer = Filer()
    for key, topic in enumerate(["flight", "invoice", "recipe"] * 2):
        filer.learn(Message(key, body=f"the {topic} for you"), f"F{key % 3}")
    reasons = filer.explain(Message(9, body="the flight for you"), "F0")
    assert [reason.words for reason in reasons if reason.kind == "words"] == [("flight",)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_scan_in_any_order_prefers_the_most_recent_folder(order):
    filer = Filer()
    moved = [(make_message("club", serial), "Old") for serial in range(8)]
    moved += [(make_message("club", serial), "New") for serial in range(4000, 4006)]
    future_dated = (make_message("spam", 9000, date=2_100_000_000), "tax")
    for mail in [
        future_dated,
        *(moved[:8] + make_mailbox(3500, first_serial=10) + moved[8:])[::order],
    ]:
        filer.learn(*mail, chosen=False)
    probabilities = dict(filer.suggest(make_message("club", 4010)))
    assert probabilities["New"] > 2 * probabilities["Old"]


def test_filing_scanned_mail_makes_it_explicit():
    filer = Filer()
    filer.learn(make_message("tax", 1), "tax", chosen=False)
    filer.learn(make_message("tax", 1), "tax")
    assert not filer.confirm(1, "tax")


@pytest.mark.parametrize("size", [10, 60, 500])
def test_a_folder_with_nearly_all_the_mail_wins_its_own(size):
    def make_newsletter(topic, key):
        return Message(key, sender=f"{topic}@{topic}.example", body=f"Dear reader, {topic} n{key}")

    filer = Filer()
    for key in range(size):
        filer.learn(make_newsletter("news", key), "Large", chosen=False)
    filer.learn(make_newsletter("tax", size), "Small", chosen=False)
    assert [get_first_folder(filer, make_newsletter(topic, 1000)) for topic in ("news", "tax")] == [
        "Large",
        "Small",
    ]


def test_held_in_leaves_the_message_out(filer):
    misfiled = make_message("chess", 200)
    filer.rehearse()
    filer.learn(misfiled, "tax", chosen=False)
    before = filer.suggest(misfiled), filer.centroids()
    leave_one_out = filer.suggest(misfiled, held_in="tax")
    assert leave_one_out[0] == filer.likeliest(misfiled, held_in="tax")
    assert filer.explain(misfiled, "tax", held_in="tax") == []
    assert (filer.suggest(misfiled), filer.centroids()) == before
    filer.forget(misfiled, "tax")
    assert before[0] != leave_one_out == filer.suggest(misfiled)


def test_a_revision_keeps_counts_exact_and_is_not_recent_usage():
    filer = Filer()
    expected = Filer()
    early = make_message("boat", 0)
    filer.learn(early._replace(body=""), "boat")
    expected.learn(early, "boat")
    for filing in make_mailbox(200, first_serial=1):
        filer.learn(*filing)
        expected.learn(*filing)
    filer.revise(early)
    assert filer.centroids() == expected.centroids()
    assert not filer.confirm(0, "boat")
    assert "recent" not in {
        reason.kind for reason in filer.explain(make_message("boat", 201), "boat")
    }


@pytest.mark.parametrize("successors", [None, "ab", [("a", "b")]])
def test_successors_must_be_a_mapping(successors):
    with pytest.raises(TypeError, match="must be a mapping"):
        Filer().set_successors(successors)
