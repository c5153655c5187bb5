"""Servers, accounts and views that are set up in unusual ways."""

import time

import pytest
from filing import file_messages, undo_filing, wait_until_moves_settle
from onscreen import close_popup, show_message, wait_for_popup, wait_until_closed
from synced import (
    get_learned_counts,
    get_sync_status,
    make_messages,
    wait_for_counts,
    wait_until_idle,
)

from harness.dovecot import Dovecot
from harness.waiting import wait_for_value, wait_until

UNFLAGGED_SPECIAL_FOLDERS = ("Trash", "Deleted Messages", "Sent Messages", "Spam")
# An input: the time between a selection and a filing key. It is long enough that, on a real message
# without a bar, the key would open the popup.
KEY_PRESS_DELAY_SECONDS = 2.2
PREFS = {
    # Deleting only marks mail in ann's account, and the POP account uses the Global Inbox.
    "mail.server.server2.delete_model": 0,
    "mail.accountmanager.accounts": "account1,account2,account3,account4,account5",
    "mail.account.account5.server": "server5",
    "mail.server.server5.type": "pop3",
    "mail.server.server5.hostname": "127.0.0.1",
    "mail.server.server5.userName": "pop",
    "mail.server.server5.name": "pop",
    "mail.server.server5.deferred_to_account": "account1",
}


@pytest.fixture(scope="module")
def dotted_user():
    with Dovecot("namespace inbox {\n prefix = INBOX.\n separator = .\n}\n") as server:
        yield server.get_user("dot")


@pytest.fixture(scope="module")
def shared_thunderbird(launch_shared, dovecot, gmail, dotted_user):
    ann = dovecot.get_user("ann")
    gail = gmail.get_user("gmail")
    ann.add_messages(
        {
            name: make_messages("offer", 5, 10 * index)
            for index, name in enumerate(UNFLAGGED_SPECIAL_FOLDERS)
        }
    )
    ann.add_messages(
        {
            "INBOX": make_messages("offer", 3, 90),
            "Taxes": make_messages("tax", 3),
            "Deleted": make_messages("obsolete", 2),
        }
    )
    views = {
        "[Gmail]/All Mail": make_messages("boat", 2, 7),
        "[Gmail]/Starred": make_messages("boat", 1, 9),
    }
    gail.add_messages(
        {**views, "Boats": make_messages("boat", 3), "INBOX": make_messages("boat", 1, 20)}
    )
    dotted_user.add_messages(
        {"INBOX": make_messages("client", 4, 9), "INBOX.Clients": make_messages("client", 3)}
    )
    local = {"Inbox": make_messages("tax", 3, 7), "Garden": make_messages("rose", 3), "Trash": []}
    thunderbird = launch_shared(local=local, imap=[ann, gail, dotted_user], prefs=PREFS)
    thunderbird.wait_for_scan()
    yield thunderbird
    assert thunderbird.get_errors() == []


@pytest.fixture
def thunderbird(shared_thunderbird):
    """The shared instance with no message selected, so that a problem notice opens the popup."""
    shared_thunderbird.run_in_chrome(
        """const { threadTree } = getAbout3Pane();
        if (threadTree.view) threadTree.selectedIndices = [];"""
    )
    shared_thunderbird.show_folder("Inbox")
    wait_until_idle(shared_thunderbird)
    yield shared_thunderbird
    wait_until_moves_settle(shared_thunderbird)
    shared_thunderbird.evaluate_in_addon("dismissNotice()")
    close_popup(shared_thunderbird)


@pytest.fixture
def grouped_inbox(thunderbird):
    """Groups the message list of the local Inbox by date for one test."""
    thunderbird.run_in_chrome("getAbout3Pane().sortController.groupBySort()")
    yield
    thunderbird.run_in_chrome("getAbout3Pane().sortController.sortThreaded()")


def list_server_folders(user):
    with user.connect() as client:
        return {line.decode().split(' "." ')[1].strip('"') for line in client.list()[1]}


def create_and_file(thunderbird, subject, name):
    script = "fileMessages([await messenger.messages.get(id)], { parentId, name })"
    thunderbird.evaluate_in_addon(
        script,
        id=thunderbird.get_message_id("dot:Inbox", subject),
        parentId="account4://",
        name=name,
    )


@pytest.mark.parametrize(("subject", "name"), [("client 9", "Fresh"), ("client 10", "v1.2")])
def test_a_folder_is_created_and_filed_to_wherever_the_server_puts_it(
    thunderbird, dotted_user, subject, name
):
    create_and_file(thunderbird, subject, name)
    assert dotted_user.list_subjects(f"INBOX.{name}") == [subject]


@pytest.mark.parametrize("name", ["a*b", "50%", "~x", "#x", "a^b", "end.", "x" * 300])
def test_a_name_that_a_server_treats_specially_is_refused_and_creates_nothing(
    thunderbird, dotted_user, name
):
    expected = list_server_folders(dotted_user)
    create_and_file(thunderbird, "client 11", name)
    page = wait_for_popup(thunderbird, "#notice")
    assert page.get_texts("#notice") == ["A folder cannot have that name."]
    assert list_server_folders(dotted_user) == expected
    assert "client 11" in dotted_user.list_subjects("INBOX")


def test_special_folders_without_their_flags_are_not_suggested(thunderbird):
    labels = show_message(thunderbird, "offer 90", "ann:Inbox")
    assert set(labels) <= {"Taxes", "Deleted", "Garden"}


def test_the_own_accounts_folder_comes_first_and_hidden_folders_never(thunderbird):
    show_message(thunderbird, "offer 90", "ann:Inbox")
    thunderbird.press_shortcut("other")
    page = wait_for_popup(thunderbird)
    thunderbird.type_text("trash")
    wait_until(lambda: set(page.get_texts("li .name")[:3]) == {"Trash"})
    accounts = page.get_texts("li .detail")
    assert accounts[0] == "ann"
    assert "Local Folders" in accounts
    assert "pop" not in accounts
    assert thunderbird.run_in_chrome("return getFolder('pop:Trash').name")
    thunderbird.press_keys("Escape")
    wait_until_closed(page)


@pytest.mark.parametrize(("subject", "target"), [("offer 91", "ann:Taxes"), ("offer 92", "Garden")])
def test_filing_and_undo_work_where_deleting_only_marks(thunderbird, dovecot, subject, target):
    ann = dovecot.get_user("ann")
    filing = file_messages(thunderbird, (subject, "ann:Inbox", target))
    assert filing["results"] == ["confirmed"]
    assert subject not in ann.list_subjects("INBOX")
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert ann.list_subjects("INBOX").count(subject) == 1


def test_a_folder_whose_mail_is_all_marked_deleted_is_empty(thunderbird, dovecot):
    assert get_learned_counts(thunderbird)["account2://Deleted"] == 2
    for number in 1, 2:
        dovecot.get_user("ann").set_flag(f"obsolete {number}", "Deleted", r"\Deleted")
    thunderbird.quit()
    thunderbird.restart()
    thunderbird.refresh_folders("ann:Deleted")
    thunderbird.evaluate_in_addon("reconcileFolders(['account2://Deleted'])")
    wait_for_counts(thunderbird, {"account2://Deleted": 0})
    thunderbird.restart()
    wait_until_idle(thunderbird)
    assert "account2://Deleted" not in get_sync_status(thunderbird)["waiting"]


@pytest.mark.parametrize(("view", "subject"), [("All Mail", "boat 7"), ("Starred", "boat 9")])
def test_filing_from_a_view_of_gmail_adds_the_label_and_undo_removes_it(
    thunderbird, gmail, view, subject
):
    gail = gmail.get_user("gmail")
    filing = file_messages(thunderbird, (subject, f"gmail:[Gmail]/{view}", "gmail:Boats"))
    assert filing["text"] == "Moved to Boats"
    assert subject in gail.list_subjects("Boats")
    assert subject in gail.list_subjects(f"[Gmail]/{view}")
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert subject not in gail.list_subjects("Boats")
    # On Gmail, the Trash would remove all of the message's labels.
    assert subject not in gail.list_subjects(gail.TRASH_FOLDER)


def test_mail_that_leaves_gmail_keeps_its_other_labels(thunderbird, gmail):
    filing = file_messages(thunderbird, ("boat 20", "gmail:Inbox", "Garden"))
    assert filing["results"] == ["confirmed"]
    assert "boat 20" in gmail.get_user("gmail").list_subjects("[Gmail]/All Mail")


def test_a_group_heading_is_not_filed_as_a_message(thunderbird, grouped_inbox):
    thunderbird.run_in_chrome(
        """const pane = getAbout3Pane();
        await waitUntil(() => pane.gDBView.isContainer(0));
        pane.threadTree.expandRowAtIndex(0);
        pane.threadTree.selectedIndices = [0];"""
    )
    time.sleep(KEY_PRESS_DELAY_SECONDS)
    thunderbird.press_shortcut("file-1")
    thunderbird.press_shortcut("other")
    page = thunderbird.get_page("popup.html")
    wait_for_value(lambda: page.get_texts("h1"), ["Go to a folder"])
    assert len(thunderbird.list_subjects("Inbox")) == 3
