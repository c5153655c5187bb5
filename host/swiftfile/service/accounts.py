"""Thunderbird's accounts and folders, and which folders may be suggested for an account's mail."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from swiftfile.mailboxes.roles import Role
from swiftfile.model.successors import iterate_successors
from swiftfile.service.folder_policy import classify_folders
from swiftfile.service.protocol import AccountDescription, FolderDescription

ALWAYS_ALLOWED_ACCOUNT_TYPE = "local"
"""The type of Local Folders. Mail that is filed there reaches no other server."""
ON_DISK_ACCOUNT_TYPES = ("local", "pop3", "rss")
"""The types of the accounts whose folders are on this computer only."""

type Routes = Collection[tuple[str, str]]
"""The pairs of source and target account ids between which the user has moved mail."""


class Accounts:
    """The accounts and folders of the latest `folders.describe` request."""

    def __init__(
        self,
        accounts: Sequence[AccountDescription] = (),
        folders: Sequence[FolderDescription] = (),
        retired_folders: Mapping[str, str] | None = None,
    ) -> None:
        self.policies = classify_folders(folders)
        self.excluded_folders = {folder.id for folder in folders if folder.excluded}
        self._folders = folders
        self._account_ids = [account.id for account in accounts]
        self._always_allowed_accounts = frozenset(
            account.id for account in accounts if account.type == ALWAYS_ALLOWED_ACCOUNT_TYPE
        )
        self.on_disk_accounts = frozenset(
            account.id for account in accounts if account.type in ON_DISK_ACCOUNT_TYPES
        )
        self._suggestible_folders = {
            folder.id: folder
            for folder in folders
            if self.policies[folder.id].is_suggestible and folder.fileable and not folder.excluded
        }
        self.successors = self._resolve_successors(retired_folders or {})
        """For each retired folder, the folder that is suggested in its place."""
        self._candidates_by_accounts: dict[frozenset[str] | None, frozenset[str]] = {}

    def get_role(self, folder_id: str) -> Role | None:
        """Return the folder's role, or None if the folder was not described."""
        policy = self.policies.get(folder_id)
        return policy.role if policy else None

    def get_display_path(self, folder_id: str) -> str | None:
        """Return the folder's path below its account, or None if it is not suggestible."""
        folder = self._suggestible_folders.get(folder_id)
        return "/".join(folder.names) if folder else None

    def list_folder_names(self, account_id: str) -> set[str]:
        """Return the case-folded name of every folder in the account, without its parents."""
        return {each.names[-1].casefold() for each in self._folders if each.account == account_id}

    def get_allowed_accounts(
        self, source_accounts: Collection[str], routes: Routes
    ) -> frozenset[str]:
        """Return the accounts that may be suggested for mail from all of `source_accounts`.

        One key press must not move work mail to a private server. So a source account allows only
        itself, Local Folders, and the accounts to which the user has moved its mail before.
        """
        allowed_per_source = [
            {source_account, *(target for source, target in routes if source == source_account)}
            for source_account in source_accounts
        ]
        if not allowed_per_source:
            return self._always_allowed_accounts
        return self._always_allowed_accounts | set.intersection(*allowed_per_source)

    def list_allowed_accounts(self, routes: Routes) -> dict[str, list[str]]:
        """Return the allowed accounts of every account, for the add-on's cache."""
        return {
            account_id: sorted(self.get_allowed_accounts([account_id], routes))
            for account_id in self._account_ids
        }

    def get_candidate_folders(self, account_ids: frozenset[str] | None) -> frozenset[str]:
        """Return the ids of the suggestible folders in `account_ids`, or in all if it is None."""
        if account_ids not in self._candidates_by_accounts:
            self._candidates_by_accounts[account_ids] = frozenset(
                folder.id
                for folder in self._suggestible_folders.values()
                if folder.id not in self.successors
                and (account_ids is None or folder.account in account_ids)
            )
        return self._candidates_by_accounts[account_ids]

    def get_refiling_targets(self, folder_id: str, routes: Routes) -> frozenset[str]:
        """Return the folders that may be suggested for mail that is filed in `folder_id`."""
        folder = self._suggestible_folders.get(folder_id)
        if folder is None:
            return frozenset()
        return self.get_candidate_folders(self.get_allowed_accounts([folder.account], routes))

    def _resolve_successors(self, retired_folders: Mapping[str, str]) -> dict[str, str]:
        """Each chain ends at its last suggestible folder. Without one, a folder is not retired."""
        successors = {}
        for folder_id in retired_folders.keys() & self._suggestible_folders.keys():
            # A cycle retires nothing. As an error, it would block every suggestion.
            with suppress(ValueError):
                for successor in list(iterate_successors(retired_folders, folder_id)):
                    if successor in self._suggestible_folders:
                        successors[folder_id] = successor
        return successors
