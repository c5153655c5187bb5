"""Suggests folders, and trashing or archiving, for messages."""

from typing import Literal

from msgspec.structs import replace

import swiftfile
from swiftfile import ARCHIVE, SURE, TRASH
from swiftfile.filer import WEAK_THRESHOLD
from swiftfile.outcomes import outcome_of
from swiftfile.service.accounts import Routes
from swiftfile.service.documents import ReceivedMail
from swiftfile.service.protocol import (
    Mail,
    OutcomeSuggestion,
    Reason,
    SuggestForEachReply,
    SuggestForEachRequest,
    SuggestForSelectionReply,
    SuggestForSelectionRequest,
    Suggestion,
    SuggestionQuery,
)
from swiftfile.service.session import Session

MAX_REASONS = 3
LARGE_FOLDER_SHARE = 0.1
WEAK_OUTCOME_THRESHOLD = 0.5
"""Trashing or archiving is a weak suggestion below this probability."""

_KIND_BY_OUTCOME: dict[str, Literal["trash", "archive"]] = {TRASH: "trash", ARCHIVE: "archive"}


def suggest_for_selection(
    session: Session, request: SuggestForSelectionRequest
) -> SuggestForSelectionReply:
    """Return one ranking for all the mails together."""
    filer = session.filer
    mails = [_receive_mail(session, mail) for mail in request.mails]
    documents = [mail.document for mail in mails]
    candidates = _get_candidate_folders(session, request, session.feedback.load_routes())
    current_label = session.get_label(request.current_folder)
    # The reply has the current folder's probability, whatever its rank is.
    current_class = outcome_of(current_label) or current_label
    current_class = session.accounts.successors.get(current_class, current_class)
    count = len(candidates) if current_class in candidates else request.count

    if len(documents) == 1:
        # Leave-one-out: a message is not evidence for the folder that it is in.
        held_in = current_label or None
        ranking = filer.suggest(documents[0], count, among=candidates, held_in=held_in)
        top_class = filer.likeliest(documents[0], among=candidates, held_in=held_in)
    else:
        held_in = None
        ranking = filer.suggest_together(documents, count, among=candidates)
        top_class = filer.likeliest_together(documents, among=candidates)
    outcome = _make_outcome_suggestion(top_class, current_label)
    suggestions = _make_suggestions(ranking, request, has_outcome=outcome is not None)

    if request.explain:
        suggestions = [
            replace(suggestion, reasons=_get_reasons(session, mails[0], suggestion.folder, held_in))
            for suggestion in suggestions
        ]
        if top_class and outcome:
            reasons = _get_reasons(session, mails[0], top_class.folder, held_in)
            outcome = replace(outcome, reasons=reasons)

    probabilities = dict(ranking)
    if top_class:
        probabilities[top_class.folder] = top_class.probability
    return SuggestForSelectionReply(
        suggestions=suggestions,
        outcome=outcome,
        current_folder_probability=probabilities.get(current_class, 0),
        empty=not ranking,
    )


def suggest_for_each(session: Session, request: SuggestForEachRequest) -> SuggestForEachReply:
    """Return a separate ranking for each item, for triage."""
    filer = session.filer
    routes = session.feedback.load_routes()
    suggestion_lists = []
    outcomes = []
    for item in request.items:
        document = _receive_mail(session, item.mail).document
        candidates = _get_candidate_folders(session, item, routes)
        current_label = session.get_label(item.current_folder)
        held_in = current_label or None
        # One extra, because the current folder may be among them and is removed.
        ranking = filer.suggest(document, item.count + 1, among=candidates, held_in=held_in)
        top_class = filer.likeliest(document, among=candidates, held_in=held_in)
        outcome = _make_outcome_suggestion(top_class, current_label)
        suggestion_lists.append(_make_suggestions(ranking, item, has_outcome=outcome is not None))
        outcomes.append(outcome)
    return SuggestForEachReply(suggestion_lists, outcomes)


def _receive_mail(session: Session, mail: Mail) -> ReceivedMail:
    received_mail = session.receive_mail(mail)
    received_mail.defer_backfill()
    if received_mail.has_body:
        for triage in list(session.triages.values()):
            triage.revise_message(received_mail)
    return received_mail


def _get_candidate_folders(
    session: Session, query: SuggestionQuery, routes: Routes
) -> frozenset[str]:
    accounts = session.accounts
    if query.any_account:
        return accounts.get_candidate_folders(None)
    allowed_accounts = accounts.get_allowed_accounts(query.source_accounts, routes)
    return accounts.get_candidate_folders(allowed_accounts)


def _make_outcome_suggestion(
    top_class: swiftfile.Suggestion | None, current_label: str
) -> OutcomeSuggestion | None:
    """Return trashing or archiving if that is the top class and the mail is not there already."""
    if top_class is None or top_class.folder not in _KIND_BY_OUTCOME:
        return None
    outcome, probability = top_class
    if outcome == outcome_of(current_label):
        return None
    return OutcomeSuggestion(
        kind=_KIND_BY_OUTCOME[outcome],
        probability=probability,
        confident=probability >= SURE,
        weak=probability < WEAK_OUTCOME_THRESHOLD,
    )


def _make_suggestions(
    ranking: list[swiftfile.Suggestion], query: SuggestionQuery, *, has_outcome: bool
) -> list[Suggestion]:
    # The current folder is ranked with the others and removed afterwards. Excluding it from the
    # candidates would inflate their probabilities.
    other_folders = [entry for entry in ranking if entry.folder != query.current_folder]
    return [
        Suggestion(
            folder=folder,
            probability=probability,
            confident=probability >= SURE,
            weak=has_outcome or probability < WEAK_THRESHOLD,
        )
        for folder, probability in other_folders[: query.count]
    ]


def _get_reasons(
    session: Session, mail: ReceivedMail, label: str, held_in: str | None
) -> list[Reason]:
    reasons = session.filer.explain(mail.message, label, held_in=held_in)
    if reasons:
        return [Reason(**reason._asdict()) for reason in reasons[:MAX_REASONS]]
    # If nothing in the message points to a folder, its size can still make it a good guess.
    counts = session.filer.folders()
    count, total = counts.get(label, 0), sum(counts.values())
    is_large = count > 0 and count >= LARGE_FOLDER_SHARE * total
    return [Reason("frequent", count, total, ())] if is_large else []


HANDLERS = {"together": suggest_for_selection, "each": suggest_for_each}
