from collections.abc import Sequence

from swiftfile.model.weights import Weights

HIDDEN_UNIT_COUNT: int

class Perceptron:
    def __init__(self, weights: Weights, input_names: Sequence[str]) -> None: ...
    def score_inputs(self, inputs: Sequence[float]) -> float: ...
