"""Resolves chains of retired folders: the successor of a retired folder may be retired too."""

from collections.abc import Iterator, Mapping


def iterate_successors(successors: Mapping[str, str], folder: str) -> Iterator[str]:
    """Yield the successor of `folder`, the successor of that, and so on.

    Raises:
        ValueError: If the chain is a cycle.
    """
    visited = {folder}
    while folder in successors:
        folder = successors[folder]
        if folder in visited:
            raise ValueError("the successors form a cycle: a folder would succeed itself")
        visited.add(folder)
        yield folder
