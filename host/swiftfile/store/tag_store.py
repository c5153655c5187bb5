"""The operations of `Tagger`, on the tag model and its journal. Each message has one example."""

from collections.abc import Callable, Set
from typing import Literal, NamedTuple

from swiftfile.model.tagging.metadata import Origin, Target
from swiftfile.model.tagging.tag_model import TagModel
from swiftfile.model.text.document import Document
from swiftfile.store.model_store import ModelStore, StorePath

# Of scanned mail, only the newest is kept, so that a large mailbox does not get a second index of
# the filer's size. An older message stays if one of its tags has at most MIN_EXAMPLE_COUNT.
MAX_OBSERVED_COUNT = 5000
MIN_EXAMPLE_COUNT = 30
# Old scanned mail is evicted when its count has grown by this factor.
EVICTION_GROWTH_FACTOR = 1.1


class Example(NamedTuple):
    """The training example of one message."""

    present: frozenset[str]
    absent: frozenset[str]
    complete: bool
    """Whether all tags but the present ones are known to be absent."""
    origin: Literal["explicit", "implicit", "observed"]


class TagStore(ModelStore[TagModel]):
    FILE = "tags.sqlite"

    def __init__(
        self,
        directory: StorePath | None,
        create_model: Callable[[], TagModel],
        *,
        readonly: bool,
        auto_replay: bool,
    ) -> None:
        super().__init__(directory, create_model, readonly=readonly, auto_replay=auto_replay)
        self._count_after_eviction = MAX_OBSERVED_COUNT

    def predict_tags(self, document: Document) -> set[str]:
        model = self.get_current_model()
        return {model.labels.names[label] for label in model.predict_labels(document)}

    def predict_probabilities(self, document: Document) -> dict[str, float]:
        model = self.get_current_model()
        probabilities = model.predict_probabilities(document)
        return {model.labels.names[label]: value for label, value in probabilities.items()}

    def allows_confirmation(self, has_tags: bool) -> bool:
        return self.journal.model.feedback_budget.allows_confirmation(has_tags=has_tags)

    def count_examples(self) -> dict[str, int]:
        model = self.journal.model
        counts = model.example_counts.items()
        return {model.labels.names[label]: count for label, count in counts if count}

    def get_example(self, key: int) -> Example | None:
        model = self.journal.model
        if key not in model.examples:
            return None
        present, absent, origin = model.examples[key].target
        return Example(
            present=frozenset(model.labels.names[label] for label in present),
            absent=frozenset(model.labels.names[label] for label in absent or ()),
            complete=absent is None,
            origin=("explicit", "implicit", "observed", "observed")[origin],
        )

    def learn_explicit(self, document: Document, tags: Set[str]) -> None:
        present = self._ensure_labels(tags)
        suggested, existing = self._get_suggested_and_existing(document)
        # A user who keeps all suggested tags and adds another may not have seen the suggestions.
        added = set(present) - existing
        is_response = bool(suggested) and not suggested < added
        self._replace_example(document, Target(present, None, Origin.EXPLICIT), is_response)

    def learn_implicit(self, document: Document, tags: Set[str]) -> None:
        self._replace_example(document, Target(self._ensure_labels(tags), None, Origin.IMPLICIT))

    def correct_tag(self, document: Document, tag: str, is_present: bool) -> None:
        (label,) = self._ensure_labels({tag})
        example = self.journal.model.examples.get(document.key)
        present: set[int] = set()
        absent: set[int] | None = set()
        # Only explicit or existing tags are kept, and only an explicit absence.
        if example and example.target.origin != Origin.IMPLICIT:
            present = set(example.target.present)
        if example and example.target.origin == Origin.EXPLICIT:
            absent = None if example.target.absent is None else set(example.target.absent)
        present = present | {label} if is_present else present - {label}
        if absent is not None:
            absent = absent - {label} if is_present else absent | {label}
        target = Target(
            sorted(present), None if absent is None else sorted(absent), Origin.EXPLICIT
        )
        suggested, _ = self._get_suggested_and_existing(document)
        self._replace_example(document, target, is_response=label in suggested)

    def observe(self, document: Document, tags: Set[str]) -> None:
        present = self._ensure_labels(tags)
        model = self.journal.model
        example = model.examples.get(document.key)
        if example and example.target.is_feedback:
            return
        is_active = present or model.is_after_first_tag(document.date)
        origin = Origin.OBSERVED if is_active else Origin.INACTIVE
        self._replace_example(document, Target(present, None, origin))
        if len(model.observed_dates) > self._count_after_eviction * EVICTION_GROWTH_FACTOR:
            self._evict_old_observations()

    def forget(self, key: int) -> None:
        example = self.journal.model.examples.get(key)
        if example:
            self.journal.remove(example.entry)

    def drop_tag(self, tag: str) -> None:
        model = self.journal.model
        label = model.labels.by_name.get(tag)
        if not label:
            return
        with self.journal.batch():
            for example in list(model.examples.values()):
                present, absent, origin = example.target
                if label not in present and label not in (absent or ()):
                    continue
                _, document = self.journal.remove(example.entry)
                present = [other for other in present if other != label]
                if absent is not None:
                    absent = [other for other in absent if other != label]
                if present or absent:
                    target = Target(present, absent, origin)
                    self._add_example(document, target, example.is_response)
            self.journal.set_label(label, None)

    def _get_suggested_and_existing(self, document: Document) -> tuple[set[int], set[int]]:
        """Return the labels that are only suggested for the message, and those that it has."""
        model = self.get_current_model()
        example = model.examples.get(document.key)
        if example and example.target.origin == Origin.IMPLICIT:
            return set(example.target.present), set()
        existing = set(example.target.present) if example else set()
        return model.predict_labels(document) - existing, existing

    def _replace_example(
        self, document: Document, target: Target, is_response: bool = False
    ) -> None:
        example = self.journal.model.examples.get(document.key)
        if not example:
            self._add_example(document, target, is_response)
        elif example.target != target:
            with self.journal.batch():
                self.journal.remove(example.entry)
                self._add_example(document, target, is_response or example.is_response)
        if target.present:
            self._activate_untagged_examples()

    def _add_example(self, document: Document, target: Target, is_response: bool = False) -> None:
        metadata = self.journal.model.create_metadata(document, target, is_response)
        self.journal.add(metadata, document)

    def _activate_untagged_examples(self) -> None:
        entries = self.journal.model.find_entries_to_activate()
        if not entries:
            return
        with self.journal.batch():
            for entry in entries:
                _, document = self.journal.remove(entry)
                self._add_example(document, Target([], None, Origin.OBSERVED))

    def _evict_old_observations(self) -> None:
        model = self.journal.model
        oldest_first = sorted(model.observed_dates, key=model.observed_dates.__getitem__)
        with self.journal.batch():
            for key in oldest_first[:-MAX_OBSERVED_COUNT]:
                example = model.examples[key]
                counts = (model.example_counts[label] for label in example.target.present)
                if all(count > MIN_EXAMPLE_COUNT for count in counts):
                    self.journal.remove(example.entry)
        self._count_after_eviction = len(model.observed_dates)

    def _ensure_labels(self, tags: Set[str]) -> list[int]:
        """Return the sorted labels of `tags`, creating those that are missing."""
        labels = self.journal.model.labels
        for tag in sorted(tags - labels.by_name.keys()):
            self.journal.set_label(labels.find_free_label(), tag)
        return sorted(labels.by_name[tag] for tag in tags)
