"""Prints which parts of a mailbox were read, and which were skipped and why."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from swiftfile.cli.sanitize import replace_control_characters
from swiftfile.evaluate.percentages import format_message_count
from swiftfile.mailboxes.folders import Folder
from swiftfile.mailboxes.mailbox import Mailbox
from swiftfile.mailboxes.profile import is_profile
from swiftfile.mailboxes.roles import Role
from swiftfile.mailboxes.sources import StorageFormat

_MAX_LISTED_ITEMS = 12
_HEADING_BY_ROLE = {
    Role.FILED: "Folders",
    Role.INBOX: "Inbox",
    Role.ARCHIVE: "Archived",
    Role.TRASH: "Deleted",
}
_SKIP_REASON_BY_ROLE = {
    Role.INBOX: "not filed yet",
    Role.ARCHIVE: "archives",
    Role.TRASH: "deleted",
    Role.JUNK: "junk",
    Role.SENT: "sent mail",
    Role.UNSENT: "drafts, templates or an outbox",
    Role.ALL_MAIL: "views of other mail",
    Role.VIEW: "views of other mail",
}


def print_mailbox_summary(mailbox: Mailbox, used_folders: Sequence[Folder]) -> None:
    """Print to standard error, so that standard output contains only the command's results."""
    for line in _format_summary_lines(mailbox, used_folders):
        print(replace_control_characters(line), file=sys.stderr)


def _format_summary_lines(mailbox: Mailbox, used_folders: Sequence[Folder]) -> Iterator[str]:
    yield f"Read {_format_list(map(str, mailbox.paths))}: {_describe_formats(mailbox)}."
    for role, heading in _HEADING_BY_ROLE.items():
        folder_sizes: Counter[str] = Counter()
        for folder in used_folders:
            if folder.role is role:
                folder_sizes[folder.name] += len(folder.entries)
        items = [f"{name} ({size:,})" for name, size in folder_sizes.most_common() if size]
        if items:
            yield f"  {heading}: {_format_list(items)}"
    for reason, items in _group_skipped_items(mailbox, used_folders).items():
        yield f"  Left out, {reason}: {_format_list(dict.fromkeys(items))}"
    for error in mailbox.errors:
        yield f"  Left out: {error}"
    for warning in dict.fromkeys(folder.source.warning for folder in mailbox.folders):
        if warning:
            yield f"  {warning}"


def _describe_formats(mailbox: Mailbox) -> str:
    used_formats = {folder.source.format for folder in mailbox.folders if folder.has_mail()}
    description = " and ".join(
        storage_format.value for storage_format in StorageFormat if storage_format in used_formats
    )
    if any(map(is_profile, mailbox.paths)):
        return f"a Thunderbird profile ({description})"
    return description


def _group_skipped_items(mailbox: Mailbox, used_folders: Sequence[Folder]) -> dict[str, list[str]]:
    """Return {reason: descriptions of the folders, files or messages that were skipped for it}."""
    items_by_reason = defaultdict(list)
    used_names = {folder.name for folder in used_folders}
    for folder in mailbox.folders:
        if folder.name in used_names or folder.role is Role.FILED or not folder.has_mail():
            continue
        reason = "folders in the Trash" if folder.is_in_trash else _SKIP_REASON_BY_ROLE[folder.role]
        items_by_reason[reason].append(folder.name)

    # The folders of a Takeout share one source, which must be counted once.
    sources = {folder.path: folder.source for folder in used_folders}.values()
    deleted_count = sum(entry.is_deleted for source in sources for entry in source.entries)
    if deleted_count:
        items_by_reason["marked as deleted"].append(format_message_count(deleted_count))

    omitted_count = sum(folder.omitted_count for folder in used_folders)
    if omitted_count:
        description = f"{format_message_count(omitted_count)} in no folder"
        items_by_reason["too old to matter"].append(description)

    for skipped in mailbox.list_skipped_paths():
        name = skipped.display_name or _format_relative_path(skipped.path, mailbox.paths)
        items_by_reason[skipped.reason].append(name)
    return items_by_reason


def _format_relative_path(path: Path, roots: Iterable[Path]) -> str:
    for root in roots:
        if root in path.parents:
            return str(path.relative_to(root))
    return str(path)


def _format_list(items: Iterable[str]) -> str:
    all_items = list(items)
    text = ", ".join(all_items[:_MAX_LISTED_ITEMS])
    remaining_count = len(all_items) - _MAX_LISTED_ITEMS
    if remaining_count > 0:
        text += f" and {remaining_count:,} more"
    return text
