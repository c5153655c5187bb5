"""Completes the split of a folder: positive-unlabelled learning from the messages moved so far.

Input: the mail of the old and the new folder. Output: for each message of the old folder, the
probability that it belongs in the new one.

Leave-one-out classification fails here, because the messages that are still to be moved support
each other's label. So a perceptron, pretrained on simulated splits, compares each message's fit to
the new folder with that of the moved messages and with the old folder's mean. Label propagation
over the nearest neighbours then smooths its results.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from math import tanh
from operator import add

from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.reorganising.features import FEATURE_NAMES
from swiftfile.model.reorganising.mailbox import FiledMessage, build_features
from swiftfile.model.reorganising.perceptron import Perceptron
from swiftfile.model.text.document import Document
from swiftfile.steps import Steps

MIN_MOVED_COUNT = 2
NEIGHBOUR_COUNT = 10
NEIGHBOUR_SHARE = 0.8
"""The weight of the neighbours' mean in a message's smoothed probability."""
PROPAGATION_ROUNDS = 6
SELF_EDGE_WEIGHT = 0.2
"""A message is its own neighbour with this similarity, so that weak neighbours change little."""

_INPUT_GROUPS = ("new", "old", "versus_moved", "versus_remaining", "moved_mean", "remaining_mean")
INPUT_NAMES = (*(f"{group}.{name}" for group in _INPUT_GROUPS for name in FEATURE_NAMES), "bias")

_OLD_LABEL, _NEW_LABEL = 0, 1


def find_splits(messages: Sequence[FiledMessage]) -> Iterator[tuple[str, str]]:
    """Yield (old folder, new folder) wherever most of a folder's mail came from one other."""
    folder_sizes = Counter(message.folder for message in messages)
    moves = Counter((message.source_folder, message.folder) for message in messages)
    for (source, folder), moved_count in moves.items():
        is_majority = moved_count >= MIN_MOVED_COUNT and 2 * moved_count > folder_sizes[folder]
        if is_majority and source != folder and source in folder_sizes:
            yield source, folder


class Split:
    """`messages` are those of both folders, in date order. `paths` has the old folder first."""

    def __init__(self, messages: Sequence[FiledMessage], paths: dict[str, str]) -> None:
        _, new_folder = paths
        self._messages = messages
        self._paths = paths
        self._is_moved = [message.folder == new_folder for message in messages]
        self._features: list[array[float]] = []
        """Each message's features for the new folder, and then for the old one."""
        self._edges: list[list[tuple[int, float]]] = [[] for _ in messages]
        self._moved_mean: list[float] = []
        self._remaining_mean: list[float] = []

    def extract_features(self, own_addresses: OwnAddresses) -> Steps[None]:
        """This must precede the other methods."""
        features = yield from build_features(self._messages, self._paths, own_addresses)
        sums = {is_moved: [0.0] * len(FEATURE_NAMES) for is_moved in (True, False)}
        for index, message in enumerate(self._messages):
            features.extract_features(index, Document.unpack(message.packed_document))
            new_features = features.get_features(_NEW_LABEL)
            self._features.append(array("f", new_features + features.get_features(_OLD_LABEL)))
            is_moved = self._is_moved[index]
            sums[is_moved] = list(map(add, sums[is_moved], new_features, strict=True))
            for other_index, similarity in features.get_nearest_messages(NEIGHBOUR_COUNT):
                self._edges[index].append((other_index, similarity))
                self._edges[other_index].append((index, similarity))
            yield
        counts = Counter(self._is_moved)
        self._moved_mean = [total / counts[True] for total in sums[True]]
        self._remaining_mean = [total / counts[False] for total in sums[False]]

    def get_inputs(self, index: int) -> list[float]:
        """Return the INPUT_NAMES of the message `index`."""
        features = self._features[index]
        ratios = [
            value / (value + mean + 1e-6)
            for means in (self._moved_mean, self._remaining_mean)
            for value, mean in zip(features, means, strict=False)
        ]
        return [*features, *ratios, *self._moved_mean, *self._remaining_mean, 1]

    def compute_probabilities(self, perceptron: Perceptron) -> Steps[list[float]]:
        """Return each message's probability of belonging in the new folder."""
        priors = []
        unlabelled_indexes = []
        for index, message in enumerate(self._messages):
            if self._is_moved[index] or message.is_exempt:
                priors.append(float(self._is_moved[index]))
            else:
                # The logistic function, in a form that cannot overflow.
                priors.append((1 + tanh(perceptron.score_inputs(self.get_inputs(index)) / 2)) / 2)
                unlabelled_indexes.append(index)
            yield

        probabilities = priors.copy()
        for _ in range(PROPAGATION_ROUNDS):
            for index in unlabelled_indexes:
                weight_sum = SELF_EDGE_WEIGHT
                weighted_sum = SELF_EDGE_WEIGHT * priors[index]
                for other_index, similarity in self._edges[index]:
                    weight_sum += similarity
                    weighted_sum += similarity * probabilities[other_index]
                difference = weighted_sum / weight_sum - priors[index]
                probabilities[index] = priors[index] + NEIGHBOUR_SHARE * difference
                yield
        return probabilities
