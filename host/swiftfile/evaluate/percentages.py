"""Computes and formats percentages that may be undefined."""

from collections.abc import Iterable
from statistics import fmean

Percentage = float | None
"""A value from 0 to 100, rounded to two decimals. None if the denominator is 0."""


def compute_percentage(numerator: float, denominator: float) -> Percentage:
    return round(100 * numerator / denominator, 2) if denominator else None


def compute_mean(values: Iterable[Percentage]) -> Percentage:
    """Return the mean of the `values` that are not None, or None if there are none."""
    defined_values = [value for value in values if value is not None]
    return round(fmean(defined_values), 2) if defined_values else None


def format_number(value: float | None, decimal_places: int = 1) -> str:
    """Format `value` with `decimal_places` and thousands separators. None becomes a dash."""
    return "–" if value is None else f"{value:,.{decimal_places}f}"


def format_message_count(count: int) -> str:
    return "1 message" if count == 1 else f"{count:,} messages"
