"""The Gmail imitation's label semantics, checked through IMAP."""

import imaplib
import re

import pytest

from harness.gmail import ALL_MAIL, SPAM, STARRED, TRASH, GmailServer
from harness.imap import ImapUser
from harness.messages import build_message

RAW = build_message("invoice")


@pytest.fixture(scope="module")
def server():
    with GmailServer() as server:
        yield server


@pytest.fixture
def user(server, request):
    """An account with one message, which has the labels Inbox and Work."""
    user = server.get_user(re.sub(r"\W", "", request.node.name))
    user.add_messages({"Inbox": [RAW], "Work": [], "Taxes": []})
    user.copy_message("invoice", "Inbox", "Work")
    return user


def list_folders(user):
    return user.list_folders_with_subject("invoice")


def fetch_items(user, folder, items):
    with user.connect(folder, readonly=True) as client:
        return client.uid("FETCH", "1:*", items)[1]


def test_one_message_is_listed_under_each_label_with_one_gmail_id(user):
    assert list_folders(user) == ["INBOX", "Work", ALL_MAIL]
    assert ImapUser(user.name, user.port).list_messages("Work") == user.list_messages("Inbox")
    assert fetch_items(user, "Inbox", "X-GM-MSGID") == fetch_items(user, "Work", "X-GM-MSGID")
    assert fetch_items(user, "Work", "X-GM-LABELS") == [rb'1 (UID 1 X-GM-LABELS ("\\Inbox"))']
    with user.connect() as client:
        assert "X-GM-EXT-1" in client.capabilities


def test_move_replaces_only_the_source_label(user):
    user.move_message("invoice", "Inbox", "Taxes")
    assert list_folders(user) == ["Taxes", "Work", ALL_MAIL]


def test_copy_to_an_existing_label_adds_no_message(user):
    user.copy_message("invoice", "Inbox", "Work")
    assert list_folders(user) == ["INBOX", "Work", ALL_MAIL]


def test_message_without_labels_stays_in_all_mail(user):
    user.delete_message("invoice", "Inbox")
    assert list_folders(user) == ["Work", ALL_MAIL]
    user.move_message("invoice", "Work", ALL_MAIL)
    user.delete_message("invoice", ALL_MAIL)
    assert list_folders(user) == [ALL_MAIL]


def test_move_from_all_mail_only_adds_a_label(user):
    user.move_message("invoice", ALL_MAIL, "Taxes")
    assert list_folders(user) == ["INBOX", "Taxes", "Work", ALL_MAIL]


@pytest.mark.parametrize("folder", [TRASH, SPAM])
def test_trash_and_spam_remove_every_label(user, folder):
    user.copy_message("invoice", "Work", folder)
    assert list_folders(user) == [folder]
    user.move_message("invoice", folder, "Inbox")
    assert list_folders(user) == ["INBOX", ALL_MAIL]


def test_deletion_from_the_trash_is_permanent(user):
    user.move_message("invoice", "Work", TRASH)
    user.delete_message("invoice", TRASH)
    assert list_folders(user) == []


def test_uploaded_duplicate_is_merged_and_keeps_the_existing_flags(user):
    user.add_messages({"Taxes": [b"X-Mozilla-Keys: \r\n" + RAW]}, flags="")
    assert list_folders(user) == ["INBOX", "Taxes", "Work", ALL_MAIL]
    assert user.list_messages("Taxes")[0].flags == {r"\Seen"}


def test_uploaded_duplicate_restores_a_message_from_the_trash(user):
    user.move_message("invoice", "Work", TRASH)
    user.add_messages({"Taxes": [RAW]})
    assert list_folders(user) == ["Taxes", ALL_MAIL]


def test_upload_without_message_id_is_not_merged(user):
    raw = build_message("anonymous", headers={"Message-ID": None})
    user.add_messages({"Taxes": [raw, raw]})
    assert user.list_subjects("Taxes") == ["anonymous", "anonymous"]


def test_flagged_is_the_star_in_every_folder(user):
    user.set_flag("invoice", "Inbox", r"\Flagged")
    assert user.list_subjects(STARRED) == ["invoice"]
    assert r"\Flagged" in user.list_messages("Work")[0].flags
    user.delete_message("invoice", STARRED)
    assert r"\Flagged" not in user.list_messages("Work")[0].flags


def test_hidden_all_mail_is_not_accessible_but_keeps_archived_mail(user):
    user.hide_all_mail()
    with user.connect() as client:
        assert not any(b"All Mail" in line for line in client.list()[1] + client.lsub()[1])
    with pytest.raises(imaplib.IMAP4.error, match="Unknown Mailbox"):
        user.move_message("invoice", "Inbox", ALL_MAIL)
    user.delete_message("invoice", "Inbox")
    user.delete_message("invoice", "Work")
    assert list_folders(user) == [ALL_MAIL]


def test_idle_client_is_told_when_the_trash_removes_its_label(user):
    with user.connect("Work") as client, client.idle(duration=30) as responses:
        user.move_message("invoice", "Inbox", TRASH)
        assert next(responses) == ("EXPUNGE", [b"1"])
