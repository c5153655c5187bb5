"""Learning curves: top-3 accuracy after each message of a replay.

A folder's first message is not scored. A curve is None until the first scored message.
"""

from collections.abc import Sequence

from swiftfile.evaluate.percentages import Percentage, compute_percentage
from swiftfile.evaluate.replay import RankingResult

HALF_LIFE_MESSAGES = 10


def compute_cumulative_accuracy(results: Sequence[RankingResult]) -> list[Percentage]:
    """Return the accuracy over all messages so far."""
    return _compute_weighted_accuracy(results, decay=1)


def compute_moving_average(results: Sequence[RankingResult]) -> list[Percentage]:
    """Return the exponential moving average, with a half-life of HALF_LIFE_MESSAGES."""
    return _compute_weighted_accuracy(results, decay=0.5 ** (1 / HALF_LIFE_MESSAGES))


def _compute_weighted_accuracy(results: Sequence[RankingResult], decay: float) -> list[Percentage]:
    """Each scored message multiplies the weights of all earlier messages by `decay`."""
    hit_weight = 0.0
    total_weight = 0.0
    curve = []
    for result in results:
        if result.prior_message_count > 0:
            hit_weight = hit_weight * decay + result.is_in_top(3)
            total_weight = total_weight * decay + 1
        curve.append(compute_percentage(hit_weight, total_weight))
    return curve
