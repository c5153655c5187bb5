"""Runs a released host on made-up mail, and archives its store for the upgrade tests.

    python tests/unit/released/make.py 0.2.0 PATH/TO/swiftfile-host

The host must be built from the release's commit: 42d3ace for 0.1.0, and 17db77c for 0.2.0. This
script speaks that release's protocol. An archive must never be regenerated with a later host.

RELEASE.tar.xz has the store after the host exited (`closed`), a copy from just before, as a kill
would leave it (`killed`), and `facts.json`: the mail, its folders, and that host's replies.
"""

import argparse
import json
import os
import shutil
import struct
import subprocess
import tarfile
from email.utils import formatdate
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

FOLDERS = {"tax": "home://Steuern/2024", "chess": "home://Échecs", "travel": "work://旅行"}
TAGS = {"tax": ["$label1", "money"], "chess": [], "travel": ["money"]}
INBOX = "home://INBOX"
TRASH = "home://Trash"
MESSAGE_COUNT = 330
SCANNED_COUNT = 315


def make_mail(topic, serial, common_word_count=0):
    random = Random(serial)
    words = [f"{topic}{random.choice('abcdefgh')}" for _ in range(5)]
    words += [f"common{random.randrange(60)}" for _ in range(common_word_count)]
    date = 1_700_000_000 + 3600 * serial
    author = f"Zoë <p{serial % 3}@{topic}.example>"
    subject = f"{words[0]} für dich"
    message_id = f"{serial}@{topic}.example"
    raw = (
        f"From: {author}\nTo: me@example.org\nSubject: {subject}\nDate: {formatdate(date)}\n"
        f"Message-ID: <{message_id}>\nContent-Type: text/plain; charset=utf-8\n\n"
        f"Hello, here is news of {' '.join(words)}.\n"
    )
    listing = {"messageId": message_id, "date": date, "author": author, "subject": subject}
    return {"listing": listing | {"to": ["me@example.org"]}, "raw": raw.encode().decode("latin-1")}


def make_mailbox():
    topics = list(FOLDERS)
    return [(make_mail(topics[n % 3], n), topics[n % 3]) for n in range(MESSAGE_COUNT)]


def record_release_0_1_0(request):
    mails = make_mailbox()
    folders = [{"id": id, "account": id[:4], "path": id[7:]} for id in FOLDERS.values()]
    request("hello", protocol=1, profile="one")
    request("folders.offer", folders=folders)
    for mail, topic in mails[:SCANNED_COUNT]:
        request("sync.place", to=FOLDERS[topic], mails=[mail])
        request("tagscan.observe", mails=[mail | {"tags": TAGS[topic]}])
    request("tagscan.finish")
    request("store.checkpoint")
    return record_user_actions(request, mails)


def record_release_0_2_0(request):
    mails = make_mailbox()
    folders = [
        {"id": id, "account": id[:4], "names": id[7:].split("/")}
        for id in (*FOLDERS.values(), INBOX, TRASH)
    ]
    accounts = [{"id": "home", "type": "imap"}, {"id": "work", "type": "imap"}]
    request("hello", protocol=2, profile="one")
    request("folders.describe", accounts=accounts, folders=folders, addresses=["me@example.org"])
    for mail, topic in mails[:SCANNED_COUNT]:
        request("sync.place", to=FOLDERS[topic], mails=[mail])
    request("sync.place", to=INBOX, mails=[make_mail("news", 600 + n) for n in range(5)])
    trashed = [make_mail("offer", 610 + n) for n in range(5)]
    request("sync.place", to=TRASH, mails=trashed)
    request("sync.place", **{"from": TRASH}, gone=True, mails=trashed[:2])
    while request("sync.rehearse")["left"]:
        pass

    # The add-on of 0.2.0 sent all tagged mail before all untagged mail. Of the mail on
    # "project", 90% is tagged, but weights that follow the end of the scan reject that tag.
    observed = [mail | {"tags": TAGS[topic]} for mail, topic in mails[:SCANNED_COUNT]]
    for serial in range(1000, 1200):
        tags = ["work"] if Random(-2 * serial).random() < 0.9 else []
        observed.append(make_mail("project", serial, 30) | {"tags": tags})
    for mail in sorted(observed, key=lambda mail: not mail["tags"]):
        request("tagscan.observe", mails=[mail])
    request("tagscan.finish")
    request("store.checkpoint")

    facts = record_user_actions(request, mails)
    request("routes.count", delivery="route", **{"from": "home"}, to="work", count=2)
    request("marks.set", kind="emptied", name=INBOX, on=True)
    move = {"date": 1_700_000_000, "digest": "0123456789abcdef", "size": 321}
    move |= {"from": INBOX, "to": FOLDERS["tax"]}
    request("history.add", name="filing", time=1_700_000_000_000, moves=[move])
    probes = [make_mail("project", serial, 30) for serial in range(1200, 1220)]
    return facts | {
        "trashed": trashed,
        "move": move,
        "routes": request("routes.list")["routes"],
        "probes": [
            {"mail": mail} | request("tagging.chips", mail=mail, tags=[], final=True)
            for mail in probes
        ],
    }


def record_user_actions(request, mails):
    """File, move, delete, correct and read some mail. Both releases have these requests."""
    for mail, topic in mails[SCANNED_COUNT:]:
        request("sync.place", to=FOLDERS[topic], mails=[mail | {"chosen": True}])
        request("statistics.filed", items=[{"mail": mail, "button": 1}])
    moved, _ = mails[0]
    request("sync.place", **{"from": FOLDERS["tax"]}, to=FOLDERS["travel"], mails=[moved])
    mails[0] = moved, "travel"
    deleted, _ = mails.pop(1)
    request("sync.place", **{"from": FOLDERS["chess"]}, mails=[deleted])

    corrected = make_mail("chess", 400)
    tag_event = {"kind": "tag-added", "tag": "fun", "shown": ["fun"]}
    request("reading.event", delivery="a", mail=corrected, **tag_event)
    if request.release != "0.1.0":
        # From 0.2.0 on, reading confirms tags only after the user has responded to a chip.
        accepted = {"kind": "tag-added", "tag": "money", "shown": ["money"]}
        request("reading.event", delivery="b", mail=make_mail("travel", 403), **accepted)
    read = make_mail("travel", 401)
    for kind in ("opened", "read", "replied"):
        request("reading.event", delivery=kind, mail=read, kind=kind, shown=["money"])
    automatic = make_mail("tax", 402)
    written = request("tagging.automatic", mail=automatic, tags=[], known=["$label1", "money"])
    return {
        "filed": [{"mail": mail, "folder": FOLDERS[topic]} for mail, topic in mails],
        "new": [
            {"mail": make_mail(topic, 500), "folder": folder, "tags": TAGS[topic]}
            for topic, folder in FOLDERS.items()
        ],
        "corrected": corrected,
        "read": read,
        "automatic": {"mail": automatic} | written,
        "counts": request("folders.counts")["counts"],
        "summary": request("statistics.summary"),
    }


RECORDERS = {"0.1.0": record_release_0_1_0, "0.2.0": record_release_0_2_0}


class HostClient:
    """Calling it sends one native message to `process`, and returns the result."""

    def __init__(self, process, release):
        self.release = release
        self._process = process
        self._ids = count()

    def __call__(self, request_type, /, **fields):
        body = json.dumps({"id": next(self._ids), "type": request_type, **fields}).encode()
        self._process.stdin.write(struct.pack("@I", len(body)) + body)
        self._process.stdin.flush()
        (length,) = struct.unpack("@I", self._process.stdout.read(4))
        reply = json.loads(self._process.stdout.read(length))
        assert "result" in reply, reply
        return reply["result"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", choices=RECORDERS)
    parser.add_argument("host_program")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary_directory:
        data_directory = Path(temporary_directory, "data")
        store_directory = data_directory / "profiles/one"
        output_directory = Path(temporary_directory, "output")
        environment = os.environ | {"SWIFTFILE_DATA": str(data_directory)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([arguments.host_program], env=environment, **pipes) as process:
            facts = RECORDERS[arguments.release](HostClient(process, arguments.release))
            shutil.copytree(store_directory, output_directory / "killed")
        shutil.copytree(store_directory, output_directory / "closed")
        (output_directory / "facts.json").write_text(json.dumps(facts))
        archive_file = Path(__file__).with_name(f"{arguments.release}.tar.xz")
        with tarfile.open(archive_file, "w:xz", preset=9) as archive:
            for path in sorted(output_directory.iterdir()):
                archive.add(path, path.name)


if __name__ == "__main__":
    main()
