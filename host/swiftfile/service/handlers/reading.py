"""Records the user's interactions with a message, and trains both models on that feedback."""

from swiftfile.feedback import POLICIES, Event
from swiftfile.service.protocol import ReadingEventReply, ReadingEventRequest
from swiftfile.service.session import Session
from swiftfile.service.tag_training import save_feedback_document, train_from_feedback


def record_event(session: Session, request: ReadingEventRequest) -> ReadingEventReply:
    """Count one event, and apply the feedback policy to the message's feedback.

    The feedback is committed before the models change. If the host crashes in between, the add-on
    sends the event again: it is not counted twice, and the training is idempotent.
    """
    event = Event(request.kind, request.folder, request.shown, request.tag)
    policy = POLICIES[request.policy]
    mail = session.receive_mail(request.mail)
    feedback = session.feedback

    with feedback.transaction():
        message_feedback = feedback.load_feedback(mail.key)
        if feedback.record_delivery(request.delivery_id, event.kind, mail.key):
            message_feedback.record_event(event)
            # Mail that was read before the user began to use tags is not a negative example.
            if event.shown or message_feedback.corrections or session.tagger.tags():
                is_attentive = session.tagger.trusts_silence(event.shown or ())
                message_feedback.update_decision(
                    event.shown, policy, request.threshold, is_attentive
                )
            feedback.save_feedback(mail.key, message_feedback)
        if message_feedback.decision:
            save_feedback_document(session, mail)
    train_from_feedback(session, mail.key, message_feedback)

    exceeds_threshold = policy.is_confirmed_by_events(
        message_feedback.folder_events, request.threshold
    )
    folder_confirmed = exceeds_threshold and session.filer.confirm(
        mail.key, message_feedback.folder
    )
    if folder_confirmed:
        message_feedback.folder_confirmed = True
        feedback.save_feedback(mail.key, message_feedback)
    return ReadingEventReply(message_feedback.events, folder_confirmed)


HANDLERS = {"event": record_event}
