"""Simulates how a user interacts with each message, which a mailbox does not record.

EF is explicit feedback. TargetEF and SampleEF are from Sorower, Slater and Dietterich (2015).
"""

from collections import Counter
from collections.abc import Callable, Sequence
from math import floor, log, tanh
from random import Random
from typing import NamedTuple

MEAN_EVENT_COUNT = 4
_NEWTON_ITERATIONS = 25
_L2_PENALTY = 0.01
"""Keeps the coefficients finite if the data is perfectly separable."""


class Interaction(NamedTuple):
    """What the user does with one message."""

    event_count: int
    """The number of implicit feedback events, such as opening or replying."""
    has_explicit_feedback: bool
    """If true, the user corrects every wrong tag. Otherwise the user corrects none."""


def simulate_reader(message_count: int, target_ef: float, random: Random) -> list[Interaction]:
    """Return `message_count` interactions. The fraction `target_ef` has explicit feedback."""
    interactions = []
    for _ in range(message_count):
        # Inverse transform sampling of a geometric distribution on 1, 2, 3, ...
        event_count = 1 + floor(log(1 - random.random()) / log(1 - 1 / MEAN_EVENT_COUNT))
        feedback_probability = _sigmoid((event_count - 6) / 2)
        interactions.append(Interaction(event_count, random.random() < feedback_probability))
    return sample_ef(interactions, target_ef, random)


def sample_ef(
    interactions: Sequence[Interaction], target_ef: float, random: Random
) -> list[Interaction]:
    """Apply SampleEF, so that the fraction `target_ef` of `interactions` has explicit feedback.

    Explicit feedback is removed where it is least probable, or added where it is most probable.
    Ties are broken at random.
    """
    predict_probability = fit_feedback_curve(interactions)
    indexes = random.sample(range(len(interactions)), len(interactions))
    indexes.sort(key=lambda index: predict_probability(interactions[index].event_count))
    with_feedback = [index for index in indexes if interactions[index].has_explicit_feedback]
    without_feedback = [index for index in indexes if not interactions[index].has_explicit_feedback]

    surplus = len(with_feedback) - round(target_ef * len(interactions))
    adjusted = list(interactions)
    if surplus >= 0:
        for index in with_feedback[:surplus]:
            adjusted[index] = interactions[index]._replace(has_explicit_feedback=False)
    else:
        deficit = -surplus
        for index in without_feedback[-deficit:]:
            adjusted[index] = interactions[index]._replace(has_explicit_feedback=True)
    return adjusted


def fit_feedback_curve(interactions: Sequence[Interaction]) -> Callable[[int], float]:
    """Fit P(explicit feedback | event count) by logistic regression, with Newton's method."""
    interaction_counts = Counter(interactions)
    intercept = 0.0
    slope = 0.0
    for _ in range(_NEWTON_ITERATIONS):
        # The gradient and negated Hessian of the log-likelihood. 0 is the intercept, 1 the slope.
        gradient_0 = -_L2_PENALTY * intercept
        gradient_1 = -_L2_PENALTY * slope
        hessian_00 = _L2_PENALTY
        hessian_01 = 0.0
        hessian_11 = _L2_PENALTY
        for (event_count, has_explicit_feedback), weight in interaction_counts.items():
            probability = _sigmoid(intercept + slope * event_count)
            residual = weight * (has_explicit_feedback - probability)
            curvature = weight * probability * (1 - probability)
            gradient_0 += residual
            gradient_1 += residual * event_count
            hessian_00 += curvature
            hessian_01 += curvature * event_count
            hessian_11 += curvature * event_count**2
        determinant = hessian_00 * hessian_11 - hessian_01**2
        intercept += (hessian_11 * gradient_0 - hessian_01 * gradient_1) / determinant
        slope += (hessian_00 * gradient_1 - hessian_01 * gradient_0) / determinant
    return lambda event_count: _sigmoid(intercept + slope * event_count)


def _sigmoid(x: float) -> float:
    """The logistic function, in a form that cannot overflow."""
    return (1 + tanh(x / 2)) / 2
