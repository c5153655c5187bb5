"""The first scan can be paused, and neither a failing server nor a huge message stops it."""

import re
from datetime import UTC, datetime

import pytest
from synced import (
    SPECIAL_FOLDER_IDS,
    get_first_suggestion,
    get_learned_counts,
    get_read_count,
    get_suggestions,
    get_sync_status,
    make_messages,
    set_settings,
    wait_for_counts,
    wait_until_idle,
    wait_until_model_matches_mailbox,
)

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Filer, Tagger
from swiftfile.mail.parser import parse_message

TOPICS = ["apples", "boats", "chess", "dogs", "eagles"]
MESSAGES_PER_TOPIC = 42
# The first query after `learnedCount` messages pauses the scan, and all queries wait for that.
PAUSE_AFTER_COUNT = """
    const { query } = messenger.messages;
    messenger.messages.query = async (options) => {
      if (swiftfile.getSyncStatus().learned >= learnedCount) {
        const { pollUntil } = await import("/shared/async.js");
        await messenger.storage.local.set({ scanPaused: true });
        const isPaused = () => swiftfile.getSyncStatus().paused;
        await pollUntil(isPaused, { timeoutMs: 30_000, intervalMs: 10 });
        messenger.messages.query = query;
      }
      return query(options);
    };
"""


def pause_and_forget(thunderbird):
    set_settings(thunderbird, scanPaused=True)
    wait_until(lambda: get_sync_status(thunderbird)["paused"])
    wait_until_idle(thunderbird)
    thunderbird.evaluate_in_addon("relearn()")
    wait_until_idle(thunderbird)


def scan_partially(thunderbird, learned_count):
    """Resume the scan until it has learned at least `learned_count` messages, and pause it."""

    def is_paused_again():
        status = get_sync_status(thunderbird)
        return status["paused"] and status["learned"] >= learned_count

    thunderbird.background.run_script(PAUSE_AFTER_COUNT, learnedCount=learned_count)
    set_settings(thunderbird, scanPaused=False)
    wait_until(lambda: sum(get_learned_counts(thunderbird).values()) >= learned_count)
    wait_until(is_paused_again)
    wait_until_idle(thunderbird)


def get_topic_counts(account_id, count):
    return {f"{account_id}://{topic}": count for topic in TOPICS}


def test_folders_that_were_never_opened_wait_and_are_fetched_with_their_tags(launch, dovecot):
    older_than_all_tags = make_messages("early", 1)
    with_attachment = build_message("scan", "the deed", attachments={"deed.pdf": bytes(300_000)})
    inbox = [*make_messages("apples", 2, 11, tags=["$label1"]), *make_messages("boats", 1, 11)]
    local = {
        "Inbox": inbox,
        "Fruit/Apples": [*older_than_all_tags, *make_messages("apples", 3)],
        "Boats": [*make_messages("boats", 3, tags=["$label2"]), with_attachment],
    }
    user = dovecot.get_user("fresh")
    user.add_messages({"Eagles": make_messages("eagles", 2)}, flags="")
    thunderbird = launch(local=local, imap=[user], open_folders=False)
    expected = {"account1://Fruit/Apples": 4, "account1://Boats": 4, "account2://Eagles": 2}
    wait_until(lambda: expected.keys() <= set(get_sync_status(thunderbird)["waiting"]))
    assert thunderbird.evaluate_in_addon("fetchWaitingFolders()") == 0
    wait_for_counts(thunderbird, expected)
    wait_until_model_matches_mailbox(thunderbird)

    get_view = "return [tabmail.tabInfo.length, getAbout3Pane().gFolder?.URI]"
    tab_count, displayed_uri = thunderbird.run_in_chrome(get_view)
    assert tab_count == 1
    assert not any(name in displayed_uri for name in ("Fruit", "Boats", "Eagles"))
    assert thunderbird.run_in_chrome('return getFolder("fresh:Eagles").getNumUnread(false)') == 2
    assert get_first_suggestion(thunderbird, "Inbox", "boats 11") == "account1://Boats"
    assert get_sync_status(thunderbird) == {
        "scanning": False,
        "paused": False,
        "done": 10,
        "total": 10,
        "learned": 10,
        "waiting": [],
    }
    with Tagger(thunderbird.get_store_directory(), readonly=True) as tagger:
        assert tagger.tags() == {"$label1": 2, "$label2": 3}

    # A second profile that runs at the same time, on the same data directory, has its own model.
    environment = {"SWIFTFILE_DATA": str(thunderbird.data_directory)}
    second = launch(local={"Dogs": make_messages("dogs", 2)}, environment=environment)
    wait_for_value(lambda: get_learned_counts(second), {"account1://Dogs": 2})
    assert get_learned_counts(thunderbird) == expected | {"account1://Inbox": 3}


def test_an_imap_scan_survives_a_pause_an_outage_and_a_move_to_a_new_server(launch, dovecot):
    folders = {topic: make_messages(topic, MESSAGES_PER_TOPIC) for topic in TOPICS}
    folders["INBOX"] = [raw for topic in TOPICS for raw in make_messages(topic, 1, 201)]
    users = [dovecot.get_user("old"), dovecot.get_user("new")]
    for user in users:
        user.add_messages(folders)
    no_copies = {"mail.server.default.offline_download": False, "browser.cache.disk.enable": False}
    thunderbird = launch(imap=users, prefs=no_copies, local={"Small": make_messages("small", 2)})
    set_settings(thunderbird, scanPaused=True, excludedAccounts=["account3"])
    pause_and_forget(thunderbird)

    check_pause_across_restart(thunderbird)
    check_offline_scan_and_dropped_download(thunderbird, dovecot)
    check_move_to_new_server(thunderbird)


def check_pause_across_restart(thunderbird):
    scan_partially(thunderbird, 40)
    learned = get_learned_counts(thunderbird)

    thunderbird.restart()
    wait_until_idle(thunderbird)
    status = get_sync_status(thunderbird)
    assert (status["paused"], status["scanning"], status["total"]) == (True, True, 212)
    assert status["done"] == sum(learned.values()) < 212
    assert get_learned_counts(thunderbird) == learned


def check_offline_scan_and_dropped_download(thunderbird, dovecot):
    """Envelopes are learned offline, and the bodies follow although a connection drops."""
    thunderbird.set_offline(True)
    set_settings(thunderbird, scanPaused=False)
    wait_for_counts(thunderbird, get_topic_counts("account2", MESSAGES_PER_TOPIC))
    assert get_sync_status(thunderbird)["waiting"] == []

    read_count = get_read_count(thunderbird)
    thunderbird.set_offline(False)
    wait_until(lambda: get_read_count(thunderbird) > read_count)
    assert dovecot.drop_connections()
    # After an interrupted download, Thunderbird may be unable to read that message until a restart.
    thunderbird.restart()
    ignored_ids = re.compile(f"{SPECIAL_FOLDER_IDS.pattern}|^account3")
    wait_until_model_matches_mailbox(thunderbird, ignored_ids)


def check_move_to_new_server(thunderbird):
    """The same mail in another account gives the same suggestions, without a download."""
    before = {topic: get_suggestions(thunderbird, "old:Inbox", f"{topic} 201") for topic in TOPICS}
    read_count = get_read_count(thunderbird)
    set_settings(thunderbird, excludedAccounts=[])
    wait_for_counts(thunderbird, get_topic_counts("account3", MESSAGES_PER_TOPIC))
    assert get_read_count(thunderbird) == read_count
    thunderbird.run_in_chrome(
        'MailServices.accounts.removeAccount(MailServices.accounts.getAccount("account2"))'
    )
    wait_for_counts(thunderbird, get_topic_counts("account2", 0))
    wait_until_model_matches_mailbox(thunderbird)

    for topic in TOPICS:
        actual = get_suggestions(thunderbird, "new:Inbox", f"{topic} 201")[f"account3://{topic}"]
        assert actual == pytest.approx(before[topic][f"account2://{topic}"], abs=0.02)


@pytest.fixture(scope="module")
def recent_messages():
    return {topic: make_messages(topic, 2, 101, date=datetime.now(UTC)) for topic in TOPICS}


@pytest.fixture(scope="module")
def thunderbird(launch_shared, recent_messages):
    local = {topic: make_messages(topic, 40) + recent_messages[topic] for topic in TOPICS}
    return launch_shared(local=local | {"Big": make_messages("small", 2)})


def test_on_disk_recent_mail_of_every_folder_is_learned_first(thunderbird, recent_messages):
    pause_and_forget(thunderbird)
    scan_partially(thunderbird, 40)
    with Filer(thunderbird.get_store_directory(), readonly=True) as filer:
        learned_keys = {topic: filer.keys(f"account1://{topic}") for topic in TOPICS}
    set_settings(thunderbird, scanPaused=False)
    assert min(map(len, learned_keys.values())) < MESSAGES_PER_TOPIC
    for topic in TOPICS:
        assert learned_keys[topic] >= {parse_message(raw).key for raw in recent_messages[topic]}


def test_a_100_mb_message_is_learned_and_classified_without_being_read(thunderbird):
    thunderbird.background.run_script(
        """
        const { getRaw } = messenger.messages;
        window.readIds = [];
        messenger.messages.getRaw = (id, options) => {
          window.readIds.push(id);
          return getRaw(id, options);
        };
        """
    )
    thunderbird.run_in_chrome(
        """
        const raw = head + "\\r\\n" + ("x".repeat(998) + "\\r\\n").repeat(100_000);
        getFolder("Big").QueryInterface(Ci.nsIMsgLocalMailFolder).addMessage(raw);
        """,
        head=build_message("chess huge", sender="chess@chess.example").decode(),
    )
    thunderbird.deliver_messages("Big", *make_messages("small", 1, 3))
    wait_for_counts(thunderbird, {"account1://Big": 4})
    expected_id = "account1://chess"
    wait_for_value(lambda: get_first_suggestion(thunderbird, "Big", "chess huge"), expected_id)
    read_ids = thunderbird.background.run_script("return window.readIds")
    assert read_ids
    assert thunderbird.get_message_id("Big", "chess huge") not in read_ids
