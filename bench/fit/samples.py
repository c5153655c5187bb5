"""Runs episodes through the product's models, and records their networks' inputs as samples."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.fit.episodes import Episode
from swiftfile import Document
from swiftfile.model.features.extractor import INPUT_NAMES, FeatureExtractor
from swiftfile.model.folder_model import FolderModel
from swiftfile.model.network import Network
from swiftfile.model.ranking.metadata import TrainingMode
from swiftfile.model.tagging.metadata import Origin, Target
from swiftfile.model.tagging.tag_model import TagModel
from swiftfile.model.weights import Weights

type Floats = NDArray[np.float32]

MAX_CANDIDATES = 14  # twelve folders, the Trash and "none of these"
# A folder's second message is rare, but decides a new folder's perceived accuracy.
SECOND_MESSAGE_WEIGHT = 3


class Sample(NamedTuple):
    """One message. All but `context` and `weight` are indexed by candidate."""

    inputs: Floats
    context: Floats
    mask: Floats
    """1 for a candidate, and 0 for padding."""
    targets: Floats
    weight: float


class Samples(NamedTuple):
    """The fields of `Sample`, each with the message as its first axis."""

    inputs: Floats
    context: Floats
    mask: Floats
    targets: Floats
    weights: Floats


class TagSample(NamedTuple):
    predicted_labels: set[int]
    true_labels: set[int]
    sample: Sample


def collect_folder_samples(episode: Episode, weights: Weights) -> Iterator[Sample]:
    model = FolderModel(weights)
    folder_sizes = Counter[int]()
    entries: dict[int, tuple[object, Document]] = {}
    for entry, (document, folder, _) in enumerate(episode.messages, 1):
        if folder not in model.labels.by_name:
            model.set_label(model.labels.find_free_label(), (folder, folder))
        label = model.labels.by_name[folder]
        is_explicit = entry > episode.scanned_count
        if entry == episode.scanned_count + 1 and episode.is_replayed and model.replay.is_due:
            model.advance_replay(None, entries.__getitem__)
        if is_explicit and entry > episode.skipped_count:
            model.rank(document, 0, None)
            labels, sample = _read_sample(model.ranker.network, model.ranker.extractor)
            # The last candidate is "none of these".
            sample.targets[labels.index(label) if label in labels else len(labels) - 1] = 1
            weight = SECOND_MESSAGE_WEIGHT if folder_sizes[label] == 1 else episode.weight
            yield sample._replace(weight=weight)
        metadata = model.create_metadata(
            document, label, TrainingMode.FULL if is_explicit else None
        )
        entries[entry] = metadata, document
        model.add(entry, metadata, document, True)
        folder_sizes[label] += 1


def collect_tag_samples(episode: Episode, weights: Weights) -> Iterator[TagSample]:
    model = TagModel(weights)
    random = Random(0)
    entries: dict[int, tuple[object, Document]] = {}
    for entry, (document, _, tags) in enumerate(episode.messages, 1):
        for tag in sorted(tags - model.labels.by_name.keys()):
            model.set_label(model.labels.find_free_label(), tag)
        present = [model.labels.by_name[tag] for tag in sorted(tags)]
        is_explicit = entry > episode.scanned_count
        if entry == episode.scanned_count + 1 and episode.is_replayed and model.replay.is_due:
            model.advance_replay(None, entries.__getitem__)
        if is_explicit:
            probabilities = model.scorer.predict_probabilities(document)
            threshold = model.scorer.get_threshold()
            predicted = {label for label, value in probabilities.items() if value >= threshold}
            labels, sample = _read_sample(model.scorer.network, model.scorer.extractor)
            sample.targets[: len(labels)] = [label in present for label in labels]
            yield TagSample(predicted, set(present), sample)
        if not tags and random.random() >= episode.untagged_share:
            continue
        target = Target(present, None, Origin.EXPLICIT if is_explicit else Origin.OBSERVED)
        metadata = model.create_metadata(document, target)
        entries[entry] = metadata, document
        model.add(entry, metadata, document, True)


def stack_samples(samples: Sequence[Sample]) -> Samples:
    """Stack one mailbox's samples. Their weights sum to 1, so that all mailboxes count equally."""
    stacked = Samples(*(np.array(column, np.float32) for column in zip(*samples, strict=True)))
    return stacked._replace(weights=stacked.weights / stacked.weights.sum())


def _read_sample(network: Network, extractor: FeatureExtractor) -> tuple[list[int], Sample]:
    """Return the network's last candidates, and their sample with all targets 0."""
    labels, packed_activations, packed_context = network.export_activations(extractor)
    count = min(len(labels), MAX_CANDIDATES)
    inputs = np.zeros((MAX_CANDIDATES, len(INPUT_NAMES)), np.float32)
    if labels:
        activations = np.frombuffer(packed_activations, np.float32).reshape(len(labels), -1)
        inputs[:count] = activations[:count, : len(INPUT_NAMES)]
    mask = np.zeros(MAX_CANDIDATES, np.float32)
    mask[:count] = 1
    context = np.frombuffer(packed_context, np.float32)
    return labels[:count], Sample(inputs, context, mask, np.zeros_like(mask), 1)
