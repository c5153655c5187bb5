"""The stores that each release wrote open without loss. `released/make.py` creates them."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from service_client import PROFILE, ServiceClient

from swiftfile import INBOX, TRASH, Filer, Tagger
from swiftfile.mail.envelope import compute_envelope_key
from swiftfile.outcomes import place_of
from swiftfile.paths import get_profile_store_directory
from swiftfile.store.schema import get_version

RELEASES = ("0.1.0", "0.2.0")
# The format versions of feedback.sqlite, folders.sqlite, scanned.sqlite and tags.sqlite.
RELEASED_VERSIONS = {"0.1.0": [1, 1, 1, 1], "0.2.0": [3, 2, 1, 2]}
only_0_2_0 = pytest.mark.parametrize("release", ["0.2.0"])


class ReleasedStore(NamedTuple):
    directory: Path
    facts: dict


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(params=["closed", "killed"])
def store(request, release, tmp_path, monkeypatch):
    monkeypatch.setenv("SWIFTFILE_DATA", str(tmp_path))
    directory = get_profile_store_directory(PROFILE)
    directory.mkdir(parents=True)
    with tarfile.open(Path(__file__).parent / f"released/{release}.tar.xz") as archive:
        for member in archive:
            if member.name.startswith(f"{request.param}/"):
                (directory / Path(member.name).name).write_bytes(archive.extractfile(member).read())
            elif member.name == "facts.json":
                facts = json.load(archive.extractfile(member))
    return ReleasedStore(directory, facts)


@pytest.fixture
def host(store):
    with ServiceClient() as client:
        yield client
    assert not list(store.directory.glob("*.damaged"))


def get_raw(mail):
    return mail["raw"].encode("latin-1")


def get_key(mail):
    return compute_envelope_key(mail["listing"])


def to_envelope_mail(mail):
    return {"envelope": mail["listing"]}


def to_full_mail(mail):
    return {"envelope": mail["listing"], "raw": mail["raw"]}


def read_versions(directory):
    versions = []
    for file in sorted(directory.glob("*.sqlite")):
        with closing(sqlite3.connect(file)) as database:
            versions.append(get_version(database))
    return versions


def complete_replay(host):
    assert any(not host.request("sync.rehearse")["pending"] for _ in range(1000))


@pytest.mark.parametrize("readonly", [True, False])
def test_released_models_open_without_data_loss(store, release, readonly):
    filed_folders = {item["folder"] for item in store.facts["filed"]}
    expected_counts = {
        folder: count for folder, count in store.facts["counts"] if folder in filed_folders
    }
    for _ in range(2):
        with (
            Filer(store.directory, readonly=readonly) as filer,
            Tagger(store.directory, readonly=readonly) as tagger,
        ):
            assert filer.folders() == expected_counts
            for item in store.facts["filed"]:
                assert filer.folders_of(get_key(item["mail"])) == {item["folder"]}
            for item in store.facts["new"]:
                assert filer.suggest(get_raw(item["mail"]))[0].folder == item["folder"]
                assert tagger.suggest(get_raw(item["mail"])) - {"fun"} == set(item["tags"])
    if readonly:
        assert read_versions(store.directory) == RELEASED_VERSIONS[release]


def test_released_mail_is_identified_by_its_bytes_and_can_be_forgotten(store):
    with Filer(store.directory) as filer:
        for item in store.facts["filed"]:
            filer.forget(get_raw(item["mail"]), item["folder"])
        for special_folder in filer.unfiled():
            filer.drop_folder(special_folder)
        assert filer.folders() == filer.centroids() == {}


def test_the_host_reads_no_released_mail_again(store, host):
    unchanged = {"missingBodyIndexes": [], "changedCount": 0}
    filed = store.facts["filed"]
    for folder in {item["folder"] for item in filed}:
        mails = [to_envelope_mail(item["mail"]) for item in filed if item["folder"] == folder]
        assert host.update_messages(mails, target=folder) == unchanged
    scanned = to_envelope_mail(filed[1]["mail"]) | {"tags": ["money"]}
    assert host.request("tagscan.observe", mails=[scanned]) == unchanged
    assert host.request("tagscan.state") == {"done": True}


def test_a_released_store_is_replayed_and_reports_its_trial(store, host):
    complete_replay(host)
    trial = host.request("statistics.summary")["trial"]
    # No folder can be predicted before its first message.
    assert 300 < trial["first"] <= trial["offered"] < trial["messages"] <= len(store.facts["filed"])
    host.open_store()
    assert host.request("statistics.summary")["trial"] == trial


def test_released_feedback_is_complete_and_survives_relearning(store, release, host):
    facts = store.facts
    assert host.request("statistics.summary") == facts["summary"] | {"trial": None}
    automatic = {"mail": to_full_mail(facts["automatic"]["mail"])}
    unconfirmed = host.request("tagging.unconfirmed", items=[automatic])
    assert unconfirmed == {"tags": [facts["automatic"]["tags"]]}
    repeated_event = {"deliveryId": "read", "mail": to_full_mail(facts["read"]), "kind": "read"}
    assert host.request("reading.event", **repeated_event)["eventCount"] == 3
    assert host.request("routes.list") == {"routes": facts.get("routes", [])}
    host.request("store.clear")
    with Tagger(store.directory, readonly=True) as tagger:
        assert tagger.example(get_key(facts["corrected"])).present == {"fun"}
        assert tagger.example(get_key(facts["read"])).origin == "implicit"


def test_one_file_from_a_newer_release_prevents_the_upgrade_of_the_others(store, release):
    with closing(sqlite3.connect(store.directory / "scanned.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    expected_versions = list(RELEASED_VERSIONS[release])
    expected_versions[2] = 99
    assert ServiceClient().open_store() == "store-too-new"
    assert read_versions(store.directory) == expected_versions


@only_0_2_0
def test_tags_that_were_scanned_in_the_wrong_order_are_repaired(store, host):
    probes = store.facts["probes"]
    assert all(probe["predicted"] == [] for probe in probes)
    complete_replay(host)
    for probe in probes:
        chips = host.request("tagging.suggest", mail=to_full_mail(probe["mail"]), tags=[])
        assert chips["predicted"] == ["work"]
    host.request("store.checkpoint")
    with Tagger(store.directory, readonly=True, rehearse=False) as tagger:
        assert tagger.suggest(get_raw(probes[0]["mail"])) == {"work"}
        assert tagger.example(get_key(store.facts["corrected"])).origin == "explicit"
        assert tagger.example(get_key(store.facts["read"])).origin == "implicit"


@only_0_2_0
@pytest.mark.parametrize("readonly", [True, False])
def test_the_api_repairs_scanned_tags_too(store, readonly):
    with Tagger(store.directory, readonly=readonly) as tagger:
        for probe in store.facts["probes"]:
            assert tagger.suggest(get_raw(probe["mail"])) == {"work"}


@only_0_2_0
def test_special_folders_history_and_flags_are_kept(store, host):
    (filing,) = host.request("history.list")["filings"]
    assert store.facts["move"].items() <= filing["moves"][0].items()
    assert host.request("flags.list")["emptied"] == ["home://INBOX"]
    with Filer(store.directory, readonly=True) as filer:
        assert filer.unfiled() == {
            place_of(INBOX, "home://INBOX"): 5,
            place_of(TRASH, "home://Trash"): 3,
        }
        assert filer.likeliest(get_raw(store.facts["trashed"][0])).folder == TRASH
