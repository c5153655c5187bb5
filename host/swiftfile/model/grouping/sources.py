"""Finds conversations, mailing lists and automated senders.

Input: the header terms of the messages. Output: sets of messages that belong together whatever
their text is. An envelope has no List-Id, so a list is also recognised by how its address is used.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from swiftfile.model.grouping.headers import HeaderTerms

MIN_SOURCE_SIZE = 5
"""A smaller source is left to the clustering."""
MAX_SMALL_BACKLOG_SIZE = 30
MIN_SOURCE_SIZE_IN_SMALL_BACKLOG = 3
"""Among so few messages, document frequencies do not tell boilerplate from a common topic."""
MIN_LIST_SENDER_COUNT = 3
MIN_LIST_DISCUSSION_SHARE = 0.4
"""Of the mail to a list's address, this share has a subject that several senders have used."""
MIN_LIST_TAG_SHARE = 0.8
"""Or else this share has subjects that start with the same word, as in "[chess] Friday"."""
MIN_LIST_REPLY_SHARE = 0.25
MIN_LIST_DIRECT_SHARE = 0.3
MAX_LIST_SENT_SHARE = 0.02
"""The messages from a list's address, such as reminders, relative to those that it receives."""
MAX_AUTOMATED_REPLY_SHARE = 0.1
MIN_LIST_ID_SHARE = 0.8


class Source(NamedTuple):
    """A mailing list or an automated sender. `term` is the hash of its List-Id or address."""

    kind: Literal["list", "sender"]
    term: int


def find_conversations(headers: Sequence[HeaderTerms]) -> list[list[int]]:
    """Return the indexes of the messages in each connected component of the message ids."""
    parents = list(range(len(headers)))

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_index_by_id: dict[int, int] = {}
    for index, header in enumerate(headers):
        for thread_id in header.thread_ids:
            first_index = first_index_by_id.setdefault(thread_id, index)
            if first_index != index:
                parents[find_root(index)] = find_root(first_index)
    conversations = defaultdict(list)
    for index in range(len(headers)):
        conversations[find_root(index)].append(index)
    return list(conversations.values())


def find_automated_senders(headers: Sequence[HeaderTerms]) -> set[int]:
    """Return the senders that nobody writes to, and that hardly ever reply."""
    recipients = {address for header in headers for address in header.recipients}
    message_counts = Counter(header.sender for header in headers)
    reply_counts = Counter(header.sender for header in headers if header.is_reply)
    return {
        sender
        for sender, message_count in message_counts.items()
        if sender
        and sender not in recipients
        and reply_counts[sender] <= MAX_AUTOMATED_REPLY_SHARE * message_count
    }


def find_sources(
    headers: Sequence[HeaderTerms], automated: set[int], list_sizes: dict[int, int]
) -> list[Source | None]:
    """Return the source of each message, if it has one.

    `automated` is from `find_automated_senders`, and `list_sizes` from `find_list_addresses`.
    """
    lists = {address: Source("list", address) for address in list_sizes}
    senders = {address: Source("sender", address) for address in automated}
    sources: list[Source | None] = []
    for header in headers:
        if addresses := [address for address in header.recipients if address in lists]:
            sources.append(lists[max(addresses, key=list_sizes.__getitem__)])
        else:
            sources.append(senders.get(header.sender))
    sources = _apply_list_ids(headers, sources)
    sizes = Counter(sources)
    is_small = len(headers) <= MAX_SMALL_BACKLOG_SIZE
    min_size = MIN_SOURCE_SIZE_IN_SMALL_BACKLOG if is_small else MIN_SOURCE_SIZE
    return [source if sizes[source] >= min_size else None for source in sources]


def find_list_addresses(headers: Sequence[HeaderTerms]) -> dict[int, int]:
    """Return the message count of each address at which several people answer each other."""
    sent_counts = Counter(header.sender for header in headers)
    headers_by_recipient = defaultdict(list)
    for header in headers:
        for address in header.recipients:
            headers_by_recipient[address].append(header)
    return {
        address: len(received)
        for address, received in headers_by_recipient.items()
        if len(received) >= MIN_SOURCE_SIZE
        and sent_counts[address] <= MAX_LIST_SENT_SHARE * len(received)
        and _is_discussion(received)
    }


def _is_discussion(headers: Sequence[HeaderTerms]) -> bool:
    sender_counts = Counter(topic for topic, _ in {(each.topic, each.sender) for each in headers})
    discussed_count = sum(sender_counts[header.topic] > 1 for header in headers if header.topic)
    stem_counts = Counter(header.first_stem for header in headers if header.first_stem)
    # A colleague who is only ever copied is not the sole recipient.
    direct_count = sum(len(header.recipients) == 1 for header in headers)
    return (
        len({header.sender for header in headers}) >= MIN_LIST_SENDER_COUNT
        and (
            discussed_count >= MIN_LIST_DISCUSSION_SHARE * len(headers)
            or max(stem_counts.values(), default=0) >= MIN_LIST_TAG_SHARE * len(headers)
        )
        and sum(header.is_reply for header in headers) >= MIN_LIST_REPLY_SHARE * len(headers)
        and direct_count >= MIN_LIST_DIRECT_SHARE * len(headers)
    )


def _apply_list_ids(
    headers: Sequence[HeaderTerms], sources: list[Source | None]
) -> list[Source | None]:
    """Replace `sources` with List-Ids, where those are known.

    A message without one, such as an envelope, gets the usual List-Id of its source.
    """
    # Some bulk mailers give each issue a List-Id of its own.
    list_sizes = Counter(header.list_id for header in headers if header.list_id)
    list_ids = [header.list_id if list_sizes[header.list_id] > 1 else 0 for header in headers]
    id_counts_by_source: dict[Source, Counter[int]] = defaultdict(Counter)
    for source, list_id in zip(sources, list_ids, strict=True):
        if source and list_id:
            id_counts_by_source[source][list_id] += 1
    replacements: dict[Source | None, Source] = {}
    for source, id_counts in id_counts_by_source.items():
        [(list_id, count)] = id_counts.most_common(1)
        if count >= MIN_LIST_ID_SHARE * id_counts.total():
            replacements[source] = Source("list", list_id)
    return [
        Source("list", list_id) if list_id else replacements.get(source, source)
        for source, list_id in zip(sources, list_ids, strict=True)
    ]
