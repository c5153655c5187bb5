"""SwiftFile's exception classes. Their messages contain no mail text."""


class SwiftFileError(Exception):
    """The base class of all SwiftFile errors."""


class MailError(SwiftFileError, ValueError):
    """A message or mailbox cannot be read."""


class StoreError(SwiftFileError):
    """The store cannot be read or written."""


class StoreDamaged(StoreError):
    """The store's content is not what SwiftFile wrote."""


class StoreTooNew(StoreError):
    """A later release wrote the store, which is left untouched."""


class StoreBusy(StoreError):
    """Another process is writing to the store."""


class StoreFull(StoreError):
    """The disk is full."""


class StoreForked(StoreError):
    """The store was open when this process was forked, and belongs to the parent."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "the store was open when this process was forked, so only the parent can use its "
            'files; close it before the fork, or start processes by the "spawn" method'
        )
