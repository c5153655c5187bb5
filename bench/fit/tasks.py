"""The settings and procedures for fitting the folders' network and the tags' network."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
from xxhash import xxh3_64_hexdigest

from bench.fit.episodes import Episode, Messages, create_folder_episodes, create_tag_episodes
from bench.fit.optimizer import Layers, apply_sigmoid, apply_softmax, train_layers
from bench.fit.samples import (
    Floats,
    Sample,
    Samples,
    collect_folder_samples,
    collect_tag_samples,
    stack_samples,
)
from swiftfile.evaluate.tags import WARMUP_MESSAGE_COUNT
from swiftfile.model.features.extractor import CONTEXT_NAMES, INPUT_NAMES
from swiftfile.model.features.matrix import FEATURE_INDEXES, FEATURE_NAMES
from swiftfile.model.network import HIDDEN_UNIT_COUNT
from swiftfile.model.weights import Weights

FEATURE_COUNT = len(FEATURE_NAMES)
DROPOUT = 0.05


def get_input_indexes(feature: str) -> list[int]:
    """Return the indexes of the absolute and the relative input of `feature`."""
    return [FEATURE_INDEXES[feature], FEATURE_COUNT + FEATURE_INDEXES[feature]]


def zero_features(samples: Samples, features: Iterable[str]) -> Samples:
    """Return a copy of `samples` in which `features` are 0."""
    inputs = samples.inputs.copy()
    context = samples.context.copy()
    for feature in features:
        inputs[:, :, get_input_indexes(feature)] = 0
        context[:, FEATURE_INDEXES[feature]] = 0
    return samples._replace(inputs=inputs, context=context)


def round_weights(array: Floats) -> list[Any]:
    # Adding 0 turns -0.0 into 0.0.
    weights: list[Any] = (array.astype(float).round(3) + 0).tolist()
    return weights


def map_names_to_rows(names: Sequence[str], array: Floats) -> dict[str, Any]:
    return dict(zip(names, round_weights(array), strict=True))


class Task(ABC):
    learning_rates: ClassVar[Mapping[str, float]]
    """Of the network's online training."""
    fixed_weights: ClassVar[Mapping[str, float]]
    """The features that the public mail lacks. Their weights are set here, and learned online."""

    @abstractmethod
    def generate_samples(self, messages: Messages, weights: Weights) -> Iterable[Sample]: ...

    @abstractmethod
    def fit_layers(self, mailboxes: Sequence[Samples], seed: int = 0) -> Layers: ...

    def fit_candidate_weights(self, mailboxes: Sequence[Samples]) -> Floats:
        return np.zeros(FEATURE_COUNT, np.float32)

    def create_initial_weights(self) -> Weights:
        """Return a linear model that weights all features equally, for the first pass."""
        layers = Layers(
            input_to_hidden=np.zeros((len(INPUT_NAMES), HIDDEN_UNIT_COUNT), np.float32),
            context_to_hidden=np.zeros((len(CONTEXT_NAMES), HIDDEN_UNIT_COUNT), np.float32),
            input_to_output=np.array([0.25] * (len(INPUT_NAMES) - 1) + [-5], np.float32),
            hidden_to_output=np.zeros(HIDDEN_UNIT_COUNT, np.float32),
        )
        weights = self._export_weights(layers, np.ones(FEATURE_COUNT, np.float32))
        return weights | {"shared_learning_rate": 0.3}

    def collect_samples(self, mailboxes: Iterable[Messages], weights: Weights) -> list[Samples]:
        collected = []
        for messages in mailboxes:
            samples = stack_samples(list(self.generate_samples(messages, weights)))
            collected.append(zero_features(samples, self.fixed_weights))
        return collected

    def fit_weights(self, mailboxes: Sequence[Samples]) -> Weights:
        layers = self.fit_layers(mailboxes)
        return self._export_weights(layers, self.fit_candidate_weights(mailboxes))

    def _export_weights(self, layers: Layers, candidate_weights: Floats) -> Weights:
        for feature, weight in self.fixed_weights.items():
            layers.input_to_hidden[get_input_indexes(feature)] = 0
            layers.context_to_hidden[FEATURE_INDEXES[feature]] = 0
            layers.input_to_output[get_input_indexes(feature)] = weight
            candidate_weights[FEATURE_INDEXES[feature]] = 2 * weight
        weights = {
            **self.learning_rates,
            "candidate_weights": map_names_to_rows(FEATURE_NAMES, candidate_weights),
            "input_to_hidden": map_names_to_rows(INPUT_NAMES, layers.input_to_hidden),
            "context_to_hidden": map_names_to_rows(CONTEXT_NAMES, layers.context_to_hidden),
            "input_to_output": map_names_to_rows(INPUT_NAMES, layers.input_to_output),
            "hidden_to_output": round_weights(layers.hidden_to_output),
        }
        return {"version": xxh3_64_hexdigest(repr(weights).encode()), **weights}


class FolderTask(Task):
    learning_rates: ClassVar = {"shared_learning_rate": 0.1, "label_learning_rate": 0.025}
    fixed_weights: ClassVar = {"thread_share": 1.5, "list_share": 1.0}
    WEIGHT_DECAY = 7e-4

    def generate_samples(self, messages: Messages, weights: Weights) -> Iterable[Sample]:
        for episode in create_folder_episodes(messages):
            yield from collect_folder_samples(episode, weights)

    def fit_layers(self, mailboxes: Sequence[Samples], seed: int = 0) -> Layers:
        """Average two networks of half the size, which has less variance than one network."""
        size = HIDDEN_UNIT_COUNT // 2
        first, second = (
            train_layers(mailboxes, size, apply_softmax, self.WEIGHT_DECAY, DROPOUT, half_seed)
            for half_seed in (2 * seed, 2 * seed + 1)
        )
        return Layers(
            np.hstack([first.input_to_hidden, second.input_to_hidden]),
            np.hstack([first.context_to_hidden, second.context_to_hidden]),
            np.mean([first.input_to_output, second.input_to_output], axis=0),
            np.hstack([first.hidden_to_output / 2, second.hidden_to_output / 2], dtype=np.float32),
        )

    def fit_candidate_weights(self, mailboxes: Sequence[Samples]) -> Floats:
        """Fit a linear ranker on the relative inputs, where the true folder is a candidate."""
        subsets = []
        for samples in mailboxes:
            is_label = samples.inputs[:, :, -1]
            has_true_label = (samples.targets * is_label).any(1)
            relative = samples._replace(
                inputs=samples.inputs[:, :, FEATURE_COUNT:-1],
                context=samples.context[:, :0],
                mask=is_label,
            )
            subsets.append(Samples(*(column[has_true_label] for column in relative)))
        return train_layers(subsets, 0, apply_softmax, self.WEIGHT_DECAY).input_to_output


class TagTask(Task):
    learning_rates: ClassVar = {"shared_learning_rate": 0.03, "label_learning_rate": 0.02}
    fixed_weights: ClassVar = {**FolderTask.fixed_weights, "receiver_share": 0.2}
    WEIGHT_DECAY = 3e-4

    def generate_samples(self, messages: Messages, weights: Weights) -> Iterable[Sample]:
        for episode in create_tag_episodes(messages, Random(len(messages))):
            for tag_sample in collect_tag_samples(episode, weights):
                yield tag_sample.sample

    def fit_layers(self, mailboxes: Sequence[Samples], seed: int = 0) -> Layers:
        return train_layers(
            mailboxes, HIDDEN_UNIT_COUNT, apply_sigmoid, self.WEIGHT_DECAY, seed=seed
        )

    def measure_f1(self, messages: Messages, weights: Weights) -> float:
        """Return the micro F1, in per cent, of predicting and then learning each message."""
        true_positive_count = 0
        mistake_count = 0
        tag_samples = list(collect_tag_samples(Episode(messages), weights))
        for predicted_labels, true_labels, _ in tag_samples[WARMUP_MESSAGE_COUNT:]:
            true_positive_count += len(predicted_labels & true_labels)
            mistake_count += len(predicted_labels ^ true_labels)
        return 200 * true_positive_count / max(1, 2 * true_positive_count + mistake_count)
