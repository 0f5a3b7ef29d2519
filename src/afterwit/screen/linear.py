"""A linear classifier over sets of features. `training/train.py` makes its weights."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path

BIAS = "(bias)"
_LENGTH_SMOOTHING = 20  # Keeps two or three words from deciding a short text.


def score(weights_file: Path, features: set[str]) -> float:
    """Return the score of a set of features. A score above zero is a yes."""
    weights = _load_weights(weights_file)
    total = sum(weights[feature] for feature in features if feature in weights)
    return total / length_norm(features) + weights[BIAS]


def length_norm(features: set[str]) -> float:
    """Return the number that the sum of the features' weights is divided by."""
    return math.sqrt(len(features) + _LENGTH_SMOOTHING)


@cache
def _load_weights(weights_file: Path) -> dict[str, float]:
    """Read the lines of feature, tab and weight. Splitting each by itself takes twice as long."""
    fields = weights_file.read_text(encoding="utf-8").rstrip("\n").replace("\n", "\t").split("\t")
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))
