"""Fits the weights of `model/ranking/calibrator.pyx`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.fit.episodes import Messages
from bench.fit.optimizer import Indexes, apply_softmax, draw_batches, run_adam
from bench.fit.samples import Floats
from bench.fit.scenarios import LOSS_WEIGHTS, create_scenarios
from bench.fit.tasks import FolderTask, map_names_to_rows, round_weights
from swiftfile import TRASH, Document, Filer
from swiftfile.model.folder_model import FolderModel
from swiftfile.model.network import HIDDEN_UNIT_COUNT
from swiftfile.model.ranking.calibrator import (
    CALIBRATOR_INPUT_NAMES,
    CORRECTION_NAMES,
    DISPOSITION_NAMES,
)
from swiftfile.model.weights import Weights

CANDIDATE_COUNT = 12
STEP_COUNT = 8000
BATCH_SIZE = 512
WEIGHT_DECAY = 5e-4
LAYER_SHAPES = (
    (len(CALIBRATOR_INPUT_NAMES), HIDDEN_UNIT_COUNT),
    (len(CALIBRATOR_INPUT_NAMES), len(CORRECTION_NAMES)),
    (HIDDEN_UNIT_COUNT, len(CORRECTION_NAMES)),
)


class CustomWeightsFiler(Filer):
    """A filer with the given weights in place of the pretrained ones."""

    def __init__(self, network_weights: Weights, calibrator_weights: Weights) -> None:
        self._weights = network_weights, calibrator_weights
        super().__init__()

    def _create_model(self) -> FolderModel:
        return FolderModel(*self._weights)

    def get_model(self) -> FolderModel:
        return self._store.get_current_model()


class CalibrationSamples(NamedTuple):
    """Each field has the message as its first axis."""

    inputs: Floats
    log_probabilities: Floats
    """The ranker's, for each disposition."""
    coefficients: Floats
    """The effect of each correction on each log probability."""
    targets: Floats
    weights: Floats


class Layers(NamedTuple):
    input_to_hidden: Floats
    input_to_output: Floats
    hidden_to_output: Floats


def collect_samples(stream: Messages, network_weights: Weights) -> CalibrationSamples:
    """Record the calibrator's inputs in one mailbox's scenarios. Its outputs do not affect them."""
    zero_weights = _export_weights(Layers(*(np.zeros(shape, np.float32) for shape in LAYER_SHAPES)))
    one_hot_targets = dict(zip(DISPOSITION_NAMES, np.eye(len(DISPOSITION_NAMES)), strict=True))
    rows_by_kind: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    for kind, run_scenario in create_scenarios(stream):
        filer = CustomWeightsFiler(network_weights, zero_weights)
        for document, folder, _ in run_scenario(filer):
            model = filer.get_model()
            target = one_hot_targets[_rank_and_classify(model, document, folder)]
            packed_inputs, log_probabilities, coefficients = model.ranker.calibrator.export_inputs()
            inputs = np.frombuffer(packed_inputs, np.float32)
            rows_by_kind[kind].append((inputs, log_probabilities, coefficients, target))
    weighted_rows = [
        (*row, LOSS_WEIGHTS[kind] / len(rows))
        for kind, rows in rows_by_kind.items()
        for row in rows
    ]
    columns = zip(*weighted_rows, strict=True)
    return CalibrationSamples(*(np.array(column, np.float32) for column in columns))


def fit_calibrator(mailboxes: Sequence[CalibrationSamples], seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    samples = CalibrationSamples(*map(np.concatenate, zip(*mailboxes, strict=True)))
    layers = Layers(*(random.normal(0, 0.03, shape).astype(np.float32) for shape in LAYER_SHAPES))

    def compute_gradients(batch: Indexes) -> Sequence[Floats]:
        inputs = samples.inputs[batch]
        coefficients = samples.coefficients[batch]
        hidden = np.maximum(inputs @ layers.input_to_hidden, 0)
        corrections = inputs @ layers.input_to_output + hidden @ layers.hidden_to_output
        offsets = np.einsum("bc,bcd->bd", corrections, coefficients)
        scores = samples.log_probabilities[batch] + offsets
        errors = (apply_softmax(scores, np.ones_like(scores)) - samples.targets[batch]) / BATCH_SIZE
        output_errors = np.einsum("bd,bcd->bc", errors, coefficients)
        hidden_errors = output_errors @ layers.hidden_to_output.T * (hidden > 0)
        return inputs.T @ hidden_errors, inputs.T @ output_errors, hidden.T @ output_errors

    batches = draw_batches(samples.weights, random, STEP_COUNT, BATCH_SIZE)
    run_adam(layers, compute_gradients, batches, WEIGHT_DECAY)
    # The public mail has no values for these features, so their weights are still random.
    is_unfitted = [
        name.rpartition(".")[2] in FolderTask.fixed_weights for name in CALIBRATOR_INPUT_NAMES
    ]
    layers.input_to_hidden[is_unfitted] = 0
    layers.input_to_output[is_unfitted] = 0
    return _export_weights(layers)


def _rank_and_classify(model: FolderModel, document: Document, true_folder: str) -> str:
    """Rank `document`, and return the name of its true disposition."""
    ranking = model.rank(document, CANDIDATE_COUNT, None)
    folders = [suggestion.folder for suggestion in ranking.folders]
    if true_folder in folders:
        return "best_folder" if true_folder == folders[0] else "other_folder"
    if true_folder == TRASH and ranking.trash_or_archive:
        return "trash_or_archive"
    return "unfiled"


def _export_weights(layers: Layers) -> Weights:
    return {
        "input_to_hidden": map_names_to_rows(CALIBRATOR_INPUT_NAMES, layers.input_to_hidden),
        "input_to_output": {
            name: dict(zip(CORRECTION_NAMES, round_weights(row), strict=True))
            for name, row in zip(CALIBRATOR_INPUT_NAMES, layers.input_to_output, strict=True)
        },
        "hidden_to_output": map_names_to_rows(CORRECTION_NAMES, layers.hidden_to_output.T),
    }
