"""Follows each message through the states of `MessageState`, and counts corrections."""

from time import time

from swiftfile import INBOX, TRASH
from swiftfile.mail.envelope import Envelope, compute_envelope_key, parse_envelope
from swiftfile.mailboxes.roles import Role
from swiftfile.outcomes import folder_of, outcome_of
from swiftfile.service.rules.protocol import InboxItem, ObservedMove
from swiftfile.service.session import Session
from swiftfile.store.rules import MessageState, RuleStore, TrackedMessage

SECONDS_PER_DAY = 86_400
MAX_CORRECTION_AGE_SECONDS = 30 * SECONDS_PER_DAY
"""A later move to another folder is reorganization. A move back always is a correction."""
PAUSE_CORRECTION_COUNT = 3
PAUSE_WINDOW_FILINGS = 20
"""A rule pauses after PAUSE_CORRECTION_COUNT corrections within this many of its filings."""


def compute_identity(envelope: Envelope) -> int:
    """Return the message key, computed without the date if there is a Message-ID.

    Thunderbird dates a message without a usable Date header anew whenever it is moved.
    """
    if parse_envelope(envelope).message_id:
        return compute_envelope_key({**envelope, "date": 0})
    return compute_envelope_key(envelope)


def register_message(session: Session, item: InboxItem) -> TrackedMessage:
    """Return the stored state of a message in an Inbox, and create it at the first sighting."""
    envelope = item.mail.envelope
    identity = compute_identity(envelope)
    message = session.rules.find_message(identity)
    if message is None:
        key = compute_envelope_key(envelope)
        is_returned = _was_filed_earlier(session, key, envelope.get("date", 0))
        state = MessageState.EXEMPT if is_returned else MessageState.WAITING
        message = TrackedMessage(identity, key, item.size, state, time())
        session.rules.save_message(message)
    return message


def track_inbox_message(session: Session, item: InboxItem) -> TrackedMessage:
    """Like `register_message`, for a message that has just been verified to be in an Inbox."""
    message = register_message(session, item)
    key = compute_envelope_key(item.mail.envelope)
    is_identical = (message.key, message.size) == (key, item.size)
    if message.state == MessageState.STARTED and item.is_retry:
        message = message._replace(state=MessageState.WAITING)
        session.rules.save_message(message)
    elif message.state == MessageState.FILED and is_identical:
        # Another client has moved it back. With another date or size it may be a duplicate.
        _count_correction(session.rules, message)
    return message


def _was_filed_earlier(session: Session, key: int, date: int) -> bool:
    """Whether another client has moved old mail to the Inbox. New mail can have filters' copies."""
    if time() - date < SECONDS_PER_DAY:
        return False
    return any(
        outcome_of(label) != INBOX and session.accounts.get_role(folder_of(label)) != Role.ALL_MAIL
        for label in session.filer.folders_of(key)
    )


def start_moves(store: RuleStore, rule_id: str, identities: list[int]) -> list[int]:
    """Mark those of the messages that the rule may still move, and return their identities."""
    rule = store.find_rule(rule_id)
    if rule is None or rule.pause_reason:
        return []
    messages = _find_messages(store, identities, MessageState.WAITING)
    for message in messages:
        store.save_message(message._replace(state=MessageState.STARTED, rule_id=rule_id))
    return [message.identity for message in messages]


def finish_moves(store: RuleStore, rule_id: str, identities: list[int], is_filed: bool) -> None:
    """Store the result of `start_moves`. A repetition has no effect."""
    messages = _find_messages(store, identities, MessageState.STARTED)
    for message in messages:
        if is_filed:
            store.save_message(message._replace(state=MessageState.FILED, time=time()))
        else:
            store.save_message(message._replace(state=MessageState.WAITING))
    if is_filed and (rule := store.find_rule(rule_id)):
        rule.filed_count += len(messages)
        store.save_rule(rule)


def _find_messages(
    store: RuleStore, identities: list[int], state: MessageState
) -> list[TrackedMessage]:
    messages = map(store.find_message, dict.fromkeys(identities))
    return [message for message in messages if message and message.state == state]


def is_unconfirmed_rule_filing(session: Session, key: int, label: str) -> bool:
    """Return whether a rule put the message `key` under `label`, and no reading confirmed that."""
    if outcome_of(label) in (INBOX, TRASH) or not session.rules.was_moved_by_rule(key):
        return False
    return not session.feedback.load_feedback(key).folder_confirmed


def observe_move(session: Session, move: ObservedMove) -> None:
    """Exempt a message that the user has moved, and count it if that corrects a rule."""
    store = session.rules
    role = session.accounts.get_role(move.target)
    identity = compute_identity(move.envelope)
    message = store.find_message(identity)
    if message is None:
        if role is Role.INBOX:
            key = compute_envelope_key(move.envelope)
            store.save_message(TrackedMessage(identity, key, 0, MessageState.EXEMPT, time()))
    elif message.state == MessageState.WAITING:
        exempt_message(store, message)
    elif message.state == MessageState.STARTED and role is Role.INBOX:
        _count_correction(store, message)
    elif message.state == MessageState.FILED:
        is_recent = time() - message.time < MAX_CORRECTION_AGE_SECONDS
        if role is Role.INBOX or (role is Role.FILED and is_recent):
            _count_correction(store, message)


def exempt_message(store: RuleStore, message: TrackedMessage) -> None:
    store.save_message(message._replace(state=MessageState.EXEMPT))


def _count_correction(store: RuleStore, message: TrackedMessage) -> None:
    exempt_message(store, message)
    rule = store.find_rule(message.rule_id)
    if rule is None:
        return
    rule.corrected_count += 1
    positions = [*rule.correction_positions, rule.filed_count][-PAUSE_CORRECTION_COUNT:]
    rule.correction_positions = positions
    is_repeated = (
        len(positions) == PAUSE_CORRECTION_COUNT
        and positions[-1] - positions[0] <= PAUSE_WINDOW_FILINGS
    )
    if is_repeated and rule.pause_reason is None:
        rule.pause_reason = "corrections"
    store.save_rule(rule)
