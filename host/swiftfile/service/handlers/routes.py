"""Counts the user's moves between accounts. A route allows suggestions in its target account."""

from swiftfile.service.protocol import (
    AccountPair,
    AllowedAccountsReply,
    CountRouteRequest,
    Empty,
    ListRoutesReply,
    Route,
)
from swiftfile.service.session import Session


def count_route(session: Session, request: CountRouteRequest) -> AllowedAccountsReply:
    feedback = session.feedback
    with feedback.transaction():
        if feedback.record_delivery(request.delivery_id, "route"):
            feedback.add_route_count(request.source_account, request.target_account, request.count)
    return _list_allowed_accounts(session)


def list_routes(session: Session, request: Empty) -> ListRoutesReply:
    counts = session.feedback.load_routes()
    return ListRoutesReply([Route(*accounts, count) for accounts, count in counts.items()])


def clear_route(session: Session, request: AccountPair) -> AllowedAccountsReply:
    session.feedback.delete_route(request.source_account, request.target_account)
    return _list_allowed_accounts(session)


def _list_allowed_accounts(session: Session) -> AllowedAccountsReply:
    routes = session.feedback.load_routes()
    return AllowedAccountsReply(session.accounts.list_allowed_accounts(routes))


HANDLERS = {"count": count_route, "list": list_routes, "clear": clear_route}
