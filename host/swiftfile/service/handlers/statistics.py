"""Records and reports the figures on the settings page."""

from datetime import date

from swiftfile.service.protocol import (
    DailyHitRate,
    Empty,
    FeedbackCounts,
    MailItemsRequest,
    RecordFilingsRequest,
    StatisticsReply,
    TrialHitRate,
)
from swiftfile.service.session import Session


def record_filings(session: Session, request: RecordFilingsRequest) -> Empty:
    """Record, for each filed message, which button had its folder."""
    today = date.today().isoformat()
    with session.feedback.transaction():
        for item in request.items:
            session.feedback.save_filing(session.receive_mail(item.mail).key, today, item.button)
    return Empty()


def remove_filings(session: Session, request: MailItemsRequest) -> Empty:
    """Remove the records of filings that the user has undone."""
    with session.feedback.transaction():
        for item in request.items:
            session.feedback.delete_filing(session.receive_mail(item.mail).key)
    return Empty()


def get_summary(session: Session, request: Empty) -> StatisticsReply:
    totals = session.feedback.count_totals()
    trial = session.filer.trial()
    return StatisticsReply(
        days=[DailyHitRate(*row) for row in session.feedback.count_filings_by_day()],
        clicks=FeedbackCounts(folders=totals.filed, tags=totals.tags_corrected),
        reading=FeedbackCounts(folders=totals.folders_confirmed, tags=totals.tags_confirmed),
        unconfirmed=totals.unconfirmed,
        trial=TrialHitRate(trial.messages, trial.first, trial.offered) if trial else None,
    )


HANDLERS = {"record": record_filings, "remove": remove_filings, "summary": get_summary}
