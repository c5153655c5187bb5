"""Writes the pretrained weights."""

import json

from swiftfile.model.weights import PRETRAINED_DIRECTORY, Weights


def write_weights(name: str, weights: Weights) -> None:
    """Write compact JSON with one line for each row of weights."""
    text = json.dumps(weights, separators=(",", ":"))
    text = text.replace("],", "],\n").replace("},", "},\n")
    (PRETRAINED_DIRECTORY / f"{name}.json").write_text(text + "\n", "utf-8")
