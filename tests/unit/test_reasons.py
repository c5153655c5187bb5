"""What counts as evidence, and what "Why?" may cite."""

import pytest
from service_client import ServiceClient, make_full_mail
from synthetic_mail import make_message

from swiftfile import SURE, Document, Filer, Reason
from swiftfile.mail.message import Message
from swiftfile.model.text.document import KIND_NAMES

ME = "Pat Doe <pat@home.example>"
UNKNOWN_SENDER_MESSAGE = Message(
    999, 1_700_400_000, "Sam <sam@unknown.test>", ME, subject="Your visit", body="See your bicycle."
)


def train_filer(**recipients):
    """Return a filer with mail on three topics. `recipients` maps a topic to its To header."""
    filer = Filer()
    for serial in range(60):
        topic = ("tax", "chess", "travel")[serial % 3]
        mail = make_message(topic, serial, to=recipients.get(topic, f"members@{topic}.example"))
        filer.learn(
            mail._replace(subject=f"Your {mail.subject}") if topic == "tax" else mail, topic
        )
    return filer


@pytest.mark.parametrize("recipients", [{"tax": ME}, {"tax": ME, "chess": ME, "travel": ME}])
def test_an_unknown_sender_gets_a_low_probability_and_no_false_reasons(recipients):
    filer = train_filer(**recipients)
    assert (
        filer.suggest(UNKNOWN_SENDER_MESSAGE._replace(subject="A visit", body="A bicycle"))[
            0
        ].probability
        < 0.4
    )
    # Only the mail on tax says "your", which affects the score, but a stop word is no reason.
    for folder, probability in filer.suggest(UNKNOWN_SENDER_MESSAGE):
        assert probability < SURE
        assert {reason.kind for reason in filer.explain(UNKNOWN_SENDER_MESSAGE, folder)} <= {
            "receiver",
            "recent",
        }


def test_an_own_address_counts_only_as_a_receiver():
    filer = train_filer(tax=f"{ME}, clerk@tax.example")
    shared = UNKNOWN_SENDER_MESSAGE._replace(cc="kim@elsewhere.test", subject="", body="")

    def get_shared_term_kinds():
        model = filer._store.journal.model
        terms = model.ranker.extractor.get_term_statistics(
            Document.of(shared), model.labels.by_name["tax"]
        )
        return {KIND_NAMES[kind] for kind, _, label_count, *_ in terms if label_count} - {"word"}

    without_own_addresses = filer.suggest(shared)
    assert get_shared_term_kinds() == {"person", "domain"}
    filer.set_own_addresses(["PAT@home.example"])
    assert get_shared_term_kinds() == {"receiver"}
    assert filer.suggest(shared) != without_own_addresses
    filer.set_own_addresses([])
    assert filer.suggest(shared) == without_own_addresses


def test_an_address_that_receives_most_mail_is_treated_as_the_users():
    filer = train_filer(tax=f"{ME}, clerk@tax.example", chess=ME)
    colleague = UNKNOWN_SENDER_MESSAGE._replace(sender="new@home.example", cc="kim@elsewhere.test")
    for folder in filer.folders():
        assert not {reason.kind for reason in filer.explain(colleague, folder)} & {
            "people",
            "domain",
        }


def test_the_address_that_mail_came_to_can_decide():
    filer = Filer()
    for serial in range(1, 61):
        folder = ("work", "home")[serial % 2]
        filer.learn(
            make_message(f"any{serial}", serial, to=f"me@{folder}.example"), f"F{serial % 2}"
        )
    for number, folder in enumerate(("work", "home")):
        mail = make_message("unheard", 70, to=f"me@{folder}.example")
        assert filer.suggest(mail)[0].folder == f"F{number}"
        assert "receiver" in {reason.kind for reason in filer.explain(mail, f"F{number}")}


def test_a_small_share_of_a_sender_is_cited_only_as_a_share_of_the_folder():
    filer = Filer()
    for serial in range(200):
        topic = {0: "small", 1: "medium", 2: "medium", 3: "medium"}.get(serial % 25, "large")
        is_from_boss = topic == "small" or (topic == "large" and serial % 5 == 0) or serial == 1
        sender = "boss@office.test" if is_from_boss else f"p{serial}@{topic}.example"
        filer.learn(make_message(topic, serial, sender=sender), topic, chosen=False)
    mail = Message(999, 1_700_800_000, "boss@office.test")
    assert filer.explain(mail, "small") == [Reason("folder_sender", 8, 8)]
    assert filer.explain(mail, "medium") == []


def test_keywords_are_whole_repeated_words_of_the_text():
    body = "The EDI invoice 20931 at https://portal.example/billing for clerk@ledger.test, 請求書"
    filer = train_filer()
    for key in range(100, 104):
        filer.learn(Message(key, body=body + " rarity" * (key == 100)), "bills", chosen=False)

    def get_keywords(text):
        reasons = filer.explain(Message(999, body=text), "bills")
        return {word for reason in reasons for word in reason.words}

    assert get_keywords(body.replace("請求書", "rarity")) == {"invoice"}
    assert get_keywords("請求書") == {"請求", "求書"}


def test_recent_use_is_a_reason_only_for_a_few_days():
    filer = train_filer()
    # Recent use is a reason only if some folder has none.
    filer.learn(make_message("boat", 1000), "boat", chosen=False)
    for days, is_expected in ((0, True), (30, False)):
        mail = make_message("travel", 60 + 24 * days)
        assert (Reason("recent") in filer.explain(mail, "travel")) == is_expected


def test_the_host_gives_a_large_folders_share_if_nothing_else_points_to_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    sizes = {"large": 19, "small": 1}
    with ServiceClient() as client:
        folders = [{"id": name, "account": "work", "names": [name]} for name in sizes]
        client.request("folders.describe", accounts=[], folders=folders)
        for name, size in sizes.items():
            client.update_messages([make_full_mail(name, key) for key in range(size)], None, name)
        mails = [{"envelope": {"subject": "unheard"}}]
        reply = client.request("suggest.together", mails=mails, anyAccount=True, explain=True)
    assert {suggestion["folder"]: suggestion["reasons"] for suggestion in reply["suggestions"]} == {
        "large": [{"kind": "frequent", "count": 19, "total": 20, "words": ()}],
        "small": [],
    }
