"""Keeps the filer's folders consistent with Thunderbird's."""

from swiftfile.outcomes import folder_of, outcome_of, place_of
from swiftfile.service.accounts import Accounts
from swiftfile.service.labels import (
    count_messages_by_label,
    get_labels_by_folder,
    is_trash,
    remove_message,
)
from swiftfile.service.protocol import (
    DescribeFoldersReply,
    DescribeFoldersRequest,
    DropFoldersRequest,
    Empty,
    FolderCountsReply,
    FolderCountsRequest,
    RenameFoldersRequest,
)
from swiftfile.service.session import Session

FOLDERS_PER_PAGE = 500


def describe_folders(session: Session, request: DescribeFoldersRequest) -> DescribeFoldersReply:
    """Replace the session's accounts and folders, and return the decisions about them."""
    accounts = session.accounts = Accounts(
        request.accounts, request.folders, request.retired_folders
    )
    with session.filer.batch():
        for label in count_messages_by_label(session.filer):
            # A folder's role can change, and 0.1.0 classified some Trashes as ordinary folders.
            _relabel_messages(session, label, folder_of(label))
        session.update_successors()
    session.own_addresses = frozenset(address.lower() for address in request.addresses)
    session.filer.set_own_addresses(session.own_addresses)

    # Ordinary folders are omitted, so that the reply for many folders stays below the size limit.
    special_policies = {
        folder.id: accounts.policies[folder.id]
        for folder in request.folders
        if folder.special_use or not accounts.policies[folder.id].is_suggestible
    }
    return DescribeFoldersReply(
        allowed_accounts=accounts.list_allowed_accounts(session.feedback.load_routes()),
        policies=special_policies,
    )


def get_folder_counts(session: Session, request: FolderCountsRequest) -> FolderCountsReply:
    """Return one page of the folders' learned message counts."""
    counts_by_label = count_messages_by_label(session.filer)
    counts = sorted((folder_of(label), count) for label, count in counts_by_label.items())
    end = request.start + FOLDERS_PER_PAGE
    return FolderCountsReply(counts[request.start : end], next=end if end < len(counts) else None)


def rename_folders(session: Session, request: RenameFoldersRequest) -> Empty:
    with session.filer.batch():
        for rename in request.folders:
            if old_label := get_labels_by_folder(session.filer).get(rename.old_id):
                _relabel_messages(session, old_label, rename.new_id)
        session.update_successors()
    with session.feedback.transaction():
        for rename in request.folders:
            session.feedback.confirmed_folders.rename_folder(rename.old_id, rename.new_id)
    return Empty()


def drop_folders(session: Session, request: DropFoldersRequest) -> Empty:
    """Forget folders that were deleted or excluded."""
    filer = session.filer
    labels_by_folder = get_labels_by_folder(filer)
    with filer.batch():
        for folder_id in request.folders:
            label = labels_by_folder.get(folder_id) or session.get_label(folder_id)
            # The mail of a Trash that no longer exists has been deleted permanently.
            if is_trash(label) and folder_id not in session.accounts.excluded_folders:
                for key in filer.keys(label):
                    remove_message(filer, key, label)
            filer.drop_folder(label)
    return Empty()


def _relabel_messages(session: Session, old_label: str, folder_id: str) -> None:
    """Move the messages of `old_label` to the current label of the folder `folder_id`."""
    new_label = session.get_label(folder_id)
    old_outcome = outcome_of(old_label)
    if old_outcome and session.accounts.get_role(folder_id) is None:
        # The folder has not been described yet, so it keeps its role.
        new_label = place_of(old_outcome, folder_id)
    if is_trash(new_label) and not is_trash(old_label):
        # Deleting a folder does not imply that similar mail is unwanted.
        session.filer.drop_folder(old_label)
    else:
        session.filer.rename_folder(old_label, new_label)
        session.update_display_path(new_label)


HANDLERS = {
    "describe": describe_folders,
    "counts": get_folder_counts,
    "rename": rename_folders,
    "drop": drop_folders,
}
