"""Maps Thunderbird's folder ids to the filer's labels.

An ordinary folder's label is its id. The label of a Trash, an archive or an Inbox is
`place_of(outcome, id)`, so that its mail trains that outcome and not a class of its own.
"""

from swiftfile import ARCHIVE, INBOX, TRASH, Filer
from swiftfile.mailboxes.roles import Role
from swiftfile.outcomes import folder_of, outcome_of, place_of

_OUTCOME_BY_ROLE = {
    Role.TRASH: TRASH,
    Role.ARCHIVE: ARCHIVE,
    Role.ALL_MAIL: ARCHIVE,
    Role.INBOX: INBOX,
}


def make_label(folder_id: str, role: Role | None) -> str:
    if role in _OUTCOME_BY_ROLE:
        return place_of(_OUTCOME_BY_ROLE[role], folder_id)
    return folder_id


def is_trash(label: str) -> bool:
    return outcome_of(label) == TRASH


def is_trash_or_archive(label: str) -> bool:
    return outcome_of(label) in (TRASH, ARCHIVE)


def count_messages_by_label(filer: Filer) -> dict[str, int]:
    """Return the message count of every label that has messages."""
    return filer.folders() | filer.unfiled()


def get_labels_by_folder(filer: Filer) -> dict[str, str]:
    """Return each label with messages by its folder id, even if the folder no longer exists."""
    return {folder_of(label): label for label in count_messages_by_label(filer)}


def remove_message(filer: Filer, key: int, label: str) -> None:
    """Remove a message that no longer exists in the folder of `label`.

    If that is a Trash and had the only copy, the deletion is permanent, and the filer keeps hashed
    counts of it.
    """
    if is_trash(label) and filer.folders_of(key) == {label}:
        filer.expunge(key, label)
    else:
        filer.forget(key, label)
