"""Mail works, and the model recovers, whatever happens to the host, its store or the server."""

import json
import sqlite3
import stat
import sys
from contextlib import closing, suppress

import psutil
import pytest
from synced import (
    get_first_suggestion,
    get_host_state,
    get_learned_counts,
    get_read_count,
    get_suggestions,
    get_sync_status,
    make_messages,
    reconcile_all_folders,
    wait_for_counts,
    wait_until_idle,
    wait_until_model_matches_mailbox,
)

from harness.locations import ADDON_ID
from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Filer, Tagger

TAXES, ROSES, PLANS = "account1://Taxes", "account1://Roses", "account2://Plans"
SECRETS = SECRET_SUBJECT, SECRET_BODY, SECRET_SENDER = "zebrasubject", "quokkabody", "narwhalsender"
LIMIT_DATABASE_SIZE = """
import sqlite3
connect = sqlite3.connect
def connect_with_limit(*arguments, **options):
    database = connect(*arguments, **options)
    database.execute("PRAGMA max_page_count = 1")
    return database
sqlite3.connect = connect_with_limit
"""


def build_secret_message(subject):
    return build_message(subject, SECRET_BODY, sender=f"{SECRET_SENDER}@example.com")


@pytest.fixture(scope="module")
def carol(dovecot):
    user = dovecot.get_user("carol")
    user.add_messages(
        {"INBOX": make_messages("plans", 1, 11), "Plans": make_messages("plans", 4), "Later": []}
    )
    return user


@pytest.fixture(scope="module")
def thunderbird(launch_shared, carol):
    local = {
        "Inbox": [
            *make_messages("taxes", 5, 11),
            *make_messages("roses", 2, 11),
            build_secret_message(f"{SECRET_SUBJECT} 1"),
        ],
        "Taxes": [*make_messages("taxes", 4), build_secret_message(f"{SECRET_SUBJECT} 2")],
        "Roses": make_messages("roses", 3, tags=["$label2"]),
    }
    thunderbird = launch_shared(local=local, imap=[carol])
    wait_until_model_matches_mailbox(thunderbird)
    return thunderbird


def replace_host(thunderbird, setup_code):
    """From now on, run the real host after the Python `setup_code`, or no host if it is None."""
    script = None
    if setup_code is not None:
        script = thunderbird.root / "altered-host"
        start_code = "from swiftfile.service.loop import main\nmain()"
        script.write_text(f"#!{sys.executable}\n{setup_code}\n{start_code}\n")
        script.chmod(0o755)
    thunderbird.register_host(script)
    if host := thunderbird.find_host_process():
        # A host that has reported an error is about to exit by itself.
        with suppress(psutil.NoSuchProcess):
            host.kill()
        wait_until(lambda: not host.is_running())


def reconnect_host(thunderbird):
    """Skip the restart backoff, which grows as tests kill the host, and return the host's state."""
    thunderbird.evaluate_in_addon("reconnectHost()")
    return get_host_state(thunderbird)


def reset_restart_backoff(thunderbird):
    """Restart the add-on, and wait until it is idle."""
    thunderbird.run_in_chrome(
        """
        const addon = await AddonManager.getAddonByID(id);
        await addon.disable();
        await addon.enable();
        """,
        id=ADDON_ID,
    )
    thunderbird.wait_for_addon()
    wait_until_idle(thunderbird)


def wait_for_host_state(thunderbird, expected):
    wait_for_value(lambda: reconnect_host(thunderbird), expected)


def wait_for_bar_status(thunderbird, text):
    thunderbird.select_messages("Inbox", "roses 12")
    wait_until(
        lambda: text in "".join(thunderbird.bar.get_texts("#status")), f"the bar to say {text}"
    )


def stop_host(thunderbird):
    replace_host(thunderbird, None)
    wait_for_host_state(thunderbird, "missing")


def restore_host(thunderbird):
    thunderbird.register_host()
    wait_for_host_state(thunderbird, "ready")


def report_tag_correction(thunderbird, subject, tag):
    """Queue the feedback without tagging the message, so that no scan can restore it."""
    thunderbird.evaluate_in_addon(
        """messenger.messages.get(id).then(async (header) => {
             const { readMail } = await import("/background/mailbox/messages.js");
             const mail = await readMail(header);
             reportReadingEvent({ mail, kind: "tag-added", tag, shown: [tag] });
           })""",
        id=thunderbird.get_message_id("Inbox", subject),
        tag=tag,
    )


def read_tag_counts(thunderbird):
    with Tagger(thunderbird.get_store_directory(), readonly=True) as tagger:
        return tagger.tags()


def read_addon_storage(thunderbird):
    return thunderbird.background.run_script("return messenger.storage.local.get()")


def test_a_killed_host_restarts_and_gets_the_queued_requests(thunderbird):
    reset_restart_backoff(thunderbird)
    taxes_count = get_learned_counts(thunderbird)[TAXES]
    thunderbird.kill_host()
    report_tag_correction(thunderbird, "taxes 11", "$label1")
    thunderbird.move_messages("taxes 11", "Inbox", "Taxes")
    wait_for_counts(thunderbird, {TAXES: taxes_count + 1})
    wait_until(lambda: read_tag_counts(thunderbird).get("$label1") == 1)


def test_a_host_that_keeps_exiting_is_restarted_with_backoff(thunderbird):
    reset_restart_backoff(thunderbird)
    log_file = thunderbird.root / "start-times"
    log_file.touch()
    setup_code = f"import time; print(time.time(), file=open({str(log_file)!r}, 'a')); exit(1)"
    replace_host(thunderbird, setup_code)
    wait_until(lambda: len(log_file.read_text().split()) >= 3)
    first_time, _, third_time = map(float, log_file.read_text().split()[:3])
    assert third_time - first_time >= 0.5 + 1
    assert get_host_state(thunderbird) == "dead"
    restore_host(thunderbird)


def test_a_restart_loses_nothing_and_reads_nothing_again(thunderbird, carol):
    subject = f"{SECRET_SUBJECT} 1"
    wait_until_idle(thunderbird)
    stop_host(thunderbird)
    report_tag_correction(thunderbird, subject, "$label3")
    wait_until(lambda: read_addon_storage(thunderbird).get("outbox"))
    assert not any(secret in json.dumps(read_addon_storage(thunderbird)) for secret in SECRETS)
    old_id = thunderbird.get_message_id("Inbox", subject)
    thunderbird.quit()
    carol.move_message("plans 1", "Plans", "Later")
    thunderbird.restart()
    # A numeric id does not survive a restart, so the feedback must find its message without it.
    get_subject = "return messenger.messages.get(id).then((header) => header.subject, () => null)"
    assert thunderbird.background.run_script(get_subject, id=old_id) != subject
    restore_host(thunderbird)
    wait_until_idle(thunderbird)

    assert get_read_count(thunderbird) == 0
    assert get_first_suggestion(thunderbird, "Inbox", "roses 11") == ROSES
    with Tagger(thunderbird.get_store_directory(), readonly=True) as tagger:
        similar = tagger.probabilities(build_secret_message(SECRET_SUBJECT))["$label3"]
        unrelated = tagger.probabilities(make_messages("taxes", 1)[0])["$label3"]
    assert similar > unrelated
    thunderbird.refresh_folders("carol:Plans", "carol:Later")
    wait_for_counts(thunderbird, {PLANS: 3, "account2://Later": 1})


def test_the_store_and_the_logs_are_private_and_hold_no_mail_text(thunderbird):
    report_tag_correction(thunderbird, f"{SECRET_SUBJECT} 1", "$label5")
    wait_until_idle(thunderbird)
    assert get_suggestions(thunderbird, "Inbox", f"{SECRET_SUBJECT} 1")
    thunderbird.evaluate_in_addon("sendHostRequest('store.checkpoint', {})")
    paths = [thunderbird.data_directory, *thunderbird.data_directory.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600, 0o700}
    files = [path for path in [*paths, thunderbird.log_file] if path.is_file()]
    written = b"".join(path.read_bytes() for path in files)
    written += json.dumps([read_addon_storage(thunderbird), thunderbird.get_errors()]).encode()
    assert TAXES.encode() in written
    assert not any(secret.encode() in written for secret in SECRETS)


@pytest.mark.parametrize(
    ("version", "code", "text"),
    [(0, "update-host", "host program is older"), (99, "update-addon", "add-on is older")],
)
def test_a_version_mismatch_names_the_part_to_update(thunderbird, version, code, text):
    setup_code = f"from swiftfile.service import protocol; protocol.PROTOCOL_VERSION = {version}"
    replace_host(thunderbird, setup_code)
    wait_for_host_state(thunderbird, code)
    wait_for_bar_status(thunderbird, text)
    restore_host(thunderbird)


def test_a_full_disk_is_reported_and_loses_nothing(thunderbird):
    replace_host(thunderbird, LIMIT_DATABASE_SIZE)
    # A write at the host's start may already exceed the limit.
    wait_until(lambda: reconnect_host(thunderbird) in ("ready", "disk-full"))
    long_body = " ".join(f"word{number}" for number in range(3000))
    thunderbird.deliver_messages("Roses", build_message("long", long_body))
    wait_for_bar_status(thunderbird, "disk is full")
    thunderbird.move_messages("taxes 12", "Inbox", "Taxes")
    assert "taxes 12" in thunderbird.list_subjects("Taxes")
    replace_host(thunderbird, "")
    wait_for_host_state(thunderbird, "ready")
    wait_until_model_matches_mailbox(thunderbird)


def test_a_store_from_a_newer_release_is_refused_and_left_unchanged(thunderbird):
    store_directory = thunderbird.get_store_directory()

    def replace_version(version):
        with closing(sqlite3.connect(store_directory / Filer.FILE)) as database:
            (previous_version,) = database.execute("PRAGMA user_version").fetchone()
            database.execute(f"PRAGMA user_version = {version}")
        return previous_version

    def read_store_files():
        return {path: path.read_bytes() for path in store_directory.iterdir()}

    stop_host(thunderbird)
    current_version = replace_version(99)
    expected_files = read_store_files()
    thunderbird.register_host()
    wait_for_host_state(thunderbird, "store-too-new")
    wait_for_bar_status(thunderbird, "newer SwiftFile")
    stop_host(thunderbird)
    assert read_store_files() == expected_files
    replace_version(current_version)
    restore_host(thunderbird)


def test_a_damaged_store_is_renamed_and_rebuilt_with_its_feedback(thunderbird):
    report_tag_correction(thunderbird, "taxes 13", "$label4")
    wait_until_idle(thunderbird)
    tag_counts = read_tag_counts(thunderbird)
    assert tag_counts["$label2"] == 3
    assert tag_counts["$label4"] >= 1
    stop_host(thunderbird)
    store_directory = thunderbird.get_store_directory()
    for name in Filer.FILE, Tagger.FILE:
        for path in store_directory.glob(f"{name}*"):
            path.write_bytes(b"not a database" * 500)
    restore_host(thunderbird)
    wait_until_model_matches_mailbox(thunderbird)
    assert thunderbird.evaluate_in_addon("getHostState().rebuilt")
    assert (store_directory / f"{Filer.FILE}.damaged").exists()
    assert read_tag_counts(thunderbird) == tag_counts


def test_relearning_reads_everything_again_and_keeps_the_feedback(thunderbird):
    report_tag_correction(thunderbird, "taxes 14", "$label4")
    wait_until_idle(thunderbird)
    tag_counts, read_count = read_tag_counts(thunderbird), get_read_count(thunderbird)
    thunderbird.evaluate_in_addon("relearn()")
    wait_until_model_matches_mailbox(thunderbird)
    assert get_read_count(thunderbird) - read_count >= get_sync_status(thunderbird)["learned"] > 0
    assert read_tag_counts(thunderbird) == tag_counts


def test_offline_with_a_lost_index_nothing_is_forgotten_and_the_folder_can_be_fetched(thunderbird):
    wait_until_idle(thunderbird)
    plans_count = len(thunderbird.list_subjects("carol:Plans"))
    thunderbird.quit()
    for index_file in thunderbird.profile.glob("ImapMail/*/Plans.msf"):
        index_file.write_bytes(b"")
    thunderbird.restart()
    thunderbird.set_offline(True)
    reconcile_all_folders(thunderbird)
    assert thunderbird.list_subjects("carol:Plans") == []
    # "Later" waits too while it is empty, since it has never been displayed.
    assert set(get_sync_status(thunderbird)["waiting"]) - {"account2://Later"} == {PLANS}
    assert get_learned_counts(thunderbird)[PLANS] == plans_count

    thunderbird.set_offline(False)
    thunderbird.evaluate_in_addon("fetchWaitingFolders()")
    wait_for_value(lambda: get_sync_status(thunderbird)["waiting"], [])
    wait_until_model_matches_mailbox(thunderbird)
    assert get_read_count(thunderbird) == 0
