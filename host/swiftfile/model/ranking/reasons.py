"""Explains a suggestion by feature ablation.

Input: a ranker, a message and a label. Output: the groups of features without which the label's
score falls most, each with evidence that the user can check.
"""

import re
from typing import NamedTuple

from swiftfile.mail.message import Message
from swiftfile.model.features.matrix import FEATURE_INDEXES
from swiftfile.model.ranking.ranker import Ranker
from swiftfile.model.text.document import KIND_NAMES, Document
from swiftfile.model.text.keywords import is_keyword
from swiftfile.model.text.tokenizer import get_words_by_hash


class _FeatureGroup(NamedTuple):
    features: tuple[str, ...]
    term_kind: str | None = None
    """The kind of term whose counts are shown as evidence."""
    min_value: float = 0
    """For a group without other evidence, the value that one of its features must reach."""


FEATURE_GROUPS = {
    "thread": _FeatureGroup(("thread_share",), "thread"),
    "list": _FeatureGroup(("list_share",), "list"),
    "sender": _FeatureGroup(("sender_share", "sender_coverage", "recent_sender_votes"), "sender"),
    "domain": _FeatureGroup(("domain_share",), "domain"),
    "people": _FeatureGroup(("person_share", "recent_person_votes"), "person"),
    "receiver": _FeatureGroup(("receiver_share",), "receiver"),
    "subject": _FeatureGroup(("subject_share", "topic_share"), "topic"),
    "name": _FeatureGroup(
        ("name_in_subject", "name_in_sender", "name_in_body_start", "name_in_text"),
        min_value=0.15,
    ),
    "words": _FeatureGroup(("aim", "centroid_cosine", "recent_word_votes", "linear_probability")),
    "similar": _FeatureGroup(
        ("neighbour_max_similarity", "neighbour_similarity_sum", "neighbour_positive_residual")
    ),
    "recent": _FeatureGroup(("usage_frequency", "usage_recency"), min_value=0.5),
}
# In log odds. It multiplies the odds by about 1.35.
MIN_CONTRIBUTION = 0.3
# A term points to a folder if the folder's share of it exceeds the folder's share of all mail by
# this part of the possible difference.
MIN_SHARE_GAIN = 0.25
# A term is typical of a folder that has this multiple of its proportional share of the term.
MIN_LIFT = 4
# "folder_sender" needs this share of the folder's messages.
MIN_SENDER_COVERAGE = 0.3
# Of a word, a receiver or a typical term, in a folder with at least as many messages.
MIN_OCCURRENCE_COUNT = 3
MAX_KEYWORD_COUNT = 3
# The keywords together need this share of the norm of the message's words.
MIN_KEYWORD_SHARE = 0.03
# In a script with spaces, a shorter word is usually an abbreviation or a fragment.
MIN_KEYWORD_LENGTH = 4
# Added to a term's total count, so that a term with one or two occurrences is weak evidence.
COUNT_SMOOTHING = 5
# "similar" needs terms that point to the folder and have this share of the message's norm.
MIN_SIMILAR_SHARE = 0.1

_ASCII_TOKEN = re.compile(r"[!-~]+")
_TECHNICAL_SEPARATOR = re.compile(r"\w[@/\\_=.]\w|://")


class Reason(NamedTuple):
    kind: str
    """thread, list, sender, domain, people, receiver, subject, name, words, similar, recent or
    folder_sender."""
    count: int = 0  # type: ignore[assignment]  # hides tuple.count
    """The number of messages with that thread, sender and so on that went to the folder."""
    total: int = 0
    """The number of such messages in all folders, the Trash and the archive. For folder_sender,
    the number of messages in the folder."""
    words: tuple[str, ...] = ()


class _LabelSize(NamedTuple):
    message_count: int
    share: float
    """Of the messages in all folders, the Trash and the archive."""


class _TermEvidence(NamedTuple):
    strength: float
    hash: int
    label_count: int
    total_count: int
    norm_share: float
    points_to_label: bool
    """See MIN_SHARE_GAIN."""
    is_typical: bool
    """See MIN_LIFT. It can hold for a small folder that has a small part of the term."""
    is_repeated: bool
    """See MIN_OCCURRENCE_COUNT."""


type _Evidence = dict[str, list[_TermEvidence]]
"""The message's terms that occur under the label, by their kind."""


def find_reasons(ranker: Ranker, message: Message, label: int) -> list[Reason]:
    """Return the reasons for suggesting `label` for `message`, the strongest first."""
    document = Document.of(message)
    index_groups = [
        [FEATURE_INDEXES[feature] for feature in group.features]
        for group in FEATURE_GROUPS.values()
    ]
    score_changes = ranker.compute_contributions(document, label, index_groups)
    contributions = dict(zip(FEATURE_GROUPS, score_changes, strict=True))

    message_count, total_message_count = ranker.count_messages(label)
    size = _LabelSize(message_count, message_count / max(total_message_count, 1))
    evidence: _Evidence = {kind: [] for kind in KIND_NAMES}
    statistics = ranker.extractor.get_term_statistics(document, label)
    for kind_index, term_hash, label_count, total_count, norm_share in statistics:
        kind = KIND_NAMES[kind_index]
        if kind in ("sender", "list"):
            expunged_count = ranker.calibrator.expunged.get_count(term_hash)
            total_count += expunged_count
            if expunged_count and label == ranker.extractor.trash_label:
                label_count += expunged_count
                # The network does not see expunged mail, so its share replaces the contribution.
                share = label_count / total_count if 2 * label_count > total_count else 0
                contributions[kind] = max(contributions[kind], share)
        if label_count:
            evidence[kind].append(
                _weigh_term(term_hash, label_count, total_count, norm_share, size)
            )

    values = ranker.get_features(label)
    kinds = [
        kind
        for (kind, group), indexes in zip(FEATURE_GROUPS.items(), index_groups, strict=True)
        if max(values[index] for index in indexes) >= group.min_value
    ]
    kinds.sort(key=contributions.__getitem__, reverse=True)
    strong_kinds = [kind for kind in kinds if contributions[kind] >= MIN_CONTRIBUTION]
    reasons = _create_reasons(strong_kinds, message, evidence, size)
    if any(reason.kind != "recent" for reason in reasons):
        return reasons
    # If the features are redundant, no single group contributes much, but the evidence holds.
    # Words or a recent use that hardly change the score are coincidences.
    weak_kinds = [kind for kind in kinds if kind not in (*strong_kinds, "words", "recent")]
    return reasons + _create_reasons(weak_kinds, message, evidence, size)[:1]


def _weigh_term(
    term_hash: int, label_count: int, total_count: int, norm_share: float, size: _LabelSize
) -> _TermEvidence:
    share = label_count / total_count
    return _TermEvidence(
        strength=norm_share * label_count / (total_count + COUNT_SMOOTHING),
        hash=term_hash,
        label_count=label_count,
        total_count=total_count,
        norm_share=norm_share,
        points_to_label=share - size.share >= MIN_SHARE_GAIN * (1 - size.share),
        is_typical=share >= MIN_LIFT * size.share,
        is_repeated=label_count >= min(MIN_OCCURRENCE_COUNT, size.message_count),
    )


def _create_reasons(
    kinds: list[str], message: Message, evidence: _Evidence, size: _LabelSize
) -> list[Reason]:
    """Omit each kind for which there is no evidence that the user could check."""
    reasons: list[Reason | None] = []
    for kind in kinds:
        if term_kind := FEATURE_GROUPS[kind].term_kind:
            reasons.append(_create_count_reason(kind, evidence[term_kind], size))
        elif kind == "words":
            keywords = _select_keywords(message, evidence["word"])
            reasons.append(Reason(kind, words=keywords) if keywords else None)
        elif kind == "similar":
            terms = evidence["word"] + evidence["person"]
            share = sum(term.norm_share for term in terms if term.points_to_label)
            reasons.append(Reason(kind) if share >= MIN_SIMILAR_SHARE else None)
        else:
            reasons.append(Reason(kind))
    return [reason for reason in reasons if reason is not None]


def _create_count_reason(kind: str, terms: list[_TermEvidence], size: _LabelSize) -> Reason | None:
    best = max((term for term in terms if term.points_to_label), default=None)
    if best and (kind != "receiver" or best.label_count >= MIN_OCCURRENCE_COUNT):
        return Reason(kind, best.label_count, best.total_count)
    if kind == "sender":
        # "6 of 929 messages from this sender" is no reason, but "6 of this folder's 8" is one.
        min_count = max(2, MIN_SENDER_COVERAGE * size.message_count)
        for term in terms:
            if term.is_typical and min_count <= term.label_count <= size.message_count:
                return Reason("folder_sender", term.label_count, size.message_count)
    return None


def _select_keywords(message: Message, terms: list[_TermEvidence]) -> tuple[str, ...]:
    body = _ASCII_TOKEN.sub(_remove_technical_token, message.body)
    words_by_hash = get_words_by_hash("\n".join([message.subject, *message.attachments, body]))
    subject_hashes = get_words_by_hash(message.subject).keys()
    keywords = []
    for term in sorted(terms, reverse=True):
        # Among the many words of a body, some lean toward any folder by chance.
        if term.hash in subject_hashes:
            is_distinctive = term.points_to_label or term.is_typical
        else:
            is_distinctive = term.points_to_label and 2 * term.label_count > term.total_count
        word = words_by_hash.get(term.hash, "")
        if is_distinctive and term.is_repeated and is_keyword(word, MIN_KEYWORD_LENGTH):
            keywords.append(term)
    if sum(term.norm_share for term in keywords) < MIN_KEYWORD_SHARE:
        return ()
    return tuple(words_by_hash[term.hash] for term in keywords[:MAX_KEYWORD_COUNT])


def _remove_technical_token(token: re.Match[str]) -> str:
    """A reader does not see the parts of an address, a URL or a path as words of the message."""
    return " " if _TECHNICAL_SEPARATOR.search(token[0]) else token[0]
