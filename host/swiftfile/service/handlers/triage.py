"""Groups the messages of a triage page. `triage_session.py` keeps them between requests."""

from secrets import token_hex

from swiftfile.service.labels import is_trash_or_archive
from swiftfile.service.protocol import (
    AddToTriageRequest,
    Empty,
    GroupTriageRequest,
    Mail,
    OpenTriageReply,
    RequestError,
    TriageGroupsReply,
    TriageRequest,
    WaitingMailReply,
    WaitingMailRequest,
)
from swiftfile.service.session import Session
from swiftfile.service.triage_session import TriageSession


def open_triage(session: Session, request: Empty) -> OpenTriageReply:
    # The id is random, so that one from before a restart of the host is never valid.
    triage_id = token_hex(8)
    session.triages[triage_id] = TriageSession(session.filer)
    return OpenTriageReply(triage_id)


def add_messages(session: Session, request: AddToTriageRequest) -> Empty:
    triage = _get_triage(session, request)
    triage.remove_messages(request.removed_ids)
    for item in request.items:
        mail = session.receive_mail(Mail(envelope=item.envelope))
        triage.add_message(item.id, item.account, session.get_label(item.folder), mail)
    return Empty()


def start_grouping(session: Session, request: GroupTriageRequest) -> TriageGroupsReply:
    triage = _get_triage(session, request)
    triage.remove_messages(request.removed_ids)
    triage.start_grouping(session.accounts, session.feedback.load_routes())
    return triage.continue_grouping()


def continue_grouping(session: Session, request: TriageRequest) -> TriageGroupsReply:
    return _get_triage(session, request).continue_grouping()


def close_triage(session: Session, request: TriageRequest) -> Empty:
    session.triages.pop(request.triage_id, None)
    return Empty()


def count_waiting_mail(session: Session, request: WaitingMailRequest) -> WaitingMailReply:
    """Count the messages that wait in the folder, from the list or sender of the filed ones."""
    label = session.get_label(request.folder)
    if is_trash_or_archive(label):
        return WaitingMailReply(None, 0, 0)
    filed = [session.receive_mail(Mail(envelope=envelope)) for envelope in request.envelopes]
    return session.waiting_mail.count_messages(label, filed, session.own_addresses)


def _get_triage(session: Session, request: TriageRequest) -> TriageSession:
    triage = session.triages.get(request.triage_id)
    if triage is None:
        raise RequestError("`triageId` is not open: send `triage.open`", "unknown-triage")
    return triage


HANDLERS = {
    "open": open_triage,
    "add": add_messages,
    "group": start_grouping,
    "continue": continue_grouping,
    "close": close_triage,
    "waiting": count_waiting_mail,
}
