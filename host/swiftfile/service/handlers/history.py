"""Stores and lists recent filings, so that the add-on can show and undo them after a restart."""

import json
from collections import Counter
from collections.abc import Iterable

from msgspec import to_builtins
from msgspec.structs import asdict

from swiftfile.service.protocol import (
    Empty,
    FolderRename,
    HistoryEntry,
    HistoryMovesReply,
    HistoryMovesRequest,
    HistoryTarget,
    ListHistoryReply,
    ListHistoryRequest,
    MarkSeenRequest,
    MarkUndoneRequest,
    RecordedMove,
    ReplaceHistoryRequest,
    SeenEntry,
    UnseenFilingsReply,
)
from swiftfile.service.session import Session
from swiftfile.store.filing_history import FilingHistory, ListedMove, StoredEntry, StoredMove

PREVIEW_MOVE_COUNT = 3
PREVIEW_TARGET_COUNT = 5
MAX_PAGE_BYTES = 900_000
"""Below Thunderbird's limit of 1 MiB per reply."""


def replace_moves(session: Session, request: ReplaceHistoryRequest) -> Empty:
    """Store moves. With `start`, the add-on appends each batch as soon as it is confirmed."""
    moves = [StoredMove(**asdict(move)) for move in request.moves]
    history = session.feedback.filing_history
    with session.feedback.transaction():
        history.replace_moves(request.name, request.time, request.start, moves, request.rule_id)
    return Empty()


def list_entries(session: Session, request: ListHistoryRequest) -> ListHistoryReply:
    """Return one page of the entries."""
    history = session.feedback.filing_history
    entries = history.list_entries(request.origin, request.start)
    page = _take_page(_summarize_entry(history, entry) for entry in entries[: request.limit])
    has_more = len(page) < len(entries)
    return ListHistoryReply(page, next=request.start + len(page) if has_more else None)


def get_moves(session: Session, request: HistoryMovesRequest) -> HistoryMovesReply:
    """Return one page of an entry's moves."""
    moves = session.feedback.filing_history.load_moves(request.name, request.start)
    page = _take_page(map(_convert_move, moves))
    has_more = len(page) < len(moves)
    return HistoryMovesReply(page, next=request.start + len(page) if has_more else None)


def summarize_unseen(session: Session, request: Empty) -> UnseenFilingsReply:
    """Count the moves by rules of which the user has not been told, except the undone ones."""
    history = session.feedback.filing_history
    entries = []
    count_by_target: Counter[str] = Counter()
    for entry in history.list_entries("rule"):
        if entry.seen_count < entry.move_count:
            entries.append(SeenEntry(entry.name, entry.move_count))
            for route in history.count_routes(entry.name, first_position=entry.seen_count):
                count_by_target[route.target] += route.move_count - route.undone_count
    # Unary plus drops the targets whose count is 0.
    count_by_target = +count_by_target
    return UnseenFilingsReply(
        count=count_by_target.total(),
        targets=_list_largest_targets(count_by_target),
        target_count=len(count_by_target),
        entries=entries,
    )


def mark_seen(session: Session, request: MarkSeenRequest) -> Empty:
    with session.feedback.transaction():
        for entry in request.entries:
            session.feedback.filing_history.mark_seen(entry.name, entry.count)
    return Empty()


def mark_undone(session: Session, request: MarkUndoneRequest) -> Empty:
    with session.feedback.transaction():
        session.feedback.filing_history.mark_undone(request.name, request.positions)
    return Empty()


def rename_folder(session: Session, request: FolderRename) -> Empty:
    with session.feedback.transaction():
        session.feedback.filing_history.rename_folder(request.old_id, request.new_id)
    return Empty()


def _summarize_entry(history: FilingHistory, entry: StoredEntry) -> HistoryEntry:
    routes = history.count_routes(entry.name)
    count_by_target: Counter[str] = Counter()
    for route in routes:
        count_by_target[route.target] += route.move_count
    undone_count = sum(route.undone_count for route in routes)
    first_moves = history.load_moves(entry.name, limit=PREVIEW_MOVE_COUNT)
    return HistoryEntry(
        name=entry.name,
        time=entry.time,
        count=entry.move_count,
        undone=undone_count == count_by_target.total(),
        undone_count=undone_count,
        rule_id=entry.rule_id,
        source_count=len({route.source for route in routes}),
        targets=_list_largest_targets(count_by_target),
        target_count=len(count_by_target),
        moves=[_convert_move(move) for move in first_moves],
    )


def _list_largest_targets(count_by_target: Counter[str]) -> list[HistoryTarget]:
    return [HistoryTarget(*item) for item in count_by_target.most_common(PREVIEW_TARGET_COUNT)]


def _convert_move(listed: ListedMove) -> RecordedMove:
    return RecordedMove(**listed.move._asdict(), position=listed.position, undone=listed.undone)


def _take_page[Item](items: Iterable[Item]) -> list[Item]:
    """Return the first of `items`, and as many more as fit in MAX_PAGE_BYTES."""
    page: list[Item] = []
    page_bytes = 0
    for item in items:
        # The loop encodes replies with `json`, which escapes non-ASCII characters.
        page_bytes += len(json.dumps(to_builtins(item)))
        if page and page_bytes > MAX_PAGE_BYTES:
            break
        page.append(item)
    return page


HANDLERS = {
    "replace": replace_moves,
    "list": list_entries,
    "get": get_moves,
    "unseen": summarize_unseen,
    "markSeen": mark_seen,
    "markUndone": mark_undone,
    "rename": rename_folder,
}
