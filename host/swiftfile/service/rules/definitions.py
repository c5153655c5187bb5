"""Validates and normalizes what the user has chosen for a rule."""

from collections.abc import Iterable

from msgspec.structs import replace

from swiftfile import Document
from swiftfile.mail.identity import extract_address, strip_angle_brackets
from swiftfile.mail.message import Message
from swiftfile.service.accounts import Accounts
from swiftfile.service.protocol import RequestError
from swiftfile.service.rules.protocol import MAX_VALUE_LENGTH, RuleDefinition
from swiftfile.store.rules import ARCHIVE_TARGET, ConditionKind, Rule


def normalize_definition(definition: RuleDefinition, accounts: Accounts) -> RuleDefinition:
    """Return `definition` with a canonical `value`, or raise a RequestError with its own code."""
    value = normalize_value(definition.kind, definition.value)
    if not definition.accounts:
        raise RequestError("`accounts` must name at least one account", "no-account")
    _check_target(definition, accounts)
    return replace(definition, value=value, accounts=sorted(set(definition.accounts)))


def is_valid_target(rule: Rule, accounts: Accounts) -> bool:
    try:
        _check_target(rule, accounts)
    except RequestError:
        return False
    return True


def _check_target(rule: Rule | RuleDefinition, accounts: Accounts) -> None:
    """Only the user's own folders and the archive are targets, so no rule can delete."""
    if rule.target == ("" if rule.kind == "sure" else ARCHIVE_TARGET):
        return
    if rule.target not in accounts.get_candidate_folders(None):
        raise RequestError("`target` is not a folder that this rule may file to", "bad-target")
    for account in rule.accounts:
        _check_route(rule, account, accounts)


def _check_route(rule: Rule | RuleDefinition, source_account: str, accounts: Accounts) -> None:
    """Raise a RequestError if the rule may not move mail from `source_account` to its target.

    A move between two servers is a copy and a removal. Two computers that share the accounts could
    both make the copy, and nothing lets one of them exclude the other.
    """
    if rule.target in accounts.get_candidate_folders(frozenset({source_account})):
        return
    if rule.kind == "sure":
        raise RequestError('a "sure" rule must not file across `accounts`', "bad-target")
    is_target_on_disk = rule.target in accounts.get_candidate_folders(accounts.on_disk_accounts)
    if source_account not in accounts.on_disk_accounts and not is_target_on_disk:
        raise RequestError("`target` is on another server than one of `accounts`", "other-server")


def normalize_value(kind: ConditionKind, value: str) -> str:
    """Return the address or list id in `value`, which can be a whole From or List-Id header."""
    if kind == "sure":
        return ""
    if kind == "sender":
        normalized = extract_address(value)
        local_part, _, domain = normalized.rpartition("@")
        is_valid = bool(local_part and domain)
    else:
        normalized = strip_angle_brackets(value).lower()
        is_valid = bool(normalized)
    if not is_valid or len(normalized) > MAX_VALUE_LENGTH:
        raise RequestError(f"`value` is not a valid {kind}", f"bad-{kind}")
    return normalized


def find_conflicting_rule(definition: RuleDefinition, rules: Iterable[Rule]) -> Rule | None:
    """Return a rule that has the condition of `definition` in one of its accounts."""
    for rule in rules:
        has_same_condition = (rule.kind, rule.value) == (definition.kind, definition.value) and (
            rule.kind != "sure" or rule.target == definition.target
        )
        if has_same_condition and not set(rule.accounts).isdisjoint(definition.accounts):
            return rule
    return None


def create_example_document(kind: ConditionKind, value: str) -> Document:
    """Return the terms of an empty message from the sender or list `value`."""
    return Document.of(Message(0, sender=value) if kind == "sender" else Message(0, list_id=value))


def compute_term_hash(kind: ConditionKind, value: str) -> int:
    """Return the hash under which documents contain the sender or list `value`."""
    return create_example_document(kind, value).get_term_hash(kind)
