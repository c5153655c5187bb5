"""Tests reading Thunderbird profiles, mbox trees and Maildir trees."""

import json
import sys
import tracemalloc

import pytest

from harness.messages import build_message, get_mbox_path, write_mbox_tree
from swiftfile.errors import MailError
from swiftfile.mail import limits
from swiftfile.mail.parser import parse_message
from swiftfile.mailboxes import mbox
from swiftfile.mailboxes.mailbox import Mailbox, read_mailbox
from swiftfile.mailboxes.roles import Role


def read_folders_and_subjects(path, **options):
    return [
        (message.folder, parse_message(message.raw).subject)
        for message in read_mailbox(path, **options)
    ]


def write_maildir(directory, content_by_file_name):
    (directory / "cur").mkdir(parents=True)
    for name, content in content_by_file_name.items():
        # Windows forbids ":" in file names, so Maildirs there use "!" before the flags.
        file = directory / (name.replace(":", "!") if sys.platform == "win32" else name)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)


def test_special_folders_are_excluded(tmp_path):
    filed = [
        "Archives/Taxes",
        "Archives/Taxes/2023",
        "Home",
        "Home/Sent",
        "Inbox/Bills",
        "Sent/Offers",
    ]
    unfiled = ["Archives", "Archives/2020", "Archives/2020/2020-01", "[Gmail]/All Mail", "Inbox"]
    ignored = [
        "Drafts",
        "Junk",
        "Sent",
        "Trash",
        "Trash/Old",
        "Inbox/Trash/Old",
        "[Gmail]/Starred",
    ]
    write_mbox_tree(tmp_path, {name: [build_message(name)] for name in filed + unfiled + ignored})
    (tmp_path / "Home.msf").write_text("// <!-- <mdb:mork:z")
    assert read_folders_and_subjects(tmp_path) == [(name, name) for name in filed]
    messages = read_mailbox(tmp_path, include_unfiled=True)
    assert [message.folder for message in messages] == filed + unfiled


def test_profile_provides_accounts_and_special_folder_flags(tmp_path):
    write_mbox_tree(tmp_path / "Mail/Local Folders", {"Home": [build_message("a")]})
    subject_by_folder = {
        "INBOX": "b",
        "B&APw-ro": "c",
        "Kosz": "d",
        "Kosz/Stare": "e",
        "Wyslane": "f",
    }
    write_mbox_tree(
        tmp_path / "ImapMail/host",
        {name: [build_message(subject)] for name, subject in subject_by_folder.items()},
    )
    folder_cache = {
        r"C:\Users\ann\profile\ImapMail\host\Kosz.msf": {"flags": 0x2104},
        "/home/ann/Mail/profile/ImapMail/host/Wyslane.msf": {"flags": 0x2204},
    }
    (tmp_path / "folderCache.json").write_text(json.dumps(folder_cache))
    assert read_folders_and_subjects(tmp_path) == [("Local Folders/Home", "a"), ("host/Büro", "c")]


def test_hashed_file_names_become_the_names_that_thunderbird_shows(tmp_path):
    # The file names and records are as Thunderbird writes them.
    records = {
        "Mail/Local Folders/Client3a1504f0": {"folderName": "Client: Acme"},
        "Mail/Local Folders/Client3a1504f0.sbd/Subc6feeefa": {"folderName": "Sub?"},
        "ImapMail/host/NoSelabcc8bc0": {"onlineName": "NoSel:", "hierDelim": 46},
        "ImapMail/host/NoSelabcc8bc0.sbd/B&APw-ro0949738d": {
            "onlineName": "NoSel:.B&APw-ro: S&APw-d",
            "hierDelim": 46,
        },
    }
    cache = {f"/old/{path}.msf": record for path, record in records.items()}
    (tmp_path / "folderCache.json").write_text(json.dumps(cache))
    local_folders = ["Client3a1504f0", "Client3a1504f0/Subc6feeefa", "facade01"]
    local_directory = tmp_path / "Mail/Local Folders"
    write_mbox_tree(local_directory, {name: [build_message("a")] for name in local_folders})
    imap_folders = {"NoSelabcc8bc0/B&APw-ro0949738d": [build_message("b")]}
    write_mbox_tree(tmp_path / "ImapMail/host", imap_folders)
    assert sorted(folder for folder, _ in read_folders_and_subjects(tmp_path)) == [
        "Local Folders/Client: Acme",
        "Local Folders/Client: Acme/Sub?",
        "Local Folders/facade01",
        "host/NoSel:/Büro: Süd",
    ]
    assert read_folders_and_subjects(local_directory / "Client3a1504f0") == [("Client: Acme", "a")]
    subfolders = read_folders_and_subjects(local_directory / "Client3a1504f0.sbd")
    assert subfolders == [("Client: Acme/Sub?", "a")]


def test_messages_flagged_as_deleted_are_excluded(tmp_path):
    headers_by_subject = {
        "kept": {"X-Mozilla-Status": "0011", "X-Mozilla-Status2": "10000000"},
        "expunged": {"X-Mozilla-Status": "0009"},
        "deleted on the server": {"X-Mozilla-Status2": "00200000"},
    }
    mail = [
        build_message(name, "X-Mozilla-Status: 0008", headers=flag_headers)
        for name, flag_headers in headers_by_subject.items()
    ]
    write_mbox_tree(tmp_path, {"Home": mail})
    assert read_folders_and_subjects(tmp_path) == [("Home", "kept")]


def test_tags_are_read_from_headers(tmp_path):
    mozilla_keys = ["$label1", "nonjunk", "$Forwarded"]
    mail = build_message("a", tags=mozilla_keys, headers={"X-Keywords": "A, b"})
    write_mbox_tree(tmp_path, {"Home": [mail]})
    assert [message.tags for message in read_mailbox(tmp_path)] == [{"$label1", "a", "b"}]


def test_maildir_folders_flags_and_keywords_are_read(tmp_path):
    write_maildir(tmp_path, {"new/1": build_message("inbox")})
    write_maildir(tmp_path / ".Trash", {"cur/2:2,S": build_message("trash")})
    write_maildir(
        tmp_path / ".Home.Taxes",
        {
            "cur/3:2,Sb": build_message("tagged"),
            "cur/4:2,ST": build_message("trashed"),
            "tmp/5": b"From x\n" + build_message("unfinished"),
            "dovecot-keywords": b"0 work\n1 todo\n",
        },
    )
    write_maildir(tmp_path / "Work.sbd" / "Plans", {"cur/6.eml": build_message("nested")})
    assert read_folders_and_subjects(tmp_path) == [
        ("Home/Taxes", "tagged"),
        ("Work/Plans", "nested"),
    ]
    assert next(read_mailbox(tmp_path)).tags == {"todo"}


@pytest.mark.parametrize("line_ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("chunk_bytes", [7, 1024])
def test_from_line_in_body_is_not_a_separator(tmp_path, monkeypatch, line_ending, chunk_bytes):
    monkeypatch.setattr(mbox, "_CHUNK_BYTES", chunk_bytes)
    text = (
        b"From a\nSubject: one\n\n>From here\n\nFrom there on\nit rains\nFrom \nSubject: two\n\nx"
    )
    (tmp_path / "Home").write_bytes(text.replace(b"\n", line_ending))
    bodies = [parse_message(message.raw).body for message in read_mailbox(tmp_path / "Home")]
    assert bodies == ["From here\n\nFrom there on\nit rains\n", "x"]


@pytest.mark.parametrize(
    "body_lines",
    [
        b"From Monday on we meet later.\nTime: 10 am",
        b"From the shop\nhttps://shop.example/a",
        b"From 10:00 to 12:00\nSubject: physics",
        b"From Mon Jan 6 09:00 until noon\nDate: to be fixed",
        b"From Ann\nTo: Bob",
        b"From 0a1b2c Mon Sep 17 00:00:00 2001\nFrom: Ann <ann@example.org>",
    ],
)
@pytest.mark.parametrize(
    "separator",
    [
        b"From - Mon Jan 06 09:00:00 2025",
        b"From ann@example.org  Mon Jan  6 09:00:00 2025",
        b"From 17@xxx Mon Jan 06 09:00:00 +0000 2025",
        b"From MAILER-DAEMON Mon Jan  6 09:00 CET 2025",
        b"From - Mon, 06 Jan 2025 09:00:00 GMT",
        b"From ",
    ],
)
def test_from_line_before_header_like_text_is_not_a_separator(tmp_path, separator, body_lines):
    raw = b"Subject: a\n\nHello\n\n" + body_lines + b"\n\n"
    (tmp_path / "Home").write_bytes((separator + b"\n" + raw) * 2 + b"From \r\n" + raw)
    assert [message.raw for message in read_mailbox(tmp_path)] == [raw] * 3


def test_mbox_compacted_after_indexing_raises_error(tmp_path):
    write_mbox_tree(tmp_path, {"Home": [build_message("a"), build_message("b")]})
    (folder,) = Mailbox(tmp_path).load_folders(Role.FILED)
    folder.path.write_bytes(folder.path.read_bytes()[9:])
    with pytest.raises(MailError, match="changed while it was read"):
        list(folder.read_messages())


def test_archive_flag_is_ignored_on_topic_subfolders(tmp_path):
    names = ["Ablage", "Ablage/2020", "Ablage/Steuern"]
    write_mbox_tree(tmp_path / "ImapMail/host", {name: [build_message(name)] for name in names})
    files = [get_mbox_path(tmp_path / "ImapMail/host", name) for name in names]
    folder_cache = {f"{file}.msf": {"flags": 0x4004} for file in files}
    (tmp_path / "folderCache.json").write_text(json.dumps(folder_cache))
    assert read_folders_and_subjects(tmp_path / "ImapMail/host") == [
        ("Ablage/Steuern", "Ablage/Steuern")
    ]


def test_gmail_archive_contains_only_unlabeled_messages(tmp_path):
    filed, sent, archived = build_message("filed"), build_message("sent"), build_message("archived")
    all_messages = [filed, sent, archived]
    write_mbox_tree(
        tmp_path, {"Taxes": [filed], "[Gmail]/Sent Mail": [sent], "[Gmail]/All Mail": all_messages}
    )
    (archive,) = Mailbox(tmp_path).load_folders(Role.ARCHIVE)
    assert [parse_message(message.raw).subject for message in archive.read_messages()] == [
        "archived"
    ]


def test_symlink_cycle_is_visited_once(tmp_path):
    write_mbox_tree(tmp_path, {"Home": [build_message("a")]})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert read_folders_and_subjects(tmp_path) == [("Home", "a")]


def test_peak_memory_is_bounded_for_huge_message(tmp_path):
    with (tmp_path / "Home").open("wb") as file:
        file.write(b"From a\nSubject: huge\n\n")
        file.seek(5 * limits.MAX_MESSAGE_BYTES)
        file.write(b"\nFrom a\nSubject: small\n\nx")
    tracemalloc.start()
    sizes = [len(message.raw) for message in read_mailbox(tmp_path)]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(sizes) == 2
    assert peak_bytes < 3 * limits.MAX_MESSAGE_BYTES


def test_path_without_mail_raises_descriptive_error(tmp_path):
    (tmp_path / "notes.txt").write_text("Not mail")
    for path in (tmp_path, tmp_path / "notes.txt", tmp_path / "absent"):
        with pytest.raises(MailError, match="Expected a Thunderbird profile"):
            read_folders_and_subjects(path)
    write_mbox_tree(tmp_path, {"Inbox": [build_message("a")]})
    with pytest.raises(MailError, match="no filed mail"):
        read_folders_and_subjects(tmp_path)
