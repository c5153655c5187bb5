"""Tag accuracy after a scan: in any order of `Tagger.observe`, and for users who tag rarely."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random

from bench.mailboxes import Group
from bench.measure import build_table_with_mean
from swiftfile import Document, Tagger
from swiftfile.evaluate.corpus import LabeledMessage
from swiftfile.evaluate.percentages import Percentage
from swiftfile.evaluate.tables import Table
from swiftfile.evaluate.tags import (
    WARMUP_MESSAGE_COUNT,
    TagCounts,
    run_policy,
    simulate_interactions,
)
from swiftfile.feedback import DEFAULT_POLICY, DEFAULT_THRESHOLD

type Messages = Sequence[LabeledMessage[Document]]

TEST_MESSAGE_COUNT = 300
TAGGED_SHARES = (0.05, 0.1, 0.25)
TARGET_EF = 0.5

SCAN_ORDERS: dict[str, Callable[[Messages], Messages]] = {
    "by date": lambda messages: messages,
    "newest first": lambda messages: messages[::-1],
    "tagged first": lambda messages: sorted(messages, key=lambda message: not message.tags),
    "by tag": lambda messages: sorted(messages, key=lambda message: sorted(message.tags)),
    "shuffled": lambda messages: Random(0).sample(messages, len(messages)),
}


def benchmark_scan_orders(group: Group, repeat: int) -> Iterator[Table]:
    if not group.tagged:
        return
    rows = {}
    for mailbox in group.tagged:
        scanned = mailbox.documents[:-TEST_MESSAGE_COUNT]
        test = mailbox.documents[-TEST_MESSAGE_COUNT:]
        rows[mailbox.name] = [
            _score_after_scan(reorder(scanned), test).f1 for reorder in SCAN_ORDERS.values()
        ]
    yield build_table_with_mean(
        f"Tags after a scan, {group.name}: micro F1 by the order of observing, in per cent",
        dict.fromkeys(SCAN_ORDERS, 1),
        rows,
        f"The newest {TEST_MESSAGE_COUNT} messages are scored, with no further learning.",
    )


def benchmark_sparse_tags(group: Group, repeat: int) -> Iterator[Table]:
    """Simulate a user who tags a small share of their mail, in two ways."""
    if not group.tagged:
        return
    simulations = {
        "uses only the rarest tags": _keep_rare_tags,
        "tags a random part of the mail": _keep_random_tags,
    }
    for description, thin_out in simulations.items():
        for share in TAGGED_SHARES:
            yield build_table_with_mean(
                f"Tags, {group.name}: a user who {description}, about {share:.0%} of it",
                {"tagged": 1, "after a scan": 1, "wrong chips": 1, "Online": 1, "IFwSIF": 1},
                {
                    mailbox.name: _measure_sparse_tags(thin_out(mailbox.documents, share))
                    for mailbox in group.tagged
                },
                "Tagged: per cent of the messages. Wrong chips: for 100 messages after the scan. "
                f"The rest is micro F1; IFwSIF is with a simulated reader at TargetEF {TARGET_EF}.",
            )


def _measure_sparse_tags(messages: Messages) -> list[Percentage]:
    """Tagged mail is scarce, so each of the last four eighths is scored after its own scan."""
    counts = TagCounts()
    test_count = len(messages) // 8
    test_starts = range(len(messages) - 4 * test_count, len(messages), test_count)
    for start in test_starts:
        scanned = SCAN_ORDERS["tagged first"](messages[:start])
        _score_after_scan(scanned, messages[start : start + test_count], counts)
    interactions = simulate_interactions(messages, TARGET_EF, seed=0)
    online, default = (
        run_policy(messages, interactions, policy, DEFAULT_THRESHOLD).f1
        for policy in ("online", DEFAULT_POLICY)
    )
    scored = messages[WARMUP_MESSAGE_COUNT:]
    tagged_share = 100 * sum(bool(message.tags) for message in scored) / len(scored)
    wrong_chip_rate = 100 * counts.false_positives / (4 * test_count)
    return [tagged_share, counts.f1, wrong_chip_rate, online, default]


def _score_after_scan(
    scanned: Messages, test: Messages, counts: TagCounts | None = None
) -> TagCounts:
    """Observe `scanned`, and add the predictions for `test` to `counts`."""
    counts = counts or TagCounts()
    tagger = Tagger()
    for message in scanned:
        tagger.observe(message.mail, message.tags)
    for message in test:
        counts.add(tagger.suggest(message.mail), message.tags)
    return counts


def _keep_rare_tags(messages: Messages, share: float) -> Messages:
    """Keep the rarest tags, as many as bring the share of tagged mail closest to `share`."""
    tag_counts = Counter(tag for message in messages for tag in message.tags)
    rarest_first = sorted(tag_counts, key=lambda tag: (tag_counts[tag], tag))
    tag_sets = [frozenset(rarest_first[:size]) for size in range(1, len(rarest_first) + 1)]

    def measure_distance(tags: frozenset[str]) -> float:
        tagged_count = sum(bool(message.tags & tags) for message in messages)
        return abs(tagged_count / len(messages) - share)

    kept_tags = min(tag_sets, key=measure_distance)
    return [message._replace(tags=message.tags & kept_tags) for message in messages]


def _keep_random_tags(messages: Messages, share: float) -> Messages:
    """Remove the tags of random messages, so that about `share` of all mail stays tagged."""
    random = Random(0)
    keep_probability = share * len(messages) / sum(bool(message.tags) for message in messages)
    return [
        message if random.random() < keep_probability else message._replace(tags=frozenset())
        for message in messages
    ]
