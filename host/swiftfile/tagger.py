"""The public API for tags. It checks arguments and holds the lock; `TagStore` does the work."""

from collections.abc import Collection, Iterable

from swiftfile.inputs import Mail, get_message_key
from swiftfile.model.labels import check_name
from swiftfile.model.tagging.tag_model import TagModel
from swiftfile.model.text.document import Document
from swiftfile.store.model_store import StorePath
from swiftfile.store.persistent_model import PersistentModel, synchronized
from swiftfile.store.tag_store import Example, TagStore


class Tagger(PersistentModel[TagStore]):
    """Suggests none, one or several tags for a message, and learns from feedback.

    Args:
        path: The store's directory, which a `Filer` may share. With None there are no files.
        readonly: Open the store without changing it, and without excluding a writer.
        rehearse: Replay observed mail in date order whenever that is due. With False, only a call
            of `rehearse` does.

    A `mail` argument is a whole message as bytes, or a `Document`.

    >>> tagger = Tagger()
    >>> tagger.learn(b"From: office@tax.example\\nSubject: Your return\\n\\nIt is due.", {"todo"})
    >>> tagger.learn(b"From: club@chess.example\\nSubject: Friday\\n\\nBring a board.", set())
    >>> tagger.suggest(b"From: office@tax.example\\nSubject: Your return\\n\\nIt is due.")
    {'todo'}
    """

    FILE = TagStore.FILE

    def __init__(
        self, path: StorePath | None = None, *, readonly: bool = False, rehearse: bool = True
    ) -> None:
        super().__init__(TagStore(path, TagModel, readonly=readonly, auto_replay=rehearse))

    @synchronized
    def suggest(self, mail: Mail) -> set[str]:
        """Return the likely tags of `mail`. Explicit feedback on that message takes precedence."""
        return self._store.predict_tags(Document.of(mail))

    @synchronized
    def probabilities(self, mail: Mail) -> dict[str, float]:
        """Return the probability that `mail` has each tag, for the tags that have an example."""
        return self._store.predict_probabilities(Document.of(mail))

    @synchronized
    def learn(self, mail: Mail, tags: Iterable[str], *, implicit: bool = False) -> None:
        """Learn that `mail` has exactly `tags`. This replaces the message's earlier example.

        Args:
            mail: The message.
            tags: All of its tags.
            implicit: The user only read the message and left these suggested tags unchanged. The
                call then has no effect unless `trusts_silence(tags)` is true.
        """
        document = Document.of(mail)
        tag_set = _to_tag_set(tags)
        if not implicit:
            self._store.learn_explicit(document, tag_set)
        elif self._store.allows_confirmation(has_tags=bool(tag_set)):
            self._store.learn_implicit(document, tag_set)

    @synchronized
    def trusts_silence(self, shown: Collection[str]) -> bool:
        """Return whether implicit feedback on a message with the tags `shown` would be learned.

        That requires a user who has recently accepted or rejected suggested tags, through `learn`
        or `correct`, and so is known to look at them.
        """
        return self._store.allows_confirmation(has_tags=bool(shown))

    @synchronized
    def confirm(self, mail: Mail, tags: Iterable[str]) -> None:
        """Learn `tags` as implicit feedback on `mail`, without the check of `trusts_silence`."""
        self._store.learn_implicit(Document.of(mail), _to_tag_set(tags))

    @synchronized
    def correct(self, mail: Mail, tag: str, present: bool) -> None:
        """Learn whether `tag` is `present` on `mail`. This says nothing about other tags.

        >>> tagger = Tagger()
        >>> tagger.correct(b"Subject: Your return", "todo", True)
        >>> tagger.tags()
        {'todo': 1}
        """
        check_name(tag, "tag")
        self._store.correct_tag(Document.of(mail), tag, present)

    @synchronized
    def observe(self, mail: Mail, tags: Iterable[str]) -> None:
        """Learn that existing `mail` has `tags`, which may be none. Feedback takes precedence.

        The order of the calls does not matter: observed mail is replayed in date order. Mail
        without tags counts only from the date of the first tagged message on.
        """
        self._store.observe(Document.of(mail), _to_tag_set(tags))

    @synchronized
    def forget(self, mail: Mail | int) -> None:
        """Remove the example of `mail`, which may also be a message key."""
        self._store.forget(get_message_key(mail))

    @synchronized
    def drop_tag(self, tag: str) -> None:
        """Forget `tag`. Its messages keep their other tags."""
        self._store.drop_tag(tag)

    @synchronized
    def tags(self) -> dict[str, int]:
        """Return the number of examples of each tag that has any."""
        return self._store.count_examples()

    @synchronized
    def example(self, key: int) -> Example | None:
        """Return what was learned about the message with this `key`, or None."""
        return self._store.get_example(key)

    @synchronized
    def clear(self) -> None:
        """Forget everything."""
        self._store.journal.clear()


def _to_tag_set(tags: Iterable[str]) -> set[str]:
    if isinstance(tags, str):
        raise TypeError("expected a set of tags, not one string")
    tag_set = set(tags)
    for tag in tag_set:
        check_name(tag, "tag")
    return tag_set
