"""Tests what `swiftfile learn` reports, learns and forgets."""

import gzip
import json
import os
import shutil
import sys
import tarfile
from unittest.mock import patch

import pytest

from harness.messages import build_message, write_mbox_tree
from swiftfile import ARCHIVE, INBOX, TRASH, Document, Filer
from swiftfile.cli.main import main
from swiftfile.outcomes import place_of

requires_symlinks = pytest.mark.skipif(sys.platform == "win32", reason="symlinks need privileges")


def make_messages(topic, count=1, **options):
    return [
        build_message(topic, topic, sender=f"{topic}@{topic}.example", **options)
        for _ in range(count)
    ]


@pytest.fixture
def mail_directory(tmp_path):
    return tmp_path / "mail"


@pytest.fixture
def run_command(tmp_path, capsys):
    def run_command(command, *arguments, expected_status=0):
        argv = [command, "--store", str(tmp_path / "store"), *map(str, arguments)]
        assert main(argv) == expected_status
        return capsys.readouterr()

    return run_command


@pytest.fixture
def get_learned_counts(tmp_path):
    def get_learned_counts():
        with Filer(tmp_path / "store", readonly=True) as filer:
            return filer.folders() | filer.unfiled()

    return get_learned_counts


def replace_mailbox(mail_directory, folders):
    shutil.rmtree(mail_directory)
    write_mbox_tree(mail_directory, folders)


def test_summary_lists_used_and_skipped_folders(run_command, mail_directory):
    names = ["Taxes", "Inbox", "Trash", "Trash/Old", "Sent", "Spam"]
    write_mbox_tree(mail_directory, {name: make_messages("a") for name in names})
    deleted_messages = make_messages("b", headers={"X-Mozilla-Status": "0009"})
    write_mbox_tree(mail_directory, {"Taxes": deleted_messages})
    (mail_directory / "2019.zip").write_bytes(b"PK\x03\x04")
    (mail_directory / "notes.txt").write_text("Hello")
    assert run_command("learn", mail_directory).err.splitlines() == [
        f"Read {mail_directory}: mbox files.",
        "  Folders: Taxes (1)",
        "  Inbox: Inbox (1)",
        "  Deleted: Trash (1)",
        "  Left out, sent mail: Sent",
        "  Left out, junk: Spam",
        "  Left out, folders in the Trash: Trash/Old",
        "  Left out, marked as deleted: 1 message",
        "  Left out, an archive of files; unpack it first: 2019.zip",
        "  Left out, not mail: notes.txt",
    ]
    assert (
        "unpack it first"
        in run_command("learn", mail_directory / "2019.zip", expected_status=1).err
    )


def test_trash_and_archive_are_predicted_but_not_listed_as_folders(
    run_command, mail_directory, tmp_path
):
    topics = {"Taxes": "refund", "Chess": "rook", "Trash": "sale", "Archives/2024": "receipt"}
    for _ in range(12):
        write_mbox_tree(
            mail_directory, {folder: make_messages(topic) for folder, topic in topics.items()}
        )
    run_command("learn", mail_directory)
    file = tmp_path / "new.eml"
    expected_by_topic = {
        "refund": ("folder", "Taxes"),
        "sale": ("trash", None),
        "receipt": ("archive", None),
    }
    for topic, expected in expected_by_topic.items():
        file.write_bytes(*make_messages(topic))
        likeliest = json.loads(run_command("suggest", "--json", file).out)["likeliest"]
        assert (likeliest["outcome"], likeliest["folder"]) == expected
        lines = run_command("suggest", "-n", 9, file).out.splitlines()
        assert sorted(line.split("\t")[0] for line in lines) == ["Chess", "Taxes"]


def test_relearning_tracks_moves_between_inbox_folders_and_trash(
    run_command, mail_directory, get_learned_counts
):
    first, second = make_messages("a", 2)
    write_mbox_tree(mail_directory, {"Inbox": [first], "Taxes": [second]})
    run_command("learn", mail_directory)
    assert get_learned_counts() == {"Taxes": 1, place_of(INBOX, "Inbox"): 1}
    replace_mailbox(mail_directory, {"Inbox": [], "Taxes": [first], "Trash": [first, second]})
    run_command("learn", mail_directory)
    assert get_learned_counts() == {"Taxes": 1, place_of(TRASH, "Trash"): 1}


def test_emptied_trash_is_expunged_except_for_restored_messages(
    run_command, mail_directory, get_learned_counts
):
    restored, expunged = make_messages("sale", 2)
    write_mbox_tree(mail_directory, {"Trash": [restored, expunged]})
    run_command("learn", mail_directory)
    replace_mailbox(mail_directory, {"Trash": [], "Taxes": [restored]})
    with patch.object(Filer, "expunge", autospec=True, side_effect=Filer.expunge) as expunge:
        run_command("learn", mail_directory)
    assert get_learned_counts() == {"Taxes": 1}
    assert [call.args[1] for call in expunge.call_args_list] == [Document.of(expunged).key]


def test_only_newest_archived_messages_are_learned(
    run_command, mail_directory, get_learned_counts, monkeypatch
):
    monkeypatch.setattr("swiftfile.cli.mailbox_trainer.MOST_READ", 3)
    for year in (2022, 2020, 2021):
        messages = make_messages("a", 2, headers={"Date": f"1 Jan {year} 10:00 +0000"})
        write_mbox_tree(mail_directory, {f"Archives/{year}": messages})
    assert "3 messages in no folder" in run_command("learn", mail_directory).err
    assert get_learned_counts() == {
        place_of(ARCHIVE, "Archives/2022"): 2,
        place_of(ARCHIVE, "Archives/2021"): 1,
    }


def test_prune_reports_forgotten_count(run_command, mail_directory):
    moved, *other_messages = make_messages("a", 3)
    write_mbox_tree(mail_directory, {"Old": [moved, *other_messages]})
    run_command("learn", mail_directory)
    replace_mailbox(mail_directory, {"New": [moved]})
    assert "Forgotten: 2." in run_command("learn", "--prune", mail_directory).out


def test_prune_rejects_empty_path(
    run_command, mail_directory, get_learned_counts, monkeypatch, capsys
):
    write_mbox_tree(
        mail_directory, {"Taxes": make_messages("a"), "Other/Chess": make_messages("b")}
    )
    run_command("learn", mail_directory)
    monkeypatch.chdir(mail_directory / "Other.sbd")
    with pytest.raises(SystemExit):
        run_command("learn", "--prune", "")
    assert "the path is empty" in capsys.readouterr().err
    assert len(get_learned_counts()) == 2


def corrupt_file(file):
    file.write_bytes(bytes(99) + file.read_bytes())


def replace_with_broken_link(file):
    file.unlink()
    file.symlink_to("absent")


def replace_with_broken_maildir(path):
    path.unlink()
    (path / "cur").mkdir(parents=True)
    (path / "cur" / "1").symlink_to("absent")


@pytest.mark.parametrize(
    "make_unreadable",
    [
        corrupt_file,
        *(
            pytest.param(function, marks=requires_symlinks)
            for function in (replace_with_broken_link, replace_with_broken_maildir)
        ),
    ],
)
def test_nothing_is_forgotten_if_a_folder_is_unreadable(
    run_command, mail_directory, get_learned_counts, make_unreadable
):
    write_mbox_tree(
        mail_directory,
        {"Taxes": make_messages("a"), "Chess": make_messages("b"), "Gone": make_messages("c")},
    )
    run_command("learn", mail_directory)
    (mail_directory / "Gone").unlink()
    make_unreadable(mail_directory / "Taxes")
    write_mbox_tree(mail_directory, {"Chess": make_messages("b")})
    error = run_command("learn", "--prune", mail_directory, expected_status=1).err.splitlines()[-1]
    assert "Taxes" in error
    assert "nothing was forgotten" in error
    assert get_learned_counts() == {"Taxes": 1, "Chess": 2, "Gone": 1}


def test_unlistable_directory_is_reported_as_error(run_command, mail_directory, monkeypatch):
    write_mbox_tree(mail_directory, {"Home/Taxes": make_messages("a"), "Chess": make_messages("b")})

    def deny_subfolder_access(path, scandir=os.scandir):
        if str(path).endswith(".sbd"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_subfolder_access)
    assert (
        "Home.sbd cannot be read: permission denied"
        in run_command("learn", mail_directory, expected_status=1).err
    )


def test_most_recently_used_profile_is_default_mailbox(
    run_command, mail_directory, get_learned_counts, monkeypatch
):
    monkeypatch.setattr(
        "swiftfile.install.profiles._find_profile_roots", lambda: [(mail_directory, None)]
    )
    assert "no Thunderbird profile" in run_command("learn", expected_status=1).err
    for age, name in enumerate(["unused", "new", "old"]):
        (mail_directory / name).mkdir(parents=True)
        (mail_directory / name / "prefs.js").touch()
        os.utime(mail_directory / name / "prefs.js", (0, 1e9 - 100 * age))
        with (mail_directory / "profiles.ini").open("a") as profiles_ini:
            profiles_ini.write(f"[Profile{age}]\nName={name}\nPath={name}\n")
        if name != "unused":
            write_mbox_tree(
                mail_directory / name / "Mail/Local Folders", {name: make_messages("a")}
            )
    assert "a Thunderbird profile" in run_command("learn").err
    assert get_learned_counts() == {"Local Folders/new": 1}
    assert "several profiles" in run_command("learn", "--prune", expected_status=1).err


def test_suggest_accepts_directories_and_wildcards(run_command, mail_directory, tmp_path):
    write_mbox_tree(mail_directory, {"Taxes": make_messages("a")})
    run_command("learn", mail_directory)
    files = [tmp_path / "[new]" / name for name in ("a.eml", "b.eml")]
    files[0].parent.mkdir()
    assert "no messages" in run_command("suggest", files[0].parent, expected_status=1).err
    for file in files:
        file.write_bytes(*make_messages("a"))
    for argument in (files[0].parent, files[0].with_name("*.eml")):
        lines = run_command("suggest", argument).out.splitlines()
        assert [line.split("\t")[2] for line in lines] == list(map(str, files))
    assert "Nothing matches" in run_command("suggest", tmp_path / "*.none", expected_status=1).err
    assert (
        "absent does not exist"
        in run_command("suggest", tmp_path / "absent", expected_status=1).err
    )


def test_unreadable_message_files_are_named_and_nothing_is_forgotten(
    run_command, mail_directory, get_learned_counts
):
    directory = mail_directory / "Taxes/cur"
    directory.mkdir(parents=True)
    for index, raw in enumerate(make_messages("tax", 5)):
        (directory / str(index)).write_bytes(gzip.compress(raw))
    run_command("learn", mail_directory)
    (directory / "1").write_bytes((directory / "1").read_bytes()[:-12])
    (directory / "2").write_bytes(b"Dovecot-LZ4\x0d\x2a\x9b\xc5\x00\x01")
    (directory / "3").write_bytes(b"CRYPTED\x03\x07\x02")
    (directory / "4").write_bytes(bytes(range(256)))
    output = run_command("learn", "--prune", mail_directory).err.replace("\\", "/")
    assert output.splitlines()[1:] == [
        "  Folders: Taxes (1)",
        "  Left out, compressed and damaged: Taxes/cur/1",
        "  Left out, compressed with LZ4; convert it with doveadm backup: Taxes/cur/2",
        "  Left out, encrypted by Dovecot; convert it with doveadm backup: Taxes/cur/3",
        "  Left out, not mail: Taxes/cur/4",
    ]
    assert get_learned_counts() == {"Taxes": 5}
    assert run_command("suggest", directory / "0").out.startswith("Taxes\t")
    assert "damaged" in run_command("suggest", directory / "1", expected_status=1).err
    (directory / "0").unlink()
    assert "damaged" in run_command("learn", mail_directory, expected_status=1).err


def test_tar_archive_and_truncated_mbox_are_named(run_command, mail_directory):
    write_mbox_tree(mail_directory, {"Taxes": make_messages("tax", 400)})
    with tarfile.open(mail_directory / "takeout.tgz", "w:gz") as archive:
        archive.add(mail_directory / "Taxes", "Taxes")
    compressed = gzip.compress((mail_directory / "Taxes").read_bytes())
    (mail_directory / "Old.gz").write_bytes(compressed[:-20])
    output = run_command("learn", mail_directory, expected_status=1).err
    assert "Folders: Taxes (400)\n" in output
    assert "Left out, an archive of files; unpack it first: takeout.tgz" in output
    assert "Old.gz is compressed and damaged" in output


@pytest.mark.parametrize(
    ("label_lists", "expected_folders", "is_language_unknown"),
    [
        (["Geymt,Opnað,Skattar", "Geymt,Opnað,Skák", "Geymt,Ólesið"], "Skattar|Skák|Ólesið", True),
        (["Taxes,Home", "Taxes,Home", "Inbox,Unread"], "Taxes|Home", False),
        (["Arxivat,Obert,Impostos", "Arxivat,Obert,Impostos", "Enviats"], "Impostos", False),
    ],
)
def test_takeout_in_an_unknown_language_is_reported(
    run_command, tmp_path, get_learned_counts, label_lists, expected_folders, is_language_unknown
):
    separator = "From 1@xxx Mon Jan 06 09:00:00 +0000 2025\n"
    messages = [
        f"{separator}X-Gmail-Labels: {labels}\n".encode() + build_message(labels) + b"\n"
        for labels in label_lists
    ]
    (tmp_path / "all.mbox").write_bytes(b"".join(messages))
    output = run_command("learn", tmp_path / "all.mbox").err
    assert ("Left out as Gmail's: Geymt, Opnað." in output) == is_language_unknown
    assert ("is unknown" in output) == is_language_unknown
    folders = {folder for folder in get_learned_counts() if not folder.startswith("\0")}
    assert folders == set(expected_folders.split("|"))
