"""Walks a mailbox's directories and builds its folder tree, whichever mail client wrote them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from swiftfile.mailboxes import detection, mbox
from swiftfile.mailboxes.compression import COMPRESSION_SUFFIX, DAMAGED, DecompressionError
from swiftfile.mailboxes.detection import DirectoryListing, list_directory
from swiftfile.mailboxes.file_names import (
    FOLDER_SUFFIX,
    KMAIL_SUBFOLDER_DIRECTORY,
    decode_folder_name,
    split_folder_path,
)
from swiftfile.mailboxes.profile import FolderCache, find_account_directories, is_profile
from swiftfile.mailboxes.roles import Role, infer_role
from swiftfile.mailboxes.sources import MessageSource, StorageFormat

type FolderPath = tuple[str, ...]
"""The names from the root of the tree down to a folder."""

_MAILDIR_SUBDIRECTORIES = ("cur", "new", "tmp")
_IGNORED_NAME = re.compile(r".*\.(msf|mozmsgs)|[,#]\d+|\.#.*|MailData|lost\+found")
"""Indexes, search caches and deleted MH messages, which are never opened."""
_METADATA_FILE_NAME = re.compile(
    r".*\.(dat|plist|lock|toc)|table_of_contents|(filter|junk)log\.html|dovecot.*|subscriptions"
)
"""Files of mail clients. Unless they contain mail, they are skipped without a report."""


@dataclass
class FolderNode:
    """A node of the folder tree: a folder, an account or a plain directory."""

    children: dict[str, FolderNode] = field(default_factory=dict)
    sources: list[MessageSource] = field(default_factory=list)
    is_folder: bool = False
    """False for a plain directory, which may turn out to be an account."""
    is_account: bool = False
    """Whether the layout itself marks this node as an account."""

    def get_or_create_descendant(self, folder_path: FolderPath) -> FolderNode:
        node = self
        for name in folder_path:
            node = node.children.setdefault(name, FolderNode())
        return node


class SkippedPath(NamedTuple):
    path: Path
    reason: str
    """Completes the sentence "PATH is ...", and is displayed to the user."""
    folder_name: str = ""
    """The name that the file would have as a folder."""
    display_name: str = ""
    """What to print instead of `path`."""


class Layout:
    """The result of walking the file or directory `path`.

    `is_one_of_several` says that the user gave other paths too. A directory of message files is
    then always a folder, and not the root of a mailbox.
    """

    def __init__(self, path: Path, *, is_one_of_several: bool = False) -> None:
        self.root = FolderNode()
        self.sources: list[MessageSource] = []
        """All sources, including messages that are in no folder."""
        self.skipped: list[SkippedPath] = []
        self.errors: list[OSError] = []
        self._visited_directories: set[Path] = set()
        self._folder_cache = FolderCache()
        self._is_one_of_several = is_one_of_several
        self._visit_top_level(path)

    def _visit_top_level(self, path: Path) -> None:
        # Unlike `resolve`, `abspath` keeps the name of a symbolic link.
        name = Path(os.path.abspath(path)).name
        if path.is_dir():
            is_folder = FOLDER_SUFFIX.search(name) or infer_role([name]) is Role.VIEW
            folder_name = self._find_unhashed_name(path) or decode_folder_name(name)
            self._visit_directory(path, name, (folder_name,) if is_folder else ())
            return
        if name.startswith("."):
            # `_visit_files` skips hidden files, but the user named this one explicitly.
            message_files = self._visit_file(path, split_folder_path(name, set()))
        else:
            message_files = self._visit_files(path.parent, [path.name], ())
        self._add_messages_without_folder(path.parent, message_files)

    def _visit_directory(self, path: Path, name: str, folder_path: FolderPath) -> None:
        """Scan `path` unless a link has already led to it, and record any OSError."""
        try:
            resolved_path = path.resolve()
            if resolved_path not in self._visited_directories:
                self._visited_directories.add(resolved_path)
                self._scan_directory(list_directory(path), name, folder_path)
        except OSError as error:
            self.errors.append(error)

    def _scan_directory(
        self, listing: DirectoryListing, name: str, folder_path: FolderPath
    ) -> None:
        """Add the directory's own mail according to its format, then visit its subdirectories."""
        is_maildir = detection.is_maildir(listing.path)
        is_hidden = name.startswith(".") and bool(folder_path) and not is_maildir
        if is_hidden and not KMAIL_SUBFOLDER_DIRECTORY.fullmatch(name):
            return
        if not is_hidden and is_profile(listing.path):
            self._visit_profile(listing.path, folder_path)
            return

        if "dbox-Mails" in listing.subdirectory_names:
            reason = "in Dovecot's dbox format; convert it with doveadm backup"
            self.skipped.append(SkippedPath(listing.path, reason))
        elif is_maildir:
            folder_path = self._add_maildir(listing, name, folder_path)
        elif name.endswith((".mbox", ".imapmbox")):
            subfolder_names = self._add_apple_mail_folder(listing, folder_path)
            listing = listing._replace(subdirectory_names=subfolder_names)
        else:
            folder_path = self._add_plain_directory(listing, name, folder_path)
        if name.endswith((".sbd", ".directory")):
            self.root.get_or_create_descendant(folder_path).is_folder = True

        child_maildirs = detection.find_child_maildirs(listing)
        for child_name in listing.subdirectory_names:
            if is_maildir and child_name in _MAILDIR_SUBDIRECTORIES:
                continue
            if _IGNORED_NAME.fullmatch(child_name):
                continue
            child = listing.path / child_name
            child_folder_path = folder_path
            if not detection.is_evolution_container(child):
                child_folder_path += self._split_folder_path(child, child_maildirs)
            self._visit_directory(child, child_name, child_folder_path)

    def _split_folder_path(self, path: Path, sibling_maildirs: set[str]) -> FolderPath:
        """Return the folder path segments that the name of the file or directory `path` encodes."""
        if unhashed_name := self._find_unhashed_name(path):
            return (unhashed_name,)
        name = path.name
        if COMPRESSION_SUFFIX.search(name) and path.is_file():
            name = COMPRESSION_SUFFIX.sub("", name)
        return split_folder_path(name, sibling_maildirs)

    def _find_unhashed_name(self, path: Path) -> str | None:
        folder_file = path.with_suffix("") if path.suffix == ".sbd" else path
        return self._folder_cache.find_unhashed_name(folder_file)

    def _visit_profile(self, profile: Path, folder_path: FolderPath) -> None:
        for account_directory in find_account_directories(profile):
            account_path = (*folder_path, account_directory.name)
            self.root.get_or_create_descendant(account_path).is_account = True
            # The name is a host name, which must not be interpreted as a folder's file name.
            self._visit_directory(account_directory, "", account_path)

    def _add_maildir(
        self, listing: DirectoryListing, name: str, folder_path: FolderPath
    ) -> FolderPath:
        """Add the Maildir's messages, and return the parent path of its subfolders."""
        if detection.is_maildir_root(listing, name, is_top_level=not folder_path):
            self.root.get_or_create_descendant(folder_path).is_account = True
            source_folder_path = (*folder_path, "Inbox")
        else:
            if not folder_path:
                sibling_maildirs = detection.find_sibling_maildirs(listing.path) | {name}
                folder_path = self._split_folder_path(
                    listing.path.absolute().parent / name, sibling_maildirs
                )
            source_folder_path = folder_path
        source = MessageSource(StorageFormat.MAILDIR, listing.path, _find_maildir_files(listing))
        self._add_source(source, source_folder_path)
        return folder_path

    def _add_apple_mail_folder(
        self, listing: DirectoryListing, folder_path: FolderPath
    ) -> list[str]:
        """Add the messages of a NAME.mbox directory, and return its subfolders' directory names.

        Apple Mail's own store has nested .emlx files. An export has one file named "mbox".
        """
        path = listing.path
        subfolder_names = []
        emlx_files: list[str] = []
        for name in listing.subdirectory_names:
            if FOLDER_SUFFIX.search(name):
                subfolder_names.append(name)
            else:
                emlx_files += _find_emlx_files(path / name)
        if emlx_files:
            self._add_source(MessageSource(StorageFormat.APPLE_MAIL, path, emlx_files), folder_path)

        if "mbox" in listing.file_names:
            self._visit_file(path / "mbox", folder_path)
        other_names = [name for name in listing.file_names if name != "mbox"]
        message_files = self._visit_files(path, other_names, folder_path)
        if message_files:
            source = MessageSource(StorageFormat.MESSAGE_FILES, path, message_files)
            self._add_source(source, folder_path)
        self.root.get_or_create_descendant(folder_path).is_folder = True
        return subfolder_names

    def _add_plain_directory(
        self, listing: DirectoryListing, name: str, folder_path: FolderPath
    ) -> FolderPath:
        """Add mbox, MH and .eml files, and return the parent path of the subdirectories."""
        path = listing.path
        mh_names = detection.find_mh_messages(listing)
        other_names = sorted(set(listing.file_names) - set(mh_names))
        message_files = [str(path / mh_name) for mh_name in mh_names]
        message_files += self._visit_files(path, other_names, folder_path)
        if not message_files:
            return folder_path

        if not folder_path and self._is_top_level_folder(listing, name):
            folder_path = (decode_folder_name(name),)
        if folder_path and not self.root.get_or_create_descendant(folder_path).is_account:
            storage_format = StorageFormat.MH if mh_names else StorageFormat.MESSAGE_FILES
            self._add_source(MessageSource(storage_format, path, message_files), folder_path)
        else:
            self._add_messages_without_folder(path, message_files)
        return folder_path

    def _is_top_level_folder(self, listing: DirectoryListing, name: str) -> bool:
        """Return whether the directory that the user gave is one folder, not a whole mailbox."""
        if name in _MAILDIR_SUBDIRECTORIES:
            return False
        if self._is_one_of_several:
            return True
        has_subdirectories = any(not child.startswith(".") for child in listing.subdirectory_names)
        return not self.root.children and not has_subdirectories

    def _visit_files(self, directory: Path, names: list[str], folder_path: FolderPath) -> list[str]:
        """Add each mbox file as a subfolder, and return the paths of the single-message files."""
        message_files = []
        for name in names:
            file = directory / name
            if name.startswith(".") and file.exists():
                continue  # A hidden file is skipped, but a broken link is reported.
            if name.lower().endswith((".eml", ".emlx")):
                message_files.append(str(file))
            elif detection.is_index_without_messages(file):
                self._skip_folder_without_messages(file.with_suffix(""), folder_path)
            elif not _IGNORED_NAME.fullmatch(name):
                file_folder_path = (*folder_path, *self._split_folder_path(file, set()))
                message_files += self._visit_file(file, file_folder_path)
        return message_files

    def _skip_folder_without_messages(self, file: Path, parent_path: FolderPath) -> None:
        name = "/".join((*parent_path, *self._split_folder_path(file, set())))
        self.skipped.append(SkippedPath(file, "not stored for offline use", display_name=name))

    def _visit_file(self, file: Path, folder_path: FolderPath) -> list[str]:
        """Classify `file` by its content. Return [its path] if it is a single message, else []."""
        try:
            prefix = detection.read_file_prefix(file)
        except OSError as error:
            self.errors.append(error)
            return []
        except DecompressionError:
            self.skipped.append(SkippedPath(file, DAMAGED, "/".join(folder_path)))
            return []
        if mbox.starts_with_separator(prefix):
            if detection.MAILDIR_MESSAGE_NAME.fullmatch(file.name):
                return [str(file)]
            self._add_source(MessageSource(StorageFormat.MBOX, file), folder_path)
        elif detection.starts_with_mail_headers(prefix):
            return [str(file)]
        elif not prefix.strip():
            # An empty file is an empty folder.
            self._add_source(MessageSource(StorageFormat.MESSAGE_FILES, file), folder_path)
        elif not _METADATA_FILE_NAME.fullmatch(file.name):
            reason = detection.describe_unsupported_format(prefix)
            self.skipped.append(SkippedPath(file, reason, "/".join(folder_path)))
        return []

    def _add_source(self, source: MessageSource, folder_path: FolderPath) -> None:
        node = self.root.get_or_create_descendant(folder_path)
        node.sources.append(source)
        node.is_folder = True
        self.sources.append(source)

    def _add_messages_without_folder(self, directory: Path, message_files: list[str]) -> None:
        """`suggest` reads such messages from `sources`, and `learn` reports them as skipped."""
        self.sources.append(MessageSource(StorageFormat.MESSAGE_FILES, directory, message_files))
        self.skipped += [SkippedPath(Path(file), "in no folder") for file in message_files]


def _find_maildir_files(maildir: DirectoryListing) -> list[str]:
    files: list[str] = []
    for subdirectory_name in ("cur", "new"):
        if subdirectory_name in maildir.subdirectory_names:
            files += _find_files_recursively(maildir.path / subdirectory_name)
    return files


def _find_files_recursively(directory: Path) -> Iterator[str]:
    """Evolution and some sync tools spread a Maildir's files over subdirectories."""
    listing = list_directory(directory)
    for name in listing.file_names:
        if not name.startswith("."):
            yield os.path.join(directory, name)
    for name in listing.subdirectory_names:
        if not name.startswith(".") and not (directory / name).is_symlink():
            yield from _find_files_recursively(directory / name)


def _find_emlx_files(directory: Path) -> Iterator[str]:
    listing = list_directory(directory)
    for name in listing.file_names:
        if name.endswith(".emlx") and not name.startswith("."):
            yield str(directory / name)
    for name in listing.subdirectory_names:
        if name != "Attachments" and not (directory / name).is_symlink():
            yield from _find_emlx_files(directory / name)
