"""Stores the add-on's folder flags: sync state that it cannot derive from the mailbox."""

from typing import get_args

from swiftfile.service.protocol import Empty, FlagKind, ListFlagsReply, SetFlagRequest
from swiftfile.service.session import Session


def set_flag(session: Session, request: SetFlagRequest) -> Empty:
    session.feedback.set_flag(request.kind, request.name, request.enabled)
    return Empty()


def list_flags(session: Session, request: Empty) -> ListFlagsReply:
    names_by_kind = {kind: session.feedback.list_flagged_names(kind) for kind in get_args(FlagKind)}
    return ListFlagsReply(**names_by_kind)


HANDLERS = {"set": set_flag, "list": list_flags}
