"""The requests and replies of the native-messaging protocol. docs/protocol.md describes them.

Field names are camel case in JSON. After a change here, regenerate the add-on's types with
`python -m harness.protocol_types`.
"""

from typing import Annotated, Literal, TypedDict

from msgspec import UNSET, Meta, Struct, UnsetType, field

from swiftfile.feedback import DEFAULT_POLICY, DEFAULT_THRESHOLD, POLICIES, EventKind
from swiftfile.mailboxes.roles import Role
from swiftfile.store.filing_history import MAX_MOVES_PER_ENTRY, FilingOrigin

PROTOCOL_VERSION = 3

Int64 = Annotated[int, Meta(ge=-(1 << 63), le=(1 << 63) - 1)]
NonEmptyString = Annotated[str, Meta(min_length=1)]
Tags = frozenset[NonEmptyString]


class RequestError(Exception):
    """Becomes an error reply. `message` is logged, so it names fields but never their values."""

    def __init__(self, message: str, code: str = "bad-request") -> None:
        super().__init__(message)
        self.code = code


class Payload(Struct, rename="camel", frozen=True):
    """The base class of every JSON object in the protocol."""


class Empty(Payload, frozen=True):
    """A request or reply without fields."""


# Messages


class Envelope(TypedDict, total=False):
    """The headers in Thunderbird's message list. They identify a message."""

    messageId: str
    date: Int64
    author: str
    subject: str
    to: list[str]
    cc: list[str]


class Mail(Payload, kw_only=True, frozen=True):
    """A message. `raw` has one character per byte. `large` means that `raw` will never be sent."""

    envelope: Envelope
    raw: str | UnsetType = UNSET
    large: bool = False


class MailItem(Payload, frozen=True):
    mail: Mail


class MailItemsRequest(Payload, frozen=True):
    items: list[MailItem]


class TrainingReply(Payload, frozen=True):
    """`missingBodyIndexes` are the indexes of the mails to send again with `raw`."""

    missing_body_indexes: list[int]
    changed_count: int


# hello. Its request and reply are the same in every version, so that a mismatch can be reported.


class HelloRequest(Payload, frozen=True):
    protocol: Int64
    profile: str | None = None


class HelloReply(Payload, frozen=True):
    protocol: int
    version: str


# folders.*


class AccountDescription(Payload, frozen=True):
    id: str
    type: str


class FolderDescription(Payload, frozen=True):
    """`names` is the path below the account. `fileable` means that the folder accepts messages."""

    id: NonEmptyString
    account: str
    names: Annotated[tuple[str, ...], Meta(min_length=1)]
    special_use: frozenset[str] = frozenset()
    fileable: bool = True
    excluded: bool = False


class FolderPolicy(Payload, frozen=True):
    """A folder's role, and how its mail is used provided that it is fileable and not excluded."""

    role: Role
    is_suggestible: bool
    """The filer learns the folder as a class, and may suggest it."""
    is_synced: bool
    """Its mail is training data: for its own class, or for trashing, archiving or the Inbox."""
    is_tag_source: bool
    """Its messages' tags are training data."""


class AllowedAccountsReply(Payload, frozen=True):
    """For each account id, the ids of the accounts whose folders may be suggested for its mail."""

    allowed_accounts: dict[str, list[str]]


class DescribeFoldersRequest(Payload, frozen=True):
    """`addresses` are the user's own email addresses. `retiredFolders` has successors by id."""

    accounts: list[AccountDescription]
    folders: list[FolderDescription]
    addresses: frozenset[str] = frozenset()
    retired_folders: dict[str, str] = {}


class DescribeFoldersReply(AllowedAccountsReply, frozen=True):
    """`policies` is by folder id, and omits folders with the role "filed" and no `specialUse`."""

    policies: dict[str, FolderPolicy]


class FolderCountsRequest(Payload, frozen=True):
    start: Annotated[int, Meta(ge=0)] = 0


class FolderCountsReply(Payload, frozen=True):
    """Pairs of folder id and learned message count. `next` is the `start` of the next page."""

    counts: list[tuple[str, int]]
    next: int | None


class FolderRename(Payload, frozen=True):
    old_id: NonEmptyString = field(name="from")
    new_id: NonEmptyString = field(name="to")


class RenameFoldersRequest(Payload, frozen=True):
    folders: list[FolderRename]


class DropFoldersRequest(Payload, frozen=True):
    folders: list[str]


# routes.*


class AccountPair(Payload, frozen=True):
    source_account: NonEmptyString = field(name="from")
    target_account: NonEmptyString = field(name="to")


class Route(AccountPair, frozen=True):
    """The number of messages that the user has moved from one account to another."""

    count: Annotated[int, Meta(ge=-(1 << 31), le=1 << 31)]


class CountRouteRequest(Route, frozen=True):
    """`count` is added to the route's count. It is negative for moves that were undone."""

    delivery_id: str


class ListRoutesReply(Payload, frozen=True):
    routes: list[Route]


# flags.*

FlagKind = Literal["emptied", "unloaded", "offline", "shallow", "untagged"]


class SetFlagRequest(Payload, frozen=True):
    kind: FlagKind
    name: NonEmptyString
    enabled: bool


class ListFlagsReply(Payload, frozen=True):
    """For each kind of flag, the names for which it is enabled."""

    emptied: list[str]
    unloaded: list[str]
    offline: list[str]
    shallow: list[str]
    untagged: list[str]


# suggest.*


class SuggestionQuery(Payload, kw_only=True, frozen=True):
    """`sourceAccounts` and `currentFolder` say where the mail is now."""

    source_accounts: frozenset[str] = frozenset()
    any_account: bool = False
    current_folder: str = ""
    count: Annotated[int, Meta(ge=1, le=100_000)] = 3


class Reason(Payload, frozen=True):
    """`count` of the `total` messages that share this `kind` of feature went to the folder."""

    kind: str
    count: int
    total: int
    words: tuple[str, ...]


class Prediction(Payload, kw_only=True, frozen=True):
    """`reasons` are sorted by strength. For a selection, they are those of its first message."""

    probability: float
    confident: bool
    weak: bool
    reasons: list[Reason] | UnsetType = UNSET


class Suggestion(Prediction, frozen=True):
    folder: str


class OutcomeSuggestion(Prediction, frozen=True):
    """Trashing or archiving, where that is more probable than any folder."""

    kind: Literal["trash", "archive"]


class SuggestForSelectionRequest(SuggestionQuery, frozen=True):
    mails: Annotated[list[Mail], Meta(min_length=1)]
    explain: bool = False


class SuggestForSelectionReply(Payload, frozen=True):
    """`empty` means that no candidate folder has learned any mail."""

    suggestions: list[Suggestion]
    outcome: OutcomeSuggestion | None
    current_folder_probability: float
    empty: bool


class SuggestionItem(SuggestionQuery, frozen=True):
    mail: Mail


class SuggestForEachRequest(Payload, frozen=True):
    items: list[SuggestionItem]


class SuggestForEachReply(Payload, frozen=True):
    """Both lists have one element per item of the request."""

    suggestions: list[list[Suggestion]]
    outcomes: list[OutcomeSuggestion | None]


# sync.*


class SyncedMail(Mail, frozen=True):
    """`chosen` means that the user moved or deleted the message explicitly."""

    chosen: bool = False


class UpdateMessagesRequest(Payload, frozen=True):
    """The mails have left the folder `from`, are in the folder `to`, or both."""

    mails: list[SyncedMail]
    source_folder: str = field(default="", name="from")
    target_folder: str = field(default="", name="to")
    provisional: bool = False
    """A message whose body is missing is learned from its envelope until the body is sent."""


class DeleteMessagesRequest(Payload, frozen=True):
    """The mails were permanently deleted from the folder `from`."""

    mails: list[SyncedMail]
    source_folder: NonEmptyString = field(name="from")
    delivery_id: str = ""


class BackfillBodiesRequest(Payload, frozen=True):
    mails: list[Mail]


class BackfillBodiesReply(Payload, frozen=True):
    changed_count: int


class BeginFolderSyncRequest(Payload, frozen=True):
    folder: NonEmptyString


class FinishFolderSyncRequest(Payload, frozen=True):
    """`complete` means that every message of the folder was sent."""

    folder: NonEmptyString
    complete: bool


class FinishFolderSyncReply(Payload, frozen=True):
    distinct_count: int
    changed_count: int


class RehearseReply(Payload, frozen=True):
    """`pending` means that the request must be repeated, and `changed` that a model was trained."""

    pending: bool
    changed: bool


# tagscan.*


class TaggedMail(Mail, frozen=True):
    tags: Tags


class ScanTagsRequest(Payload, frozen=True):
    mails: list[TaggedMail]


class TagScanStateReply(Payload, frozen=True):
    """`done` means that untagged mail has been scanned."""

    done: bool


# reading.*


class ReadingEventRequest(Payload, frozen=True):
    """`shown` has the tags on screen, and is null unless all predictions were visible."""

    delivery_id: str
    mail: Mail
    kind: EventKind
    folder: str = ""
    shown: Tags | None = None
    tag: str = ""
    policy: str = DEFAULT_POLICY
    threshold: Int64 = DEFAULT_THRESHOLD

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            raise RequestError(f"`policy` must be one of {', '.join(POLICIES)}")
        if self.kind.changes_tag and not self.tag:
            raise RequestError("`tag` is required if `kind` is tag-added or tag-removed")


class ReadingEventReply(Payload, frozen=True):
    """`folderConfirmed` means that this event confirmed the message's folder."""

    event_count: int
    folder_confirmed: bool


# tagging.*


class TaggedItem(MailItem, frozen=True):
    tags: Tags


class SuggestTagsRequest(TaggedItem, frozen=True):
    """With `final`, the host predicts from the envelope if it does not have the body."""

    is_tag_source: bool = False
    final: bool = False


class SuggestTagsReply(Payload, frozen=True):
    """With `needsBody`, the lists are empty: repeat the request with `raw` and `final`."""

    needs_body: bool
    uses_tags: bool
    predicted: list[str]
    unconfirmed: list[str]


class AssignTagsRequest(TaggedItem, frozen=True):
    """`knownTags` are the tags that are defined in Thunderbird."""

    known_tags: Tags


class AssignTagsReply(Payload, frozen=True):
    tags: list[str]


class UnconfirmedTagsReply(Payload, frozen=True):
    """One list per item of the request."""

    tags: list[list[str]]


class WithdrawTagsRequest(Payload, frozen=True):
    items: list[TaggedItem]
    rejected: bool = False
    reset_count: bool = False


class TagChangeRequest(Payload, frozen=True):
    items: list[TaggedItem]
    changed_tag: NonEmptyString


class ReplacedTagsItem(TaggedItem, frozen=True):
    """`unconfirmed` are those of `tags` that count as automatic from now on."""

    unconfirmed: Tags
    is_tag_source: bool = False


class ReplaceTagsRequest(Payload, frozen=True):
    items: list[ReplacedTagsItem]


class DropTagRequest(Payload, frozen=True):
    tag: NonEmptyString


# statistics.*


class FilingItem(MailItem, frozen=True):
    """`button` counts from 1. It is 0 if no button had the folder, and null without buttons."""

    button: Int64 | None = None


class RecordFilingsRequest(Payload, frozen=True):
    items: list[FilingItem]


class DailyHitRate(Payload, frozen=True):
    """Of a day's `filings` with suggestions, the number to the `first` and to any (`offered`)."""

    day: str
    filings: int
    first: int
    offered: int


class TrialHitRate(Payload, frozen=True):
    """The same counts for the newest filed `messages`, each predicted from earlier mail only."""

    messages: int
    first: int
    offered: int


class FeedbackCounts(Payload, frozen=True):
    """The number of messages that gave feedback on their folder, and on their tags."""

    folders: int
    tags: int


class StatisticsReply(Payload, frozen=True):
    """`clicks` counts explicit feedback, and `reading` implicit feedback."""

    days: list[DailyHitRate]
    clicks: FeedbackCounts
    reading: FeedbackCounts
    unconfirmed: int
    """The number of messages with unconfirmed automatic tags."""
    trial: TrialHitRate | None


# misfiled.*


class SearchMisfiledRequest(Payload, frozen=True):
    """Repeat it until the reply is not `pending`. Without `folder`, all folders are searched."""

    search_id: str
    folder: NonEmptyString | None = None


class MisfiledMessage(Payload, frozen=True):
    """`key` is a decimal integer. `probability` is that of the message belonging in `target`."""

    key: str
    date: int
    folder: str
    target: str
    probability: float


class SearchMisfiledReply(Payload, frozen=True):
    """`messages` has the likeliest first, and is empty while the search is `pending`."""

    pending: bool
    messages: list[MisfiledMessage]


class MessageKeysRequest(Payload, frozen=True):
    envelopes: list[Envelope]


class MessageKeysReply(Payload, frozen=True):
    keys: list[str]


class ConfirmFolderRequest(Payload, frozen=True):
    """The messages belong in `folder`. With `confirmed` false, that statement is withdrawn."""

    folder: NonEmptyString
    envelopes: list[Envelope]
    confirmed: bool


# history.*


class HistoryMove(Payload, frozen=True):
    """One moved message. `unread` means that filing it changed it from unread to read."""

    date: Int64
    digest: str
    size: Int64
    source: str = field(name="from")
    target: str = field(name="to")
    copy: bool
    unread: bool


class RecordedMove(HistoryMove, frozen=True):
    """`position` is its index in its entry, and never changes."""

    position: int
    undone: bool


class HistoryTarget(Payload, frozen=True):
    id: str
    count: int


class HistoryEntry(Payload, frozen=True):
    """One filing. `moves` has the first three of its `count` moves, and `targets` the five largest
    of its `targetCount` targets. `undone` means that every stored move is undone.
    """

    name: str
    time: int
    count: int
    undone: bool
    undone_count: int
    rule_id: str | None
    source_count: int
    targets: list[HistoryTarget]
    target_count: int
    moves: list[RecordedMove]


HistoryIndex = Annotated[int, Meta(ge=0, le=1 << 31)]


class HistoryEntryRequest(Payload, frozen=True):
    name: NonEmptyString


class ReplaceHistoryRequest(HistoryEntryRequest, frozen=True):
    """Replaces the entry's moves from index `start` on. The user's entries keep their time."""

    time: Int64
    moves: list[HistoryMove]
    start: HistoryIndex = 0
    rule_id: NonEmptyString | None = None


class MarkUndoneRequest(HistoryEntryRequest, frozen=True):
    """Without `positions`, it marks all moves of the entry."""

    positions: list[HistoryIndex] | None = None


class ListHistoryRequest(Payload, frozen=True):
    origin: FilingOrigin = "any"
    start: HistoryIndex = 0
    limit: Annotated[int, Meta(ge=1, le=1 << 31)] | None = None


class ListHistoryReply(Payload, frozen=True):
    """Newest first. `next` is the `start` of the next page."""

    filings: list[HistoryEntry]
    next: int | None


class SeenEntry(HistoryEntryRequest, frozen=True):
    """The first `count` moves of an entry."""

    count: HistoryIndex


class UnseenFilingsReply(Payload, frozen=True):
    """What rules have filed since `history.markSeen`, to which `entries` can be passed."""

    count: int
    targets: list[HistoryTarget]
    target_count: int
    entries: list[SeenEntry]


class MarkSeenRequest(Payload, frozen=True):
    entries: list[SeenEntry]


class HistoryMovesRequest(HistoryEntryRequest, frozen=True):
    start: Annotated[int, Meta(ge=0, le=MAX_MOVES_PER_ENTRY)] = 0


class HistoryMovesReply(Payload, frozen=True):
    """`next` is the `start` of the next page."""

    moves: list[RecordedMove]
    next: int | None


# triage.*

MAX_TRIAGE_MESSAGES = 50_000

TriageMessageId = Annotated[int, Meta(ge=0, le=1 << 31)]


class OpenTriageReply(Payload, frozen=True):
    triage_id: str


class TriageRequest(Payload, frozen=True):
    triage_id: str


class TriageItem(Payload, frozen=True):
    """`id` is the add-on's own. `account` and `folder` say where the message is now."""

    id: TriageMessageId
    account: str
    folder: str
    envelope: Envelope


class GroupTriageRequest(TriageRequest, frozen=True):
    """`removedIds` are the messages that have left since the last request."""

    removed_ids: list[TriageMessageId]


class AddToTriageRequest(GroupTriageRequest, frozen=True):
    items: list[TriageItem]


class WaitingMailRequest(Payload, frozen=True):
    """`envelopes` are the messages that have just left `folder`."""

    folder: NonEmptyString
    envelopes: Annotated[list[Envelope], Meta(min_length=1)]


class MailSource(Payload, frozen=True):
    """`address` is the recipient for a list, and the author for a sender."""

    kind: Literal["list", "sender"]
    address: str


class WaitingMailReply(Payload, frozen=True):
    """`count` of the `examinedCount` learned messages in the folder are from the same `source`."""

    source: MailSource | None
    count: int
    examined_count: int


class SharedFeature(Payload, frozen=True):
    """What a group's messages share. With "folder" it is only their target; "none" is the rest."""

    kind: Literal["list", "sender", "domain", "thread", "topic", "folder", "none"]
    text: str


class TriageGroup(Payload, frozen=True):
    """`target` is a folder id, "trash" or "archive". Without one, `name` proposes a new folder.

    `percents` has each message's probability of `target`, and is empty if `target` was chosen by
    its name. `key` is unique in a grouping, and equal in the next while the group persists.
    """

    key: str
    account: str
    ids: list[int]
    target: str | None
    percents: list[int]
    name: str | None
    shared: SharedFeature


class TriageGroupsReply(Payload, frozen=True):
    """The next groups, best first. `pending` means that `triage.continue` must follow."""

    groups: list[TriageGroup]
    pending: bool
