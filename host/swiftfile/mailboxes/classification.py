"""Turns a tree of folder nodes into `Folder`s, by detecting accounts and assigning roles.

A name such as Sent is special only at the top of an account, and most layouts do not mark which
directories are accounts. Accounts are therefore detected by heuristics, which docs/shell.md lists.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from swiftfile.mailboxes.folders import Folder
from swiftfile.mailboxes.layout import FolderNode
from swiftfile.mailboxes.profile import FolderCache
from swiftfile.mailboxes.roles import Role, infer_role, infer_subfolder_role
from swiftfile.mailboxes.sources import MessageSource, StorageFormat
from swiftfile.mailboxes.takeout import group_by_label, is_takeout

_STANDARD_ROLES = {Role.INBOX, Role.SENT, Role.TRASH, Role.JUNK}
"""Nearly every account has folders with these roles."""


class _NodeContext(NamedTuple):
    """The position and role of one node in the tree."""

    account_path: tuple[str, ...] = ()
    folder_path: tuple[str, ...] = ()
    """Relative to `account_path`."""
    role: Role = Role.FILED
    flagged_role: Role | None = None
    """The role of the nearest folder on `folder_path` that Thunderbird has flagged as special."""
    flagged_depth: int = 0
    """The length of that folder's path."""
    is_in_account: bool = False
    """Whether an ancestor is certainly an account."""


def classify_folders(root: FolderNode, root_path: Path) -> list[Folder]:
    """Return all folders below `root`, the tree that was built from `root_path`."""
    return list(_FolderClassifier(root_path).visit_children(root, _NodeContext()))


class _FolderClassifier:
    def __init__(self, root_path: Path) -> None:
        self._root_path = root_path
        self._folder_cache = FolderCache()

    def visit_children(self, node: FolderNode, context: _NodeContext) -> Iterator[Folder]:
        """Yield the folders of all descendants of `node`, depth first and sorted by name."""
        is_in_account = (
            context.is_in_account or node.is_account or Role.INBOX in _get_child_roles(node)
        )
        probable_accounts = set() if is_in_account else _find_probable_accounts(node)
        is_in_trash = context.role is Role.TRASH
        for name, child in sorted(node.children.items()):
            child_context = self._build_child_context(child, name, context)
            child_context = child_context._replace(is_in_account=is_in_account)
            for source in child.sources:
                yield from self._create_folders(source, child_context, is_in_trash=is_in_trash)
            if _is_account(child, child_context.role, is_probable=name in probable_accounts):
                account_path = (*child_context.account_path, *child_context.folder_path)
                child_context = _NodeContext(account_path, is_in_account=is_in_account)
            yield from self.visit_children(child, child_context)

    def _build_child_context(
        self, child: FolderNode, name: str, parent: _NodeContext
    ) -> _NodeContext:
        """Assign the role of `child`. Thunderbird's flag takes precedence over the name."""
        folder_path = (*parent.folder_path, name)
        context = parent._replace(folder_path=folder_path)
        if parent.role is Role.TRASH:
            return context

        role = infer_role(folder_path)
        if role is Role.FILED and parent.flagged_role:
            role = infer_subfolder_role(parent.flagged_role, folder_path[parent.flagged_depth :])

        flagged_role = self._find_flagged_role(child)
        if flagged_role is Role.ARCHIVE:
            if _is_within_archive(parent):
                # Thunderbird flags every subfolder of an archive, including the user's own.
                flagged_role = None
            elif role in (Role.VIEW, Role.ALL_MAIL):
                # At Gmail, Thunderbird archives to All Mail.
                flagged_role = Role.ALL_MAIL
        if flagged_role is None:
            return context._replace(role=role)
        return context._replace(
            role=flagged_role, flagged_role=flagged_role, flagged_depth=len(folder_path)
        )

    def _find_flagged_role(self, node: FolderNode) -> Role | None:
        """Return the role that a Thunderbird profile records for one of the node's sources."""
        roles = (self._folder_cache.find_role(source.path) for source in node.sources)
        return next(filter(None, roles), None)

    def _create_folders(
        self, source: MessageSource, context: _NodeContext, *, is_in_trash: bool
    ) -> Iterator[Folder]:
        """Yield one folder for `source`, or one for each label if it is a Gmail Takeout."""
        full_path = (*context.account_path, *context.folder_path)
        is_explicit = source.path == self._root_path
        if source.format is StorageFormat.MBOX and is_takeout(source.path, is_explicit=is_explicit):
            source.format = StorageFormat.TAKEOUT
            parent_path = full_path[:-1]
            for (label, role), entries in group_by_label(source).items():
                name = "/".join((*parent_path, label))
                yield Folder(name, role, source, "/".join(parent_path), entry_subset=entries)
        else:
            account = "/".join(context.account_path)
            yield Folder("/".join(full_path), context.role, source, account, is_in_trash)


def _get_child_roles(node: FolderNode) -> set[Role]:
    """Return the roles that the node's children would have if it were an account."""
    return {infer_role([name]) for name in node.children}


def _is_within_archive(context: _NodeContext) -> bool:
    """Return whether the folder at `context`, or one of its ancestors, is an archive."""
    if context.flagged_role is Role.ARCHIVE:
        return True
    path = context.folder_path
    return any(infer_role(path[:depth]) is Role.ARCHIVE for depth in range(1, len(path) + 1))


def _is_account(node: FolderNode, role: Role, *, is_probable: bool) -> bool:
    if node.is_account:
        return True
    if role is Role.FILED:
        return is_probable or _is_certain_account(node)
    if role is Role.ARCHIVE:
        # An old account in a directory named Archive. Thunderbird's archives contain no Trash.
        return {Role.INBOX, Role.TRASH} <= _get_child_roles(node)
    return False


def _is_certain_account(node: FolderNode) -> bool:
    child_roles = _get_child_roles(node)
    # One special name may be the user's topic, as in Invoices/Sent. Two indicate an account.
    has_several_special_folders = len(child_roles & _STANDARD_ROLES) > 1
    has_gmail_views = Role.VIEW in child_roles
    is_directory_with_inbox = Role.INBOX in child_roles and not node.is_folder
    return (
        node.is_account or has_several_special_folders or has_gmail_views or is_directory_with_inbox
    )


def _find_probable_accounts(parent: FolderNode) -> set[str]:
    """Return the names of the plain directories in `parent` that weaker evidence marks as accounts.

    This applies only where `parent` is not already inside an account.
    """
    has_account_sibling = any(_is_certain_account(child) for child in parent.children.values())
    has_folder_sibling = any(child.is_folder for child in parent.children.values())
    names = set()
    for name, child in parent.children.items():
        if child.is_folder:
            continue
        is_address_or_host = "." in name or "@" in name
        has_special_folder = bool(_get_child_roles(child) & _STANDARD_ROLES)
        if (
            has_account_sibling
            or is_address_or_host
            or (has_special_folder and not has_folder_sibling)
        ):
            names.add(name)
    return names
