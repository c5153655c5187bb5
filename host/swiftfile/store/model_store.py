"""The base class of `FolderStore` and `TagStore`: a model, its journal, and when it is replayed."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import ClassVar

from swiftfile.errors import StoreDamaged, StoreError
from swiftfile.store.journal import Journal, Model
from swiftfile.store.memory_journal import MemoryJournal

type StorePath = str | os.PathLike[str]


class ModelStore[M: Model]:
    """Not thread-safe. With `auto_replay`, a due replay runs before the model is next needed."""

    FILE: ClassVar[str]
    """The database's name in the store's directory."""

    def __init__(
        self,
        directory: StorePath | None,
        create_model: Callable[[], M],
        *,
        readonly: bool,
        auto_replay: bool,
    ) -> None:
        self.journal: Journal[M] | MemoryJournal[M]
        if directory is None:
            self.journal = MemoryJournal(create_model)
        else:
            file = Path(directory, self.FILE).expanduser().absolute()
            self.journal = Journal(file, create_model, readonly)
        self.has_files = directory is not None
        self._writes_files = self.has_files and not readonly
        self._auto_replay = auto_replay

    def batch(self) -> AbstractContextManager[None]:
        return self.journal.batch()

    def advance_replay(self, max_count: int | None) -> bool:
        """Replay up to `max_count` entries if a replay is due. Return whether one is still due."""
        model = self.journal.model
        if model.replay.is_due:
            self.journal.mark_changed()
            model.advance_replay(max_count, self.journal.read_entry)
        return model.replay.is_due

    def get_current_model(self) -> M:
        """Return the model, after completing a due replay if replays are automatic."""
        model = self.journal.model
        if model.replay.is_due and self._auto_replay:
            try:
                self.advance_replay(None)
            except StoreDamaged:
                raise
            except StoreError:
                # A reader whose store has changed, or a forked child, cannot read the entries. It
                # predicts from the model as it is.
                model.replay.cancel()
        return model

    def checkpoint(self) -> None:
        if self._writes_files and self._auto_replay:
            self.get_current_model()
        self.journal.checkpoint()

    def close(self) -> None:
        try:
            if self._writes_files and self._auto_replay:
                self._writes_files = False
                self.get_current_model()
        finally:
            self.journal.close()
