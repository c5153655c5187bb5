"""The host's filer, which adds incremental variants of long operations to the public API."""

from collections.abc import Container, Mapping

from swiftfile import Filer, Misfiled
from swiftfile.model.grouping.backlog import Backlog, BacklogGroup
from swiftfile.steps import Steps
from swiftfile.store.grouping import group_backlog
from swiftfile.store.misfiled import search_misfiled
from swiftfile.store.persistent_model import synchronized


class HostFiler(Filer):
    """The store may change between two steps of each operation."""

    @synchronized
    def group_backlog(
        self, backlog: Backlog, paths: Mapping[str, str]
    ) -> Steps[list[BacklogGroup]]:
        """Like `group_messages`. `paths` has the readable path of each allowed folder."""
        return self._synchronize_steps(group_backlog(self._store, backlog, paths))

    def search_misfiled(
        self, count: int, *, folder: str | None = None, confirmed: Container[tuple[int, str]] = ()
    ) -> Steps[list[Misfiled]]:
        """Like `find_misfiled`, but skip the pairs of a message key and a folder in `confirmed`."""
        return self._synchronize_steps(search_misfiled(self._store, count, folder, confirmed))
