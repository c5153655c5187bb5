"""Trains the tagger from scanned tags and from the stored feedback."""

from collections.abc import Iterable

from swiftfile import Document
from swiftfile.feedback import MessageFeedback, apply_decision
from swiftfile.service.documents import ReceivedMail
from swiftfile.service.session import Session


def observe_user_tags(session: Session, document: Document, tags: Iterable[str]) -> None:
    """Learn the `tags` found on a message, except the unconfirmed automatic ones."""
    message_feedback = session.feedback.load_feedback(document.key)
    user_tags = set(tags) - message_feedback.automatic
    # For an untagged message with feedback, the policy decides whether it is an example.
    if user_tags or message_feedback == MessageFeedback() or session.tagger.example(document.key):
        session.tagger.observe(document, user_tags)


def save_feedback_document(session: Session, mail: ReceivedMail) -> bool:
    """Store the message's terms with its feedback, unless equally complete ones are stored.

    Returns whether they were stored.
    """
    is_complete = mail.full_document is not None
    stored_document = session.feedback.load_document(mail.key)
    if stored_document and (stored_document.is_complete or not is_complete):
        return False
    session.feedback.save_document(mail.key, mail.document.pack(), is_complete=is_complete)
    return True


def train_from_feedback(session: Session, key: int, message_feedback: MessageFeedback) -> None:
    """Train the tagger on one message's stored feedback. This is idempotent."""
    if message_feedback.decision and (stored_document := session.feedback.load_document(key)):
        apply_decision(
            session.tagger,
            Document.unpack(stored_document.terms),
            message_feedback.decision,
            trusted=True,
        )


def train_from_all_histories(session: Session) -> None:
    """Train an empty tagger on all stored feedback."""
    # Corrections come last. Implicit feedback after them would use up the tagger's budget for it.
    all_feedback = sorted(
        session.feedback.iter_feedback(), key=lambda entry: bool(entry[1].corrections)
    )
    with session.tagger.batch():
        for key, message_feedback in all_feedback:
            train_from_feedback(session, key, message_feedback)
