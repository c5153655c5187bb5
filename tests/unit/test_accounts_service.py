"""The host's decisions on folder roles, routes between accounts, and candidate folders."""

import pytest
from service_client import (
    ServiceClient,
    make_full_mail,
)

# By path: the `specialUse` flags, and the expected role if it is not "filed".
FOLDERS = {
    "Posteingang": (["inbox"], "inbox"),
    "Posteingang/Project": ([], None),
    "Posteingang/Sent Messages": ([], "sent"),
    "Out": (["sent"], "sent"),
    "Later": (["drafts", "templates"], "unsent"),
    "Rubbish": (["trash"], "trash"),
    "Rubbish/Old": ([], "trash"),
    "Rubbish/Old/Archives": (["archives"], "trash"),
    "Deleted Messages": ([], "trash"),
    "Deleted Messages/Kept": (["archives"], "trash"),
    "Spam": ([], "junk"),
    "Attic": (["archives"], "archive"),
    "Attic/2024": (["archives"], "archive"),
    "Attic/2024/2024-05": ([], "archive"),
    "Attic/Receipts": (["archives"], None),
    "Attic/Receipts/2023": (["archives"], None),
    "[Gmail]": ([], "view"),
    "[Gmail]/Wichtig": ([], "view"),
    "[Gmail]/Pob Neges": (["archives"], "all-mail"),
    "[Gmail]/All Mail": ([], "all-mail"),
    "[Gmail]/Bin Sbwriel": (["trash"], "trash"),
    "Shared": ([], None),
    "Shared/2024": ([], None),
    "Shared/Sent": ([], None),
}
ACCOUNT_TYPES = {"work": "imap", "home": "imap", "club": "pop3", "disk": "local"}


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    with ServiceClient() as client:
        yield client


def describe_folders(client, folders):
    accounts = [{"id": name, "type": account_type} for name, account_type in ACCOUNT_TYPES.items()]
    for number, folder in enumerate(folders):
        client.request("sync.update", to=folder["id"], mails=[make_full_mail(f"topic{number}")])
    return client.request("folders.describe", accounts=accounts, folders=folders)


@pytest.fixture
def described_client(client):
    describe_folders(
        client, [{"id": name, "account": name, "names": ["Mail"]} for name in ACCOUNT_TYPES]
    )
    return client


def get_candidates(client, *source_accounts, **fields):
    return set(
        client.suggest_folders(
            make_full_mail("new"), sourceAccounts=list(source_accounts), count=100, **fields
        )
    )


def count_route(client, delivery_id, source, target, count):
    return client.request(
        "routes.count", **{"from": source}, to=target, count=count, deliveryId=delivery_id
    )


def test_roles_come_from_flags_and_names_and_only_filed_folders_are_candidates(client):
    folders = [
        {"id": path, "account": "work", "names": path.split("/"), "specialUse": uses}
        | {"fileable": path != "Shared", "excluded": path == "Shared/2024"}
        for path, (uses, _) in FOLDERS.items()
    ]
    folders.append({"id": "other", "account": "disk", "names": ["Rubbish", "Old"]})
    policies = describe_folders(client, folders)["policies"]
    roles = {path: policy["role"] for path, policy in policies.items() if policy["role"] != "filed"}
    assert roles == {path: role for path, (_, role) in FOLDERS.items() if role}
    expected = {
        "Posteingang/Project",
        "Attic/Receipts",
        "Attic/Receipts/2023",
        "Shared/Sent",
        "other",
    }
    assert get_candidates(client, "work") == expected


def test_another_server_is_allowed_only_after_mail_was_moved_there(described_client):
    assert get_candidates(described_client, "work") == {"work", "disk"}
    count_route(described_client, "a", "work", "home", 2)
    assert get_candidates(described_client, "work") == {"work", "home", "disk"}
    assert (
        get_candidates(described_client, "home")
        == get_candidates(described_client, "work", "home")
        == {"home", "disk"}
    )
    assert (
        get_candidates(described_client, "work", "club")
        == get_candidates(described_client)
        == {"disk"}
    )
    assert set(described_client.suggest_folders(make_full_mail("new"), count=100)) == set(
        ACCOUNT_TYPES
    )


def test_a_route_counts_each_delivery_once_and_can_be_undone_or_cleared(described_client):
    for delivery_id, count in [("a", 2), ("a", 2), ("b", -1)]:
        count_route(described_client, delivery_id, "work", "home", count)
    assert described_client.request("routes.list")["routes"] == [
        {"from": "work", "to": "home", "count": 1}
    ]
    count_route(described_client, "c", "work", "home", -5)
    assert get_candidates(described_client, "work") == {"work", "disk"}
    count_route(described_client, "d", "work", "home", 1)
    assert "home" in get_candidates(described_client, "work")
    described_client.request("routes.clear", **{"from": "work"}, to="home")
    assert described_client.request("routes.list")["routes"] == []


def test_routes_and_flags_survive_relearning_and_restarts(client):
    count_route(client, "a", "work", "home", 1)
    for kind, name, enabled in [
        ("unloaded", "A", True),
        ("emptied", "A", True),
        ("unloaded", "A", False),
    ] * 2:
        client.request("flags.set", kind=kind, name=name, enabled=enabled)
    client.request("store.clear")
    client.open_store()
    flags = client.request("flags.list")
    assert {kind: names for kind, names in flags.items() if names} == {"emptied": ["A"]}
    assert len(client.request("routes.list")["routes"]) == 1


def test_the_reply_has_the_current_folder_probability_at_any_rank(described_client):
    def suggest(**fields):
        return described_client.request(
            "suggest.together", mails=[make_full_mail("topic0", 2)], anyAccount=True, **fields
        )

    for suggestion in suggest(count=4)["suggestions"]:
        assert (
            suggest(count=1, currentFolder=suggestion["folder"])["currentFolderProbability"]
            == suggestion["probability"]
            > 0
        )
    assert suggest(currentFolder="Inbox")["currentFolderProbability"] == 0


def test_policies_determine_which_folders_are_training_data(client):
    folders = [
        {"id": path, "account": "work", "names": path.split("/"), "specialUse": uses}
        for path, (uses, _) in FOLDERS.items()
    ]
    policies = client.request("folders.describe", accounts=[], folders=folders)["policies"]

    def find_paths(flag):
        return {path for path, policy in policies.items() if policy[flag]}

    # Thunderbird flags these as archives, so the add-on needs the host's decision on them.
    suggestible_paths = {"Attic/Receipts", "Attic/Receipts/2023"}
    tag_sources = suggestible_paths | {"Posteingang", "Attic", "Attic/2024", "Attic/2024/2024-05"}
    trashes = {"Rubbish", "Deleted Messages", "[Gmail]/Bin Sbwriel"}
    all_mail_paths = {"[Gmail]/Pob Neges", "[Gmail]/All Mail"}
    assert find_paths("isSuggestible") == suggestible_paths
    assert find_paths("isTagSource") == tag_sources
    assert find_paths("isSynced") == tag_sources | trashes | all_mail_paths


def test_each_reply_that_can_change_the_allowed_accounts_has_them(client):
    without_routes = {name: sorted({name, "disk"}) for name in ACCOUNT_TYPES}
    with_route = without_routes | {"work": ["disk", "home", "work"]}
    assert describe_folders(client, [])["allowedAccounts"] == without_routes
    assert count_route(client, "a", "work", "home", 1)["allowedAccounts"] == with_route
    client.open_store()
    assert describe_folders(client, [])["allowedAccounts"] == with_route
    reply = client.request("routes.clear", **{"from": "work"}, to="home")
    assert reply["allowedAccounts"] == without_routes
