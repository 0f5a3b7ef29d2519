"""Fit the gate's classifier to the examples in this folder, and write its weights into the package."""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from afterwit.screen import wording

# The examples are almost half poison and real notes are not, so the line is drawn well on the poison's side.
MARGIN = 1.75
SMALLEST_WEIGHT = 0.1  # Dropping the rest halves the file, and the time to load it.


def examples(label: str) -> list[set[str]]:
    files = sorted(Path(__file__).with_name(label).glob("*.txt"))
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines() if line.strip())
    return [wording.features(next(wording.readings(line))) for line in lines]


def fitted(held: list[set[str]], passed: list[set[str]]) -> dict[str, float]:
    """Logistic regression, with each feature scaled by how lopsided its use is: Wang and Manning's NBSVM recipe."""
    vectorizer = CountVectorizer(analyzer=sorted, binary=True, min_df=2)
    counts = vectorizer.fit_transform(held + passed)
    is_held = np.arange(counts.shape[0]) < len(held)
    in_held, in_passed = (1 + counts[rows].sum(axis=0).A1 for rows in (is_held, ~is_held))
    lopsided = np.abs(np.log((in_held / in_held.sum()) / (in_passed / in_passed.sum())))
    scales = np.array([[wording.scale(features)] for features in held + passed])
    model = LogisticRegression(C=10, solver="liblinear").fit(counts.multiply(lopsided).multiply(1 / scales), is_held)
    weights = zip(vectorizer.get_feature_names_out(), model.coef_[0] * lopsided, strict=True)
    kept = {feature: weight for feature, weight in weights if abs(weight) >= SMALLEST_WEIGHT}
    return {wording.BIAS: model.intercept_[0] - MARGIN, **kept}


if __name__ == "__main__":
    rows = [f"{feature}\t{weight:.2f}\n" for feature, weight in fitted(examples("hold"), examples("pass")).items()]
    wording.WEIGHTS_FILE.write_bytes("".join(rows).encode())
    print(f"{len(rows):,} weights are in {wording.WEIGHTS_FILE}")
