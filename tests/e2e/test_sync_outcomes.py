"""Deleting, archiving and the Inbox are learned from the scan, and from what the user does."""

import pytest
from synced import (
    delete_permanently,
    get_learned_counts,
    get_picker_folders,
    get_sync_status,
    make_messages,
    reconcile_all_folders,
    refresh_until,
    run_native_undo,
    wait_for_counts,
    wait_until_idle,
)

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Filer
from swiftfile.model.ranking.metadata import EXPUNGED

LOCAL, ALICE, GMAIL = "account1:/", "account2:/", "account3:/"
ALL_MAIL = f"{GMAIL}/[Gmail]/All Mail"


def make_messages_from_distinct_senders(name, count):
    """Permanently deleted mail is counted by sender, so each of these adds one to that count."""
    return [
        build_message(f"{name} {number}", sender=f"{name}{number}@example.net")
        for number in range(1, count + 1)
    ]


@pytest.fixture(scope="module")
def alice(dovecot):
    user = dovecot.get_user("alice")
    inbox = [*make_messages_from_distinct_senders("far", 6), *make_messages("taxes", 1, 21)]
    user.add_messages({"INBOX": inbox, "Plans": make_messages("plans", 3), "Trash": []})
    return user


@pytest.fixture(scope="module")
def gina(dovecot):
    """A user with Gmail's folder layout."""
    inbox = make_messages_from_distinct_senders("new", 2)
    labelled = make_messages("labelled", 2)
    sent = build_message("mine", sender="gina@example.org")
    all_mail = [*inbox, *labelled, sent, *make_messages("receipts", 3)]
    user = dovecot.get_user("gina")
    user.add_messages({"INBOX": inbox, "Red": labelled, "[Gmail]/All Mail": all_mail})
    return user


@pytest.fixture(scope="module")
def first_scan(launch_shared, alice, gina):
    """Return Thunderbird, and what it had learned before any test changed the mailbox."""
    local = {
        "Inbox": [
            *make_messages_from_distinct_senders("near", 4),
            *make_messages("offers", 1, 50),
            *make_messages("bills", 1, 50),
        ],
        "Taxes": make_messages("taxes", 8),
        "Trash": make_messages("offers", 12),
        "Trash/Old": make_messages("old", 2),
        "Archives/2025": make_messages("bills", 12),
    }
    prefs = {"mail.warn_on_shift_delete": False, "mailnews.emptyTrash.dontAskAgain": True}
    thunderbird = launch_shared(local=local, imap=[alice, gina], prefs=prefs)
    thunderbird.wait_for_scan()
    return thunderbird, {
        "replay": thunderbird.evaluate_in_addon("sendHostRequest('sync.rehearse', {})"),
        "counts": get_learned_counts(thunderbird),
        "status": get_sync_status(thunderbird),
        "outcomes": [
            get_picker_folders(thunderbird, "Inbox", subject)["outcome"]["id"]
            for subject in ("offers 50", "bills 50")
        ],
    }


@pytest.fixture
def thunderbird(first_scan):
    thunderbird, _ = first_scan
    wait_until_idle(thunderbird)
    return thunderbird


def count_deleted_senders(thunderbird):
    """Return the number of senders that the store has for permanently deleted mail."""
    wait_until_idle(thunderbird)
    with Filer(thunderbird.get_store_directory(), readonly=True) as filer:
        return len(filer.keys(EXPUNGED))


def test_the_scan_learns_every_outcome_and_counts_only_filed_mail(first_scan):
    _, result = first_scan
    assert result["counts"] == {
        f"{LOCAL}/Inbox": 6,
        f"{LOCAL}/Taxes": 8,
        f"{LOCAL}/Trash": 12,
        f"{LOCAL}/Archives/2025": 12,
        f"{ALICE}/INBOX": 7,
        f"{ALICE}/Plans": 3,
        f"{GMAIL}/INBOX": 2,
        f"{GMAIL}/Red": 2,
        ALL_MAIL: 3,
    }
    assert [result["status"][name] for name in ("learned", "done", "total")] == [13] * 3
    assert result["outcomes"] == ["trash", "archive"]
    assert result["replay"] == {"pending": False, "changed": False}


@pytest.mark.parametrize(
    ("folder", "subject", "inbox_id", "trash_id"),
    [
        ("Inbox", "near 1", f"{LOCAL}/Inbox", f"{LOCAL}/Trash"),
        ("alice:Inbox", "far 1", f"{ALICE}/INBOX", f"{ALICE}/Trash"),
    ],
)
def test_delete_and_its_undo_are_learned(thunderbird, alice, folder, subject, inbox_id, trash_id):
    counts, sender_count = get_learned_counts(thunderbird), count_deleted_senders(thunderbird)
    thunderbird.select_messages(folder, subject)
    thunderbird.press_keys("Delete")
    if folder != "Inbox":
        wait_until(lambda: subject in alice.list_subjects("Trash"))
        thunderbird.refresh_folders("alice:Trash")
    expected = {inbox_id: counts[inbox_id] - 1, trash_id: counts.get(trash_id, 0) + 1}
    wait_for_counts(thunderbird, expected)
    assert count_deleted_senders(thunderbird) == sender_count
    run_native_undo(thunderbird)
    folders = [folder, "alice:Trash"]
    refresh_until(thunderbird, folders, lambda: get_learned_counts(thunderbird) == counts)


@pytest.mark.parametrize(("folder", "subject"), [("Inbox", "near 2"), ("alice:Inbox", "far 2")])
def test_shift_delete_is_counted(thunderbird, folder, subject):
    sender_count = count_deleted_senders(thunderbird)
    thunderbird.select_messages(folder, subject)
    thunderbird.press_keys("Shift+Delete")
    wait_for_value(lambda: count_deleted_senders(thunderbird), sender_count + 1)


def test_another_client_s_deletion_and_an_undone_copy_are_not_shift_delete(thunderbird, alice):
    counts, sender_count = get_learned_counts(thunderbird), count_deleted_senders(thunderbird)
    thunderbird.select_messages("alice:Inbox", "far 4")
    alice.delete_message("far 3", "INBOX")
    thunderbird.refresh_folders("alice:Inbox")
    wait_for_counts(thunderbird, {f"{ALICE}/INBOX": counts[f"{ALICE}/INBOX"] - 1})

    plans, plans_id = "alice:Plans", f"{ALICE}/Plans"
    thunderbird.move_messages("near 3", "Inbox", plans, copy=True)
    refresh_until(thunderbird, [plans], lambda: "near 3" in thunderbird.list_subjects(plans))
    wait_for_counts(thunderbird, {plans_id: 4})
    thunderbird.select_messages(plans, "near 3")
    run_native_undo(thunderbird)
    refresh_until(thunderbird, [plans], lambda: get_learned_counts(thunderbird)[plans_id] == 3)
    assert count_deleted_senders(thunderbird) == sender_count


def test_the_trashed_original_of_a_move_between_accounts_is_not_learned(thunderbird, alice):
    sender_count = count_deleted_senders(thunderbird)
    thunderbird.select_messages("alice:Inbox", "taxes 21")
    wait_until(lambda: thunderbird.bar.get_texts(".folder .name")[:1] == ["Taxes"])
    thunderbird.bar.click(".folder", text="Taxes")
    wait_until(lambda: "taxes 21" in alice.list_subjects("Trash"))
    thunderbird.refresh_folders("alice:Trash")
    reconcile_all_folders(thunderbird)
    wait_for_counts(thunderbird, {f"{LOCAL}/Taxes": 9, f"{ALICE}/Trash": 0})
    assert count_deleted_senders(thunderbird) == sender_count


def test_emptying_a_trash_keeps_counts_of_its_senders(thunderbird, alice):
    sender_count = count_deleted_senders(thunderbird)
    trash_id = f"{ALICE}/Trash"
    thunderbird.move_messages("far 5", "alice:Inbox", "alice:Trash")
    wait_until(lambda: "far 5" in alice.list_subjects("Trash"))
    refresh_until(thunderbird, ["alice:Trash"], lambda: trash_id in get_learned_counts(thunderbird))
    thunderbird.run_in_chrome(
        'for (const path of ["Trash", "alice:Trash"]) getFolder(path).emptyTrash(null)'
    )
    wait_for_counts(thunderbird, {f"{LOCAL}/Trash": 0, trash_id: 0})
    assert count_deleted_senders(thunderbird) == sender_count + 2


def test_removing_mail_from_gmail_s_inbox_counts_as_archiving(thunderbird):
    sender_count = count_deleted_senders(thunderbird)
    thunderbird.select_messages("gina:Inbox", "new 1")
    delete_permanently(thunderbird, "gina:Inbox", "new 1")
    wait_for_counts(thunderbird, {f"{GMAIL}/INBOX": 1, ALL_MAIL: 4})
    assert count_deleted_senders(thunderbird) == sender_count
