"""After a connection loss, Thunderbird can drop a request or corrupt an offline copy."""

import time
from pathlib import Path

import pytest
from filing import (
    file_messages,
    start_filing,
    undo_filing,
    wait_for_filing,
    wait_until_moves_settle,
)
from onscreen import close_popup
from synced import make_messages, wait_until_idle

from harness.link import Link
from harness.messages import build_message
from harness.waiting import wait_until

PREFS = {
    "mail.server.default.offline_download": False,
    "mail.server.default.autosync_offline_stores": False,
    "mail.server.default.max_cached_connections": 2,
}
OFFLINE_MESSAGES = {
    name: build_message(name, "A line of text.\n" * 50) for name in ("twice", "short", "intact")
}

# These durations are inputs: they set the moment of a connection loss, or of the next request,
# relative to Thunderbird's work. Thunderbird retries a request one second after a connection loss.
FILING_TO_LOSS_SECONDS = 0.05
STALL_TO_LOSS_SECONDS = 0.4
LOSS_TO_COMPETING_UPDATES_SECONDS = 0.1
COMPETING_UPDATES_STALL_SECONDS = 2
LOSS_TO_FILING_SECONDS = 2


@pytest.fixture(scope="module")
def environment(launch_shared, dovecot):
    mail = {name: make_messages(name, 1) for name in ("Busy", "Online", "Stored", "Far")}
    dovecot.get_user("ann").add_messages(mail | {"INBOX": make_messages("desk", 4)})
    dovecot.get_user("ann").add_messages({"Idle": make_messages("idle", 3)}, flags="")
    large = build_message("large", attachments={"scan": bytes(150_000)})
    dovecot.get_user("ann").add_messages({"Damaged": OFFLINE_MESSAGES.values(), "Large": [large]})
    with Link(dovecot.port) as link:
        local = {
            "Inbox": make_messages("local", 2),
            "Stale A": make_messages("stale", 1),
            "Stale B": make_messages("stale", 1),
            "Trash": [],
        }
        thunderbird = launch_shared(
            local=local, imap=[link.route_user(dovecot.get_user("ann"))], prefs=PREFS
        )
        thunderbird.download_for_offline("ann:Stored")
        thunderbird.wait_for_scan()
        yield thunderbird, link


@pytest.fixture
def link(environment):
    _, link = environment
    return link


@pytest.fixture
def thunderbird(environment, link):
    """The shared instance. A test may patch `messages.move` and `messages.copy`."""
    thunderbird, _ = environment
    # A displayed IMAP folder would occupy one of the two connections.
    thunderbird.show_folder("Inbox")
    wait_until_idle(thunderbird)
    thunderbird.background.run_script(
        """const { move, copy } = messenger.messages;
        window.restoreFunctions = () => {
          messenger.messages.move = move;
          messenger.messages.copy = copy;
        };"""
    )
    yield thunderbird
    link.reset_conditions()
    thunderbird.background.run_script("restoreFunctions()")
    wait_until_moves_settle(thunderbird)
    thunderbird.evaluate_in_addon("dismissNotice()")
    close_popup(thunderbird)


def count_read_messages(user, folder):
    return sum(r"\Seen" in message.flags for message in user.list_messages(folder))


def test_a_connection_that_died_during_a_pause_does_not_lose_the_move(thunderbird, link, dovecot):
    ann = dovecot.get_user("ann")
    # The add-on measures idle time with `Date.now`, so this simulates a pause of one minute. The
    # offset stays: removing it would leave future timestamps, which delay later downloads.
    thunderbird.background.run_script("const { now } = Date; Date.now = () => now() + 60_000")
    thunderbird.select_messages("ann:Idle", "idle 2")
    wait_until(lambda: thunderbird.run_in_chrome("return getHeader('ann:Idle', 'idle 2').isRead"))
    wait_until(lambda: count_read_messages(ann, "Idle"), "the server to store the read flag")
    link.round_trip_seconds = 0.13
    link.is_stalled = True
    [filing] = start_filing(thunderbird, ("idle 2", "ann:Idle", "ann:Busy"))
    time.sleep(FILING_TO_LOSS_SECONDS)
    link.drop_connections()
    link.is_stalled = False
    assert wait_for_filing(thunderbird, filing)["results"] == ["confirmed"]
    assert ann.list_subjects("Idle") == ["idle 1", "idle 3"]
    assert thunderbird.get_displayed_subject() != "idle 2"


def file_and_drop_update(thunderbird, link, subject, source, target):
    """File `subject`, make Thunderbird drop the update of `target`, and return the result.

    Thunderbird retries the update after a connection loss, unless all connections are in use.
    """
    thunderbird.refresh_folders(target)
    thunderbird.run_in_chrome("Services.cache2.clear()")
    thunderbird.background.run_script(
        """window.wasAnswered = false;
        for (const operation of ["move", "copy"]) {
          const call = messenger.messages[operation];
          messenger.messages[operation] = (...parameters) =>
            call(...parameters).then(() => (wasAnswered = true));
        }"""
    )
    link.round_trip_seconds = 0.3
    [filing] = start_filing(thunderbird, (subject, source, target))
    wait_until(
        lambda: thunderbird.background.run_script("return wasAnswered"), "the server's answer"
    )
    link.is_stalled = True
    time.sleep(STALL_TO_LOSS_SECONDS)
    link.drop_connections()
    time.sleep(LOSS_TO_COMPETING_UPDATES_SECONDS)
    thunderbird.run_in_chrome(
        "for (const path of ['ann:Busy', 'ann:Inbox']) getFolder(path).updateFolder(null)"
    )
    time.sleep(COMPETING_UPDATES_STALL_SECONDS)
    link.reset_conditions()
    return wait_for_filing(thunderbird, filing)


@pytest.mark.parametrize(
    ("subject", "source", "target"),
    [
        ("desk 1", "ann:Inbox", "ann:Online"),
        ("desk 2", "ann:Inbox", "ann:Stored"),
        ("local 1", "Inbox", "ann:Far"),
    ],
)
def test_the_target_lists_the_message_although_its_update_was_dropped(
    thunderbird, link, dovecot, subject, source, target
):
    filing = file_and_drop_update(thunderbird, link, subject, source, target)
    assert filing["results"] == ["confirmed"]
    assert subject in thunderbird.list_subjects(target)
    assert subject not in thunderbird.list_subjects(source)
    assert dovecot.get_user("ann").list_subjects(target.removeprefix("ann:")).count(subject) == 1
    assert undo_filing(thunderbird, filing) == "Moved back"


@pytest.mark.parametrize(
    ("subject", "source", "target"),
    [("desk 4", "ann:Inbox", "Stale A"), ("local 2", "Inbox", "Stale B")],
)
def test_a_folder_whose_index_is_out_of_date_supports_filing_and_undo(
    thunderbird, subject, source, target
):
    thunderbird.run_in_chrome(
        "getFolder(path).msgDatabase.summaryValid = false; getFolder(path).ForceDBClosed()",
        path=target,
    )
    filing = file_messages(thunderbird, (subject, source, target))
    assert filing["results"] == ["confirmed"]
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert thunderbird.list_subjects(target) == ["stale 1"]
    assert subject in thunderbird.list_subjects(source)


def test_a_copy_needs_no_server_although_the_cache_had_half_of_the_message(thunderbird, link):
    thunderbird.run_in_chrome("Services.cache2.clear()")
    link.bytes_per_second = 100_000
    initial_bytes = link.downloaded_bytes
    thunderbird.evaluate_in_addon(
        "void messenger.messages.getRaw(id)", id=thunderbird.get_message_id("ann:Large", "large")
    )
    wait_until(lambda: link.downloaded_bytes > initial_bytes + 80_000, "half the message")
    link.drop_connections()
    link.reset_conditions()
    time.sleep(LOSS_TO_FILING_SECONDS)
    thunderbird.background.run_script(
        """const { copy } = messenger.messages;
        messenger.messages.copy = async (...parameters) => {
          messenger.messages.copy = copy;
          await new Promise((resolve) => (window.continueCopy = resolve));
          return copy(...parameters);
        };"""
    )
    [filing] = start_filing(thunderbird, ("large", "ann:Large", "Inbox"))
    wait_until(
        lambda: thunderbird.background.run_script("return Boolean(window.continueCopy)"),
        "the call of messages.copy",
    )
    link.is_stalled = True
    try:
        thunderbird.background.run_script("continueCopy()")
        wait_until(lambda: "large" in thunderbird.list_subjects("Inbox"), "the copy", timeout=10)
    finally:
        link.reset_conditions()
    assert wait_for_filing(thunderbird, filing)["results"] == ["confirmed"]


def test_a_damaged_offline_copy_does_not_replace_the_message(thunderbird, dovecot):
    thunderbird.download_for_offline("ann:Damaged")
    mbox_path = Path(thunderbird.run_in_chrome("return getFolder('ann:Damaged').filePath.path"))
    damaged_copies = {
        "twice": OFFLINE_MESSAGES["twice"][:500] + OFFLINE_MESSAGES["twice"],
        "short": OFFLINE_MESSAGES["short"][:500],
    }
    for subject, raw in damaged_copies.items():
        offset = mbox_path.stat().st_size
        with mbox_path.open("ab") as mbox:
            mbox.write(b"From \r\n" + raw + b"\r\n\r\n")
        thunderbird.run_in_chrome(
            "Object.assign(getHeader('ann:Damaged', subject), { storeToken, offlineMessageSize })",
            subject=subject,
            storeToken=str(offset),
            offlineMessageSize=len(raw),
        )
    thunderbird.run_in_chrome("Services.cache2.clear()")
    steps = [(subject, "ann:Damaged", "Inbox") for subject in OFFLINE_MESSAGES]
    filing = file_messages(thunderbird, *steps)
    assert filing["results"] == ["damaged", "damaged", "confirmed"]
    assert "Repair Folder" in filing["text"]
    assert dovecot.get_user("ann").list_subjects("Damaged") == ["short", "twice"]
    inbox_subjects = thunderbird.list_subjects("Inbox")
    assert "short" not in inbox_subjects
    assert "twice" not in inbox_subjects
