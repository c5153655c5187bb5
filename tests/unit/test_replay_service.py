"""`sync.rehearse` replays the tag scan in date order, in time slices."""

from random import Random

import pytest
from service_client import ServiceClient

from swiftfile import Tagger
from swiftfile.service.handlers import sync

TAGS_BY_TOPIC = {"tax": ["money"], "chess": ["fun"], "travel": [], "garden": []}
TOPICS = list(TAGS_BY_TOPIC)


def make_tagged_mail(number):
    """Return a message whose words are mostly shared by all topics, so that training matters."""
    random = Random(number)
    topic = TOPICS[number % len(TOPICS)]
    words = [f"{topic}{random.randrange(30)}x" for _ in range(6)]
    words += [f"common{random.randrange(60)}x" for _ in range(40)]
    author = f"person{random.randrange(8)}@example.com"
    envelope = {"messageId": f"{number}@x", "date": 1_700_000_000 + 3600 * number, "author": author}
    raw = f"From: {author}\nSubject: {words[0]}\n\n{' '.join(words)}"
    return {"envelope": envelope, "raw": raw, "tags": TAGS_BY_TOPIC[topic]}


SCANNED_MAILS = [make_tagged_mail(number) for number in range(400)]
NEW_MAILS = [make_tagged_mail(number) for number in range(400, 440)]
SCAN_ORDERS = {
    "by date": SCANNED_MAILS,
    "newest first": SCANNED_MAILS[::-1],
    "tagged first": sorted(SCANNED_MAILS, key=lambda mail: not mail["tags"]),
    "untagged first": sorted(SCANNED_MAILS, key=lambda mail: bool(mail["tags"])),
}


@pytest.fixture(autouse=True)
def one_step_per_slice(monkeypatch):
    monkeypatch.setattr(sync, "SLICE_SECONDS", 0)


def suggest_tags(client):
    replies = [client.request("tagging.suggest", mail=mail, tags=[]) for mail in NEW_MAILS]
    return [reply["predicted"] for reply in replies]


def finish_replay(client):
    assert any(not client.request("sync.rehearse")["pending"] for _ in range(1000))


def test_tag_suggestions_do_not_depend_on_the_order_of_the_scan(tmp_path, monkeypatch):
    probabilities = []
    for order_name, mails in SCAN_ORDERS.items():
        monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path / order_name))
        with ServiceClient() as client:
            client.request("tagscan.observe", mails=mails)
            finish_replay(client)
            assert suggest_tags(client) == [mail["tags"] for mail in NEW_MAILS], order_name
        with Tagger(client.store_directory, readonly=True, rehearse=False) as tagger:
            probabilities.append(tagger.probabilities(NEW_MAILS[0]["raw"].encode()))
    assert probabilities == [pytest.approx(probabilities[0], abs=0.01)] * len(SCAN_ORDERS)


def test_both_models_are_replayed_on_request_only_and_resume_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    with ServiceClient() as client:
        client.request("tagscan.observe", mails=SCAN_ORDERS["tagged first"])
        suggest_tags(client)
        client.request("store.checkpoint")
        assert client.request("sync.rehearse") == {"pending": True, "changed": True}

        for index, topic in enumerate(TOPICS):
            client.update_messages(SCANNED_MAILS[index :: len(TOPICS)], target=topic)
        client.open_store()
        finish_replay(client)
        assert client.request("sync.rehearse") == {"pending": False, "changed": False}
        assert client.request("statistics.summary")["trial"]
        assert suggest_tags(client) == [mail["tags"] for mail in NEW_MAILS]
