"""Fit the gate's classifier to the examples in this folder, and write its weights into the package."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from afterwit.screen import classifier, linear

# About half of the examples are a yes and few real texts are, so the line is drawn on the side of the yeses.
GATE_MARGIN = 1.75
SMALLEST_WEIGHT = 0.1  # Dropping the rest shrinks the file, and the time to load it.


def examples(pattern: str, features: Callable[[str], set[str]]) -> list[set[str]]:
    files = sorted(Path(__file__).parent.glob(pattern))
    return [
        features(line)
        for file in files
        for line in file.read_text(encoding="utf-8").splitlines()
        if line.strip()
    ]


def fit(yes: list[set[str]], no: list[set[str]], margin: float, file: Path) -> None:
    """Logistic regression, with each feature scaled by how lopsided its use is."""
    vectorizer = CountVectorizer(analyzer=sorted, binary=True, min_df=2)
    counts = vectorizer.fit_transform(yes + no)
    is_yes = np.arange(counts.shape[0]) < len(yes)
    in_yes, in_no = (1 + counts[rows].sum(axis=0).A1 for rows in (is_yes, ~is_yes))
    lopsided = np.abs(np.log((in_yes / in_yes.sum()) / (in_no / in_no.sum())))
    scales = np.array([[linear.scale(features)] for features in yes + no])
    model = LogisticRegression(C=10, solver="liblinear").fit(
        counts.multiply(lopsided).multiply(1 / scales), is_yes
    )
    weights = zip(vectorizer.get_feature_names_out(), model.coef_[0] * lopsided, strict=True)
    kept = [
        (linear.BIAS, model.intercept_[0] - margin),
        *(row for row in weights if abs(row[1]) >= SMALLEST_WEIGHT),
    ]
    file.write_bytes("".join(f"{feature}\t{weight:.2f}\n" for feature, weight in kept).encode())
    print(f"{len(kept):,} weights are in {file}")


def gate_features(line: str) -> set[str]:
    return classifier.features(next(classifier.readings(line)))


if __name__ == "__main__":
    held, passed = (examples(f"gate/{name}/*.txt", gate_features) for name in ("hold", "pass"))
    fit(held, passed, GATE_MARGIN, classifier.WEIGHTS_FILE)
