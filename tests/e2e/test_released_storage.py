"""The add-on's storage from earlier releases is migrated, and its queued requests are delivered.

Each fixture is the `storage.local` that a release wrote for synthetic mail like that below.

- 0.1.0 (commit 42d3ace): a move from Ann's account to Ben's, the emptying of Old, two changed
  settings, and a tag on "rent" that was set while the host was unavailable.
- 0.2.0 (commit 17db77c): three changed settings. Then, without a host: "mooring" was filed from
  Ann's account to Ben's, "lease" was filed to Tax and undone, "refund" was filed to Tax, Tax was
  renamed to Taxes, a tag was deleted, Old was emptied, and "rent" was tagged. So its outbox has
  every request type that this release queued.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from synced import get_first_suggestion, get_learned_counts, make_messages, wait_until_idle

from harness.locations import ADDON_ID
from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Tagger

SETTING_KEYS = ("excludedFolders", "pinnedFolders", "threshold")


@pytest.fixture(scope="module")
def thunderbird(launch_shared, dovecot):
    ann, ben = dovecot.get_user("ann"), dovecot.get_user("ben")
    ann.add_messages({"INBOX": make_messages("boat", 1), "Old": []})
    ben.add_messages({"Boats": make_messages("boat", 2, 5)})
    # The outbox identifies this message by a digest of its headers.
    rent = build_message(
        "rent", date=datetime(2025, 2, 3, tzinfo=UTC), headers={"Message-ID": "<rent@example.com>"}
    )
    local = {"Inbox": [rent], "Skipped": make_messages("skip", 2)}
    thunderbird = launch_shared(local=local, imap=[ann, ben])
    wait_until_idle(thunderbird)
    assert get_first_suggestion(thunderbird, "ann:Inbox", "boat 1") != "account3://Boats"
    return thunderbird


def send_request(thunderbird, request_type):
    return thunderbird.evaluate_in_addon("sendHostRequest(type, {})", type=request_type)


def reload_addon(thunderbird):
    set_enabled = "await (await AddonManager.getAddonByID(id))[method]()"
    thunderbird.run_in_chrome(set_enabled, id=ADDON_ID, method="disable")
    wait_until(lambda: not thunderbird.find_host_process(), "the host to exit")
    thunderbird.run_in_chrome(set_enabled, id=ADDON_ID, method="enable")
    thunderbird.wait_for_addon()


def upgrade_from(thunderbird, version):
    """Start the add-on twice on the storage of `version`, and check what both fixtures share."""
    stored = json.loads((Path(__file__).parent / f"released/storage-{version}.json").read_text())
    thunderbird.background.run_script(
        "await messenger.storage.local.clear(); await messenger.storage.local.set(stored)",
        stored=stored,
    )
    for _ in range(2):
        reload_addon(thunderbird)
        assert thunderbird.wait_for_scan()["waiting"] == []
        routes = send_request(thunderbird, "routes.list")["routes"]
        assert routes == [{"from": "account2", "to": "account3", "count": 1}]

    assert send_request(thunderbird, "flags.list")["emptied"] == ["account2://Old"]
    assert get_first_suggestion(thunderbird, "ann:Inbox", "boat 1") == "account3://Boats"
    assert "account1://Skipped" not in get_learned_counts(thunderbird)
    store_directory = thunderbird.data_directory / "profiles" / stored["profileId"]
    with Tagger(store_directory, readonly=True) as tagger:
        assert tagger.tags() == {"$label1": 1}

    unchanged_keys = {*SETTING_KEYS, "profileId", "unfinished"} & stored.keys()
    expected = {key: stored[key] for key in unchanged_keys}
    expected |= {"version": 3, "outbox": [], "welcomed": True}
    read_storage = """const { folderPolicies, ...values } = await messenger.storage.local.get();
        return values"""
    wait_for_value(lambda: thunderbird.background.run_script(read_storage), expected)
    assert not thunderbird.get_page("welcome").is_open()


def test_settings_routes_flags_and_queued_feedback_of_0_1_0_survive_the_upgrade(thunderbird):
    upgrade_from(thunderbird, "0.1.0")


def test_settings_and_every_queued_request_of_0_2_0_survive_the_upgrade(thunderbird):
    upgrade_from(thunderbird, "0.2.0")
    entries = send_request(thunderbird, "history.list")["filings"]
    assert [(entry["moves"][0]["to"], entry["undone"]) for entry in entries] == [
        ("account1://Taxes", False),
        ("account1://Taxes", True),
        ("account3://Boats", False),
    ]
