"""Copies a real mailbox for the demo, with its newest filed messages put back in the Inbox."""

from collections.abc import Sequence
from pathlib import Path

from harness.messages import write_mbox_tree
from harness.server_user import Prefs
from harness.tags import build_tag_prefs
from swiftfile.errors import MailError
from swiftfile.mail.parser import parse_message
from swiftfile.mailboxes.folders import Folder
from swiftfile.mailboxes.mailbox import find_folders
from swiftfile.mailboxes.roles import Role

_READ_STATUS_HEADER = b"X-Mozilla-Status: 0001\n"


def copy_mailbox(source: Path, output_directory: Path) -> Prefs:
    """Copy the filed mail of `source`, with its newest tenth unread in the Inbox.

    Return the preferences that define the tags of that mail.
    """
    folders = [folder for folder in find_folders(source) if folder.role is Role.FILED]
    inbox_positions = _find_newest_tenth(folders)
    if not inbox_positions:
        raise MailError(f"{source} has no filed mail: its folders are all empty or special.")
    tags: set[str] = set()
    for folder_index, folder in enumerate(folders):
        # The folder is created even if all of its messages go to the Inbox.
        write_mbox_tree(output_directory, {folder.name: []})
        for message_index, message in enumerate(folder.read_messages()):
            if (folder_index, message_index) in inbox_positions:
                write_mbox_tree(output_directory, {"Inbox": [message.raw]})
            else:
                write_mbox_tree(
                    output_directory, {folder.name: [_READ_STATUS_HEADER + message.raw]}
                )
            tags |= message.tags
    # The keys $label1 to $label5 are Thunderbird's default tags, which are already defined.
    return build_tag_prefs({key: key for key in sorted(tags) if not key.startswith("$label")})


def _find_newest_tenth(folders: Sequence[Folder]) -> set[tuple[int, int]]:
    """Return (folder index, message index) of the newest tenth, and of at least one message."""
    dated_positions = [
        (parse_message(message.raw).date, (folder_index, message_index))
        for folder_index, folder in enumerate(folders)
        for message_index, message in enumerate(folder.read_messages())
    ]
    count = max(len(dated_positions) // 10, 1)
    return {position for _, position in sorted(dated_positions, reverse=True)[:count]}
