"""Filing and undo on Gmail, where a folder is a label and the Trash removes every label."""

import itertools
import time
from dataclasses import dataclass

import pytest
from filing import file_messages, undo_filing

from harness.gmail import ALL_MAIL, STARRED, GmailUser
from harness.link import Link
from harness.messages import build_message
from harness.thunderbird import Thunderbird
from harness.waiting import wait_for_value, wait_until

ACCOUNT_NAMES = ["shown", "hidden", "unsubscribed"]
"""Each account is named after the state of its All Mail."""

_serial_numbers = itertools.count(1)


@dataclass
class Account:
    """A Gmail account in Thunderbird, and one new message for a test to file."""

    thunderbird: Thunderbird
    user: GmailUser
    subject: str
    raw: bytes

    def get_path(self, folder):
        return f"{self.user.name}:{folder}"

    def add_labels(self, *folders):
        self.user.add_messages({folder: [self.raw] for folder in folders})
        paths = [self.get_path(folder) for folder in folders]
        if self.user.name == "shown":
            paths.append(self.get_path(ALL_MAIL))
        self.thunderbird.refresh_folders(*paths)

    def file_message(self, source_path, target_path, copy=False):
        step = (self.subject, source_path, target_path)
        result = file_messages(self.thunderbird, step, copy=copy)
        assert result["states"] == ["confirmed"], result
        return result

    def wait_for_labels(self, *labels):
        """The message must also be in All Mail, which excludes the Trash."""
        expected = sorted([*labels, ALL_MAIL])
        wait_for_value(lambda: self.user.list_folders_with_subject(self.subject), expected)


@pytest.fixture(scope="module")
def shared_link(gmail):
    with Link(gmail.port) as link:
        yield link


@pytest.fixture
def link(shared_link):
    yield shared_link
    shared_link.reset_conditions()


@pytest.fixture(scope="module")
def other_user(dovecot):
    user = dovecot.get_user("ann")
    user.add_messages({"Inbox": [], "Work": []})
    return user


@pytest.fixture(scope="module")
def thunderbird(launch_shared, gmail, shared_link, other_user):
    users = [gmail.get_user(name) for name in ACCOUNT_NAMES]
    for user in users:
        user.add_messages({"Boats": [], "Family": []})
    gmail.get_user("hidden").hide_all_mail()
    gmail.get_user("unsubscribed").unsubscribe_folder(ALL_MAIL)
    imap = [*map(shared_link.route_user, users), other_user]
    thunderbird = launch_shared(local={"Garden": [], "Trash": []}, imap=imap)
    thunderbird.wait_for_scan()
    return thunderbird


@pytest.fixture(params=ACCOUNT_NAMES[:2])
def account(request, thunderbird, gmail):
    subject = f"boat {next(_serial_numbers)}"
    return Account(thunderbird, gmail.get_user(request.param), subject, build_message(subject))


def on_accounts(*names):
    return pytest.mark.parametrize("account", names, indirect=True)


def test_filing_and_undo_change_only_the_source_and_target_labels(thunderbird, account):
    account.add_labels("Inbox", "Family")
    result = account.file_message(account.get_path("Inbox"), account.get_path("Boats"))
    account.wait_for_labels("Boats", "Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Family")


@on_accounts(*ACCOUNT_NAMES)
def test_undo_of_a_copy_removes_only_the_new_label(thunderbird, account):
    account.add_labels("Inbox", "Family")
    result = account.file_message(account.get_path("Inbox"), account.get_path("Boats"), copy=True)
    account.wait_for_labels("INBOX", "Boats", "Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Family")


@pytest.mark.parametrize("copy", [False, True], ids=["move", "copy"])
def test_undo_keeps_a_target_label_that_the_message_had_before(thunderbird, account, copy):
    account.add_labels("Inbox", "Boats")
    result = account.file_message(account.get_path("Inbox"), account.get_path("Boats"), copy)
    account.wait_for_labels(*(["INBOX", "Boats"] if copy else ["Boats"]))
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Boats")


def test_filing_from_starred_and_its_undo_keep_the_star(thunderbird, account):
    account.add_labels(STARRED, "Family")
    result = account.file_message(account.get_path(STARRED), account.get_path("Boats"))
    account.wait_for_labels(STARRED, "Boats", "Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels(STARRED, "Family")


@on_accounts(*ACCOUNT_NAMES)
def test_filing_to_another_account_removes_only_the_source_label(thunderbird, account, other_user):
    account.add_labels("Inbox", "Family")
    result = account.file_message(account.get_path("Inbox"), "ann:Work")
    assert other_user.list_subjects("Work").count(account.subject) == 1
    account.wait_for_labels("Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Family")
    for folder in ("Work", "Trash"):
        wait_for_value(lambda f=folder: account.subject in other_user.list_subjects(f), False)


@pytest.mark.parametrize(("copy", "other_count"), [(False, 0), (True, 0), (False, 9)])
def test_undo_keeps_the_existing_target_label_of_a_message_without_date(
    thunderbird, account, copy, other_count
):
    other_subjects = [f"boat {next(_serial_numbers)}" for _ in range(other_count)]
    account.user.add_messages({"Inbox": [build_message(subject) for subject in other_subjects]})
    account.raw = build_message(account.subject, headers={"Date": None})
    account.add_labels("Boats")
    # Each folder dates the message by the second in which it lists it.
    listed_second = int(time.time())
    wait_until(lambda: int(time.time()) > listed_second, "the next second")
    account.add_labels("Inbox")
    paths = account.get_path("Inbox"), account.get_path("Boats")
    steps = [(subject, *paths) for subject in [account.subject, *other_subjects]]
    result = file_messages(thunderbird, *steps, copy=copy)
    assert set(result["states"]) == {"confirmed"}
    undo_filing(thunderbird, result)
    account.wait_for_labels("INBOX", "Boats")


def test_undo_of_a_merged_upload_keeps_the_existing_labels(thunderbird, account, other_user):
    account.add_labels("Family")
    other_user.add_messages({"Inbox": [account.raw]})
    thunderbird.refresh_folders("ann:Inbox")
    result = account.file_message("ann:Inbox", account.get_path("Boats"))
    account.wait_for_labels("Boats", "Family")
    assert undo_filing(thunderbird, result).startswith("Moved back")
    account.wait_for_labels("Family")
    assert other_user.list_subjects("Inbox").count(account.subject) == 1


@on_accounts("hidden")
def test_filing_to_disk_and_undo_on_a_slow_link(thunderbird, account, link):
    account.add_labels("Inbox", "Family")
    link.round_trip_seconds = 0.15
    result = account.file_message(account.get_path("Inbox"), "Garden")
    assert thunderbird.list_subjects("Garden").count(account.subject) == 1
    account.wait_for_labels("Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Family")
    assert account.subject not in thunderbird.list_subjects("Garden")


@on_accounts("hidden")
def test_lost_removal_of_a_label_is_repeated(thunderbird, account, monkeypatch):
    account.add_labels("Boats", "Family")
    lost_flag_sets = []
    with monkeypatch.context() as patch:
        patch.setattr(
            account.user.mailbox, "set_flags", lambda _, __, flags: lost_flag_sets.append(flags)
        )
        account.file_message(account.get_path("Boats"), "Garden")
        wait_until(lambda: any(r"\Deleted" in flags for flags in lost_flag_sets))
    account.wait_for_labels("Boats", "Family")
    # Thunderbird keeps the flags that it has sent until the connection ends.
    thunderbird.run_in_chrome(
        "getFolder(path).server.closeCachedConnections()", path=account.get_path("Boats")
    )
    thunderbird.refresh_folders(account.get_path("Boats"))
    account.wait_for_labels("Family")
    assert thunderbird.list_subjects("Garden").count(account.subject) == 1


def test_batch_filed_to_disk_is_downloaded_only_once(thunderbird, gmail, link):
    user = gmail.get_user("hidden")
    subjects = [f"boat {next(_serial_numbers)}" for _ in range(3)]
    raw_messages = [build_message(subject, body="hull and mast\n" * 20_000) for subject in subjects]
    thunderbird.run_in_chrome(
        "getFolder(path).clearFlag(Ci.nsMsgFolderFlags.Offline)", path="hidden:Inbox"
    )
    initial_byte_count = link.downloaded_bytes
    user.add_messages({"Inbox": raw_messages})
    thunderbird.refresh_folders("hidden:Inbox")
    steps = [(subject, "hidden:Inbox", "Garden") for subject in subjects]
    result = file_messages(thunderbird, *steps)
    assert result["states"] == ["confirmed"] * 3
    assert set(subjects) <= set(thunderbird.list_subjects("Garden"))
    wait_for_value(lambda: set(subjects) & set(user.list_subjects("Inbox")), set())
    assert link.downloaded_bytes - initial_byte_count < 1.5 * sum(map(len, raw_messages))


@on_accounts("shown")
def test_move_whose_response_is_lost_is_confirmed_and_undone(thunderbird, account, link):
    account.add_labels("Inbox", "Family")
    previous_count = link.lost_response_count
    link.lose_response_to(b"uid move")
    result = account.file_message(account.get_path("Inbox"), account.get_path("Boats"))
    assert link.lost_response_count == previous_count + 1
    account.wait_for_labels("Boats", "Family")
    assert undo_filing(thunderbird, result) == "Moved back"
    account.wait_for_labels("INBOX", "Family")


@on_accounts("hidden")
def test_repeated_upload_does_not_reach_the_trash(thunderbird, account, link, other_user):
    account.add_labels("Family")
    other_user.add_messages({"Inbox": [account.raw]})
    thunderbird.refresh_folders("ann:Inbox")
    previous_count = link.lost_response_count
    link.lose_response_to(f"Subject: {account.subject}".encode())
    account.file_message("ann:Inbox", account.get_path("Boats"))
    assert link.lost_response_count == previous_count + 1
    account.wait_for_labels("Boats", "Family")
    assert account.subject not in other_user.list_subjects("Inbox")
