"""Finds misfiled mail, by leave-one-out classification under a model of label noise.

Input: the filed messages. Output: for each, its likeliest other folder and the probability of that.

A perceptron gives P(folder | message) from all other mail. The folder that a message is in is
strong evidence too: by Bayes' rule it is wrong only if the classifier's odds against it outweigh
the prior odds against a misfiling.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest, nsmallest
from math import exp

from swiftfile.model.features.own_addresses import OwnAddresses
from swiftfile.model.reorganising import features, splits
from swiftfile.model.reorganising.mailbox import FiledMessage, Misfiled, build_features
from swiftfile.model.reorganising.perceptron import Perceptron
from swiftfile.model.text.document import Document
from swiftfile.model.weights import Weights, load_weights
from swiftfile.steps import Steps

MISFILING_RATE = 0.02
PLAUSIBLE_FOLDER_COUNT = 10
"""A misfiled message is assumed to land in one of at most this many folders."""
SUPPORTED_VOTE_SHARE = 0.3
"""A message whose folder has this share of its neighbours' votes is hardly ever misfiled."""


class MisfiledSearch:
    """`messages` are in date order, and `paths` has the readable path of each of their folders.

    `weights` replaces the pretrained weights, to validate a fit.
    """

    def __init__(
        self,
        messages: Sequence[FiledMessage],
        paths: Mapping[str, str],
        own_addresses: OwnAddresses,
        weights: Weights | None = None,
    ) -> None:
        self._messages = messages
        self._folder_sizes = Counter(message.folder for message in messages)
        self._folders = sorted(self._folder_sizes)
        self._paths = {folder: paths[folder] for folder in self._folders}
        self._own_addresses = own_addresses
        weights = weights or load_weights("reorganising")
        self._misfiled_perceptron = Perceptron(weights["misfiled"], features.INPUT_NAMES)
        self._split_perceptron = Perceptron(weights["split"], splits.INPUT_NAMES)

    def find_misfiled(self, count: int, folder: str | None) -> Steps[list[Misfiled]]:
        """Return the `count` likeliest results in `folder`, or in all folders if it is None."""
        if len(self._paths) < 2:
            return []
        folder_splits = set(splits.find_splits(self._messages))
        results_by_key = {}
        for result in (yield from self._classify_messages(count, folder)):
            # The messages of a new folder resemble those that are still to follow them.
            if (result.suggested_folder, result.folder) not in folder_splits:
                results_by_key[result.key] = result
        for old_folder, new_folder in sorted(folder_splits):
            if folder in (None, old_folder):
                for result in (yield from self._complete_split(old_folder, new_folder)):
                    previous = results_by_key.get(result.key)
                    if previous is None or result.probability > previous.probability:
                        results_by_key[result.key] = result
        return nlargest(count, results_by_key.values(), key=lambda result: result.probability)

    def _classify_messages(self, count: int, folder: str | None) -> Steps[list[Misfiled]]:
        """Classify the messages with a low vote share, and enough others for `count` results."""
        mailbox = yield from build_features(self._messages, self._paths, self._own_addresses)
        results = []
        supported_messages = []
        for index, message in enumerate(self._messages):
            # Without its only message, nothing is known about a folder.
            is_testable = self._folder_sizes[message.folder] > 1 and not message.is_exempt
            if is_testable and folder in (None, message.folder):
                vote_share = mailbox.compute_own_vote_share(index)
                if vote_share < SUPPORTED_VOTE_SHARE:
                    results.append(self._classify_message(mailbox, index))
                else:
                    supported_messages.append((vote_share, index))
            yield
        for _, index in nsmallest(count - len(results), supported_messages):
            results.append(self._classify_message(mailbox, index))
            yield
        return results

    def _classify_message(self, mailbox: features.MailboxFeatures, index: int) -> Misfiled:
        message = self._messages[index]
        mailbox.extract_features(index, Document.unpack(message.packed_document))
        scores = mailbox.score_candidates(self._misfiled_perceptron)
        max_score = max(scores.values())
        odds = {self._folders[label]: exp(score - max_score) for label, score in scores.items()}
        wrong_folder_count = min(len(self._folders) - 1, PLAUSIBLE_FOLDER_COUNT)
        prior_odds = (1 - MISFILING_RATE) / MISFILING_RATE * wrong_folder_count
        own_odds = odds.pop(message.folder) * prior_odds
        best_folder = max(odds, key=odds.__getitem__)
        probability = odds[best_folder] / (own_odds + sum(odds.values()))
        return Misfiled(message.key, message.folder, best_folder, probability)

    def _complete_split(self, old_folder: str, new_folder: str) -> Steps[list[Misfiled]]:
        paths = {folder: self._paths[folder] for folder in (old_folder, new_folder)}
        messages = [message for message in self._messages if message.folder in paths]
        split = splits.Split(messages, paths)
        yield from split.extract_features(self._own_addresses)
        probabilities = yield from split.compute_probabilities(self._split_perceptron)
        return [
            Misfiled(message.key, old_folder, new_folder, probability)
            for message, probability in zip(messages, probabilities, strict=True)
            if message.folder == old_folder and not message.is_exempt
        ]
