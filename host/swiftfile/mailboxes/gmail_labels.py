"""The roles of the labels in a Gmail Takeout, which names Gmail's own in the account's language."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from swiftfile.mail.special_folder_names import normalize_name
from swiftfile.mailboxes.gmail_label_names import LABELS_BY_LANGUAGE, STATE_LABELS
from swiftfile.mailboxes.roles import Role, infer_role

# The roles of a language's fields in LABELS_BY_LANGUAGE. The last field has the category prefixes.
_FIELD_ROLES = (Role.INBOX, Role.ARCHIVE, Role.SENT, Role.TRASH, Role.JUNK, Role.UNSENT, Role.VIEW)
_LOCATION_ROLES = {Role.INBOX, Role.ARCHIVE, Role.SENT, Role.TRASH}
_ENGLISH_LOCATIONS = {"Inbox", "Archived", "Sent"}
_STATE_LABELS = {normalize_name(label) for label in STATE_LABELS.split(",")}
_CATEGORY_LABEL = re.compile(
    r"category (personal|social|promotions|updates|forums|purchases|travel|bills|finance)"
    r"|([ck]at[eé]g[oó]r[ií][ae]?|категори[яю]|категорія|κατηγορία|カテゴリ|类别|類別|카테고리)\W.+"
)
_MIN_LANGUAGE_MATCH_COUNT = 2
_MIN_UNRECOGNIZED_SHARE = 0.25
_MIN_STATE_LABEL_SHARE = 0.5

type LabelCounts = Mapping[tuple[str, ...], int]
"""The number of messages that have each combination of labels."""


class LabelRoles(NamedTuple):
    roles: dict[str, Role]
    is_language_known: bool


class _Language(NamedTuple):
    roles: dict[str, Role]
    """By normalized name."""
    category_prefixes: tuple[str, ...]
    """Each ends with a separator."""

    def find_role(self, label: str) -> Role | None:
        name = normalize_name(label)
        if name.startswith(self.category_prefixes):
            return Role.VIEW
        return self.roles.get(name)


def infer_label_roles(label_counts: LabelCounts) -> LabelRoles:
    """Return the role of each label of one Takeout.

    In an unknown language, a label that most messages have is taken for a state such as Opened.
    """
    labels = {label for combination in label_counts for label in combination}
    language = _select_language(labels)
    roles = {label: language.find_role(label) or _infer_common_role(label) for label in labels}
    message_count = sum(label_counts.values())
    # Gmail gives each message a location and a read state. Old exports lack both for archived mail.
    unrecognized_count = sum(
        count
        for combination, count in label_counts.items()
        if not any(roles[label] in _LOCATION_ROLES for label in combination)
        and sum(roles[label] is Role.FILED for label in combination) >= 2
    )
    if labels & _ENGLISH_LOCATIONS or unrecognized_count <= _MIN_UNRECOGNIZED_SHARE * message_count:
        return LabelRoles(roles, is_language_known=True)

    label_sizes = dict.fromkeys(labels, 0)
    for combination, count in label_counts.items():
        for label in combination:
            label_sizes[label] += count
    for label, size in label_sizes.items():
        if roles[label] is Role.FILED and size > _MIN_STATE_LABEL_SHARE * message_count:
            roles[label] = Role.VIEW
    return LabelRoles(roles, is_language_known=False)


def _select_language(labels: Collection[str]) -> _Language:
    """Return the language that knows most of `labels`. Another language's names stay ordinary."""
    best_language = _Language({}, ())
    if _ENGLISH_LOCATIONS.intersection(labels):
        return best_language
    best_count = _MIN_LANGUAGE_MATCH_COUNT - 1
    for language in map(_parse_language, LABELS_BY_LANGUAGE.values()):
        match_count = sum(language.find_role(label) is not None for label in labels)
        if match_count > best_count:
            best_language, best_count = language, match_count
    return best_language


def _parse_language(text: str) -> _Language:
    *role_fields, category_field = (
        [normalize_name(name) for name in field.split(",")] for field in text.split(";")
    )
    roles = {
        name: role for role, names in zip(_FIELD_ROLES, role_fields, strict=True) for name in names
    }
    prefixes = tuple(word + separator for word in category_field for separator in " :")
    return _Language(roles, prefixes)


def _infer_common_role(label: str) -> Role:
    """Return the role of `label` by the names that are special in every Takeout."""
    name = normalize_name(label)
    if name in _STATE_LABELS or label.startswith("IMAP_") or _CATEGORY_LABEL.fullmatch(name):
        return Role.VIEW
    return infer_role(label.split("/"))
