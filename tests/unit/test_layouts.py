"""Tests that the same folders are found in the on-disk layout of each mail client."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest

from harness.messages import build_message
from swiftfile.mail.parser import parse_message
from swiftfile.mailboxes.mailbox import Mailbox
from swiftfile.mailboxes.roles import Role

SEPARATOR = b"From - Mon Jan  6 09:00:00 2025\n"
MESSAGES = [build_message("one"), build_message("two")]


def write_file(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def write_mbox(path):
    write_file(path, b"".join(SEPARATOR + raw + b"\n" for raw in MESSAGES))


def write_compressed_mbox(path):
    write_file(path, lzma.compress(b"".join(SEPARATOR + raw + b"\n" for raw in MESSAGES)))


def create_directory_writer(file_name_pattern, prefix=b"", compress=bytes):
    """Return a function that writes a folder as one file for each message."""

    def write_folder(path):
        for index, raw in enumerate(MESSAGES, 1):
            write_file(path / file_name_pattern.format(index), compress(prefix + raw))

    return write_folder


def write_emlx(path):
    # Each message's flags are its index, so the third has the deleted flag, 0x2.
    for index, raw in enumerate([*MESSAGES, build_message("deleted")]):
        flags = b"<plist><dict><key>flags</key><integer>%d</integer></dict></plist>" % index
        write_file(path / f"A1B2/Data/3/Messages/{index}.emlx", b"%-10d\n" % len(raw) + raw + flags)
    write_file(path / "A1B2/Data/3/Attachments/1/2/forwarded.emlx", b"damaged")
    write_file(path / "Info.plist", b"<plist/>")


write_maildir = create_directory_writer("cur/170000000{}.host!2,S")
write_evolution_cache = create_directory_writer("cur/0{0}/a1b2c{0}")
write_mh = create_directory_writer("{}")
write_eml = create_directory_writer("message {}.EML")

# Each value is (function that writes a folder, folders on disk, paths passed to Mailbox, expected
# filed folders). The last three are "|"-separated lists.
LAYOUTS = {
    **{
        f"Maildir in {module.__name__}": (
            create_directory_writer("cur/170000000{}.host!2,S", compress=module.compress),
            ".Sent|.Home.Taxes",
            ".",
            "Home/Taxes",
        )
        for module in (gzip, bz2, lzma, zstd)
    },
    "compressed MH": (create_directory_writer("{}", compress=gzip.compress), "a|b", ".", "a|b"),
    "compressed .eml": (
        create_directory_writer("{}.eml.gz", compress=gzip.compress),
        "a|b",
        ".",
        "a|b",
    ),
    "compressed mbox": (write_compressed_mbox, "Sent.xz|2019.mbox.xz|Home", ".", "2019|Home"),
    "Evolution's cache": (
        write_evolution_cache,
        "folders/INBOX|folders/Sent|folders/Home|folders/Home/subfolders/Taxes"
        "|folders/Lists/subfolders/Chess",
        ".",
        "Home|Home/Taxes|Lists/Chess",
    ),
    "topics named like Evolution's directories": (
        write_maildir,
        "INBOX|folders/Red|Home/subfolders/Blue",
        ".",
        "folders/Red|Home/subfolders/Blue",
    ),
    "mbsync": (write_maildir, "INBOX|Sent|Trash|Trash/Old|Home|Home/Taxes", ".", "Home|Home/Taxes"),
    "mbsync, topics with special names": (
        write_maildir,
        "INBOX|Invoices/Sent|Book|Book/Drafts|Lists/Spam|subscriptions|dovecot",
        ".",
        "Invoices/Sent|Book|Book/Drafts|Lists/Spam|subscriptions|dovecot",
    ),
    "mbsync's legacy": (write_maildir, "INBOX|Book|Book/.Drafts|Trash", ".", "Book|Book/Drafts"),
    "sibling accounts": (
        write_maildir,
        "work/INBOX|work/Sent|work/Taxes|home/Papierkorb|home/Taxes",
        ".",
        "work/Taxes|home/Taxes",
    ),
    "deeply nested accounts": (
        write_maildir,
        "old/2019/ann@example.org/Envoyés|old/2019/ann@example.org/Taxes|old/work/Trash",
        ".",
        "old/2019/ann@example.org/Taxes",
    ),
    "an account called Archive": (
        write_maildir,
        "Archive/INBOX|Archive/Trash|Archive/Drafts|Archive/Taxes",
        ".",
        "Archive/Taxes",
    ),
    "accounts without an Inbox": (write_maildir, "a/Sent|a/Taxes|b/Spam", ".", "a/Taxes"),
    "only dotted names": (write_maildir, "Job.Plans|Job.Pay", ".", "Job/Plans|Job/Pay"),
    "offlineimap": (
        write_maildir,
        "INBOX|INBOX.Sent|[Gmail].Trash|[Gmail].All Mail|Home.Taxes|shop.com|B&APw-ro",
        ".",
        "Home/Taxes|shop.com|Büro",
    ),
    "Dovecot and Courier": (write_maildir, ".|.Sent|.Trash.Old|.Home.Taxes", ".", "Home/Taxes"),
    "Dovecot's nested layout": (write_maildir, ".|Sent|Home|Home/Taxes", ".", "Home|Home/Taxes"),
    "a server's users": (
        write_maildir,
        "ann|ann/.Sent|ann/.Taxes|bo/Maildir|bo/Maildir/.Travel",
        ".",
        "ann/Taxes|bo/Maildir/Travel",
    ),
    "KMail": (write_maildir, "inbox|sent-mail|Home|.Home.directory/Taxes", ".", "Home|Home/Taxes"),
    "Maildirs as separate paths": (
        write_maildir,
        "Taxes|Taxes/2020|Travel|Trash",
        "Taxes|Travel|Trash",
        "Taxes|Taxes/2020|Travel",
    ),
    "Maildir++ folders as separate paths": (
        write_maildir,
        ".|.Home.Taxes",
        ".Home.Taxes",
        "Home/Taxes",
    ),
    "Maildirs without cur": (
        create_directory_writer("new/170000000{}.host"),
        "Taxes|Spam",
        ".",
        "Taxes",
    ),
    "a profile's ImapMail": (
        write_mbox,
        "host/INBOX|host/Trash|host/INBOX.sbd/Sent|host/Home.sbd/Sent",
        ".",
        "host/Home/Sent",
    ),
    "an account that was copied to a folder": (
        write_mbox,
        "Inbox|Job.sbd/Inbox|Job.sbd/Sent Items|Job.sbd/Plans",
        ".",
        "Job/Plans",
    ),
    "mbox files as separate paths": (
        write_mbox,
        "Inbox|Sent|Home|Home.sbd/Taxes",
        "Inbox|Sent|Home|Home.sbd",
        "Home|Home/Taxes",
    ),
    "mbox files named by numbers": (write_mbox, "Taxes/2020|Bills/01", ".", "Taxes/2020|Bills/01"),
    "Apple Mail's exports": (
        write_mbox,
        "Home.mbox/mbox|Home/Taxes.mbox/mbox|Deleted Messages.mbox/mbox",
        ".",
        "Home|Home/Taxes",
    ),
    "Apple Mail's exports as separate paths": (
        write_mbox,
        "A.mbox/mbox|B.mbox/mbox",
        "A.mbox|B.mbox",
        "A|B",
    ),
    "Apple Mail's store": (
        write_emlx,
        "V10/C3/INBOX.mbox|V10/C3/Junk.mbox|V10/C3/Home.mbox|V10/C3/Home.mbox/Taxes.mbox",
        ".",
        "V10/C3/Home|V10/C3/Home/Taxes",
    ),
    "MH": (write_mh, "inbox|drafts|Home|Home/Taxes", ".", "Home|Home/Taxes"),
    "MH with separator lines": (
        create_directory_writer("{}", SEPARATOR),
        "inbox|Taxes",
        ".",
        "Taxes",
    ),
    ".eml files": (write_eml, "Posteingang|Gesendet|Home|Home/Taxes", ".", "Home|Home/Taxes"),
    "one folder of .eml files": (write_eml, "Taxes", "Taxes", "Taxes"),
    "files without a suffix": (
        create_directory_writer("{}_"),
        "inbox|sent_items|taxes",
        ".",
        "taxes",
    ),
}


@pytest.mark.parametrize(
    ("write_folder", "disk_paths", "input_paths", "expected_folders"), LAYOUTS.values(), ids=LAYOUTS
)
def test_filed_folders_are_found_in_layout(
    tmp_path, write_folder, disk_paths, input_paths, expected_folders
):
    for folder in disk_paths.split("|"):
        write_folder(tmp_path / "root" / folder)
    mailbox = Mailbox(*(tmp_path / "root" / path for path in input_paths.split("|")))
    keys_by_folder = {
        folder.name: [parse_message(message.raw).key for message in folder.read_messages()]
        for folder in mailbox.load_folders(Role.FILED)
    }
    assert keys_by_folder == {
        name: [parse_message(raw).key for raw in MESSAGES] for name in expected_folders.split("|")
    }
    assert not mailbox.errors + mailbox.skipped


def write_takeout(file, labels):
    """Write a Takeout with one message, whose X-Gmail-Labels header is `labels`."""
    separator = b"From 17@xxx Mon Jan 06 09:00:00 +0000 2025\r\n"
    write_file(file, separator + f"X-Gmail-Labels: {labels}\r\n".encode() + build_message("one"))


@pytest.mark.parametrize(
    ("labels", "expected_roles"),
    [
        ("Archived,Opened,Category Updates,Home/Taxes", {"Home/Taxes": Role.FILED}),
        ('Inbox,Important,"Lee, Ann",\r\n Work', {"Lee, Ann": Role.FILED, "Work": Role.FILED}),
        ("=?UTF-8?Q?Ge=C3=B6ffnet,B=C3=BCro,Kategorie:_Foren?=", {"Büro": Role.FILED}),
        ("Category theory,IMAP_$Forwarded", {"Category theory": Role.FILED}),
        ("Trash,Taxes", {"Trash": Role.TRASH}),
        ("Spam,Unread", {"Spam": Role.JUNK}),
        ("Sent,Opened", {"Sent": Role.SENT}),
        ("Posteingang,Ungelesen", {"Posteingang": Role.INBOX}),
        ("Starred", {"Archived": Role.ARCHIVE}),
        (
            "Messages archivés,Ouvert,Catégorie\u00a0: Promotions",
            {"Archived": Role.ARCHIVE},
        ),
        ("Archivés,Envoyé", {"Envoyé": Role.SENT}),
        ("Safata d’entrada,No llegits,Categoria Social", {"Safata d’entrada": Role.INBOX}),
        ("Arxivats,Oberts,Important,Viatges", {"Viatges": Role.FILED}),
        ("Đã lưu trữ,Đã mở,Danh mục Xã hội,Thuế", {"Thuế": Role.FILED}),
        ("Inbox,Obert,Paperera", {"Obert": Role.FILED, "Paperera": Role.FILED}),
        ("Chat", {"Chat": Role.VIEW}),
    ],
)
def test_takeout_labels_become_folders(tmp_path, labels, expected_roles):
    write_takeout(tmp_path / "All mail Including Spam and Trash.mbox", labels)
    assert {folder.name: folder.role for folder in Mailbox(tmp_path).folders} == expected_roles


def test_compressed_takeout_is_read(tmp_path):
    write_takeout(tmp_path / "all", "Archived,Taxes")
    file = tmp_path / "all.mbox.gz"
    file.write_bytes(gzip.compress((tmp_path / "all").read_bytes()))
    [folder] = Mailbox(file).folders
    [message] = folder.read_messages()
    assert (message.folder, parse_message(message.raw).subject) == ("Taxes", "one")


def test_gmail_labels_are_ignored_in_thunderbird_folder(tmp_path):
    write_takeout(tmp_path / "Taxes", "Travel")
    (tmp_path / "Taxes.msf").touch()
    assert [folder.name for folder in Mailbox(tmp_path).folders] == ["Taxes"]
