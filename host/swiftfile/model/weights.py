"""Loads the pretrained weights, which `./build.sh bench fit` writes."""

import json
from functools import cache
from pathlib import Path
from typing import Any

PRETRAINED_DIRECTORY = Path(__file__).with_name("pretrained")

type Weights = dict[str, Any]
"""A network's layers, in which each weight is keyed by the name of its input."""


@cache
def load_weights(name: str) -> Weights:
    """Return the weights `name`: "folders", "calibrator", "tags" or "reorganising"."""
    weights: Weights = json.loads((PRETRAINED_DIRECTORY / f"{name}.json").read_bytes())
    return weights
