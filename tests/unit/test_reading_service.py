"""The host's tag, reading and statistics requests, and the feedback that they store."""

import itertools
import stat
import sys

import pytest
from service_client import (
    ServiceClient,
    strip_body,
)

from harness.messages import build_message
from swiftfile import Filer, Tagger
from swiftfile.errors import StoreFull
from swiftfile.mail.envelope import compute_envelope_key
from swiftfile.model.tagging.feedback_budget import CONFIRMATIONS_PER_RESPONSE
from swiftfile.store.feedback import FeedbackStore

THRESHOLD = 2
KNOWN_TAGS = ["bills", "family"]

_serial_numbers = itertools.count(1)


def make_mail(subject, body, sender):
    number = next(_serial_numbers)
    envelope = {"messageId": f"{number}@x", "date": 1_700_000_000 + number, "to": [], "cc": []}
    envelope |= {"author": sender, "subject": subject}
    return {
        "envelope": envelope,
        "raw": build_message(subject, body, sender=sender).decode("latin-1"),
    }


def make_bill():
    return make_mail(
        "Invoice", "The quarterly electricity invoice is payable.", "pay@power.example"
    )


def make_letter():
    return make_mail("Sunday lunch", "Grandmother bakes rhubarb pie.", "aunt@family.example")


class ReadingClient(ServiceClient):
    def scan_tags(self, mail, *tags):
        self.request("tagscan.observe", mails=[{**mail, "tags": list(tags)}])

    def suggest_tags(self, mail, *tags):
        return self.request("tagging.suggest", mail=mail, tags=list(tags), isTagSource=True)

    def report_event(self, mail, kind="read", shown=(), **fields):
        """Return the message's event count."""
        defaults = {
            "deliveryId": str(next(_serial_numbers)),
            "folder": "Inbox",
            "threshold": THRESHOLD,
        }
        shown = None if shown is None else list(shown)
        reply = self.request(
            "reading.event", mail=mail, kind=kind, shown=shown, **defaults | fields
        )
        return reply["eventCount"]

    def exceed_threshold(self, mail, shown=(), **fields):
        for _ in range(THRESHOLD + 1):
            self.report_event(mail, shown=shown, **fields)

    def load_example(self, mail):
        with Tagger(self.store_directory, readonly=True) as tagger:
            return tagger.example(compute_envelope_key(mail["envelope"]))

    def get_statistics(self):
        return self.request("statistics.summary")


@pytest.fixture
def empty_client(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    with ReadingClient() as client:
        yield client


@pytest.fixture
def scanned_client(empty_client):
    for _ in range(4):
        empty_client.scan_tags(make_bill(), "bills")
        empty_client.scan_tags(make_letter(), "family")
    return empty_client


@pytest.fixture
def client(scanned_client):
    """The user has accepted a chip, so the tagger trusts implicit feedback."""
    scanned_client.report_event(make_bill(), "tag-added", ["bills"], tag="bills")
    return scanned_client


def test_reading_confirms_nothing_for_a_user_who_ignores_chips(scanned_client):
    client, mail = scanned_client, make_bill()
    client.request("tagging.assign", mail=mail, tags=[], knownTags=KNOWN_TAGS)
    client.exceed_threshold(mail, shown=["bills"])
    client.request("store.clear")
    assert client.load_example(mail) is None
    assert (client.get_statistics()["reading"]["tags"], client.get_statistics()["unconfirmed"]) == (
        0,
        1,
    )


def test_the_implicit_feedback_budget_is_limited_and_its_examples_survive_relearning(client):
    mails = [make_bill() for _ in range(CONFIRMATIONS_PER_RESPONSE + 1)]
    for mail in mails:
        client.exceed_threshold(mail, shown=["bills"])
        client.open_store()
    expected = [True] * CONFIRMATIONS_PER_RESPONSE + [False]
    for _ in range(2):
        assert [bool(client.load_example(mail)) for mail in mails] == expected
        client.request("store.clear")


def test_a_user_without_tags_gets_no_chips_and_gives_no_negative_examples(empty_client):
    mail = make_bill()
    assert empty_client.suggest_tags(strip_body(mail)) == {
        "needsBody": False,
        "usesTags": False,
        "predicted": [],
        "unconfirmed": [],
    }
    empty_client.exceed_threshold(mail)
    assert empty_client.load_example(mail) is None


def test_the_body_is_requested_only_if_it_is_unknown(client):
    mail = make_bill()
    assert client.suggest_tags(strip_body(mail))["needsBody"]
    assert client.suggest_tags(mail)["predicted"] == ["bills"]
    assert client.suggest_tags(strip_body(mail))["predicted"] == ["bills"]


def test_event_counts_survive_restarts_and_moves_and_a_repetition_counts_once(client):
    mail = make_bill()
    assert (
        client.report_event(mail, deliveryId="a") == client.report_event(mail, deliveryId="a") == 1
    )
    assert client.report_event(mail, "moved") == 2
    client.open_store()
    assert client.report_event(mail, deliveryId="a") == 2
    assert client.load_example(mail) is None
    assert client.report_event(mail, shown=["bills"], folder="Bills") == 3
    assert client.load_example(mail) == ({"bills"}, set(), True, "implicit")


def test_the_shown_tags_are_confirmed_even_if_the_prediction_differs(client):
    mail = make_bill()
    client.exceed_threshold(mail, shown=["family"])
    assert client.load_example(mail).present == {"family"}
    assert client.suggest_tags(mail)["predicted"] == ["family"]


def test_a_failure_between_storing_feedback_and_training_loses_nothing(client, monkeypatch):
    def raise_store_full(*_, **__):
        raise StoreFull("the disk is full")

    mail = make_bill()
    fields = {"mail": mail, "kind": "tag-added", "tag": "bills", "shown": [], "deliveryId": "a"}
    with monkeypatch.context() as patch:
        patch.setattr(Tagger, "learn", raise_store_full)
        assert client.send("reading.event", **fields)["error"]["code"] == "disk-full"
    client.open_store()
    assert client.request("reading.event", **fields) == {"eventCount": 1, "folderConfirmed": False}
    assert client.load_example(mail).present == {"bills"}


@pytest.mark.parametrize("loss", ["relearning", "damage"])
def test_feedback_survives_the_loss_of_the_tagger(client, loss):
    confirmed_mail, rejected_mail = make_bill(), make_bill()
    client.exceed_threshold(confirmed_mail, shown=["bills"])
    client.report_event(rejected_mail, "tag-removed", ["bills"], tag="bills", policy="noif")
    expected_examples = client.load_example(confirmed_mail), client.load_example(rejected_mail)
    if loss == "relearning":
        client.request("store.clear")
    else:
        client.close()
        (client.store_directory / Tagger.FILE).write_bytes(b"damaged" * 1000)
        assert client.open_store() == "store-damaged"
        client.open_store()
    assert (
        client.load_example(confirmed_mail),
        client.load_example(rejected_mail),
    ) == expected_examples
    assert client.report_event(confirmed_mail, shown=["bills"]) == THRESHOLD + 2


def test_a_correction_without_a_body_is_learned_again_when_the_body_arrives(client):
    mail = make_mail("hello", "Zeppelin mooring regulations for the hangar.", "one@a.example")
    client.report_event(strip_body(mail), "tag-added", tag="airships")
    client.suggest_tags(mail, "airships")
    client.open_store()
    store = FeedbackStore(client.store_directory)
    assert store.load_document(compute_envelope_key(mail["envelope"])).is_complete
    store.close()
    assert client.load_example(mail).present == {"airships"}


def test_a_rejected_tag_is_not_predicted_again(client):
    mail = make_bill()
    client.report_event(mail, "tag-removed", ["bills"], tag="bills")
    for _ in range(10):
        client.scan_tags(make_bill(), "bills")
    assert client.suggest_tags(mail)["predicted"] == []
    assert client.request("tagging.assign", mail=mail, tags=[], knownTags=KNOWN_TAGS) == {
        "tags": []
    }


def test_an_automatic_tag_is_not_learned_until_it_is_confirmed(client):
    mail = make_bill()
    assert client.request("tagging.assign", mail=mail, tags=[], knownTags=KNOWN_TAGS) == {
        "tags": ["bills"]
    }
    client.scan_tags(mail, "bills")
    assert client.suggest_tags(mail, "bills")["unconfirmed"] == ["bills"]
    assert (client.load_example(mail), client.get_statistics()["unconfirmed"]) == (None, 1)
    client.exceed_threshold(mail, shown=["bills"])
    assert client.request("tagging.unconfirmed", items=[{"mail": mail}]) == {"tags": [[]]}
    assert (client.load_example(mail).present, client.get_statistics()["unconfirmed"]) == (
        {"bills"},
        0,
    )


@pytest.mark.parametrize(("rejected", "predicted"), [(False, ["bills"]), (True, [])])
def test_a_withdrawn_tag_is_not_learned_and_not_assigned_again(client, rejected, predicted):
    mail, deleted = make_bill(), make_bill()
    for tagged_mail in (mail, deleted):
        client.request("tagging.assign", mail=tagged_mail, tags=[], knownTags=KNOWN_TAGS)
    items = [{"mail": mail, "tags": ["bills"]}]
    client.request("tagging.withdraw", items=items, rejected=rejected, resetCount=True)
    assert (client.suggest_tags(mail)["predicted"], client.load_example(mail)) == (predicted, None)
    assert client.request("tagging.assign", mail=mail, tags=[], knownTags=KNOWN_TAGS) == {
        "tags": []
    }
    assert client.get_statistics()["unconfirmed"] == 0


def test_a_tag_that_the_message_arrived_with_is_never_unconfirmed(client):
    mail = make_bill()
    assert client.request("tagging.assign", mail=mail, tags=["bills"], knownTags=KNOWN_TAGS) == {
        "tags": []
    }
    assert client.request("tagging.unconfirmed", items=[{"mail": mail}]) == {"tags": [[]]}


@pytest.mark.parametrize("is_automatic", [False, True])
def test_tags_that_are_accepted_in_bulk_are_learned_and_an_undo_leaves_no_trace(
    client, is_automatic
):
    mail = make_bill()
    initial_tags = ["bills"] if is_automatic else []
    if is_automatic:
        client.request("tagging.assign", mail=mail, tags=[], knownTags=KNOWN_TAGS)
    initial_reply = client.suggest_tags(mail, *initial_tags)
    assert initial_reply["unconfirmed" if is_automatic else "predicted"] == ["bills"]

    item = {"mail": mail, "isTagSource": True}
    client.request("tagging.replace", items=[item | {"tags": ["bills"], "unconfirmed": []}])
    assert client.suggest_tags(mail, "bills")["unconfirmed"] == []
    example = client.load_example(mail)
    assert (example.present, example.origin) == ({"bills"}, "observed")

    undone_item = item | {"tags": initial_tags, "unconfirmed": initial_tags}
    client.request("tagging.replace", items=[undone_item])
    assert client.suggest_tags(mail, *initial_tags) == initial_reply
    assert client.load_example(mail) is None


def test_a_scan_does_not_turn_ignored_predictions_into_examples(client):
    mail = make_bill()
    client.report_event(mail, "moved", ["bills"], policy="noif")
    client.scan_tags(mail)
    assert client.load_example(mail) is None


def test_a_deleted_tag_is_not_restored_from_feedback(client):
    mail = make_bill()
    client.report_event(mail, "tag-added", ["bills"], tag="family")
    client.request("tagging.drop", tag="bills")
    client.request("store.clear")
    assert client.load_example(mail).present == {"family"}
    assert "bills" not in client.suggest_tags(make_bill())["predicted"]


@pytest.mark.parametrize(("policy", "confirmed"), [("ifwsif", 1), ("ifwosif", 1), ("sif", 0)])
def test_reading_filtered_mail_confirms_its_folder_once(client, policy, confirmed):
    mail = make_bill()
    client.request("sync.update", to="Bills", mails=[mail])
    client.exceed_threshold(mail, policy=policy)
    client.report_event(mail, folder="Bills", policy=policy)
    assert client.get_statistics()["reading"]["folders"] == 0
    client.exceed_threshold(mail, folder="Bills", policy=policy)
    assert client.get_statistics()["reading"]["folders"] == confirmed
    client.close()
    with Filer(client.store_directory) as filer:
        assert filer.confirm(compute_envelope_key(mail["envelope"]), "Bills") is not bool(confirmed)


def test_the_hit_rate_counts_tagged_mail_message_once_and_not_after_an_undo(client):
    items = [{"mail": make_bill(), "button": button} for button in (1, 1, 3, 0, None)]
    client.request("statistics.record", items=items)
    client.request("statistics.record", items=items)
    client.request("statistics.remove", items=items[:1])
    client.report_event(make_bill(), "tag-added", tag="bills")
    client.exceed_threshold(make_letter(), shown=["family"])
    summary = client.get_statistics()
    [day] = summary["days"]
    assert (day["filings"], day["first"], day["offered"]) == (3, 1, 2)
    assert summary["clicks"] == {"folders": 4, "tags": 2}
    assert summary["reading"] == {"folders": 0, "tags": 1}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_feedback_files_are_private_and_contain_no_mail_text(client):
    client.report_event(make_letter(), "tag-added", tag="bills")
    files = list(client.store_directory.glob(f"{FeedbackStore.FILE}*"))
    stored = b"".join(file.read_bytes() for file in files).lower()
    assert b"bills" in stored
    assert not any(word in stored for word in (b"sunday", b"rhubarb", b"aunt", b"family.example"))
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


@pytest.mark.parametrize(
    "invalid_fields", [{"kind": "sneezed"}, {"policy": "online"}, {"kind": "tag-added"}]
)
def test_an_invalid_event_is_rejected_and_not_counted(client, invalid_fields):
    mail = make_bill()
    fields = {"mail": mail, "kind": "read", "deliveryId": "a", "shown": []} | invalid_fields
    assert client.send("reading.event", **fields)["error"]["code"] == "bad-request"
    assert client.report_event(mail) == 1


@pytest.mark.parametrize("fields", [{"tag": "", "shown": []}, {"tag": "bills", "shown": [""]}])
def test_an_empty_tag_is_rejected_before_anything_is_stored(client, fields):
    reply = client.send(
        "reading.event", deliveryId="1", kind="tag-added", mail=make_bill(), **fields
    )
    assert reply["error"]["code"] == "bad-request"
    client.request("store.clear")
