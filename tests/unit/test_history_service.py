"""The history of filings that the host stores for the add-on."""

import json

import pytest
from service_client import (
    ServiceClient,
)

from swiftfile.service.handlers import history
from swiftfile.service.loop import MAX_REPLY_BYTES
from swiftfile.store import filing_history
from swiftfile.store.database import open_database
from swiftfile.store.feedback import SCHEMA, FeedbackStore
from swiftfile.store.filing_history import MAX_HISTORY_ENTRIES, MAX_MOVES_PER_ENTRY
from swiftfile.store.schema import Schema


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    with ServiceClient() as client:
        yield client


def make_move(number=0, source="a://Inbox", target="a://Tax"):
    fields = {"date": 1_700_000_000_000 + number, "digest": f"{number:064x}", "size": 900}
    return fields | {"from": source, "to": target, "copy": False, "unread": bool(number % 2)}


def strip_state(moves):
    """Return `moves` without the fields that the host adds."""
    return [{key: move[key] for key in make_move()} for move in moves]


def get_moves(client, name):
    return strip_state(client.request("history.get", name=name)["moves"])


def list_names(client, **fields):
    return [entry["name"] for entry in client.request("history.list", **fields)["filings"]]


def test_entries_are_listed_newest_first_and_survive_relearning(client):
    moves = [make_move(number) for number in range(5)]
    client.request("history.replace", name="late", time=2, moves=moves[:1])
    client.request("history.replace", name="early", time=1, moves=moves[:1])
    client.request("history.replace", name="late", time=2, moves=moves)
    client.request("history.markUndone", name="early")
    client.request("store.clear")
    client.open_store()
    entries = client.request("history.list")["filings"]
    summaries = [[entry[key] for key in ("name", "time", "count", "undone")] for entry in entries]
    assert json.dumps(summaries) == json.dumps([["late", 2, 5, False], ["early", 1, 1, True]])
    assert [strip_state(entry["moves"]) for entry in entries] == [moves[:3], moves[:1]]
    assert get_moves(client, "late") == moves


def test_the_oldest_entry_is_evicted(client):
    for time in range(MAX_HISTORY_ENTRIES + 1):
        client.request("history.replace", name=str(time), time=time, moves=[make_move(time)])
    names = [filing["name"] for filing in client.request("history.list")["filings"]]
    assert names == [str(time) for time in range(MAX_HISTORY_ENTRIES, 0, -1)]
    assert get_moves(client, "0") == []


def test_a_large_filing_is_truncated_and_paginated_below_the_reply_limit(client):
    moves = [
        make_move(number, target="a://請求書/二〇二四年")
        for number in range(MAX_MOVES_PER_ENTRY + 1)
    ]
    client.request("history.replace", name="huge", time=1, moves=moves)
    assert client.request("history.list")["filings"][0]["count"] == MAX_MOVES_PER_ENTRY + 1
    start, received_moves = 0, []
    while start is not None:
        page = client.request("history.get", name="huge", start=start)
        assert len(json.dumps(page)) < MAX_REPLY_BYTES
        start, received_moves = page["next"], received_moves + strip_state(page["moves"])
    assert received_moves == moves[:MAX_MOVES_PER_ENTRY]


def test_a_rename_applies_to_subfolders_but_not_to_similar_names(client):
    folder_ids = ["a://Ü_%", "a://Ü_%/24", "a://Ü_%i", "a://Üab", "a://ü_%"]
    client.request(
        "history.replace",
        name="a",
        time=1,
        moves=[make_move(0, folder, folder) for folder in folder_ids],
    )
    client.request("history.rename", **{"from": "a://Ü_%"}, to="b://T")
    assert get_moves(client, "a") == [
        make_move(0, folder, folder) for folder in ["b://T", "b://T/24", *folder_ids[2:]]
    ]


def test_batches_are_appended_by_start_index_and_a_repeated_batch_is_stored_once(client):
    moves = [make_move(number) for number in range(6)]
    for start in (0, 2, 2, 4):
        client.request("history.replace", name="a", time=1, start=start, moves=moves[start:][:2])
        client.open_store()
        assert get_moves(client, "a") == moves[: start + 2]
    assert client.request("history.list")["filings"][0]["count"] == 6


def test_a_missing_batch_does_not_repeat_moves_across_pages(client, monkeypatch):
    monkeypatch.setattr(history, "MAX_PAGE_BYTES", 1)
    client.request("history.replace", name="a", time=1, start=5, moves=[make_move(5), make_move(6)])
    first_page = client.request("history.get", name="a")
    second_page = client.request("history.get", name="a", start=first_page["next"])
    moves = first_page["moves"] + second_page["moves"]
    assert strip_state(moves) == [make_move(5), make_move(6)]
    assert [move["position"] for move in moves] == [5, 6]
    assert second_page["next"] is None


def test_a_replaced_entry_keeps_its_time_and_position(client):
    client.request("history.replace", name="old", time=1, moves=[make_move(0), make_move(1)])
    client.request("history.replace", name="new", time=2, moves=[make_move(2)])
    client.request("history.replace", name="old", time=3, moves=[make_move(1)])
    entries = client.request("history.list")["filings"]
    assert [(entry["name"], entry["time"]) for entry in entries] == [("new", 2), ("old", 1)]
    assert get_moves(client, "old") == [make_move(1)]


def test_an_entry_counts_its_moves_by_target_and_marks_single_ones_as_undone(client):
    targets = ["a://A", "a://B", "a://B", *(f"a://{number}" for number in range(5))]
    moves = [make_move(number, target=target) for number, target in enumerate(targets)]
    client.request("history.replace", name="a", time=1, moves=moves)
    client.request("history.markUndone", name="a", positions=[1, 3, 99])
    [entry] = client.request("history.list")["filings"]
    assert (entry["undone"], entry["undoneCount"], entry["targetCount"]) == (False, 2, 7)
    assert len(entry["targets"]) == history.PREVIEW_TARGET_COUNT
    assert entry["targets"][0] == {"id": "a://B", "count": 2}
    stored_moves = client.request("history.get", name="a")["moves"]
    assert [move["position"] for move in stored_moves if move["undone"]] == [1, 3]


def test_automatic_filings_evict_only_each_other(client, monkeypatch):
    monkeypatch.setattr(filing_history, "MAX_HISTORY_ENTRIES", 1)
    monkeypatch.setattr(filing_history, "MAX_AUTOMATIC_ENTRIES", 2)
    client.request("history.replace", name="own", time=1, moves=[make_move()])
    for time in (2, 3, 4):
        client.request(
            "history.replace", name=f"{time}", time=time, ruleId="r", moves=[make_move()]
        )
    assert list_names(client) == ["4", "3", "own"]
    assert list_names(client, origin="user") == ["own"]
    assert list_names(client, origin="rule") == ["4", "3"]
    page = client.request("history.list", start=1, limit=1)
    assert ([entry["ruleId"] for entry in page["filings"]], page["next"]) == (["r"], 2)


def test_unseen_filings_are_the_automatic_moves_that_were_not_marked_as_seen(client):
    def append_moves(start, *targets):
        moves = [make_move(target=target) for target in targets]
        client.request(
            "history.replace", name="a", time=start, start=start, ruleId="r", moves=moves
        )

    client.request("history.replace", name="own", time=1, moves=[make_move()])
    append_moves(0, "a://A", "a://B", "a://B")
    client.request("history.markUndone", name="a", positions=[0])
    unseen = client.request("history.unseen")
    assert (unseen["count"], unseen["targets"]) == (2, [{"id": "a://B", "count": 2}])
    append_moves(3, "a://C")
    client.request("history.markSeen", entries=unseen["entries"])
    client.open_store()
    assert client.request("history.unseen")["targets"] == [{"id": "a://C", "count": 1}]
    assert list_names(client) == ["a", "own"]


def test_the_migration_marks_every_move_of_an_undone_entry(tmp_path):
    database = open_database(tmp_path / FeedbackStore.FILE, Schema(*SCHEMA.migrations[:3]))
    for entry_id, undone in ((1, False), (2, True)):
        entry = (entry_id, f"entry {entry_id}", entry_id, 1, undone)
        database.execute("INSERT INTO recent_filings VALUES (?, ?, ?, ?, ?)", entry)
        database.execute("INSERT INTO moves VALUES (?, 0, 1, 'd', 9, 'a', 'b', 0, 0)", [entry_id])
    database.close()
    store = FeedbackStore(tmp_path)
    entries = store.filing_history.list_entries("user")
    move_lists = [store.filing_history.load_moves(entry.name) for entry in entries]
    store.close()
    assert [entry.name for entry in entries] == ["entry 2", "entry 1"]
    assert [move.undone for [move] in move_lists] == [True, False]
