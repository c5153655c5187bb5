"""Compares what SwiftFile reported with what the servers and the disk store.

`before` and `after` are Counters of one subject's copies, by (folder, body digest).
Each check yields a description of every violation that it finds.
"""

from collections import Counter
from dataclasses import dataclass

from random_moves.folders import (
    ALL_MAIL_FOLDERS,
    FILING_FOLDERS,
    LOCAL,
    get_account,
    get_expected_label,
    get_trash,
    is_on_gmail,
)
from random_moves.notices import UnrecognizedNoticeError, get_sentence, parse_notice

_UNMOVED_STATES = {"refused", "cancelled", "undone"}
# The test creates none of these conditions.
_IMPOSSIBLE_CAUSES = {
    "failure_external",
    "failure_gone",
    "failure_no_trash",
    "failure_offline",
    "failure_over_quota",
    "failure_source_read_only",
    "failure_target_missing",
    "failure_target_read_only",
}


@dataclass
class Result:
    """The final notice of a filing or an undo, and the state of each of its moves."""

    text: str
    states: list[str]


@dataclass
class Operation:
    """A filing of one message for each of `subjects`, and its undo if it has one."""

    subjects: list[str]
    source: str
    target: str
    is_copy: bool = False
    filing_id: int | None = None
    filing_result: Result | None = None
    is_undone: bool = False
    undo_result: Result | None = None
    """None if the add-on had nothing to undo."""
    final_states: list[str] | None = None
    """The state of each subject's move, after any undo."""

    def list_results(self):
        return [result for result in (self.filing_result, self.undo_result) if result]

    def has_state(self, state):
        return any(state in result.states for result in self.list_results())

    def has_warning(self, key):
        return any(get_sentence(key) in result.text for result in self.list_results())


def check_notices(operation):
    """Check that the notices are known, agree with the states, and name the target."""
    try:
        yield from _check_filing_notice(operation)
        if operation.is_undone:
            yield from _check_undo_notice(operation)
    except UnrecognizedNoticeError as error:
        yield f"unrecognized notice: {error}"


def _check_counts(claims, states):
    claimed = [claims.success_count, claims.refused_count, claims.unconfirmed_count]
    actual = [states.count(state) for state in ("confirmed", "refused", "unconfirmed")]
    if claimed != actual:
        yield f"wrong counts in notice: confirmed, refused, unconfirmed = {claimed}, not {actual}"
    if claims.refused_count and not any(key.startswith("failure_") for key in claims.keys):
        yield "refusal without a cause"
    for key in claims.keys & _IMPOSSIBLE_CAUSES:
        yield f"false cause: {key}"


def _check_filing_notice(operation):
    result = operation.filing_result
    claims = parse_notice(result.text)
    yield from _check_counts(claims, result.states)
    final_states = {"confirmed", "refused", "unconfirmed"}
    if operation.is_undone:
        final_states |= {"cancelled", "undone"}
    if len(result.states) != len(operation.subjects) or not final_states.issuperset(result.states):
        yield f"filing ended in unexpected states: {result.states}"
    wrong_verb_count = claims.moved_count if operation.is_copy else claims.copied_count
    if wrong_verb_count or claims.moved_back_count:
        yield "notice names the wrong action"
    expected_label = get_expected_label(operation.target)
    if claims.target_label not in (None, expected_label):
        yield f"notice names the wrong folder: {claims.target_label!r}, not {expected_label!r}"


def _check_undo_notice(operation):
    result = operation.undo_result or Result("", [])
    claims = parse_notice(result.text)
    yield from _check_counts(claims, result.states)
    if claims.moved_count or claims.copied_count:
        yield "notice names the wrong action"
    # A move can remain only if the undo reported that it failed to reverse one.
    remaining_count = sum(state not in _UNMOVED_STATES for state in operation.final_states)
    failed_count = claims.refused_count + claims.unconfirmed_count
    if remaining_count > failed_count:
        yield f"undo skipped moves: {remaining_count} remain, and {failed_count} were reported"


def filter_filing_folders(copies):
    return Counter({key: count for key, count in copies.items() if key[0] in FILING_FOLDERS})


def _list_filed_distributions(before, operation, *, keeps_source):
    """Yield each distribution that filing one of the source's copies can produce."""
    for folder, digest in before:
        if folder != operation.source:
            continue
        remainder = before if keeps_source else before - Counter([(folder, digest)])
        yield remainder + Counter([(operation.target, digest)])
        if is_on_gmail(operation.target) and before[operation.target, digest]:
            # Gmail merges the message with the duplicate that has the label already.
            yield remainder


def check_filing_folders(before, after, operation, state):
    """Check that the copies outside the Trash are exactly those that `state` implies."""
    before = filter_filing_folders(before)
    after = filter_filing_folders(after)
    filed = list(_list_filed_distributions(before, operation, keeps_source=operation.is_copy))
    if state in _UNMOVED_STATES:
        allowed = [before]
    elif operation.has_state("unconfirmed") and (state == "unconfirmed" or operation.is_undone):
        allowed = [before, *filed]
        if get_account(operation.source) != get_account(operation.target):
            allowed += _list_filed_distributions(before, operation, keeps_source=True)
    else:
        allowed = filed
    if operation.has_warning("duplicateKept"):
        ends = (operation.source, operation.target) if operation.is_undone else (operation.target,)
        extra_copies = [Counter([(folder, digest)]) for folder in ends for _, digest in before]
        allowed += [distribution + extra for distribution in allowed for extra in extra_copies]
    if after in allowed:
        return
    if not {digest for _, digest in after} <= {digest for _, digest in before}:
        yield "corrupted"
    elif after.total() < min(distribution.total() for distribution in allowed):
        yield "lost"
    elif after.total() > max(distribution.total() for distribution in allowed):
        yield "duplicated"
    else:
        yield "in the wrong folder"


def check_other_folders(before, after, operation, state):
    """Check the Trash folders and All Mail, where a move between accounts can leave a copy."""
    source_account = get_account(operation.source)
    target_account = get_account(operation.target)
    accounts_with_spare_copies = set()
    if source_account != target_account:
        accounts_with_spare_copies = {source_account, LOCAL}
        if state not in _UNMOVED_STATES or operation.has_warning("copyInTrash"):
            accounts_with_spare_copies.add(target_account)
    elif operation.is_copy and operation.is_undone and not is_on_gmail(operation.source):
        accounts_with_spare_copies = {source_account}
    elif is_on_gmail(operation.source):
        # Without All Mail, an add-on can remove a label only by moving the message out of Gmail.
        accounts_with_spare_copies = {LOCAL}
    allowed_trash_folders = {get_trash(account) for account in accounts_with_spare_copies}
    for folder, _ in after - before:
        if folder in FILING_FOLDERS:
            continue
        if folder in ALL_MAIL_FOLDERS:
            is_target = get_account(folder) == target_account
            if (
                is_target
                and state in _UNMOVED_STATES
                and not operation.has_warning("copyInAllMail")
            ):
                yield f"left in another account: {folder}, and no notice says so"
        elif is_on_gmail(folder):
            yield f"in Gmail's Trash: {folder}"
        elif folder not in allowed_trash_folders:
            is_other_account = get_account(folder) != source_account
            yield f"left in another account: {folder}" if is_other_account else f"trashed: {folder}"
    for folder, _ in before - after:
        if folder in ALL_MAIL_FOLDERS:
            yield f"lost: from {folder}"


def check_interrupted_subject(before, after, operation):
    """A restart may finish an earlier round's unconfirmed move between accounts."""
    before = filter_filing_folders(before)
    after = filter_filing_folders(after)
    ends = (operation.source, operation.target)
    removed_folders = [folder for folder, _ in (before - after).elements()]
    has_copy = any(folder in ends for folder, _ in after)
    is_finished = len(removed_folders) == 1 and removed_folders[0] in ends and has_copy
    if after - before or (removed_folders and not is_finished):
        yield "changed without a filing"


def check_unfiled_subject(before, after):
    """Check a subject that no filing of the round involved. A Trash may lose copies late."""
    if after - before or filter_filing_folders(before - after):
        yield "changed without a filing"
