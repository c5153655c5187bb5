"""Decides each Thunderbird folder's role, and from it how the folder's mail is used."""

from collections.abc import Mapping, Sequence

from swiftfile.mailboxes.roles import Role, infer_role, infer_subfolder_role
from swiftfile.service.protocol import FolderDescription, FolderPolicy

ROLE_BY_SPECIAL_USE = {
    "trash": Role.TRASH,
    "junk": Role.JUNK,
    "inbox": Role.INBOX,
    "sent": Role.SENT,
    "drafts": Role.UNSENT,
    "templates": Role.UNSENT,
    "outbox": Role.UNSENT,
    "archives": Role.ARCHIVE,
}
"""In order of precedence, for a folder with several `specialUse` flags."""

DELETED_FOLDER_POLICY = FolderPolicy(
    Role.TRASH, is_suggestible=False, is_synced=False, is_tag_source=False
)
"""For a subfolder of a Trash. Deleting a folder does not imply that similar mail is unwanted."""

_TAG_SOURCE_ROLES = frozenset({Role.FILED, Role.INBOX, Role.ARCHIVE})
_SYNCED_ROLES = _TAG_SOURCE_ROLES | {Role.TRASH, Role.ALL_MAIL}

POLICY_BY_ROLE = {
    role: FolderPolicy(
        role,
        is_suggestible=role is Role.FILED,
        is_synced=role in _SYNCED_ROLES,
        is_tag_source=role in _TAG_SOURCE_ROLES,
    )
    for role in Role
}

type _FolderPath = tuple[str, tuple[str, ...]]
"""An account id, and the folder names below that account."""


def classify_folders(folders: Sequence[FolderDescription]) -> dict[str, FolderPolicy]:
    """Return each folder's policy by its id."""
    flagged_roles = {
        (folder.account, folder.names): role
        for folder in folders
        if (role := _get_flagged_role(folder))
    }
    roles = {folder.id: _compute_role(folder, flagged_roles) for folder in folders}
    trash_paths = {
        (folder.account, folder.names) for folder in folders if roles[folder.id] is Role.TRASH
    }
    policies = {}
    for folder in folders:
        is_deleted = (folder.account, folder.names[:-1]) in trash_paths
        role = roles[folder.id]
        policies[folder.id] = DELETED_FOLDER_POLICY if is_deleted else POLICY_BY_ROLE[role]
    return policies


def _get_flagged_role(folder: FolderDescription) -> Role | None:
    for special_use, role in ROLE_BY_SPECIAL_USE.items():
        if special_use in folder.special_use:
            return role
    return None


def _compute_role(folder: FolderDescription, flagged_roles: Mapping[_FolderPath, Role]) -> Role:
    """Thunderbird's flags on the folder and its ancestors take precedence over their names."""
    names = folder.names
    inferred_role = infer_role(names)
    is_below_archive = False
    for depth in range(1, len(names)):
        ancestor_role = flagged_roles.get((folder.account, names[:depth]))
        if Role.TRASH in (ancestor_role, infer_role(names[:depth])):
            return Role.TRASH
        if ancestor_role is Role.INBOX:
            inferred_role = infer_role(("inbox", *names[depth:]))
        elif ancestor_role and not is_below_archive:
            inferred_role = infer_subfolder_role(ancestor_role, names[depth:])
            is_below_archive = ancestor_role is Role.ARCHIVE

    flagged_role = _get_flagged_role(folder)
    if flagged_role is not Role.ARCHIVE:
        return flagged_role or inferred_role
    # Thunderbird flags Gmail's All Mail as an archive, whatever its localized name is.
    is_child_of_gmail_root = len(names) == 2 and infer_role(names[:1]) is Role.VIEW
    if is_child_of_gmail_root:
        return Role.ALL_MAIL
    # It also flags every subfolder of an archive, including those that the user created.
    if is_below_archive or inferred_role is Role.ALL_MAIL:
        return inferred_role
    return Role.ARCHIVE
