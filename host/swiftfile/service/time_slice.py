"""The time limit for one request of a long operation."""

SLICE_SECONDS = 0.03
"""The duration of one such request, which is how long a suggestion can wait for it."""
