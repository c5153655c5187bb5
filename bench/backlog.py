"""The actions that it takes to sort an Inbox into folders, when there are none at the start."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from time import process_time

from bench.mailboxes import Group
from bench.measure import build_table_from_columns, build_table_with_mean
from swiftfile import INBOX, Document, Filer
from swiftfile.evaluate.tables import Table
from swiftfile.mail.identity import extract_address
from swiftfile.mail.message import Message
from swiftfile.mail.parser import parse_message

NEWEST_MESSAGE_COUNT = 1000
GROUPS_PER_ROUND = 5
SIZE_FACTOR = 10
MAX_TIMED_MESSAGE_COUNT = 20_000


def benchmark_backlog(group: Group, repeat: int) -> Iterator[Table]:
    if not group.filed:
        return
    rows = {}
    for mailbox in group.filed:
        newest = mailbox.raw[-NEWEST_MESSAGE_COUNT:]
        messages = [parse_message(message.mail) for message in newest]
        folders = [message.folder for message in newest]
        action_counts = [
            _count_actions_by_sender(messages, folders),
            _count_actions_with_regrouping(messages, folders),
            _count_actions_with_regrouping(list(map(_strip_to_envelope, messages)), folders),
        ]
        rows[mailbox.name] = [100 * count / len(messages) for count in action_counts]
    yield build_table_with_mean(
        f"A backlog, {group.name}: actions for 100 messages",
        dict.fromkeys(["by sender", "SwiftFile", "SwiftFile, envelopes only"], 1),
        rows,
        f"The newest {NEWEST_MESSAGE_COUNT:,} messages. The rest is regrouped after every "
        f"{GROUPS_PER_ROUND} groups.",
    )


def benchmark_grouping_time(group: Group, repeat: int) -> Iterator[Table]:
    """Group all mailboxes' envelopes together, and the same mail in ten consecutive parts."""
    labeled = [message for mailbox in group.filed for message in mailbox.raw]
    labeled = labeled[:MAX_TIMED_MESSAGE_COUNT]
    part_size = len(labeled) // SIZE_FACTOR
    if not part_size:
        return
    messages = [_strip_to_envelope(parse_message(message.mail)) for message in labeled]
    messages = messages[: SIZE_FACTOR * part_size]
    parts = [messages[start : start + part_size] for start in range(0, len(messages), part_size)]
    filer = Filer()
    for message in group.filed[0].documents[:NEWEST_MESSAGE_COUNT]:
        filer.learn(message.mail, message.folder)

    def time_grouping(mails: Sequence[Message]) -> float:
        start = process_time()
        filer.group_messages(mails)
        return process_time() - start

    timings = [
        (sum(map(time_grouping, parts)) / SIZE_FACTOR, time_grouping(messages))
        for _ in range(repeat)
    ]
    part_seconds, whole_seconds = map(min, zip(*timings, strict=True))
    cells = {
        f"{part_size:,} envelopes, CPU s": f"{part_seconds:.2f}",
        f"{len(messages):,} envelopes, CPU s": f"{whole_seconds:.2f}",
        "ratio": f"{whole_seconds / part_seconds:.1f}",
    }
    yield build_table_from_columns(f"Grouping time, {group.name}", {"group_messages": cells})


def _count_actions(folders: Sequence[str]) -> int:
    """A group costs one action, and one for each message that does not go with its majority."""
    return 1 + len(folders) - max(Counter(folders).values())


def _count_actions_by_sender(messages: Sequence[Message], folders: Sequence[str]) -> int:
    folders_by_sender = defaultdict(list)
    for message, folder in zip(messages, folders, strict=True):
        folders_by_sender[extract_address(message.sender)].append(folder)
    return sum(map(_count_actions, folders_by_sender.values()))


def _count_actions_with_regrouping(messages: Sequence[Message], folders: Sequence[str]) -> int:
    filer = Filer()
    remaining = list(zip(map(Document.of, messages), folders, strict=True))
    for document, _ in remaining:
        filer.learn(document, INBOX, chosen=False)
    action_count = 0
    while remaining:
        groups = filer.group_messages(document for document, _ in remaining)
        filed_indexes = set()
        for group in groups[:GROUPS_PER_ROUND]:
            filed = [remaining[index] for index in group.indexes]
            action_count += _count_actions([folder for _, folder in filed])
            for document, folder in filed:
                filer.forget(document, INBOX)
                filer.learn(document, folder)
            filed_indexes.update(group.indexes)
        remaining = [each for index, each in enumerate(remaining) if index not in filed_indexes]
    return action_count


def _strip_to_envelope(message: Message) -> Message:
    """Return what Thunderbird lists of `message` without downloading it."""
    return message._replace(body="", references=(), list_id="", receivers=(), attachments=())
