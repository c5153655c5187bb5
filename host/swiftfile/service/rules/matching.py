"""Decides which rule, if any, files a message of an Inbox, and when."""

from time import time

from swiftfile import Document
from swiftfile.service.documents import ReceivedMail
from swiftfile.service.rules.definitions import compute_term_hash, is_valid_target
from swiftfile.service.rules.protocol import InboxItem, RuleDecision
from swiftfile.service.rules.tracking import SECONDS_PER_DAY, exempt_message, track_inbox_message
from swiftfile.service.session import Session
from swiftfile.store.rules import MessageState, Rule, TrackedMessage

MAX_BACKDATING_DAYS = 30
"""A rule ignores mail that is dated this long before it was switched on, unless it `is_new`."""
RECHECK_DELAY_SECONDS = 10
"""The wait for the end of a scan, or for the rename of a target that is missing."""

_IGNORE = RuleDecision("ignore")


class RuleMatcher:
    """Serves one `rules.match` request.

    The most specific condition owns a message, even while its rule is paused or not yet due: the
    sender, then the list, then "sure" for one folder, then "sure" for all.
    """

    def __init__(self, session: Session, is_scanning: bool) -> None:
        self._session = session
        self._is_scanning = is_scanning
        self._rules = session.rules.list_rules()
        self._list_hash_by_rule_id = {
            rule.id: compute_term_hash("list", rule.value)
            for rule in self._rules
            if rule.kind == "list"
        }

    def decide_action(self, item: InboxItem) -> RuleDecision:
        message = track_inbox_message(self._session, item)
        if message.state != MessageState.WAITING:
            return _IGNORE
        decision = self._match_rules(item, message)
        if decision.action == "ignore":
            # The decision is final, so that a later model cannot file mail that the user has kept.
            exempt_message(self._session.rules, message)
        return decision

    def _match_rules(self, item: InboxItem, message: TrackedMessage) -> RuleDecision:
        mail = self._session.receive_mail(item.mail)
        rules = [rule for rule in self._rules if item.account in rule.accounts]
        sender_address = mail.sender_address
        for rule in rules:
            if rule.kind == "sender" and rule.value == sender_address:
                return self._apply_rule(rule, rule.target, item, message)

        # The other conditions need the body, which is not downloaded before one of them is due.
        content_rules = [rule for rule in rules if rule.kind != "sender"]
        active_rules = [rule for rule in content_rules if _is_active(rule, item, message)]
        if not active_rules:
            return _IGNORE
        if not any(_is_due(rule, item, message) for rule in active_rules):
            return _create_wait_decision(active_rules, item, message)
        document = _get_full_document(mail)
        if document is None:
            return RuleDecision("read-body")
        list_hash = document.get_term_hash("list")
        for rule in content_rules:
            if self._list_hash_by_rule_id.get(rule.id) == list_hash:
                return self._apply_rule(rule, rule.target, item, message)

        if not any(rule.kind == "sure" for rule in active_rules):
            return _IGNORE
        if self._is_scanning:
            return RuleDecision("wait", due_at=time() + RECHECK_DELAY_SECONDS)
        own_folders = self._session.accounts.get_candidate_folders(frozenset({item.account}))
        target = self._session.filer.get_auto_file_target(document, among=own_folders)
        rules_by_target = {rule.target: rule for rule in content_rules if rule.kind == "sure"}
        if target and (sure_rule := rules_by_target.get(target) or rules_by_target.get("")):
            return self._apply_rule(sure_rule, target, item, message)
        return _IGNORE

    def _apply_rule(
        self, rule: Rule, target: str, item: InboxItem, message: TrackedMessage
    ) -> RuleDecision:
        if not _is_active(rule, item, message):
            return _IGNORE
        if not _is_due(rule, item, message):
            return _create_wait_decision([rule], item, message)
        if not is_valid_target(rule, self._session.accounts):
            return RuleDecision("wait", due_at=time() + RECHECK_DELAY_SECONDS)
        return RuleDecision("file", str(message.identity), rule.id, target)


def _get_full_document(mail: ReceivedMail) -> Document | None:
    mail.defer_backfill()
    return mail.full_document


def _is_active(rule: Rule, item: InboxItem, message: TrackedMessage) -> bool:
    """Return whether `rule` is on, and was on when the message arrived."""
    min_date = rule.enabled_at - MAX_BACKDATING_DAYS * SECONDS_PER_DAY
    is_recent = item.is_new or item.mail.envelope.get("date", 0) >= min_date
    return is_recent and message.time > rule.enabled_at and rule.pause_reason is None


def _is_due(rule: Rule, item: InboxItem, message: TrackedMessage) -> bool:
    if rule.timing == "days":
        return time() >= _compute_due_time(rule, item, message)
    return rule.timing == "arrival" or item.is_read


def _compute_due_time(rule: Rule, item: InboxItem, message: TrackedMessage) -> float:
    """Mail that arrived while Thunderbird was closed is older than its first sighting."""
    date = item.mail.envelope.get("date", 0)
    arrival_time = date if rule.enabled_at <= date <= message.time else message.time
    return arrival_time + rule.days * SECONDS_PER_DAY


def _create_wait_decision(
    rules: list[Rule], item: InboxItem, message: TrackedMessage
) -> RuleDecision:
    due_times = [_compute_due_time(rule, item, message) for rule in rules if rule.timing == "days"]
    awaits_read = any(rule.timing == "read" for rule in rules)
    return RuleDecision("wait", due_at=min(due_times, default=None), awaits_read=awaits_read)
