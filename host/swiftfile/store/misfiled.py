"""The operation of `Filer` that finds misfiled mail, from the stored terms."""

from collections import Counter
from collections.abc import Container, Iterator
from heapq import heappush, heappushpop

from swiftfile.model.ranking.metadata import FilingMetadata
from swiftfile.model.reorganising.mailbox import FiledMessage, Misfiled
from swiftfile.model.reorganising.search import MisfiledSearch
from swiftfile.steps import Steps
from swiftfile.store.folder_store import FolderStore

MAX_SEARCHED_MESSAGES = 100_000
"""Of more filed mail, a search takes the requested folder's first, and then the newest."""


def search_misfiled(
    store: FolderStore, count: int, folder: str | None, confirmed: Container[tuple[int, str]]
) -> Steps[list[Misfiled]]:
    """The store may change between steps. `confirmed` has pairs of a key and a folder to skip."""
    model = store.journal.model
    paths = store.get_folder_paths()
    folders = {model.labels.by_name[folder]: folder for folder in paths}
    if not count or (folder is not None and folder not in paths):
        return []

    selected: list[tuple[bool, FiledMessage]] = []
    copy_counts: Counter[int] = Counter()
    for message in _read_messages(store, folders, confirmed):
        copy_counts[message.key] += 1
        add_item = heappush if len(selected) < MAX_SEARCHED_MESSAGES else heappushpop
        add_item(selected, (message.folder == folder, message))
        yield
    # A message in several folders is there on purpose, and its copy would be its best neighbour.
    messages = sorted(
        message._replace(is_exempt=True) if copy_counts[message.key] > 1 else message
        for _, message in selected
    )
    search = MisfiledSearch(messages, paths, model.own_addresses)
    results = yield from search.find_misfiled(count, folder)
    return [result for result in results if result.key in store.get_entries(result.folder)]


def _read_messages(
    store: FolderStore, folders: dict[int, str], confirmed: Container[tuple[int, str]]
) -> Iterator[FiledMessage]:
    """`folders` has the name of each ordinary folder by its label."""
    successors = store.get_successors()
    for folder in folders.values():
        for key in list(store.get_entries(folder)):
            entry = store.get_entries(folder).get(key)
            if entry is None:
                continue
            metadata, document = store.journal.read_entry(entry)
            filing = FilingMetadata(*metadata)
            yield FiledMessage(
                date=document.date,
                key=key,
                folder=successors.get(folder, folder),
                packed_document=document.pack(),
                source_folder=folders.get(filing.source_label, ""),
                is_exempt=folder in successors or (key, folder) in confirmed,
            )
