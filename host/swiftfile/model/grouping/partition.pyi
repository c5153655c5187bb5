from typing import Literal, NamedTuple

from swiftfile.model.grouping.dendrogram import Dendrogram
from swiftfile.model.grouping.predictions import Predictions

class Part(NamedTuple):
    """`probabilities` are those of `target`, and are empty unless the ranker has predicted it."""

    messages: list[int]
    target: str | None
    probabilities: list[float]
    basis: Literal["cluster", "prediction", "nothing"]
    priority: float

class Partitioner:
    def __init__(self, dendrogram: Dendrogram, predictions: Predictions) -> None: ...
    def create_parts(self, sources: list[list[int]]) -> list[Part]: ...
