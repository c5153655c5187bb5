"""Maps the names of folders and tags to labels: the small integers that the compiled code uses."""

from itertools import count

from swiftfile.errors import SwiftFileError

MAX_LABELS = 16_000


class LabelTable:
    def __init__(self) -> None:
        self.by_name: dict[str, int] = {}
        self.names: dict[int, str] = {}

    def set_name(self, label: int, name: str | None) -> None:
        """Bind `label` to `name`. A `name` of None frees the label."""
        if label in self.names:
            old_name = self.names.pop(label)
            del self.by_name[old_name]
        if name is not None:
            self.names[label] = name
            self.by_name[name] = label

    def find_free_label(self) -> int:
        if len(self.names) >= MAX_LABELS:
            raise SwiftFileError(f"at most {MAX_LABELS:,} folders or tags can be learned")
        if len(self.names) not in self.names:
            return len(self.names)
        return next(label for label in count() if label not in self.names)


def check_name(name: object, kind: str) -> None:
    """Raise unless `name` is a string with content. `kind` is "folder" or "tag"."""
    if not isinstance(name, str):
        raise TypeError(f"a {kind}'s name must be a string, not {type(name).__name__}")
    if not name:
        raise ValueError(f"a {kind}'s name must not be empty")
