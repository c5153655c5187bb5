"""The requests of triage."""

import json

import pytest
from backlog_mail import (
    make_list_mail,
    make_newsletter,
    make_protocol_envelope,
    make_receipts,
    make_unrelated_mail,
)
from service_client import ServiceClient

from swiftfile.model.grouping import backlog
from swiftfile.service import triage_session

FOLDERS = {
    "INBOX": ["inbox"],
    "Trash": ["trash"],
    "Filtered Out": ["junk"],
    "Reading": [],
    "Receipts": [],
}


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    accounts = [{"id": name, "type": "imap"} for name in ("home", "work")]
    folders = [
        {"id": f"home/{name}", "account": "home", "names": [name], "specialUse": special_use}
        for name, special_use in FOLDERS.items()
    ]
    with ServiceClient() as client:
        client.request("folders.describe", accounts=accounts, folders=folders)
        yield client


class Triage:
    def __init__(self, client):
        self._client = client
        self.id = client.request("triage.open")["triageId"]
        self._message_count = 0

    def add_messages(self, messages, folder="home/INBOX"):
        """Return the ids that the messages get."""
        location = {"account": folder.partition("/")[0], "folder": folder}
        items = [
            {"id": message_id, "envelope": make_protocol_envelope(message), **location}
            for message_id, message in enumerate(messages, self._message_count)
        ]
        self._message_count += len(items)
        self._client.request("triage.add", triageId=self.id, items=items, removedIds=[])
        return {item["id"] for item in items}

    def request_pages(self, removed_ids=()):
        reply = self._client.request("triage.group", triageId=self.id, removedIds=list(removed_ids))
        pages = [reply["groups"]]
        while reply["pending"]:
            reply = self._client.request("triage.continue", triageId=self.id)
            pages.append(reply["groups"])
        return pages

    def request_groups(self, removed_ids=()):
        return [group for page in self.request_pages(removed_ids) for group in page]


def summarize_groups(groups):
    return [(set(group["ids"]), group["target"], *group["shared"].values()) for group in groups]


def file_messages(client, messages, folder):
    mails = [{"envelope": make_protocol_envelope(message)} for message in messages]
    client.update_messages(mails, target=folder, chosen=True, provisional=True)


def test_envelopes_are_grouped_and_each_group_says_what_it_shares(client):
    triage = Triage(client)
    newsletter = triage.add_messages(make_newsletter(60))
    chess = triage.add_messages(make_list_mail("chess", 30))
    receipts = triage.add_messages(make_receipts(10))
    unrelated = triage.add_messages(make_unrelated_mail(10))
    groups = triage.request_groups()
    assert summarize_groups(groups) == [
        (newsletter, None, "sender", "Garden Weekly"),
        (chess, None, "list", "chess@lists.example"),
        (receipts, "home/Receipts", "folder", ""),
        (unrelated, None, "none", ""),
    ]
    assert [group["name"] for group in groups] == ["Garden Weekly", "chess", None, None]
    assert not any(group["percents"] for group in groups)


@pytest.mark.parametrize("max_size", [0, 2000], ids=["cached clusters", "new clusters"])
@pytest.mark.parametrize(("folder", "target"), [("home/Reading",) * 2, ("home/Trash", "trash")])
def test_a_regrouping_uses_what_was_learned(client, monkeypatch, max_size, folder, target):
    monkeypatch.setattr(backlog, "MAX_ALWAYS_CLUSTERED_SIZE", max_size)
    newsletter = make_newsletter(60)
    triage = Triage(client)
    filed_ids = triage.add_messages(newsletter[:20])
    remaining_ids = triage.add_messages(newsletter[20:])
    triage.add_messages(make_list_mail("chess", 30))
    _, list_group = triage.request_groups()
    file_messages(client, newsletter[:20], folder)
    groups = triage.request_groups(filed_ids)
    groups.remove(list_group)
    [group] = groups
    assert (set(group["ids"]), group["target"], group["name"]) == (remaining_ids, target, None)
    assert group["percents"] == sorted(group["percents"], reverse=True)
    assert 50 < group["percents"][-1] <= group["percents"][0] <= 99


def test_a_folder_is_not_offered_to_another_account_or_to_its_own_mail(client):
    newsletter = make_newsletter(40)
    file_messages(client, newsletter[:20], "home/Reading")
    triage = Triage(client)
    filed_ids = triage.add_messages(newsletter[:12], "home/Reading")
    work_ids = triage.add_messages(newsletter[20:30], "work/INBOX")
    groups = triage.request_groups()
    assert [(set(group["ids"]), group["account"], group["target"]) for group in groups] == [
        (filed_ids, "home", None),
        (work_ids, "work", None),
    ]
    assert groups[0]["key"] != groups[1]["key"]


@pytest.mark.parametrize("is_stored", [True, False], ids=["stored", "sent later"])
def test_a_body_that_the_host_has_is_used(client, is_stored):
    messages = make_unrelated_mail(10)
    mails = [
        {"envelope": make_protocol_envelope(message), "raw": "List-Id: <jam.example>\n\nHi"}
        for message in messages
    ]
    if is_stored:
        client.update_messages(mails, target="home/INBOX")
    triage = Triage(client)
    triage.add_messages(messages)
    if not is_stored:
        assert [group["shared"]["kind"] for group in triage.request_groups()] == ["none"]
        client.request("suggest.each", items=[{"mail": mail} for mail in mails])
    assert [group["shared"]["kind"] for group in triage.request_groups()] == ["list"]


def test_slices_and_pages_give_the_same_groups_and_allow_learning_in_between(client, monkeypatch):
    triage = Triage(client)
    for number in range(12):
        triage.add_messages(make_newsletter(5, f"news@paper{number}.example"))
    expected = triage.request_groups()
    monkeypatch.setattr(triage_session, "SLICE_SECONDS", 0)
    monkeypatch.setattr(triage_session, "MAX_PAGE_BYTES", 1000)
    pages = triage.request_pages()
    assert pages[0] == []
    assert max(len(json.dumps(page)) for page in pages) <= 1000
    assert [group for page in pages for group in page] == expected

    file_messages(client, make_receipts(5), "home/Reading")
    assert client.request("triage.group", triageId=triage.id, removedIds=[])["pending"]
    client.request("folders.drop", folders=["home/Reading"])
    while client.request("triage.continue", triageId=triage.id)["pending"]:
        pass


def test_a_closed_or_lost_triage_is_reported(client):
    closed, lost = Triage(client), Triage(client)
    client.request("triage.close", triageId=closed.id)
    assert client.get_error_code("triage.continue", triageId=closed.id) == "unknown-triage"
    assert client.get_error_code("triage.continue", triageId=lost.id) == "bad-request"
    client.open_store()
    assert client.get_error_code("triage.continue", triageId=lost.id) == "unknown-triage"


def test_messages_above_the_limit_are_refused(client, monkeypatch):
    monkeypatch.setattr(triage_session, "MAX_TRIAGE_MESSAGES", 5)
    triage = Triage(client)
    triage.add_messages(make_newsletter(5))
    item = {"id": 9, "account": "home", "folder": "home/INBOX", "envelope": {}}
    fields = {"triageId": triage.id, "items": [item]}
    assert client.get_error_code("triage.add", removedIds=[], **fields) == "too-large"
    client.request("triage.add", removedIds=[0], **fields)


def test_a_group_with_a_target_names_its_only_sender(client):
    newsletter = make_newsletter(60)
    file_messages(client, newsletter[:58], "home/Reading")
    triage = Triage(client)
    ids = triage.add_messages(newsletter[58:])
    expected = [(ids, "home/Reading", "sender", "Garden Weekly")]
    assert summarize_groups(triage.request_groups()) == expected


def test_the_name_of_a_special_folder_is_not_proposed(client):
    triage = Triage(client)
    triage.add_messages(make_newsletter(6, "FILTERED OUT <news@band.example>"))
    [group] = triage.request_groups()
    assert (group["target"], group["name"], group["shared"]["text"]) == (None, None, "FILTERED OUT")


def count_waiting_mail(client, filed, folder="home/INBOX"):
    envelopes = list(map(make_protocol_envelope, filed))
    reply = client.request("triage.waiting", folder=folder, envelopes=envelopes)
    return reply["source"] and (*reply["source"].values(), reply["count"])


def test_the_waiting_mail_of_a_list_or_sender_is_counted_without_the_filed_mail(client):
    newsletter, chess = make_newsletter(20), make_list_mail("chess", 30)
    file_messages(client, newsletter + chess, "home/INBOX")
    assert count_waiting_mail(client, chess[:1]) == ("list", "chess@lists.example", 29)
    assert count_waiting_mail(client, newsletter[:2]) == ("sender", "news@garden.example", 18)
    assert count_waiting_mail(client, [newsletter[0], chess[0]]) is None
    assert count_waiting_mail(client, newsletter[:1], "home/Trash") is None


def test_a_list_without_discussions_is_recognised_by_the_filed_messages_list_id(client):
    filed, *waiting = make_list_mail("chess", 12)[::3]
    file_messages(client, waiting, "home/INBOX")
    mail = {"envelope": make_protocol_envelope(filed), "raw": "List-Id: <chess.lists.example>\n"}
    mail["raw"] += "To: chess@lists.example\n\nHi"
    client.request("suggest.each", items=[{"mail": mail}])
    assert count_waiting_mail(client, [filed]) == ("list", "chess@lists.example", 3)
