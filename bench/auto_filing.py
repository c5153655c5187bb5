"""The precision and coverage of automatic filing, against a rule for each sender."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain

from bench.inbox import (
    DAY_ONE_TRAINING_FRACTIONS,
    FEW_FOLDERS_COUNTS,
    FEW_FOLDERS_MESSAGE_COUNT,
    FilerFactory,
    Messages,
    create_default_filer,
    learn_in_scan_order,
)
from bench.mailboxes import Group, Mailbox
from swiftfile import INBOX, Document, Filer
from swiftfile.evaluate.auto_filing import AutoFilingResults, replay_auto_filing
from swiftfile.evaluate.percentages import format_number
from swiftfile.evaluate.tables import Table
from swiftfile.outcomes import outcome_of

RULE_STREAK_LENGTH = 5
POST_SCAN_MESSAGE_COUNT = 300
FOREIGN_MESSAGE_COUNT = 500

type _Episode = tuple[Messages, Messages]
"""The messages that are scanned, and those that then arrive."""


class SenderRules:
    """Makes a rule when the user has filed RULE_STREAK_LENGTH messages of a sender in one folder.

    The filings must be consecutive for that sender. Any other choice of the user ends the rule.
    """

    def __init__(self, senders_by_key: Mapping[int, str]) -> None:
        self._senders_by_key = senders_by_key
        self._streaks: dict[str, tuple[str, int]] = {}

    def get_auto_file_target(self, mail: Document) -> str | None:
        folder, length = self._streaks.get(self._senders_by_key[mail.key], ("", 0))
        return folder if length >= RULE_STREAK_LENGTH and not outcome_of(folder) else None

    def learn(self, mail: Document, folder: str, *, chosen: bool = True) -> None:
        if chosen:
            sender = self._senders_by_key[mail.key]
            last_folder, length = self._streaks.get(sender, ("", 0))
            self._streaks[sender] = folder, length + 1 if folder == last_folder else 1

    def forget(self, mail: Document, folder: str) -> None:
        """A rule depends only on the user's own filings, which are never reverted."""


def benchmark_auto_filing(
    group: Group, repeat: int, create_filer: FilerFactory = create_default_filer
) -> Iterator[Table]:
    """Yield a table for each mailbox's whole stream, and one for the difficult situations."""
    if not group.filed:
        return
    senders_by_key = {
        message.key: message.sender
        for mailbox in group.filed
        for message, _, _ in mailbox.parse_filed_and_deleted()
    }

    def run_episodes(
        create_episodes: Callable[[Mailbox], Iterable[_Episode]], mailboxes: Iterable[Mailbox]
    ) -> tuple[AutoFilingResults, AutoFilingResults]:
        filer_results, rule_results = [], []
        for mailbox in mailboxes:
            for episode in create_episodes(mailbox):
                filer_results.append(_run_filer(create_filer(mailbox), *episode))
                rule_results.append(_run_rules(SenderRules(senders_by_key), *episode))
        return sum_results(filer_results), sum_results(rule_results)

    rows = {
        mailbox.name: run_episodes(lambda each: [([], each.stream)], [mailbox])
        for mailbox in group.filed
    }
    filer_results, rule_results = zip(*rows.values(), strict=True)
    rows["**together**"] = sum_results(filer_results), sum_results(rule_results)
    yield _build_table(f"Auto-filing, {group.name}: filed and deleted mail in date order", rows)

    rows = {
        "after a scan": run_episodes(_create_post_scan_episodes, group.filed),
        "few folders": run_episodes(_create_few_folder_episodes, group.filed),
    }
    if len(group.filed) > 1:
        rows["another person's mail"] = run_episodes(
            lambda each: [_create_foreign_episode(each, group)], group.filed
        )
    yield _build_table(f"Auto-filing, {group.name}: difficult situations", rows)


def sum_results(results: Iterable[AutoFilingResults]) -> AutoFilingResults:
    counts = [(each.filed, each.auto_filed, each.mistakes) for each in results]
    return AutoFilingResults.from_counts(*map(sum, zip(*counts, strict=True)))


def format_results(results: AutoFilingResults) -> list[str]:
    """Return the cells for precision, coverage and mistakes."""
    precision = format_number(results.precision, 2)
    return [precision, format_number(results.coverage), f"{results.mistakes:,}"]


def _run_filer(filer: Filer, scanned: Messages, arriving: Messages) -> AutoFilingResults:
    learn_in_scan_order(filer, scanned)
    return replay_auto_filing(filer, arriving)


def _run_rules(rules: SenderRules, scanned: Messages, arriving: Messages) -> AutoFilingResults:
    for mail, folder, _ in scanned:
        rules.learn(mail, folder)
    return replay_auto_filing(rules, arriving)


def _create_post_scan_episodes(mailbox: Mailbox) -> Iterator[_Episode]:
    for fraction in DAY_ONE_TRAINING_FRACTIONS:
        start = int(fraction * len(mailbox.stream))
        yield mailbox.stream[:start], mailbox.stream[start : start + POST_SCAN_MESSAGE_COUNT]


def _create_few_folder_episodes(mailbox: Mailbox) -> Iterator[_Episode]:
    """Keep a few folders, from the second largest down. All other mail stays in the Inbox."""
    messages = mailbox.documents[-FEW_FOLDERS_MESSAGE_COUNT:]
    folder_sizes = Counter(message.folder for message in messages)
    for folder_count in FEW_FOLDERS_COUNTS:
        folders = {folder for folder, _ in folder_sizes.most_common(folder_count + 1)[1:]}
        relabelled = [
            message if message.folder in folders else message._replace(folder=INBOX)
            for message in messages
        ]
        yield relabelled[: len(messages) // 2], relabelled[len(messages) // 2 :]


def _create_foreign_episode(mailbox: Mailbox, group: Group) -> _Episode:
    """After a scan, mail of the other mailboxes arrives, which belongs in no folder."""
    others = [other.stream for other in group.filed if other is not mailbox]
    count = FOREIGN_MESSAGE_COUNT // len(others) + 1
    foreign = sorted(
        chain.from_iterable(stream[-count:] for stream in others), key=lambda each: each.mail.date
    )
    return mailbox.stream, [message._replace(folder=INBOX) for message in foreign]


def _build_table(
    title: str, rows: Mapping[str, tuple[AutoFilingResults, AutoFilingResults]]
) -> Table:
    return Table(
        title,
        ["", "precision", "coverage", "mistakes", "sender rule: precision", "coverage", "mistakes"],
        [
            [name, *format_results(filer_results), *format_results(rule_results)]
            for name, (filer_results, rule_results) in rows.items()
        ],
        "Coverage: the share of all filed mail that was auto-filed correctly, in per cent.",
    )
