"""How the service learns trashing, archiving and the Inbox from Thunderbird's folders."""

import pytest
from service_client import (
    ServiceClient,
    make_envelope_mail,
    make_full_mail,
    make_training_reply,
)

from swiftfile import Document, Filer
from swiftfile.mail.envelope import compute_envelope_key
from swiftfile.model.ranking.metadata import EXPUNGED
from swiftfile.service.handlers import sync

FOLDERS = ("Inbox", "Trash", "Trash/Old", "Archives", "[Gmail]/All Mail", "Plans", "Trips")


class OutcomesClient(ServiceClient):
    def describe_folders(self, **overrides_by_path):
        folders = [
            {"id": path, "account": "a", "names": path.split("/")} | overrides_by_path.get(path, {})
            for path in FOLDERS
        ]
        self.request("folders.describe", accounts=[], folders=folders, addresses=["Me@Example.com"])

    def delete_messages(self, mails, source, chosen=False, **fields):
        mails = [mail | {"chosen": chosen} for mail in mails]
        return self.request("sync.delete", mails=mails, **{"from": source}, **fields)

    def sync_folder(self, folder, mails):
        self.request("sync.begin", folder=folder)
        self.update_messages(mails, target=folder)
        return self.request("sync.finish", folder=folder, complete=True)

    def suggest(self, *mails, **fields):
        return self.request("suggest.together", mails=list(mails), sourceAccounts=["a"], **fields)

    def count_deleted_keys(self):
        """Return the number of senders and lists with counts of permanently deleted mail."""
        with Filer(self.store_directory, readonly=True) as filer:
            return len(filer.keys(EXPUNGED))


def make_mails(topic, make_mail=make_full_mail):
    return [make_mail(topic, number) for number in range(12)]


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    with OutcomesClient() as client:
        client.describe_folders()
        for folder in ("Plans", "Trips"):
            client.update_messages(make_mails(folder.lower()), target=folder)
        yield client


@pytest.mark.parametrize(
    ("folder", "kind"),
    [("Trash", "trash"), ("Archives", "archive"), ("[Gmail]/All Mail", "archive")],
)
def test_an_outcome_has_reasons_and_is_not_listed_as_a_folder(client, folder, kind):
    client.update_messages(make_mails("offers"), "Inbox", folder, chosen=True)
    assert client.get_folder_counts() == {"Plans": 12, "Trips": 12, folder: 12}
    reply = client.suggest(make_full_mail("offers", 50), explain=True)
    assert reply["outcome"]["kind"] == kind
    assert reply["outcome"]["weak"] == (reply["outcome"]["probability"] < 0.5)
    assert ("sender", 12) in [
        (reason["kind"], reason["count"]) for reason in reply["outcome"]["reasons"]
    ]
    assert {(entry["folder"], entry["weak"]) for entry in reply["suggestions"]} == {
        ("Plans", True),
        ("Trips", True),
    }
    assert (
        client.suggest(make_full_mail("offers", 50), make_full_mail("offers", 51))["outcome"][
            "kind"
        ]
        == kind
    )

    reply_in_folder = client.suggest(make_full_mail("offers", 50), currentFolder=folder)
    assert (reply_in_folder["outcome"], reply_in_folder["currentFolderProbability"]) == (
        None,
        reply["outcome"]["probability"],
    )
    items = [
        {"mail": make_full_mail(topic, 50), "sourceAccounts": ["a"]}
        for topic in ("plans", "offers")
    ]
    outcomes = client.request("suggest.each", items=items)["outcomes"]
    assert [outcome and outcome["kind"] for outcome in outcomes] == [None, kind]


@pytest.mark.parametrize("scenario", ["reported", "found empty", "dropped", "shift+delete"])
def test_permanently_deleted_mail_is_still_counted(client, scenario):
    client.update_messages(
        make_mails("offers"), target="Inbox" if scenario == "shift+delete" else "Trash"
    )
    if scenario == "reported":
        client.delete_messages(make_mails("offers", make_envelope_mail), "Trash")
    elif scenario == "found empty":
        client.sync_folder("Trash", [])
    elif scenario == "dropped":
        client.request("folders.drop", folders=["Trash"])
    else:
        client.delete_messages(make_mails("offers", make_envelope_mail), "Inbox", chosen=True)
    assert client.get_folder_counts() == {"Plans": 12, "Trips": 12}
    assert client.update_messages([make_envelope_mail("offers")], target="Plans")[
        "missingBodyIndexes"
    ] == [0]
    client.request("store.clear")
    assert client.count_deleted_keys()


def test_a_repeated_deletion_counts_once_and_needs_no_body(client):
    replies = [
        client.delete_messages([make_envelope_mail("new")], "Inbox", chosen=True, deliveryId="a")
        for _ in range(2)
    ]
    assert replies == [make_training_reply([], 1), make_training_reply([], 0)]
    assert client.count_deleted_keys()


@pytest.mark.parametrize("scenario", ["restored", "restored elsewhere", "excluded", "not chosen"])
def test_mail_that_was_not_permanently_deleted_leaves_no_counts(client, scenario):
    client.update_messages([make_full_mail("offers")], target="Trash", chosen=True)
    if scenario == "restored":
        client.update_messages([make_envelope_mail("offers")], "Trash", "Inbox", chosen=True)
    elif scenario == "restored elsewhere":
        client.sync_folder("Inbox", [make_envelope_mail("offers")])
    elif scenario == "excluded":
        client.describe_folders(Trash={"excluded": True})
        client.request("folders.drop", folders=["Trash"])
    else:
        client.update_messages([make_envelope_mail("offers")], "Trash", "Plans")
        client.delete_messages([make_envelope_mail("offers")], "Plans")
    assert "Trash" not in client.get_folder_counts()
    assert not client.count_deleted_keys()


@pytest.mark.parametrize("folder", ["Trash", "[Gmail]/All Mail"])
def test_incidental_copies_and_sent_mail_train_no_outcome_in_either_order(client, folder):
    client.update_messages([make_full_mail("waiting")], target="Inbox")
    mails = [
        make_envelope_mail("plans"),
        make_envelope_mail("waiting"),
        make_envelope_mail("me"),
        make_envelope_mail("other"),
    ]
    assert client.update_messages(mails, target=folder) == make_training_reply([3], 0)
    client.update_messages([make_full_mail("other")], target=folder)
    assert client.get_folder_counts()[folder] == 1
    assert (
        client.update_messages([make_envelope_mail("other")], target="Trips")["missingBodyIndexes"]
        == []
    )
    assert folder not in client.get_folder_counts()


def test_mail_that_was_learned_from_its_envelope_is_filed_with_its_body(client):
    displayed_mail, undisplayed_mail = make_full_mail("new", 1), make_full_mail("new", 2)
    client.update_messages(
        [make_envelope_mail("new", number) | {"large": True} for number in (1, 2)], target="Inbox"
    )
    client.suggest(displayed_mail)
    assert client.update_messages(
        [make_envelope_mail("new", 1), make_envelope_mail("new", 2)], "Inbox", "Plans"
    )["missingBodyIndexes"] == [1]
    client.update_messages([undisplayed_mail], "Inbox", "Plans")
    with Filer(client.store_directory, readonly=True) as filer:
        for mail in (displayed_mail, undisplayed_mail):
            assert len(filer.document(compute_envelope_key(mail["envelope"]))) == len(
                Document.of(mail["raw"].encode())
            )


@pytest.mark.parametrize("scenario", ["backfilled", "opened", "listed again"])
def test_backfilling_provisional_mail_gives_exact_counts(client, scenario):
    def load_centroids():
        with Filer(client.store_directory, readonly=True) as filer:
            return filer.centroids()

    for folder in ("Plans", "Trips"):
        reply = client.update_messages(
            make_mails("new", make_envelope_mail), target=folder, provisional=True
        )
        assert reply == make_training_reply(list(range(12)), 12)
    assert client.update_messages(
        [make_envelope_mail("new")], target="Plans"
    ) == make_training_reply([0], 0)

    if scenario == "backfilled":
        assert client.request(
            "sync.backfill", mails=[*make_mails("new"), make_full_mail("unknown")]
        ) == {"changedCount": 12}
    elif scenario == "opened":
        client.suggest(*make_mails("new"))
        client.request("store.checkpoint")
    else:
        assert client.update_messages(make_mails("new"), target="Plans") == make_training_reply(
            [], 12
        )
    assert client.update_messages(
        make_mails("new", make_envelope_mail), target="Trips"
    ) == make_training_reply([], 0)
    backfilled_centroids = load_centroids()
    client.request("store.clear")
    for folder in ("Plans", "Trips"):
        client.update_messages(make_mails(folder.lower()) + make_mails("new"), target=folder)
    assert backfilled_centroids == load_centroids()


def test_a_folder_that_is_moved_to_the_trash_does_not_train_trashing(client):
    client.request("folders.rename", folders=[{"from": "Plans", "to": "Trash/Old"}])
    client.describe_folders(Trips={"specialUse": ["trash"]})
    assert client.get_folder_counts() == {}
    assert not client.count_deleted_keys()


def test_learned_mail_is_relabeled_after_a_change_of_role_or_name(client):
    client.describe_folders(Plans={"specialUse": ["archives"]})
    assert client.suggest(make_full_mail("plans", 50))["outcome"]["kind"] == "archive"
    client.request("folders.rename", folders=[{"from": "Plans", "to": "Attic"}])
    assert client.get_folder_counts() == {"Attic": 12, "Trips": 12}
    assert client.suggest(make_full_mail("plans", 50))["outcome"]["kind"] == "archive"
    client.describe_folders(Plans={"id": "Attic"})
    assert client.suggest(make_full_mail("plans", 50))["suggestions"][0]["folder"] == "Attic"


def test_the_replay_runs_in_slices_and_only_on_request(client, monkeypatch):
    monkeypatch.setattr(sync, "SLICE_SECONDS", 0)
    for folder in ("Plans", "Trips"):
        client.update_messages(
            [make_full_mail(folder.lower(), number) for number in range(100)], target=folder
        )
    client.suggest(make_full_mail("plans", 500))
    client.request("store.checkpoint")
    assert client.request("sync.rehearse") == {"pending": True, "changed": True}
    client.open_store()
    assert any(not client.request("sync.rehearse")["pending"] for _ in range(100))
    assert client.request("sync.rehearse") == {"pending": False, "changed": False}


def test_reserved_labels_are_rejected_as_folder_ids(client):
    assert (
        client.get_error_code("sync.update", to=EXPUNGED, mails=[make_full_mail("a")])
        == "bad-request"
    )
    assert client.get_error_code("folders.drop", folders=[EXPUNGED]) == "bad-request"
