"""Proposes a rule for mail like a given message."""

from swiftfile.service.protocol import RequestError
from swiftfile.service.rules.definitions import find_conflicting_rule, normalize_definition
from swiftfile.service.rules.protocol import (
    OfferRuleReply,
    OfferRuleRequest,
    RuleDefinition,
    RuleOffer,
    RuleRecord,
)
from swiftfile.service.rules.records import compute_source_record, preview_rule
from swiftfile.service.session import Session
from swiftfile.store.rules import ConditionKind, SourceKind

MIN_UNSOLICITED_COUNT = 5
"""An unsolicited offer needs this many past messages in its target, and none elsewhere."""
DEFAULT_DAYS = 7

_NO_OFFER = OfferRuleReply()


def create_offer(session: Session, request: OfferRuleRequest) -> OfferRuleReply:
    """Offer a rule for the message's list or for its sender, whichever has the better record."""
    if request.kind == "sure":
        rule = _create_definition(session, request, "sure", "")
        if rule is None:
            return _NO_OFFER
        return _complete_offer(session, request, rule, preview_rule(session, rule).record)

    mail = session.receive_mail(request.mail)
    may_be_list = request.kind != "sender"
    can_read_body = may_be_list and not request.final
    if can_read_body and not request.is_unsolicited and mail.full_document is None:
        return OfferRuleReply(needs_body=True)

    document = mail.document
    kinds: list[SourceKind] = ["list", "sender"]
    kinds = [kind for kind in kinds if document.get_term_hash(kind)]
    if request.is_unsolicited and any(
        session.rules.is_offer_declined(document.get_term_hash(kind)) for kind in kinds
    ):
        return _NO_OFFER
    records = {
        kind: compute_source_record(session, document, kind, request.target)
        for kind in kinds
        if request.kind in (None, kind)
    }
    # The sort is stable, so the list is preferred unless only the sender's record is clean.
    for kind in sorted(records, key=lambda kind: bool(records[kind].elsewhere)):
        record = records[kind]
        is_convincing = not record.elsewhere and record.agreed_count >= MIN_UNSOLICITED_COUNT
        if request.is_unsolicited and not is_convincing:
            continue
        value = mail.sender_address if kind == "sender" else mail.message.list_id
        if kind == "list" and not value and can_read_body:
            # The store has only the hash of the list's id.
            return OfferRuleReply(needs_body=True)
        if rule := _create_definition(session, request, kind, value):
            return _complete_offer(session, request, rule, record)
    return _NO_OFFER


def _create_definition(
    session: Session, request: OfferRuleRequest, kind: ConditionKind, value: str
) -> RuleDefinition | None:
    """Return None if `value` or the request's `target` is invalid for a rule."""
    definition = RuleDefinition(
        kind=kind,
        value=value,
        target=request.target,
        accounts=[request.account],
        timing="read",
        days=DEFAULT_DAYS,
    )
    try:
        return normalize_definition(definition, session.accounts)
    except RequestError:
        return None


def _complete_offer(
    session: Session, request: OfferRuleRequest, rule: RuleDefinition, record: RuleRecord
) -> OfferRuleReply:
    existing_rule = find_conflicting_rule(rule, session.rules.list_rules())
    if existing_rule and request.is_unsolicited:
        return _NO_OFFER
    return OfferRuleReply(RuleOffer(rule, record, existing_rule.id if existing_rule else None))
