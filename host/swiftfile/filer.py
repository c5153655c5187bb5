"""The public API for folders. It checks arguments and holds the lock; `store/` does the work."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from swiftfile.inputs import Mail, get_message_key, to_message
from swiftfile.mail.message import Message
from swiftfile.model.folder_model import FolderModel
from swiftfile.model.labels import check_name
from swiftfile.model.ranking.reasons import Reason
from swiftfile.model.ranking.replay_learner import Trial
from swiftfile.model.reorganising.mailbox import Misfiled
from swiftfile.model.successors import iterate_successors
from swiftfile.model.text.document import Document
from swiftfile.outcomes import TRASH, Suggestion, outcome_of
from swiftfile.steps import run_steps
from swiftfile.store.auto_filing import AutoFileBacktest, AutoFiling, find_auto_file_target
from swiftfile.store.folder_queries import (
    exclude_from_ranking,
    explain_folder,
    get_allowed_labels,
    predict_destination,
    rank_message,
    rank_selection,
)
from swiftfile.store.folder_store import FolderStore
from swiftfile.store.grouping import Group, group_messages
from swiftfile.store.misfiled import search_misfiled
from swiftfile.store.model_store import StorePath
from swiftfile.store.persistent_model import PersistentModel, check_count, synchronized
from swiftfile.store.source_counts import count_by_source

SURE = 0.96
"""The confidence threshold: triage selects a suggestion from this probability up."""
WEAK_THRESHOLD = 0.3
"""A suggestion below this probability is shown as a guess."""
MISFILED_THRESHOLD = 0.5
"""Triage lists a filed message from this `Misfiled.probability` up."""


class Filer(PersistentModel[FolderStore]):
    """Ranks folders for a message, and learns from where mail is filed.

    Args:
        path: The store's directory, which a `Tagger` may share. With None there are no files.
        ranker: "fused" ranks by all features, and "aim" by the equations of the paper alone.
        readonly: Open the store without changing it, and without excluding a writer.
        rehearse: Replay scanned mail in date order whenever that is due. With False, only a call
            of `rehearse` does.

    A `mail` argument is a whole message as bytes, or a `Document`. A `folder` argument can also be
    TRASH, ARCHIVE, INBOX or a result of `place_of`.

    >>> filer = Filer()
    >>> filer.learn(b"From: office@tax.example\\nSubject: Your return\\n\\nIt is due.", "Taxes")
    >>> filer.learn(b"From: club@chess.example\\nSubject: Friday\\n\\nBring a board.", "Chess")
    >>> filer.suggest(b"From: office@tax.example\\nSubject: Refund\\n\\nOn its way.")[0].folder
    'Taxes'
    """

    FILE = FolderStore.FILE

    def __init__(
        self,
        path: StorePath | None = None,
        *,
        ranker: Literal["fused", "aim"] = "fused",
        readonly: bool = False,
        rehearse: bool = True,
    ) -> None:
        if ranker not in ("fused", "aim"):
            raise ValueError(f'ranker must be "fused" or "aim", not {ranker!r}')
        store = FolderStore(
            path,
            self._create_model,
            readonly=readonly,
            auto_replay=rehearse,
            is_aim_only=ranker == "aim",
        )
        super().__init__(store)
        self._auto_file_backtest = AutoFileBacktest(store)

    def suggest(
        self,
        mail: Mail,
        count: int = 3,
        *,
        among: Collection[str] | None = None,
        held_in: str | None = None,
    ) -> list[Suggestion]:
        """Return the likeliest folders for `mail`, best first.

        Args:
            mail: The message.
            count: The maximum number of suggestions.
            among: The folders that may be suggested. By default, all that have mail.
            held_in: The folder in which `mail` was learned. It is left out of that folder's
                counts, so that it is no evidence for itself.
        """
        check_count(count)
        document = Document.of(mail)
        # `with` is faster than `synchronized`, and this method is called for every message.
        with self._lock:
            if among is None and held_in is None:
                return rank_message(self._store, document, count, None).folders
            _check_among(among)
            allowed_labels = get_allowed_labels(self._store, among)
            with exclude_from_ranking(self._store, document.key, held_in):
                return rank_message(self._store, document, count, allowed_labels).folders

    @synchronized
    def suggest_together(
        self, mails: Iterable[Mail], count: int = 3, *, among: Collection[str] | None = None
    ) -> list[Suggestion]:
        """Like `suggest`, for a selection of `mails`, by the mean of their probabilities."""
        check_count(count)
        _check_among(among)
        return rank_selection(self._store, map(Document.of, mails), count, among)

    @synchronized
    def likeliest(
        self, mail: Mail, *, among: Collection[str] | None = None, held_in: str | None = None
    ) -> Suggestion | None:
        """Return the likeliest of the folders, TRASH and ARCHIVE, or None if none is known.

        The arguments are those of `suggest`.

        >>> filer = Filer()
        >>> filer.learn(b"From: deals@shop.example\\nSubject: Sale", TRASH)
        >>> filer.likeliest(b"From: deals@shop.example\\nSubject: Last day").folder == TRASH
        True
        """
        _check_among(among)
        document = Document.of(mail)
        with exclude_from_ranking(self._store, document.key, held_in):
            return predict_destination(self._store, [document], among)

    @synchronized
    def likeliest_together(
        self, mails: Iterable[Mail], *, among: Collection[str] | None = None
    ) -> Suggestion | None:
        """Like `likeliest`, for a selection of `mails`, by the mean of their probabilities."""
        _check_among(among)
        return predict_destination(self._store, map(Document.of, mails), among)

    @synchronized
    def get_auto_file_target(
        self, mail: Mail, *, among: Collection[str] | None = None
    ) -> str | None:
        """Return the folder to which it is safe to file `mail` without asking, or None.

        That is never TRASH or ARCHIVE, and never a second choice: if the likeliest folder is not
        in `among`, the result is None. After filing, call `learn_automatic` or, on this instance,
        `learn` with `chosen=False`. The message then adds to its folder's terms, but neither trains
        the ranker nor improves the folder's record, unless it is passed to `confirm`.
        """
        _check_among(among)
        return find_auto_file_target(self._store, Document.of(mail), among)

    @synchronized
    def list_auto_file_trial(self) -> list[AutoFiling]:
        """Return what `get_auto_file_target` would have filed of the newest mail, oldest first.

        Each message is predicted from earlier mail only. The predictions are cached.
        """
        return self._auto_file_backtest.list_filings()

    @synchronized
    def group_messages(
        self, mails: Iterable[Mail], *, among: Collection[str] | None = None
    ) -> list[Group]:
        """Partition `mails` into groups that one action can file, the one to handle first first.

        Nothing is learned. After filing some groups, call it again with the remaining mail.

        Args:
            mails: The unfiled messages.
            among: The folders that may be offered. By default, all that are known. One without
                mail is offered for the messages that mention its name.

        >>> mails = [b"From: Chess Club <news@chess.example>\\nSubject: %d" % n for n in range(5)]
        >>> [(len(group.indexes), group.name) for group in Filer().group_messages(mails)]
        [(5, 'Chess Club')]
        """
        _check_among(among)
        if isinstance(mails, bytes | str | Message):
            raise TypeError("expected a collection of messages, not one message")
        folders = None if among is None else list(among)
        for folder in folders or ():
            _check_folder_name(folder)
        messages = (mail if isinstance(mail, Document) else to_message(mail) for mail in mails)
        return group_messages(self._store, messages, folders)

    @synchronized
    def explain(
        self, mail: bytes | Message, folder: str, *, held_in: str | None = None
    ) -> list[Reason]:
        """Return the reasons for suggesting `folder` for `mail`, the strongest first.

        `mail` cannot be a `Document`, because a reason quotes words. `held_in` is as in `suggest`.
        """
        message = to_message(mail)
        with exclude_from_ranking(self._store, message.key, held_in):
            return explain_folder(self._store, message, folder)

    def find_misfiled(self, count: int, *, folder: str | None = None) -> list[Misfiled]:
        """Return the `count` filed messages that most probably belong elsewhere, likeliest first.

        Only messages in `folder` are returned, unless that is None. If some of a folder's mail was
        moved to a new folder (`forget`, then `learn`), the similar mail that remains is included.
        Other threads can use the filer meanwhile.
        """
        check_count(count)
        if folder is not None:
            _check_folder_name(folder)
        return run_steps(self._synchronize_steps(search_misfiled(self._store, count, folder, ())))

    def learn(self, mail: Mail, folder: str, *, chosen: bool = True) -> None:
        """Learn that `mail` is in `folder`. A repeated call has no effect.

        Args:
            mail: The message. It may be in several folders.
            folder: Its folder.
            chosen: Whether the user moved it just now. Otherwise it does not make `folder` a
                recently used one, and trains the ranker only in a replay. The same holds for old
                mail that is reorganised, and consecutive filings to one folder in one `batch`
                count as one use.
        """
        document = Document.of(mail)
        _check_folder_name(folder)
        with self._lock:
            self._store.learn(document, folder, chosen)

    @synchronized
    def learn_automatic(self, mail: Mail, folder: str) -> None:
        """Learn that a rule has filed `mail` to `folder`. It trains nothing until `confirm`."""
        document = Document.of(mail)
        _check_folder_name(folder)
        self._store.learn_automatic(document, folder)

    @synchronized
    def confirm(self, key: int, folder: str) -> bool:
        """Turn the message `key`, learned with `chosen=False`, into a choice of `folder`.

        Return whether that changed anything.
        """
        return self._store.confirm(key, folder)

    @synchronized
    def revise(self, mail: Mail) -> None:
        """Replace the terms of a learned message with those of `mail`, in all of its folders."""
        self._store.revise(Document.of(mail))

    @synchronized
    def forget(self, mail: Mail | int, folder: str) -> None:
        """Revert a `learn`. `mail` may also be a message key. An unknown message is ignored."""
        self._store.forget(get_message_key(mail), folder)

    @synchronized
    def expunge(self, mail: Mail | int, trash: str = TRASH) -> None:
        """Forget `mail`, which was removed from `trash` for good, but count its sender and list."""
        if outcome_of(trash) != TRASH:
            raise ValueError(f"only mail in the Trash can be expunged, not that in {trash!r}")
        self._store.expunge(get_message_key(mail), trash)

    @synchronized
    def set_own_addresses(self, addresses: Iterable[str]) -> None:
        """Declare the user's `addresses`. They then only identify the receiving account."""
        if isinstance(addresses, str):
            raise TypeError("expected a collection of addresses, not one string")
        self._store.set_own_addresses(addresses)

    @synchronized
    def trial(self) -> Trial | None:
        """Return the accuracy on the newest filed mail in the last replay, or None before one."""
        return self._store.get_current_model().trial

    @synchronized
    def document(self, key: int) -> Document | None:
        """Return the terms of the learned message `key`, to learn it elsewhere, or None."""
        return self._store.find_document(key)

    @synchronized
    def folders(self) -> dict[str, int]:
        """Return the number of messages in each ordinary folder that has any."""
        counts = self._store.count_messages()
        return {folder: count for folder, count in counts.items() if not outcome_of(folder)}

    @synchronized
    def unfiled(self) -> dict[str, int]:
        """Return the number of messages in each Trash, archive and Inbox that has any."""
        counts = self._store.count_messages()
        return {folder: count for folder, count in counts.items() if outcome_of(folder)}

    @synchronized
    def count_by_source(self, mail: Mail, kind: Literal["sender", "list"]) -> dict[str, int]:
        """Return the number of learned messages with the sender or list of `mail`, by folder.

        TRASH includes expunged mail, and mail in an Inbox is not counted.

        >>> filer = Filer()
        >>> filer.learn(b"From: club@chess.example\\nSubject: Friday", "Chess")
        >>> filer.count_by_source(b"From: Club <club@chess.example>\\nSubject: Sunday", "sender")
        {'Chess': 1}
        """
        if kind not in ("sender", "list"):
            raise ValueError(f'kind must be "sender" or "list", not {kind!r}')
        return count_by_source(self._store, Document.of(mail), kind)

    @synchronized
    def keys(self, folder: str) -> set[int]:
        """Return the keys of the messages in `folder`."""
        return set(self._store.get_entries(folder))

    @synchronized
    def holds(self, key: int, folder: str) -> bool:
        """Return whether the message `key` is in `folder`."""
        return key in self._store.get_entries(folder)

    @synchronized
    def folders_of(self, key: int) -> set[str]:
        """Return the folders that have the message `key`."""
        return set(self._store.find_entries(key))

    @synchronized
    def centroids(self) -> dict[str, dict[int, tuple[int, int]]]:
        """Return {folder: {term: (count, weight)}}. It is equal for filers with the same mail."""
        return self._store.export_centroids()

    @synchronized
    def name_folder(self, folder: str, path: str) -> None:
        """Set the readable `path` of a `folder` whose name is an opaque id."""
        check_name(path, "folder")
        _check_folder_name(folder)
        self._store.set_folder_path(folder, path)

    @synchronized
    def rename_folder(self, old: str, new: str) -> None:
        """Move all that was learned for the folder `old` to `new`, which keeps its own mail."""
        _check_folder_name(new)
        self._store.rename_folder(old, new)

    @synchronized
    def set_successors(self, successors: Mapping[str, str]) -> None:
        """Retire each key of `successors` in favour of its value, and reinstate all other folders.

        A retired folder keeps its mail, but is never suggested: that mail counts for its successor,
        which may be empty or retired itself. Dropping a successor reinstates its predecessors.

        >>> filer = Filer()
        >>> filer.learn(b"From: office@tax.example\\nSubject: Your return", "Taxes 2026")
        >>> filer.set_successors({"Taxes 2026": "Taxes 2027"})
        >>> filer.suggest(b"From: office@tax.example\\nSubject: Refund")[0].folder
        'Taxes 2027'
        """
        if not isinstance(successors, Mapping):
            raise TypeError(f"successors must be a mapping, not {type(successors).__name__}")
        for folder in (*successors, *successors.values()):
            _check_folder_name(folder)
            if outcome_of(folder):
                raise ValueError(f"expected an ordinary folder in successors, not {folder!r}")
        chains = {folder: list(iterate_successors(successors, folder)) for folder in successors}
        self._store.set_successors({folder: chain[-1] for folder, chain in chains.items()})

    @synchronized
    def get_successors(self) -> dict[str, str]:
        """Return, for each retired folder, the last folder in its chain of successors."""
        return self._store.get_successors()

    @synchronized
    def drop_folder(self, folder: str) -> None:
        """Forget `folder` and its mail. Dropping TRASH also forgets the expunged counts."""
        self._store.drop_folder(folder)

    @synchronized
    def clear(self, *, keep_deleted: bool = False) -> None:
        """Forget everything. `keep_deleted` keeps the expunged counts and the user's addresses."""
        self._store.clear(keep_unrecoverable=keep_deleted)

    def _create_model(self) -> FolderModel:
        """Fitting overrides this, to replace the pretrained weights."""
        return FolderModel()


def _check_among(among: Collection[str] | None) -> None:
    if isinstance(among, str):
        raise TypeError("expected a collection of folders, not one string")


def _check_folder_name(folder: str) -> None:
    check_name(folder, "folder")
    if folder[0] == "\0" and not outcome_of(folder):
        raise ValueError("a folder's name must not start with a NUL")
