"""Trains the tagger on the tags that existing mail already has."""

from swiftfile.service.protocol import Empty, ScanTagsRequest, TagScanStateReply, TrainingReply
from swiftfile.service.session import Session
from swiftfile.service.tag_training import observe_user_tags


def scan_tags(session: Session, request: ScanTagsRequest) -> TrainingReply:
    """Learn each message's tags, unless it was scanned with the same tags before."""
    missing_body_indexes = []
    observed_tags_by_key = {}
    with session.tagger.batch():
        for index, tagged_mail in enumerate(request.mails):
            mail = session.receive_mail(tagged_mail)
            if session.tag_scan.is_scanned(mail.key, tagged_mail.tags):
                continue
            if mail.full_document is None:
                missing_body_indexes.append(index)
            else:
                observe_user_tags(session, mail.full_document, tagged_mail.tags)
                observed_tags_by_key[mail.key] = tagged_mail.tags
    session.tag_scan.mark_scanned(observed_tags_by_key)
    return TrainingReply(missing_body_indexes, changed_count=len(observed_tags_by_key))


def get_scan_state(session: Session, request: Empty) -> TagScanStateReply:
    return TagScanStateReply(done=session.tag_scan.is_stage_complete("untagged"))


def finish_scan(session: Session, request: Empty) -> Empty:
    """Record the end of the first scan, the only one that uses untagged mail as examples."""
    session.tag_scan.mark_stage_complete("untagged")
    return Empty()


HANDLERS = {"observe": scan_tags, "state": get_scan_state, "finish": finish_scan}
