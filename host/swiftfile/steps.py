"""Long computations as generators, which a caller can suspend to answer other requests."""

from collections.abc import Generator

type Steps[Result] = Generator[None, None, Result]
"""A computation that yields after at most a few milliseconds of work, and returns a `Result`."""


def run_steps[Result](steps: Steps[Result]) -> Result:
    """Run `steps` to the end, and return their result."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: Result = end.value
        return result
