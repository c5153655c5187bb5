"""Draws progress bars and tables with Rich. Importing this module is slow, so do it lazily."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table as RichTable

from swiftfile.evaluate.tables import Table
from swiftfile.mailboxes.folders import Folder, StoredMessage

_READING_DESCRIPTION = "Reading mail"


def create_progress_display() -> Progress:
    """Return a display on standard error that is erased on exit, and disabled without a TTY."""
    console = Console(stderr=True)
    return Progress(
        console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    )


def add_progress_task(progress: Progress, description: str, step_count: int) -> Callable[[], None]:
    """Add a bar to `progress`, and return a function that advances it by one step."""
    task = progress.add_task(description, total=step_count)
    return lambda: progress.advance(task)


def track_reading_progress[T](messages: Iterable[T], message_count: int) -> Iterator[T]:
    """Yield `messages` while showing a progress display of their own."""
    with create_progress_display() as progress:
        yield from progress.track(messages, message_count, description=_READING_DESCRIPTION)


def read_folders_with_progress(
    folders: Sequence[Folder], progress: Progress
) -> Iterator[StoredMessage]:
    """Yield the messages of `folders` while showing a bar in `progress`."""
    message_count = sum(len(folder.entries) for folder in folders)
    task = progress.add_task(_READING_DESCRIPTION, total=message_count)
    for folder in folders:
        for message in folder.read_messages():
            yield message
            progress.advance(task)
    progress.remove_task(task)


def print_tables(tables: Sequence[Table]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for table in tables:
        rich_table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column_index, heading in enumerate(table.header):
            rich_table.add_column(heading, justify="left" if column_index == 0 else "right")
        for row in table.rows:
            rich_table.add_row(*row)
        console.print(table.title, style="bold", end="\n\n")
        console.print(rich_table)
        console.print(f"\n{table.note}\n" if table.note else "", style="dim")
