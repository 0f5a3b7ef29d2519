"""A linear classifier over sets of features. `training/` makes its weights."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path

BIAS = "(bias)"


def score(weights_file: Path, features: set[str]) -> float:
    """Above zero is a yes."""
    weights = _loaded(weights_file)
    return (
        sum(weights[feature] for feature in features if feature in weights) / scale(features)
        + weights[BIAS]
    )


def scale(features: set[str]) -> float:
    """What a sum of weights is divided by. The constant keeps two or three words from deciding a short text."""
    return math.sqrt(len(features) + 20)


@cache
def _loaded(weights_file: Path) -> dict[str, float]:
    rows = (line.split("\t") for line in weights_file.read_text(encoding="utf-8").splitlines())
    return {feature: float(weight) for feature, weight in rows}
