"""The host's state for one Thunderbird profile: its open stores, accounts and caches."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from cachetools import LRUCache

from swiftfile import Misfiled, Tagger
from swiftfile.service.accounts import Accounts
from swiftfile.service.documents import DocumentCache, ReceivedMail
from swiftfile.service.host_filer import HostFiler
from swiftfile.service.labels import make_label
from swiftfile.service.protocol import Mail, RequestError, SearchMisfiledRequest
from swiftfile.service.triage_session import TriageSession
from swiftfile.service.waiting_mail import WaitingMailCounter
from swiftfile.steps import Steps
from swiftfile.store.feedback import FeedbackStore
from swiftfile.store.rules import RuleStore
from swiftfile.store.tag_scan import TagScanStore

MAX_OPEN_TRIAGES = 4
"""Opening another closes the least recently used one, which the add-on can open again."""


class _Closable(Protocol):
    def close(self) -> None: ...


class FolderSync(NamedTuple):
    """The message keys of one folder, between its `sync.begin` and `sync.finish` requests."""

    unlisted_keys: set[int]
    """The filer has these, and the add-on has not listed them yet."""
    listed_keys: set[int]


class RunningSearch(NamedTuple):
    """A search for misfiled mail, between two of its `misfiled.search` requests."""

    request: SearchMisfiledRequest
    steps: Steps[list[Misfiled]]


class Session:
    """Each store is opened on first use, so that the first suggestion does not wait for all.

    The models never replay scanned mail on their own. The add-on requests the replay in slices
    (`sync.rehearse`), so that no suggestion waits for all of it.
    """

    def __init__(self, store_directory: Path) -> None:
        self.store_directory = store_directory
        self.accounts = Accounts()
        self.own_addresses: frozenset[str] = frozenset()
        """In lower case."""
        self.folder_syncs: dict[str, FolderSync] = {}
        """By label."""
        self.triages = LRUCache[str, TriageSession](MAX_OPEN_TRIAGES)
        """By triage id."""
        self.misfiled_search: RunningSearch | None = None
        self._exit_stack = ExitStack()

    @cached_property
    def filer(self) -> HostFiler:
        return self._open_store(lambda directory: HostFiler(directory, rehearse=False))

    @cached_property
    def tagger(self) -> Tagger:
        return self._open_store(lambda directory: Tagger(directory, rehearse=False))

    @cached_property
    def feedback(self) -> FeedbackStore:
        return self._open_store(FeedbackStore)

    @cached_property
    def rules(self) -> RuleStore:
        return self._open_store(RuleStore)

    @cached_property
    def tag_scan(self) -> TagScanStore:
        return self._open_store(TagScanStore)

    @cached_property
    def documents(self) -> DocumentCache:
        return DocumentCache(self.filer)

    @cached_property
    def waiting_mail(self) -> WaitingMailCounter:
        return WaitingMailCounter(self.filer)

    def receive_mail(self, mail: Mail) -> ReceivedMail:
        return ReceivedMail(mail, self.filer, self.documents)

    def get_label(self, folder_id: str) -> str:
        """Return the filer's label for a Thunderbird folder."""
        # The filer reserves such labels for its outcomes.
        if folder_id.startswith("\0"):
            raise RequestError("a folder id must not start with a NUL character")
        return make_label(folder_id, self.accounts.get_role(folder_id))

    def update_display_path(self, label: str) -> None:
        """Pass a folder's path to the filer, which matches its words against messages."""
        if display_path := self.accounts.get_display_path(label):
            self.filer.name_folder(label, display_path)

    def update_successors(self) -> None:
        """Pass the retired folders to the filer."""
        self.filer.set_successors(self.accounts.successors)
        for successor in set(self.accounts.successors.values()):
            self.update_display_path(successor)

    def close(self) -> None:
        """Close all stores. The session must not be used afterwards."""
        self._exit_stack.close()

    def _open_store[Store: _Closable](self, create_store: Callable[[Path], Store]) -> Store:
        return self._exit_stack.enter_context(closing(create_store(self.store_directory)))
