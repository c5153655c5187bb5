"""Which bodies are read: a part of a server's, all on disk, and those that the user opens."""

from contextlib import suppress

import pytest
from synced import (
    get_learned_counts,
    get_read_count,
    get_sync_status,
    reconcile_all_folders,
    set_settings,
    wait_for_counts,
    wait_until_idle,
)

from harness.link import Link
from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Document, Filer
from swiftfile.errors import StoreError
from swiftfile.mail.parser import parse_message

TOPICS = ["apples", "boats", "chess", "dogs"]
MESSAGES_PER_TOPIC = 30
MESSAGES = {
    topic: [
        build_message(f"{topic} {index}", f"On {topic}, part{index}. " * 300)
        for index in range(MESSAGES_PER_TOPIC)
    ]
    for topic in TOPICS
}
LARGE_MESSAGE = build_message("large", "a short text", attachments={"scan.bin": bytes(1 << 20)})
NO_OFFLINE_COPIES = {
    "mail.server.default.offline_download": False,
    "mail.server.default.autosync_offline_stores": False,
}
SLOW_ROUND_TRIP_SECONDS = 0.07


@pytest.fixture(scope="module")
def link(dovecot):
    dovecot.get_user("far").add_messages(MESSAGES)
    with Link(dovecot.port) as relay:
        yield relay


@pytest.fixture(scope="module")
def first_scan(launch_shared, dovecot, link):
    """Return Thunderbird, and the bytes and the bodies that its first scan has downloaded."""
    thunderbird = launch_shared(
        imap=[link.route_user(dovecot.get_user("far"))],
        local={"Large": [LARGE_MESSAGE], "Pop": []},
        prefs=NO_OFFLINE_COPIES,
        addon=None,
    )
    # While the link is stalled, the folders can only be learned from their envelopes.
    link.is_stalled = True
    thunderbird.install_addon()
    wait_for_counts(thunderbird, {f"account2://{topic}": MESSAGES_PER_TOPIC for topic in TOPICS})
    link.round_trip_seconds = SLOW_ROUND_TRIP_SECONDS
    start_bytes = link.downloaded_bytes
    link.is_stalled = False
    wait_until_idle(thunderbird)
    body_indexes = [find_learned_bodies(thunderbird, raws) for raws in MESSAGES.values()]
    return thunderbird, link.downloaded_bytes - start_bytes, body_indexes


@pytest.fixture
def thunderbird(first_scan):
    thunderbird, _, _ = first_scan
    wait_until_idle(thunderbird)
    return thunderbird


def find_learned_bodies(thunderbird, raws):
    """Return the indexes of the messages in `raws` that were learned with their bodies."""

    def read_documents():
        # A reader is refused an entry that the host has replaced since the reader was opened.
        with suppress(StoreError), Filer(thunderbird.get_store_directory(), readonly=True) as filer:
            return [filer.document(parse_message(raw).key) for raw in raws]

    return [
        index
        for index, document in enumerate(wait_until(read_documents))
        if document and document.pack() == Document.of(raws[index]).pack()
    ]


def test_the_scan_downloads_only_the_newest_third_of_a_server_s_mail(first_scan, thunderbird):
    _, downloaded_bytes, body_indexes = first_scan
    assert downloaded_bytes <= sum(len(raw) for raws in MESSAGES.values() for raw in raws) / 3
    assert body_indexes == [list(range(21, MESSAGES_PER_TOPIC))] * len(TOPICS)
    read_count = get_read_count(thunderbird)
    reconcile_all_folders(thunderbird)
    assert get_read_count(thunderbird) == read_count


def test_other_bodies_are_learned_when_they_are_opened_or_stored_offline(thunderbird, link):
    thunderbird.select_messages("far:apples", "apples 3")
    thunderbird.bar.wait_for_selector("#filed")
    thunderbird.evaluate_in_addon("sendHostRequest('store.checkpoint', {})")
    wait_until(lambda: 3 in find_learned_bodies(thunderbird, MESSAGES["apples"]))
    assert get_learned_counts(thunderbird)["account2://apples"] == MESSAGES_PER_TOPIC

    def count_learned_bodies():
        return [len(find_learned_bodies(thunderbird, raws)) for raws in MESSAGES.values()]

    link.reset_conditions()
    thunderbird.download_for_offline(*(f"far:{topic}" for topic in TOPICS))
    link.round_trip_seconds = SLOW_ROUND_TRIP_SECONDS
    start_bytes = link.downloaded_bytes
    thunderbird.evaluate_in_addon("relearn()")
    wait_for_value(count_learned_bodies, [MESSAGES_PER_TOPIC] * len(TOPICS))
    assert link.downloaded_bytes - start_bytes < len(MESSAGES["apples"][0])


def test_local_mail_over_a_mebibyte_is_read(thunderbird):
    assert find_learned_bodies(thunderbird, [LARGE_MESSAGE]) == [0]


def test_a_pop_message_is_read_when_its_body_has_arrived(thunderbird):
    complete = build_message("by pop", "the body that came later")
    headers = complete.partition(b"\r\n\r\n")[0]
    set_settings(thunderbird, scanPaused=True)
    wait_until(lambda: get_sync_status(thunderbird)["paused"])
    thunderbird.deliver_messages("Pop", headers + b"\r\n\r\nOnly the headers were downloaded.\r\n")
    thunderbird.run_in_chrome(
        """
        window.partialHeader = getHeader("Pop", "by pop");
        window.partialHeader.orFlags(Ci.nsMsgMessageFlags.Partial);
        """
    )
    set_settings(thunderbird, scanPaused=False)
    wait_for_counts(thunderbird, {"account1://Pop": 1})
    assert find_learned_bodies(thunderbird, [complete]) == []

    # Thunderbird's POP client adds the complete message, and then deletes the partial one.
    thunderbird.deliver_messages("Pop", complete)
    thunderbird.run_in_chrome(
        "getFolder('Pop').deleteMessages([window.partialHeader], null, true, false, null, false)"
    )
    wait_for_value(lambda: find_learned_bodies(thunderbird, [complete]), [0])
    wait_for_counts(thunderbird, {"account1://Pop": 1})
