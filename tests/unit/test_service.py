"""The host's requests and replies, without Thunderbird."""

import json
import re
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from service_client import (
    HELLO_REQUEST,
    ServiceClient,
    make_envelope_mail,
    make_full_mail,
    make_training_reply,
)

from swiftfile import Filer, Tagger
from swiftfile.service import documents
from swiftfile.service.handlers import list_handlers, suggest
from swiftfile.service.loop import MAX_REQUEST_BYTES
from swiftfile.service.protocol import PROTOCOL_VERSION
from swiftfile.store import records
from swiftfile.store.feedback import FeedbackStore

SECRET = "confidential"
ACCOUNTS = [{"id": "work", "type": "imap"}, {"id": "home", "type": "imap"}]
FOLDERS = [
    {"id": "work://Plans", "account": "work", "names": ["Plans"]},
    {"id": "work://Trips", "account": "work", "names": ["Trips"]},
    {"id": "home://Taxes", "account": "home", "names": ["Taxes"]},
]


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))


@pytest.fixture
def client():
    with ServiceClient() as client:
        client.request("folders.describe", accounts=ACCOUNTS, folders=FOLDERS)
        for folder in FOLDERS:
            client.update_messages(
                [make_full_mail(folder["names"][0].lower())], target=folder["id"]
            )
        yield client


def test_hello_reports_which_side_is_out_of_date():
    assert (
        ServiceClient().request("hello", protocol=PROTOCOL_VERSION)["protocol"] == PROTOCOL_VERSION
    )
    assert ServiceClient().get_error_code("hello", protocol=PROTOCOL_VERSION + 1) == "update-host"
    assert ServiceClient().get_error_code("hello", protocol=PROTOCOL_VERSION - 1) == "update-addon"
    assert ServiceClient().get_error_code("folders.counts") == "no-session"
    assert (
        ServiceClient().get_error_code("hello", protocol=PROTOCOL_VERSION, profile="../other")
        == "bad-request"
    )


def test_suggestions_are_limited_to_allowed_accounts_and_omit_the_current_folder(client):
    assert client.suggest_folders(make_full_mail("taxes", 2))[0] == "home://Taxes"
    assert "home://Taxes" not in client.suggest_folders(
        make_full_mail("taxes", 2), sourceAccounts=["work"]
    )
    assert (
        len(
            client.suggest_folders(
                make_full_mail("taxes", 2), currentFolder="home://Taxes", count=2
            )
        )
        == 2
    )
    assert "home://Taxes" not in client.suggest_folders(
        make_full_mail("taxes", 2), currentFolder="home://Taxes"
    )
    assert client.request(
        "suggest.together", mails=[make_full_mail("taxes")], sourceAccounts=["other"]
    )["empty"]


def test_suggest_each_returns_a_ranking_per_message(client):
    items = [
        {"mail": make_full_mail(topic, 2), "sourceAccounts": ["work"], "count": 1}
        for topic in ("trips", "plans")
    ]
    rankings = client.request("suggest.each", items=items)["suggestions"]
    folders = [[suggestion["folder"] for suggestion in ranking] for ranking in rankings]
    assert folders == [["work://Trips"], ["work://Plans"]]


def test_bodies_are_requested_only_for_unknown_messages(client):
    client.suggest_folders(make_full_mail("shown"))
    mails = [
        make_envelope_mail("plans"),
        make_envelope_mail("unknown"),
        make_envelope_mail("shown"),
        make_envelope_mail("huge") | {"large": True},
    ]
    assert client.request("sync.update", to="work://Trips", mails=mails)["missingBodyIndexes"] == [
        1
    ]
    assert client.get_folder_counts()["work://Trips"] == 4


def test_a_body_sent_for_triage_is_not_requested_again_for_filing(client):
    items = [
        {"mail": make_full_mail("trip", number), "sourceAccounts": ["work"]}
        for number in range(10, 1000)
    ]
    client.request("suggest.each", items=items)
    reply = client.request("sync.update", to="work://Trips", mails=[make_envelope_mail("trip", 10)])
    assert reply == make_training_reply([], 1)


def test_the_document_cache_evicts_the_oldest_documents(client, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CACHED_TERMS", 1000)
    client.open_store()
    for number in range(100):
        client.suggest_folders(make_full_mail("shown", number))
    client.suggest_folders(
        make_full_mail("huge") | {"raw": "\n" + " ".join(f"w{n}x" for n in range(2000))}
    )
    mails = [make_envelope_mail("shown", number) for number in range(100)]
    indexes = client.request("sync.update", to="work://Trips", mails=mails)["missingBodyIndexes"]
    assert 1 < len(indexes) < 100 and indexes == list(range(len(indexes)))


def test_a_move_is_idempotent(client):
    for _ in range(2):
        fields = {
            "from": "work://Plans",
            "to": "work://Trips",
            "mails": [make_envelope_mail("plans")],
        }
        assert client.request("sync.update", **fields)["missingBodyIndexes"] == []
        assert client.get_folder_counts() == {"work://Trips": 2, "home://Taxes": 1}


@pytest.mark.parametrize(("complete", "expected_count"), [(True, 1), (False, 2)])
def test_only_a_complete_folder_sync_removes_unlisted_messages(client, complete, expected_count):
    client.request("sync.begin", folder="work://Plans")
    client.request("sync.update", to="work://Plans", mails=[make_full_mail("plans", 2)] * 2)
    assert (
        client.request("sync.finish", folder="work://Plans", complete=complete)["distinctCount"]
        == 1
    )
    assert client.get_folder_counts()["work://Plans"] == expected_count


def test_the_tag_scan_requests_a_body_again_only_if_the_tags_changed(client):
    def scan_tag(mail, tag):
        return client.request("tagscan.observe", mails=[mail | {"tags": [tag]}])[
            "missingBodyIndexes"
        ]

    assert scan_tag(make_envelope_mail("inbox"), "todo") == [0]
    assert scan_tag(make_full_mail("inbox"), "todo") == []
    client.open_store()
    assert scan_tag(make_envelope_mail("inbox"), "todo") == []
    assert scan_tag(make_envelope_mail("inbox"), "done") == [0]


@pytest.mark.parametrize("file_name", [Filer.FILE, Tagger.FILE, FeedbackStore.FILE])
def test_only_the_corrupt_file_is_quarantined(client, file_name):
    client.add_tag(make_full_mail("plans"), "todo")
    client.close()
    (client.store_directory / file_name).write_bytes(b"garbage" * 1000)

    assert [client.open_store(), client.open_store()] == ["store-damaged", None]
    assert (client.store_directory / f"{file_name}.damaged").read_bytes() == b"garbage" * 1000
    assert len(client.get_folder_counts()) == (0 if file_name == Filer.FILE else 3)
    with Tagger(client.store_directory, readonly=True) as tagger:
        assert tagger.tags() == {"todo": 1}


def test_a_corrupt_entry_that_is_detected_late_quarantines_only_its_model(client):
    client.add_tag(make_full_mail("plans"), "todo")
    client.request(
        "sync.update", to="work://Plans", mails=[make_full_mail("plans", n) for n in range(400)]
    )
    client.close()
    with closing(sqlite3.connect(client.store_directory / Filer.FILE)) as database, database:
        database.execute("UPDATE entries SET record = x'00'")

    assert client.open_store() is None
    assert (
        client.get_error_code("sync.update", to="work://Trips", mails=[make_envelope_mail("plans")])
        == "store-damaged"
    )
    assert client.open_store() is None
    assert client.get_folder_counts() == {}
    assert [path.name for path in client.store_directory.glob("*.damaged")] == [
        f"{Filer.FILE}.damaged"
    ]


def test_a_corrupt_tag_scan_store_does_not_affect_the_models(client):
    client.close()
    (client.store_directory / "scanned.sqlite").write_bytes(b"garbage" * 1000)
    (client.store_directory / "folders.lock").write_bytes(b"garbage" * 1000)
    assert [client.open_store(), client.open_store()] == ["store-damaged", None]
    assert len(client.get_folder_counts()) == 3


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("SELECT syntax of a later SQLite", "syntax error"),
        ("INSERT INTO marks VALUES (NULL, NULL)", "constraint failed"),
    ],
)
def test_an_sql_error_is_reported_with_its_cause_and_loses_no_data(
    client, monkeypatch, statement, cause
):
    monkeypatch.setattr(FeedbackStore, "count_totals", lambda store: store._execute(statement))
    error = client.send("statistics.summary")["error"]
    assert error["code"] == "store-error"
    assert cause in error["message"] and "damaged" not in error["message"]
    assert client.open_store() is None
    assert len(client.get_folder_counts()) == 3


def test_nothing_is_quarantined_if_all_files_pass_verification(client, monkeypatch):
    monkeypatch.setattr(
        FeedbackStore, "count_totals", lambda store: records.unpack_record(b"misread")
    )
    assert client.get_error_code("statistics.summary") == "store-error"
    assert client.open_store() is None
    assert len(client.get_folder_counts()) == 3


@pytest.mark.parametrize("file_name", [Filer.FILE, Tagger.FILE, FeedbackStore.FILE])
def test_a_store_from_a_newer_release_is_rejected_and_not_modified(client, file_name):
    client.close()
    with closing(sqlite3.connect(client.store_directory / file_name)) as database:
        database.execute("PRAGMA user_version = 99")
    original_files = {path: path.read_bytes() for path in client.store_directory.iterdir()}
    assert client.open_store() == "store-too-new"
    assert {path: path.read_bytes() for path in client.store_directory.iterdir()} == original_files


def test_an_internal_error_is_reported_without_mail_text(client, monkeypatch, capsys):
    def raise_key_error(session, request: suggest.SuggestForSelectionRequest):
        raise KeyError(request.mails[0].envelope["subject"])

    monkeypatch.setitem(suggest.HANDLERS, "together", raise_key_error)
    reply = client.send("suggest.together", mails=[make_full_mail(SECRET)])
    assert reply["error"]["code"] == "internal"
    log = capsys.readouterr().err
    assert "KeyError" in log
    assert SECRET not in log + json.dumps(reply)


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": SECRET},
        {"kind": f"a - at {SECRET}"},
        {"policy": SECRET},
        {"threshold": SECRET},
        {"mail": make_full_mail(f"{SECRET}日")},
    ],
)
def test_a_validation_error_does_not_quote_the_request(client, fields):
    valid_fields = {
        "deliveryId": "a",
        "mail": make_full_mail("plans"),
        "kind": "tag-added",
        "tag": "a",
    }
    error = client.send("reading.event", **valid_fields | fields)["error"]
    assert error["code"] == "bad-request"
    assert SECRET not in error["message"]


def test_lone_surrogates_and_null_fields_are_accepted(client):
    mail = {"envelope": {"subject": "cut \ud83d", "to": ["\udc00"], "cc": None}, "large": True}
    client.request("sync.update", to="work://\ud83d", mails=[mail | {"raw": None, "\ud83d": 1}])
    client.add_tag(mail, "\ud83d")
    assert client.get_folder_counts()["work://?"] == 1
    assert client.request("statistics.summary")["clicks"]["tags"] == 1


FIELD_NAMES = (
    "mails mail envelope raw items sourceAccounts count to from folder folders complete tags "
    "date subject"
)
REQUEST_TYPES = (
    "suggest.together suggest.each sync.update sync.delete sync.begin sync.finish "
    "folders.describe folders.counts folders.rename folders.drop "
    "tagscan.observe os.system sync.nothing"
)


def build_json_object_strategy(values):
    return st.dictionaries(st.sampled_from(FIELD_NAMES.split()), values, max_size=5)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | build_json_object_strategy(inner),
    max_leaves=6,
)


def test_an_invalid_request_gets_an_error_and_the_session_stays_usable(client):
    @given(
        st.sampled_from(REQUEST_TYPES.split()),
        build_json_object_strategy(JSON_VALUES | st.just([make_full_mail("plans")])),
    )
    def send_request(request_type, fields):
        code = client.send(request_type, **fields).get("error", {}).get("code")
        assert code in (None, "bad-request", "unknown-request")

    send_request()
    assert client.get_folder_counts()


def run_host(*payloads):
    framed = b"".join(struct.pack("@I", len(payload)) + payload for payload in payloads)
    command = [sys.executable, "-c", "from swiftfile.service.loop import main; main()"]
    output = subprocess.run(command, input=framed, capture_output=True, check=True).stdout
    while output:
        (length,) = struct.unpack_from("@I", output)
        yield json.loads(output[4 : 4 + length])
        output = output[4 + length :]


def test_the_loop_replies_to_malformed_and_oversized_requests_in_order():
    oversized = b" " * (MAX_REQUEST_BYTES + 1)
    replies = run_host(
        b"{", b"\xff", b"[]", b"[" * 100_000, oversized, json.dumps(HELLO_REQUEST).encode()
    )
    codes = [reply.get("error", {}).get("code") for reply in replies]
    assert codes == [*["bad-request"] * 4, "too-large", None]


def test_an_oversized_reply_is_replaced_by_an_error():
    folder = {"id": "x" * 900, "account": "work", "names": ["x"]}
    requests = [
        HELLO_REQUEST,
        {"id": 1, "type": "folders.describe", "accounts": [], "folders": [folder]},
        {"id": 2, "type": "sync.update", "to": folder["id"], "mails": [make_full_mail("x")]},
        {
            "id": 3,
            "type": "suggest.each",
            "items": [{"mail": make_full_mail("x"), "sourceAccounts": ["work"]}] * 1200,
        },
    ]
    *_, last_reply = run_host(*(json.dumps(request).encode() for request in requests))
    assert (last_reply["id"], last_reply["error"]["code"]) == (3, "too-large")


def test_the_protocol_page_lists_exactly_the_served_request_types():
    request_types = set(list_handlers())
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+\.\w+)`", page, re.MULTILINE)) == request_types
