"""The destinations of mail that are not folders: the Trash, the archive and the Inbox.

Their names start with a NUL character, which no folder's name may do.
"""

from typing import Final, NamedTuple

TRASH: Final = "\0trash"
"""The user deleted the message."""
ARCHIVE: Final = "\0archive"
"""The user archived the message."""
INBOX: Final = "\0inbox"
"""The message is in the Inbox, whether the user left it there or has not sorted it yet."""

MOST_READ = 2000
"""The number of newest messages that are worth learning from one Trash, archive or Inbox."""

_OUTCOMES = (TRASH, ARCHIVE, INBOX)


class Suggestion(NamedTuple):
    folder: str
    """A folder's name. In a result of `Filer.likeliest` it can also be TRASH or ARCHIVE."""
    probability: float


def place_of(outcome: str, folder: str) -> str:
    """Return the name for one of several special folders that train the same `outcome`.

    `outcome` is TRASH, ARCHIVE or INBOX, and `folder` identifies the special folder.

    >>> name = place_of(TRASH, "work/Deleted Items")
    >>> outcome_of(name) == TRASH, folder_of(name)
    (True, 'work/Deleted Items')
    """
    if outcome not in _OUTCOMES:
        raise ValueError(f"expected TRASH, ARCHIVE or INBOX, not {outcome!r}")
    return f"{outcome}/{folder}"


def outcome_of(place: str) -> str | None:
    """Return TRASH, ARCHIVE or INBOX if `place` names a special folder, and otherwise None."""
    outcome = place.partition("/")[0]
    return outcome if outcome in _OUTCOMES else None


def folder_of(place: str) -> str:
    """Return the `folder` argument of `place_of`. An ordinary folder's name is returned as is."""
    return place.partition("/")[2] if outcome_of(place) else place
