"""Minimises the log loss of the network in `model/network.pyx`, with Adam."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.fit.samples import Floats, Samples
from swiftfile.model.features.matrix import FEATURE_NAMES

BATCH_SIZE = 128
STEP_COUNT = 4000
LEARNING_RATE = 6e-3

type Indexes = NDArray[np.int64]
type Activation = Callable[[Floats, Floats], Floats]
"""Maps the candidates' scores and their mask to probabilities."""


class Layers(NamedTuple):
    input_to_hidden: Floats
    context_to_hidden: Floats
    input_to_output: Floats
    hidden_to_output: Floats


def apply_softmax(scores: Floats, mask: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(1, keepdims=True)) * mask + np.float32(1e-30)
    odds /= odds.sum(1, keepdims=True)
    return odds


def apply_sigmoid(scores: Floats, mask: Floats) -> Floats:
    probabilities: Floats = mask / (1 + np.exp(-scores.clip(-30, 30)))
    return probabilities


def run_forward_pass(layers: Layers, inputs: Floats, context: Floats) -> tuple[Floats, Floats]:
    """Return the hidden units and the scores."""
    sample_count, candidate_count, input_count = inputs.shape
    from_inputs = inputs.reshape(-1, input_count) @ layers.input_to_hidden
    from_inputs = from_inputs.reshape(sample_count, candidate_count, from_inputs.shape[1])
    from_context = (context @ layers.context_to_hidden)[:, None]
    hidden = np.maximum(from_inputs + from_context, 0)
    return hidden, inputs @ layers.input_to_output + hidden @ layers.hidden_to_output


def run_backward_pass(
    layers: Layers, inputs: Floats, context: Floats, hidden: Floats, errors: Floats
) -> Layers:
    """Return each layer's gradient. `errors` is the gradient of the scores."""
    hidden_errors = errors[:, :, None] * layers.hidden_to_output * (hidden > 0)
    return Layers(
        np.tensordot(inputs, hidden_errors, ((0, 1), (0, 1))),
        context.T @ hidden_errors.sum(1),
        np.tensordot(errors, inputs),
        np.tensordot(errors, hidden),
    )


def train_layers(
    mailboxes: Sequence[Samples],
    hidden_size: int,
    activation: Activation,
    weight_decay: float,
    dropout: float = 0,
    seed: int = 0,
) -> Layers:
    """`dropout` is the share of features that are zeroed in each sample: a user may lack any."""
    random = np.random.default_rng(seed)
    samples = Samples(*map(np.concatenate, zip(*mailboxes, strict=True)))
    input_count = samples.inputs.shape[2]
    context_size = samples.context.shape[1]
    shapes = (input_count, hidden_size), (context_size, hidden_size), (input_count,), (hidden_size,)
    layers = Layers(*(random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes))
    feature_count = len(FEATURE_NAMES)

    def compute_gradients(batch: Indexes) -> Sequence[Floats]:
        inputs = samples.inputs[batch]
        context = samples.context[batch]
        if dropout:
            is_kept = random.random((BATCH_SIZE, feature_count)) > dropout
            inputs[:, :, : 2 * feature_count] *= np.tile(is_kept, 2)[:, None]
            context[:, :feature_count] *= is_kept
        hidden, scores = run_forward_pass(layers, inputs, context)
        errors = (activation(scores, samples.mask[batch]) - samples.targets[batch]) / BATCH_SIZE
        return run_backward_pass(layers, inputs, context, hidden, errors)

    batches = draw_batches(samples.weights, random, STEP_COUNT, BATCH_SIZE)
    run_adam(layers, compute_gradients, batches, weight_decay)
    return layers


def draw_batches(
    weights: Floats, random: np.random.Generator, batch_count: int, batch_size: int
) -> Indexes:
    """Return rows of sample indexes, drawn in proportion to `weights`."""
    shares = weights.astype(float)
    return random.choice(len(shares), (batch_count, batch_size), p=shares / shares.sum())


def run_adam(
    layers: Sequence[Floats],
    compute_gradients: Callable[[Indexes], Sequence[Floats]],
    batches: Indexes,
    weight_decay: float,
) -> None:
    """Update `layers` in place, once for each batch. The rate falls to 0 over the second half."""
    first_moments = [np.zeros_like(layer) for layer in layers]
    second_moments = [np.zeros_like(layer) for layer in layers]
    for step, batch in enumerate(batches, 1):
        rate = LEARNING_RATE * min(1, 2 * (1 - step / len(batches)))
        columns = zip(layers, compute_gradients(batch), first_moments, second_moments, strict=True)
        for layer, loss_gradient, first_moment, second_moment in columns:
            gradient = loss_gradient + weight_decay * layer
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient * gradient - second_moment)
            deviation = np.sqrt(second_moment / (1 - 0.99**step)) + 1e-8
            layer -= rate * first_moment / (1 - 0.9**step) / deviation
