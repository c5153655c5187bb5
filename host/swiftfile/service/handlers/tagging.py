"""Suggests tags, and tracks the automatic tags that the user has not confirmed."""

from swiftfile.feedback import MessageFeedback
from swiftfile.service.protocol import (
    AssignTagsReply,
    AssignTagsRequest,
    DropTagRequest,
    Empty,
    MailItemsRequest,
    ReplaceTagsRequest,
    SuggestTagsReply,
    SuggestTagsRequest,
    TagChangeRequest,
    UnconfirmedTagsReply,
    WithdrawTagsRequest,
)
from swiftfile.service.session import Session
from swiftfile.service.tag_training import (
    observe_user_tags,
    save_feedback_document,
    train_from_feedback,
)


def suggest_tags(session: Session, request: SuggestTagsRequest) -> SuggestTagsReply:
    """Return the tags to show as chips, beside the `tags` that the message has.

    The body is requested only if the user uses tags, so other users never pay for a second read.
    """
    tagger = session.tagger
    mail = session.receive_mail(request.mail)
    current_tags = request.tags
    message_feedback = session.feedback.load_feedback(mail.key)
    if not (current_tags or message_feedback.decision or tagger.tags()):
        return SuggestTagsReply(needs_body=False, uses_tags=False, predicted=[], unconfirmed=[])
    if mail.full_document is None and not request.final:
        return SuggestTagsReply(needs_body=True, uses_tags=True, predicted=[], unconfirmed=[])

    if message_feedback.decision:
        # Feedback that was learned from the envelope is learned again from the body.
        if save_feedback_document(session, mail):
            tagger.forget(mail.key)
            train_from_feedback(session, mail.key, message_feedback)
    elif request.is_tag_source and (current_tags or tagger.example(mail.key)):
        # Thunderbird has no event for another client's tag changes, so they are detected here.
        observe_user_tags(session, mail.document, current_tags)

    # Once the user has confirmed a message's tags, later predictions do not replace them.
    tags = (
        tagger.suggest(mail.document)
        if message_feedback.confirmed is None
        else message_feedback.confirmed
    )
    return SuggestTagsReply(
        needs_body=False,
        uses_tags=bool(current_tags or tagger.tags()),
        predicted=sorted(tags - current_tags - message_feedback.rejected_tags),
        unconfirmed=sorted(message_feedback.automatic & current_tags),
    )


def assign_automatic_tags(session: Session, request: AssignTagsRequest) -> AssignTagsReply:
    """Return the tags that the add-on should write to a new message.

    They are stored as unconfirmed before the add-on writes them, so that after a crash they cannot
    be mistaken for the user's own.
    """
    mail = session.receive_mail(request.mail)
    message_feedback = session.feedback.load_feedback(mail.key)
    # Unread mail that another client moves is reported as new again, but is tagged only once.
    # If the user has tagged another copy of the message, those tags must not become automatic.
    example = session.tagger.example(mail.key)
    if message_feedback != MessageFeedback() or (example and example.present):
        return AssignTagsReply([])
    predicted_tags = session.tagger.suggest(mail.document) & request.known_tags
    message_feedback.automatic = frozenset(predicted_tags - request.tags)
    if message_feedback.automatic:
        message_feedback.tagged_automatically = True
        session.feedback.save_feedback(mail.key, message_feedback)
    return AssignTagsReply(sorted(message_feedback.automatic))


def get_unconfirmed_tags(session: Session, request: MailItemsRequest) -> UnconfirmedTagsReply:
    keys = [session.receive_mail(item.mail).key for item in request.items]
    all_feedback = [session.feedback.load_feedback(key) for key in keys]
    return UnconfirmedTagsReply(
        [sorted(message_feedback.automatic) for message_feedback in all_feedback]
    )


def withdraw_tags(session: Session, request: WithdrawTagsRequest) -> Empty:
    """Record that automatic tags were removed in bulk. This does not train the tagger.

    With `rejected`, the tags are not predicted for these messages again. `resetCount` ends a
    removal of all unconfirmed tags: messages that no longer exist are then not counted either.
    """
    feedback = session.feedback
    with feedback.transaction():
        for item in request.items:
            key = session.receive_mail(item.mail).key
            message_feedback = feedback.load_feedback(key)
            message_feedback.automatic -= item.tags
            if request.rejected:
                message_feedback.barred |= item.tags
            feedback.save_feedback(key, message_feedback)
        if request.reset_count:
            feedback.reset_unconfirmed_count()
    return Empty()


def observe_tag_change(session: Session, request: TagChangeRequest) -> Empty:
    """Learn a tag change that was made in bulk or by a filter, with the weight of a scan."""
    feedback = session.feedback
    documents = [session.receive_mail(item.mail).document for item in request.items]
    with session.tagger.batch():
        for document, item in zip(documents, request.items, strict=True):
            message_feedback = feedback.load_feedback(document.key)
            if request.changed_tag in message_feedback.automatic:
                message_feedback.automatic -= {request.changed_tag}
                feedback.save_feedback(document.key, message_feedback)
            observe_user_tags(session, document, item.tags)
    return Empty()


def replace_tags(session: Session, request: ReplaceTagsRequest) -> Empty:
    """Learn each message's tags after its suggested tags were accepted in bulk, or that was undone.

    An undo is no rejection, so a message that it leaves without tags is not a negative example.
    """
    feedback, tagger = session.feedback, session.tagger
    mails = [session.receive_mail(item.mail) for item in request.items]
    with feedback.transaction():
        for mail, item in zip(mails, request.items, strict=True):
            message_feedback = feedback.load_feedback(mail.key)
            automatic_tags = item.unconfirmed & item.tags
            if message_feedback.automatic != automatic_tags:
                message_feedback.automatic = automatic_tags
                feedback.save_feedback(mail.key, message_feedback)
    with tagger.batch():
        for mail, item in zip(mails, request.items, strict=True):
            user_tags = item.tags - item.unconfirmed
            example = tagger.example(mail.key)
            if user_tags and item.is_tag_source:
                tagger.observe(mail.document, user_tags)
            elif not user_tags and example and example.origin == "observed":
                tagger.forget(mail.key)
    return Empty()


def drop_tag(session: Session, request: DropTagRequest) -> Empty:
    """Forget a deleted tag. Thunderbird can reuse its key, and the new tag must start untrained."""
    feedback = session.feedback
    with feedback.transaction():
        for key, message_feedback in feedback.iter_feedback():
            if message_feedback.drop_tag(request.tag):
                feedback.save_feedback(key, message_feedback)
    session.tagger.drop_tag(request.tag)
    return Empty()


HANDLERS = {
    "suggest": suggest_tags,
    "assign": assign_automatic_tags,
    "unconfirmed": get_unconfirmed_tags,
    "withdraw": withdraw_tags,
    "observe": observe_tag_change,
    "replace": replace_tags,
    "drop": drop_tag,
}
