"""Starts the Thunderbird instances that the benchmarks compare, and resets the add-on."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.thunderbird.synthetic_mail import generate_mailbox
from harness.dovecot import Dovecot
from harness.link import Link
from harness.locations import ADDON_ID
from harness.thunderbird import Thunderbird
from harness.waiting import wait_until

TIMEOUT = 1_800
"""In seconds, for a scan or a script on the largest mailbox."""
ROUND_TRIP_SECONDS = 0.12
BYTES_PER_SECOND = 1_000_000
IMAP_INBOX = "user:Inbox"
NOW = "(window.performance.timeOrigin + window.performance.now())"
"""A JavaScript expression for the time in ms, which is comparable between processes."""

_EMPTY_FOLDERS_PER_PARENT = 50
_PREFS = {
    # The message list is unthreaded.
    "mailnews.default_view_flags": 0,
    # Thunderbird would suspend the baseline's background page, which has no open port.
    "extensions.background.idle.timeout": 300_000,
}
_BASELINE_MANIFEST = {
    "manifest_version": 3,
    "name": "Baseline",
    "version": "1",
    "browser_specific_settings": {"gecko": {"id": ADDON_ID}},
    "permissions": ["accountsRead", "messagesMove", "messagesRead", "scripting"],
    "background": {"scripts": ["main.js"]},
    "action": {"default_popup": "popup.html"},
    "commands": {"other": {"suggested_key": {"default": "Alt+Shift+4"}}},
}
_BASELINE_FILES = {
    "manifest.json": json.dumps(_BASELINE_MANIFEST),
    "main.js": "messenger.commands.onCommand.addListener(() => messenger.action.openPopup());",
    "empty.js": "",
    "page.html": "<!doctype html>",
    "popup.html": '<!doctype html><body style="width: 420px; height: 440px"><input id="query">'
    '<script src="popup.js"></script>',
    "popup.js": "requestAnimationFrame(() => setTimeout(() =>"
    f"(document.body.dataset.shown = {NOW})));",
}


class MailboxSize(NamedTuple):
    folder_count: int
    nonempty_folder_count: int
    filed_count: int
    inbox_count: int


def write_baseline_addon(directory: Path) -> Path:
    """Write an add-on that only opens an empty popup, to measure Thunderbird's own time."""
    directory.mkdir()
    for name, content in _BASELINE_FILES.items():
        (directory / name).write_text(content)
    return directory


@contextmanager
def launch_with_local_mail(root: Path, size: MailboxSize, addon: Path) -> Iterator[Thunderbird]:
    """Start Thunderbird with synthetic mail in Local Folders, and install `addon`."""
    mailbox = generate_mailbox(size.nonempty_folder_count, size.filed_count, size.inbox_count)
    with Thunderbird(
        root, local=mailbox, prefs=_PREFS, addon=None, open_folders=False
    ) as thunderbird:
        # One script for each folder, because indexing all of them can exceed the script timeout.
        thunderbird.refresh_folders(*thunderbird.list_folders())
        empty_folder_indexes = range(size.nonempty_folder_count, size.folder_count)
        for first_index in empty_folder_indexes[::_EMPTY_FOLDERS_PER_PARENT]:
            parent = f"Old {first_index}"
            child_indexes = range(first_index + 1, first_index + _EMPTY_FOLDERS_PER_PARENT)
            thunderbird.create_folder(parent)
            thunderbird.run_in_chrome(
                "for (const name of names) getFolder(path).createSubfolder(name, null)",
                path=parent,
                names=[f"Folder {index}" for index in child_indexes],
            )
        thunderbird.install_addon(addon)
        yield thunderbird


@contextmanager
def launch_with_slow_link(
    root: Path, mailbox: dict[str, list[bytes]], has_offline_copies: bool = False
) -> Iterator[tuple[Thunderbird, Link]]:
    """Start Thunderbird without an add-on, load its IMAP folders, and then slow the link down."""
    prefs = {
        **_PREFS,
        "mail.server.default.offline_download": has_offline_copies,
        "mail.server.default.autosync_offline_stores": False,
    }
    with Dovecot() as server, Link(server.port) as link:
        user = server.get_user("user")
        user.add_messages(mailbox)
        with Thunderbird(
            root, imap=[link.route_user(user)], prefs=prefs, addon=None
        ) as thunderbird:
            if has_offline_copies:
                thunderbird.download_for_offline(IMAP_INBOX)
            link.round_trip_seconds = ROUND_TRIP_SECONDS
            link.bytes_per_second = BYTES_PER_SECOND
            yield thunderbird, link


def pause_scan(thunderbird: Thunderbird) -> None:
    thunderbird.background.run_script("await messenger.storage.local.set({ scanPaused: true })")
    wait_until(lambda: thunderbird.evaluate_in_addon("getSyncStatus().paused"), "the scan to pause")


def clear_model(thunderbird: Thunderbird) -> None:
    """Discard what the add-on has learned. The scan must be paused, or it would start again."""
    thunderbird.wait_until_idle()
    thunderbird.evaluate_in_addon("relearn()")
    thunderbird.wait_until_idle()
