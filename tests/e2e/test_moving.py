"""Filing and undo never lose, duplicate or misplace a message, on disk and on an IMAP server."""

import itertools
from contextlib import closing
from datetime import UTC, datetime

import pytest
from filing import file_messages, has_undo_shortcut, start_filing, undo_filing, wait_for_filing
from onscreen import close_popup, get_painted_folder_ids, get_selection, show_message
from synced import get_notice_text, make_messages, wait_until_idle

from harness.messages import build_message
from harness.waiting import wait_for_value, wait_until
from swiftfile import Filer

NOTHING_TO_UNDO = "There is no filing to undo."
# id2 is alice's identity, id3 is bob's and id4 is carol's.
PREFS = {
    # With one connection, bob's folders are not updated unless they are opened.
    "mail.server.server3.max_cached_connections": 1,
    "mail.identity.id2.archive_folder": "mailbox://nobody@Local%20Folders/Archives",
    "mail.identity.id2.archive_granularity": 1,
    "mail.identity.id4.archive_granularity": 2,
    "mail.identity.id4.archive_keep_folder_structure": True,
    "mailnews.default_view_flags": 0,
}
FORWARDED_BODY = """Content-Type: multipart/mixed; boundary="part"

--part
Content-Type: message/rfc822

X-Mozilla-Status: 0001
X-Mozilla-Status2: 00000000
From: sender@example.com
Subject: inner

Inner body.
--part--
""".replace("\n", "\r\n").encode()

_subject_numbers = itertools.count(1)


class Mailboxes:
    """Adds mail to any folder, and reads the servers, by the harness's folder paths."""

    def __init__(self, thunderbird, dovecot):
        self._thunderbird = thunderbird
        self._dovecot = dovecot

    def _split_path(self, path):
        user_name, name = path.split(":")
        return self._dovecot.get_user(user_name), name.replace("Inbox", "INBOX")

    def add_raw_messages(self, path, *raw_messages, flags=r"\Seen", refresh=True):
        if ":" not in path:
            self._thunderbird.deliver_messages(path, *raw_messages)
            return
        user, name = self._split_path(path)
        user.add_messages({name: raw_messages}, flags=flags)
        if refresh:
            self._thunderbird.refresh_folders(path)

    def add_message(self, path, flags=r"\Seen", **options):
        """Add a message with a unique subject, and return that subject."""
        subject = create_subject()
        self.add_raw_messages(path, build_message(subject, **options), flags=flags)
        return subject

    def count_copies(self, subject, *paths):
        """Return the number of copies in each folder, on the server if it has one."""
        return [self.list_subjects(path).count(subject) for path in paths]

    def list_subjects(self, path):
        if ":" not in path:
            return self._thunderbird.list_subjects(path)
        user, name = self._split_path(path)
        return user.list_subjects(name)

    def list_flags(self, path, subject):
        """Return the flags of each copy of `subject` on the server."""
        user, name = self._split_path(path)
        copies = [stored for stored in user.list_messages(name) if stored.subject == subject]
        return [stored.flags - {r"\Recent"} for stored in copies]


def create_subject():
    return f"message {next(_subject_numbers)}"


def build_reply(subject, message_id, *referenced_ids):
    references = " ".join(f"<{each}@x>" for each in referenced_ids)
    headers = {"Message-ID": f"<{message_id}@x>", "References": references or None}
    return build_message(subject, headers=headers)


@pytest.fixture(scope="module")
def alice(dovecot):
    user = dovecot.get_user("alice")
    names = ("Work", "News", "Locked", "Frozen", "Unsynced", "Slow", "Archives")
    user.add_messages({name: [build_message(f"in {name}")] for name in names})
    user.set_read_only("Locked")
    return user


@pytest.fixture(scope="module")
def bob(dovecot):
    user = dovecot.get_user("bob")
    user.add_messages({"Small": [build_message("in Small")]})
    dovecot.set_quota(user, 16)
    return user


@pytest.fixture(scope="module")
def carol(dovecot):
    user = dovecot.get_user("carol")
    user.add_messages({name: [build_message(f"in {name}")] for name in ("Desk", "Revoked")})
    user.add_messages({"Archives": []})
    return user


@pytest.fixture(scope="module")
def thunderbird(launch_shared, alice, bob, carol):
    conversation = [
        build_reply("Budget", "b1"),
        build_reply("Re: Budget", "b2", "b1"),
        build_reply("New plan (was: Budget)", "b3", "b1", "b2"),
        build_reply("Re: New plan (was: Budget)", "b4", "b3"),
        build_reply("Fwd: Budget", "unrelated"),
    ]
    local = {name: [build_message(f"in {name}")] for name in ("Home", "Other", "Trash")}
    local |= {"Inbox": conversation, "Archives": []}
    instance = launch_shared(local=local, imap=[alice, bob, carol], prefs=PREFS)
    wait_until_idle(instance)
    yield instance
    assert instance.get_errors() == []


@pytest.fixture
def mailboxes(thunderbird, dovecot):
    yield Mailboxes(thunderbird, dovecot)
    # A problem notice opens the popup, which would receive the next test's keys.
    thunderbird.evaluate_in_addon("dismissNotice()")
    close_popup(thunderbird)


def count_learned_messages(thunderbird, folder):
    wait_until_idle(thunderbird)
    with closing(Filer(thunderbird.get_store_directory(), readonly=True)) as filer:
        return filer.folders().get(thunderbird.get_folder_id(folder), 0)


def list_sizes(thunderbird, folder, subject):
    """Return "long" or "short" for each copy of `subject` that `folder` lists."""
    script = """return listHeaders(path)
        .filter((header) => getSubject(header) === subject)
        .map((header) => header.messageSize)"""
    sizes = thunderbird.run_in_chrome(script, path=folder, subject=subject)
    return sorted("long" if size > 900 else "short" for size in sizes)


# Ctrl+Z


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Inbox", "Home"),
        ("alice:Inbox", "alice:Work"),
        ("alice:Inbox", "Home"),
        ("Inbox", "alice:Work"),
        ("alice:Inbox", "bob:Inbox"),
    ],
)
def test_ctrl_z_restores_a_message_and_undo_does_not_duplicate_it(
    thunderbird, mailboxes, source, target
):
    subject = mailboxes.add_message(source)
    thunderbird.select_messages(source, subject)
    filing = file_messages(thunderbird, (subject, source, target))
    assert subject in thunderbird.list_subjects(target)
    involves_server = ":" in source + target
    wait_for_value(lambda: has_undo_shortcut(thunderbird), involves_server)
    thunderbird.press_keys("Ctrl+z")
    wait_until(lambda: subject in thunderbird.list_subjects(source))
    wait_until(lambda: subject not in thunderbird.list_subjects(target))
    assert undo_filing(thunderbird, filing) == NOTHING_TO_UNDO

    def count_listed_copies():
        thunderbird.refresh_folders(source, target)
        return [thunderbird.list_subjects(folder).count(subject) for folder in (source, target)]

    wait_for_value(count_listed_copies, [1, 0])


@pytest.mark.parametrize(("inbox", "trash"), [("Inbox", "Trash"), ("alice:Inbox", "alice:Trash")])
def test_ctrl_z_undoes_a_deletion_then_a_filing_then_an_earlier_deletion(
    thunderbird, mailboxes, inbox, trash
):
    first, last = mailboxes.add_message(inbox), mailboxes.add_message(inbox)
    filed = mailboxes.add_message("alice:Inbox")

    def delete_selected_message(subject):
        thunderbird.press_keys("Delete")
        wait_until(lambda: subject in mailboxes.list_subjects(trash))

    thunderbird.select_messages(inbox, first)
    delete_selected_message(first)
    # This is selected beforehand, because it must be deleted while the notice is on screen.
    thunderbird.select_messages(inbox, last)
    file_messages(thunderbird, (filed, "alice:Inbox", "alice:Work"))
    delete_selected_message(last)
    wait_until(lambda: not has_undo_shortcut(thunderbird))

    thunderbird.press_keys("Ctrl+z")
    wait_until(lambda: last in mailboxes.list_subjects(inbox) and has_undo_shortcut(thunderbird))
    assert filed in mailboxes.list_subjects("alice:Work")
    assert get_notice_text(thunderbird) == "Moved to Work"
    thunderbird.press_keys("Ctrl+z")
    wait_until(lambda: filed in mailboxes.list_subjects("alice:Inbox"))
    wait_until(lambda: not has_undo_shortcut(thunderbird))
    assert first in mailboxes.list_subjects(trash)
    thunderbird.press_keys("Ctrl+z")
    wait_until(lambda: first in mailboxes.list_subjects(inbox))


def test_ctrl_z_after_mark_folder_read_moves_no_mail(thunderbird, mailboxes):
    unread = mailboxes.add_message("alice:News", flags="")
    filed = mailboxes.add_message("alice:Inbox")
    thunderbird.show_folder("alice:News")
    thunderbird.run_in_chrome("getAbout3Pane().threadTree.table.body.focus()")
    file_messages(thunderbird, (filed, "alice:Inbox", "alice:Work"))
    wait_until(lambda: has_undo_shortcut(thunderbird))
    thunderbird.press_keys("Shift+C")
    wait_for_value(lambda: mailboxes.list_flags("alice:News", unread), [{r"\Seen"}])
    wait_until(lambda: not has_undo_shortcut(thunderbird))
    assert get_notice_text(thunderbird) == "Moved to Work"
    thunderbird.press_keys("Ctrl+z")
    wait_for_value(lambda: mailboxes.list_flags("alice:News", unread), [set()])
    assert filed in mailboxes.list_subjects("alice:Work")


# Undo


@pytest.mark.parametrize(
    ("inbox", "target"), [("alice:Inbox", "alice:Work"), ("bob:Inbox", "bob:Small")]
)
def test_an_undo_directly_after_the_move_reaches_the_server(thunderbird, mailboxes, inbox, target):
    subject = mailboxes.add_message(inbox)
    thunderbird.select_messages(inbox, subject)
    filing = file_messages(thunderbird, (subject, inbox, target))
    assert mailboxes.count_copies(subject, inbox, target) == [0, 1]
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert mailboxes.count_copies(subject, inbox, target) == [1, 0]
    assert subject in thunderbird.list_subjects(inbox)


def test_one_undo_reverts_a_filing_across_folders_and_accounts(thunderbird, mailboxes):
    routes = [
        ("alice:Inbox", "alice:Work"),
        ("alice:Inbox", "Home"),
        ("bob:Inbox", "alice:Work"),
        ("Inbox", "alice:Work"),
    ]
    steps = [(mailboxes.add_message(source), source, target) for source, target in routes]
    folders = ["Inbox", "Home", "alice:Inbox", "alice:Work", "bob:Inbox"]
    thunderbird.refresh_folders(*folders)
    expected = [mailboxes.list_subjects(folder) for folder in folders]
    filing = file_messages(thunderbird, *steps)
    assert filing["text"] == "Moved 4 messages to 2 folders"
    assert undo_filing(thunderbird, filing) == "Moved 4 messages back"
    wait_for_value(lambda: [mailboxes.list_subjects(folder) for folder in folders], expected)
    wait_for_value(lambda: [thunderbird.list_subjects(folder) for folder in folders], expected)
    assert undo_filing(thunderbird, filing) == NOTHING_TO_UNDO


@pytest.mark.parametrize(("source", "target"), [("Inbox", "Other"), ("alice:Inbox", "alice:Work")])
def test_undo_restores_the_duplicate_that_was_filed(thunderbird, mailboxes, source, target):
    subject = create_subject()
    message_id = f"<{subject.replace(' ', '-')}@x>"
    same = {"date": datetime(2025, 3, 1, tzinfo=UTC), "headers": {"Message-ID": message_id}}
    bodies = ("short", "long " * 200)
    mailboxes.add_raw_messages(source, *(build_message(subject, body, **same) for body in bodies))

    def list_sizes_by_folder():
        return [list_sizes(thunderbird, folder, subject) for folder in (source, target)]

    file_messages(thunderbird, (subject, source, target))
    expected = list_sizes_by_folder()
    assert sorted(expected) == [["long"], ["short"]]
    second_filing = file_messages(thunderbird, (subject, source, target))
    assert undo_filing(thunderbird, second_filing) == "Moved back"
    wait_for_value(list_sizes_by_folder, expected)
    assert mailboxes.count_copies(subject, source, target) == [1, 1]


def test_two_filings_of_one_message_are_undone_in_turn(thunderbird, mailboxes):
    subject = mailboxes.add_message("Inbox")
    first = file_messages(thunderbird, (subject, "Inbox", "Home"))
    second = file_messages(thunderbird, (subject, "Home", "Other"))
    assert [undo_filing(thunderbird, filing) for filing in (second, first)] == ["Moved back"] * 2
    assert subject in thunderbird.list_subjects("Inbox")


def test_undo_leaves_a_message_that_was_moved_again(thunderbird, mailboxes):
    subject = mailboxes.add_message("Inbox")
    filing = file_messages(thunderbird, (subject, "Inbox", "Home"))
    thunderbird.move_messages(subject, "Home", "Other")
    assert "already been moved" in undo_filing(thunderbird, filing)
    assert subject in thunderbird.list_subjects("Other")


@pytest.mark.parametrize("target", ["alice:Work", "Other", "carol:Desk"])
def test_an_undone_copy_goes_to_the_trash_of_the_originals_account(thunderbird, mailboxes, target):
    subject = mailboxes.add_message("alice:Inbox")
    filing = file_messages(thunderbird, (subject, "alice:Inbox", target), copy=True)
    assert subject in thunderbird.list_subjects(target)
    assert undo_filing(thunderbird, filing) == "Moved back"
    folders = ("alice:Inbox", "alice:Trash", target, "Trash", "carol:Trash")
    wait_for_value(lambda: mailboxes.count_copies(subject, *folders), [1, 1, 0, 0, 0])


@pytest.mark.parametrize(("target", "trash"), [("carol:Desk", "carol:Trash"), ("Home", "Trash")])
def test_an_undo_leaves_nothing_in_the_other_account(thunderbird, mailboxes, target, trash):
    subject = mailboxes.add_message("alice:Inbox")
    filing = file_messages(thunderbird, (subject, "alice:Inbox", target))
    assert undo_filing(thunderbird, filing) == "Moved back"
    wait_for_value(lambda: mailboxes.count_copies(subject, "alice:Inbox", target, trash), [1, 0, 0])


def test_an_undo_restores_the_current_flags_and_needs_no_trashed_original(
    thunderbird, mailboxes, alice, carol
):
    subject = mailboxes.add_message("alice:Inbox")
    filing = file_messages(thunderbird, (subject, "alice:Inbox", "carol:Desk"))
    wait_until(lambda: subject in thunderbird.list_subjects("alice:Trash"))
    alice.delete_message(subject, "Trash")
    carol.set_flag(subject, "Desk", r"\Answered $Forwarded")
    thunderbird.refresh_folders("carol:Desk")
    expected = mailboxes.list_flags("carol:Desk", subject)
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert mailboxes.list_flags("alice:Inbox", subject) == expected


# Message identity


@pytest.mark.parametrize("source", ["carol:Desk", "alice:Inbox"])
def test_an_unsynced_duplicate_in_the_target_stays_through_filing_and_undo(
    thunderbird, mailboxes, source
):
    subject, target = create_subject(), "alice:Unsynced"
    raw = build_message(subject)
    mailboxes.add_raw_messages(source, raw)
    thunderbird.run_in_chrome("getFolder(path).server.closeCachedConnections()", path=target)
    mailboxes.add_raw_messages(target, raw, flags=r"\Seen \Flagged \Answered", refresh=False)
    expected = mailboxes.list_flags(target, subject)
    filing = file_messages(thunderbird, (subject, source, target))
    assert mailboxes.count_copies(subject, target, "alice:Trash") == [2, 0]
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert mailboxes.list_flags(target, subject) == expected
    assert mailboxes.list_flags(source, subject) == [{r"\Seen"}]


@pytest.mark.parametrize(
    ("headers", "target"),
    [
        ({"Date": None}, "carol:Desk"),
        ({"Date": None}, "Home"),
        ({"Date": None, "Message-ID": None}, "carol:Desk"),
        ({"From": None, "Sender": "list@example.com"}, "Home"),
    ],
    ids=["no date", "no date, to disk", "no date and no id", "no from"],
)
def test_a_message_with_missing_headers_has_one_copy_after_each_step(
    thunderbird, mailboxes, headers, target
):
    subject = mailboxes.add_message("alice:Inbox", headers=headers)
    # Thunderbird dates such a message by the time at which it indexes it.
    thunderbird.run_in_chrome(
        "if (!hasDate) getHeader('alice:Inbox', subject).date -= 3_600_000_000",
        hasDate="Date" not in headers,
        subject=subject,
    )
    filing = file_messages(thunderbird, (subject, "alice:Inbox", target))
    assert filing["results"] == ["confirmed"]
    assert mailboxes.count_copies(subject, "alice:Inbox", target) == [0, 1]
    assert undo_filing(thunderbird, filing) == "Moved back"
    assert mailboxes.count_copies(subject, "alice:Inbox", target) == [1, 0]


@pytest.mark.parametrize("source", ["alice:Inbox", "Inbox"])
def test_an_attached_message_with_status_lines_is_filed(thunderbird, mailboxes, source):
    subject = create_subject()
    raw = build_message(subject).split(b"Content-Type")[0] + FORWARDED_BODY
    mailboxes.add_raw_messages(source, raw)
    assert file_messages(thunderbird, (subject, source, "carol:Desk"))["results"] == ["confirmed"]
    assert mailboxes.count_copies(subject, source, "carol:Desk", "carol:Trash") == [0, 1, 0]


@pytest.mark.parametrize(
    ("source", "copy"), [("Inbox", False), ("alice:Inbox", False), ("Inbox", True)]
)
def test_two_simultaneous_requests_file_a_message_once(thunderbird, mailboxes, source, copy):
    subject = mailboxes.add_message(source)
    filing_ids = start_filing(thunderbird, (subject, source, "Home"), copy=copy, count=2)
    results = [wait_for_filing(thunderbird, filing_id)["results"] for filing_id in filing_ids]
    assert results == [["confirmed"], []]
    assert thunderbird.list_subjects("Home").count(subject) == 1
    wait_for_value(lambda: subject in thunderbird.list_subjects(source), copy)


def test_an_id_that_names_another_message_moves_nothing(thunderbird, mailboxes):
    subject = mailboxes.add_message("Inbox")
    result = thunderbird.evaluate_in_addon(
        """fileMessages(
            [{ ...(await messenger.messages.get(id)), headerMessageId: "earlier@session" }],
            { id: folderId },
        )""",
        id=thunderbird.get_message_id("Inbox", subject),
        folderId=thunderbird.get_folder_id("Home"),
    )
    assert "already been moved" in result["notice"]["text"]
    assert subject in thunderbird.list_subjects("Inbox")


# Refusals


def test_a_read_only_source_or_target_keeps_the_message_and_trains_nothing(thunderbird, mailboxes):
    subject = mailboxes.add_message("alice:Inbox")
    targets = ("Home", "alice:Locked")
    expected_counts = [count_learned_messages(thunderbird, folder) for folder in targets]
    from_locked = file_messages(thunderbird, ("in Locked", "alice:Locked", "Home"))
    to_locked = file_messages(thunderbird, (subject, "alice:Inbox", "alice:Locked"))
    assert from_locked["results"] + to_locked["results"] == ["source-read-only", "target-read-only"]
    assert thunderbird.list_subjects("alice:Locked") == ["in Locked"]
    assert "in Locked" not in thunderbird.list_subjects("Home")
    assert subject in thunderbird.list_subjects("alice:Inbox")
    assert [count_learned_messages(thunderbird, folder) for folder in targets] == expected_counts


def test_a_quota_that_is_reached_during_a_filing_duplicates_nothing(thunderbird, mailboxes, bob):
    large_subjects = [mailboxes.add_message("Inbox", body="padding " * 1200) for _ in range(3)]
    # Thunderbird reads the quota when it opens a folder.
    thunderbird.select_messages("bob:Inbox", mailboxes.add_message("bob:Inbox"))
    steps = [(subject, "Inbox", "bob:Small") for subject in large_subjects]
    assert file_messages(thunderbird, *steps)["results"] == ["confirmed", *["over-quota"] * 2]
    counts = [mailboxes.count_copies(subject, "Inbox", "bob:Small") for subject in large_subjects]
    assert counts == [[0, 1], [1, 0], [1, 0]]
    wait_for_value(lambda: count_learned_messages(thunderbird, "bob:Small"), 2)
    # Other tests need the quota.
    bob.delete_message(large_subjects[0], "Small")
    thunderbird.refresh_folders("bob:Small")


def test_a_move_that_the_server_refuses_is_reported_unlearned_and_can_be_repeated(
    thunderbird, mailboxes, dovecot, carol
):
    # As the folder's only message, it stays selected however long the refusal takes.
    subject = mailboxes.add_message("carol:Inbox")
    carol.set_read_only("Revoked")
    dovecot.drop_connections()
    assert show_message(thunderbird, subject, "carol:Inbox")
    filing = file_messages(thunderbird, (subject, "carol:Inbox", "carol:Revoked"))
    assert filing["text"].startswith("The message stayed where it was.")
    assert thunderbird.list_subjects("carol:Revoked") == ["in Revoked"]
    assert carol.list_subjects("Revoked") == ["in Revoked"]
    assert thunderbird.list_subjects("carol:Inbox").count(subject) == 1
    wait_for_value(lambda: count_learned_messages(thunderbird, "carol:Revoked"), 1)
    message_id = thunderbird.get_message_id("carol:Inbox", subject)
    wait_for_value(lambda: get_selection(thunderbird)["headers"][0]["id"], message_id)
    wait_until(lambda: get_painted_folder_ids(thunderbird))
    carol.set_read_only("Revoked", read_only=False)
    thunderbird.press_shortcut("file-1")
    wait_until(lambda: subject not in carol.list_subjects("INBOX"))


def test_an_original_that_cannot_leave_is_not_duplicated(thunderbird, mailboxes, dovecot, alice):
    alice.set_read_only("Frozen")
    dovecot.drop_connections()
    filing = file_messages(thunderbird, ("in Frozen", "alice:Frozen", "Other"))
    assert filing["text"].startswith("The message stayed where it was.")
    assert mailboxes.count_copies("in Frozen", "alice:Frozen", "Other", "Trash") == [1, 0, 0]


def test_messages_that_another_client_moves_do_not_stop_a_batch(thunderbird, mailboxes, alice):
    mailboxes.add_raw_messages("alice:Slow", *make_messages("batch", 6))
    subjects = [f"batch {number}" for number in range(1, 7)]
    # The call is delayed until the other client has acted, as it is by a long queue.
    thunderbird.background.run_script(
        """const { move } = messenger.messages;
        messenger.messages.move = async (...parameters) => {
          messenger.messages.move = move;
          await new Promise((resolve) => (window.continueMove = resolve));
          return move(...parameters);
        };"""
    )
    steps = [(subject, "alice:Slow", "alice:Work") for subject in subjects]
    [filing_id] = start_filing(thunderbird, *steps)
    wait_until(lambda: thunderbird.background.run_script("return Boolean(window.continueMove)"))
    alice.move_message("batch 2", "Slow", "News")
    thunderbird.refresh_folders("alice:Slow")
    thunderbird.background.run_script("continueMove()")
    results = wait_for_filing(thunderbird, filing_id)["results"]
    assert results == ["confirmed", "gone", *["confirmed"] * 4]
    assert alice.list_subjects("Slow") == ["in Slow"]


# Targets


@pytest.mark.parametrize(
    ("source", "expected_folders"),
    [
        ("alice:Inbox", ["Archives/2023", "Archives/2024"]),
        ("carol:Desk", ["carol:Archives/2023/2023-05/Desk", "carol:Archives/2024/2024-05/Desk"]),
    ],
)
def test_archive_follows_thunderbirds_settings(thunderbird, mailboxes, source, expected_folders):
    dates = [datetime(year, 5, 15, tzinfo=UTC) for year in (2023, 2024)]
    subjects = [mailboxes.add_message(source, date=date) for date in dates]
    filing = file_messages(thunderbird, *((subject, source, "archive") for subject in subjects))
    assert filing["text"] == "Moved 2 messages to 2 folders"
    stored = [mailboxes.list_subjects(folder) for folder in expected_folders]
    assert stored == [[subject] for subject in subjects]
    assert undo_filing(thunderbird, filing) == "Moved 2 messages back"
    wait_for_value(lambda: [mailboxes.count_copies(each, source) for each in subjects], [[1], [1]])


@pytest.mark.parametrize("subject", ["Re: Budget", "Re: New plan (was: Budget)"])
def test_a_conversation_is_the_messages_that_references_link(thunderbird, subject):
    script = """
        const { findConversation } = await import("/background/mailbox/conversation.js");
        const { members } = await findConversation(await messenger.messages.get(id), []);
        return members.map(({ headerMessageId }) => headerMessageId).sort();
    """
    message_id = thunderbird.get_message_id("Inbox", subject)
    member_ids = thunderbird.background.run_script(script, id=message_id)
    assert member_ids == ["b1@x", "b2@x", "b3@x", "b4@x"]


@pytest.mark.parametrize("parent", ["Home", "alice:News"])
def test_a_folder_is_created_once_and_an_invalid_name_is_refused(thunderbird, parent):
    def create_folder(name):
        script = "findOrCreateFolder({ parentId, name }).then((result) => result.text ?? result)"
        parent_id = thunderbird.get_folder_id(parent)
        return thunderbird.evaluate_in_addon(script, parentId=parent_id, name=name)

    folder_id = create_folder("Büro / 2026")
    assert folder_id == thunderbird.get_folder_id(f"{parent}/Büro/2026")
    assert create_folder("büro/2026") == folder_id
    for invalid_name in ("a//b", " ", ".."):
        assert create_folder(invalid_name) == "A folder cannot have that name."


def test_different_messages_with_one_message_id_are_both_listed_in_the_target(
    thunderbird, mailboxes
):
    subjects = [create_subject(), create_subject()]
    headers = {"Message-ID": f"<{subjects[0].replace(' ', '-')}@x>"}
    raw_messages = [build_message(subject, headers=headers) for subject in subjects]
    mailboxes.add_raw_messages("alice:Inbox", *raw_messages)
    moves = [(subject, "alice:Inbox", "alice:News") for subject in subjects]
    assert file_messages(thunderbird, *moves)["results"] == ["confirmed", "confirmed"]
    for subject in subjects:
        assert mailboxes.count_copies(subject, "alice:Inbox", "alice:News") == [0, 1]
        assert thunderbird.list_subjects("alice:News").count(subject) == 1
