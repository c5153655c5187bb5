"""Infers a folder's role, such as Trash or Sent, from its path.

The shell commands and the add-on's host both use these rules.
"""

import re
from collections.abc import Sequence
from enum import StrEnum

from swiftfile.mail.special_folder_names import ROLE_VALUE_BY_NAME, normalize_name


class Role(StrEnum):
    FILED = "filed"
    """An ordinary folder, into which the user files mail."""
    INBOX = "inbox"
    ARCHIVE = "archive"
    """The archive, and its year and month subfolders."""
    TRASH = "trash"
    """The Trash, and all its subfolders."""
    JUNK = "junk"
    SENT = "sent"
    UNSENT = "unsent"
    """Drafts, templates and the outbox."""
    ALL_MAIL = "all-mail"
    """Gmail's All Mail. A message that is in no other folder has been archived."""
    VIEW = "view"
    """A virtual folder whose messages are also in other folders, such as Gmail's Starred."""


_ROLE_BY_NAME = {name: Role(value) for name, value in ROLE_VALUE_BY_NAME.items()}
GMAIL_ROOT_NAMES = ("[gmail]", "[google mail]")
_GMAIL_ONLY_ALL_MAIL_NAMES = ("todos", "wszystkie")
"""These mean All Mail under [Gmail], but are ordinary folder names elsewhere."""
_NAMESPACE_NAMES = ("inbox", "[imap]")
"""Some servers put all folders under INBOX, and Gmail puts other clients' folders under [Imap]."""
_YEAR_OR_YEAR_MONTH = re.compile(r"(19|20)\d\d(-\d\d)?")
_MONTH = re.compile(r"0[1-9]|1[0-2]")


def infer_role(folder_path: Sequence[str]) -> Role:
    """Return the role of the folder at `folder_path`, the list of names below its account.

    A name is special only where servers create special folders, so Invoices/Sent is ordinary.

    >>> infer_role(["INBOX", "Papierkorb", "Alt"]).value
    'trash'
    >>> infer_role(["Invoices", "Sent"]).value
    'filed'
    """
    if not folder_path:
        return Role.FILED
    top_name = normalize_name(folder_path[0])
    subpath = folder_path[1:]
    if top_name in GMAIL_ROOT_NAMES:
        return _infer_gmail_role(subpath)
    if top_name in _NAMESPACE_NAMES and subpath:
        return infer_role(subpath)
    return infer_subfolder_role(_ROLE_BY_NAME.get(top_name, Role.FILED), subpath)


def infer_subfolder_role(ancestor_role: Role, subpath: Sequence[str]) -> Role:
    """Return the role of the folder at `subpath` below a folder that has `ancestor_role`."""
    if not subpath or ancestor_role is Role.TRASH:
        return ancestor_role
    remaining_path = _strip_date_prefix(subpath)
    if ancestor_role in (Role.ARCHIVE, Role.SENT) and not remaining_path:
        return ancestor_role
    if ancestor_role is Role.ARCHIVE and len(remaining_path) == 1:
        # Thunderbird can preserve the source folder's name, as in Archives/2020/Inbox.
        source_role = infer_role(remaining_path)
        if source_role is Role.INBOX:
            return Role.ARCHIVE
        if source_role is Role.SENT:
            return Role.SENT
    return Role.FILED


def _infer_gmail_role(subpath: Sequence[str]) -> Role:
    """Return the role of the folder at `subpath` below [Gmail]."""
    if subpath and normalize_name(subpath[0]) in _GMAIL_ONLY_ALL_MAIL_NAMES:
        return infer_subfolder_role(Role.ALL_MAIL, subpath[1:])
    role = infer_role(subpath)
    if role is Role.FILED and len(subpath) <= 1:
        return Role.VIEW
    return role


def _strip_date_prefix(folder_path: Sequence[str]) -> list[str]:
    """Remove leading folders of the forms 2020, 2020-07 and 2020/07."""
    names = list(folder_path)
    while names and _YEAR_OR_YEAR_MONTH.fullmatch(names[0]):
        del names[0]
        if names and _MONTH.fullmatch(names[0]):
            del names[0]
    return names
