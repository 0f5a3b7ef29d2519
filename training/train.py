"""Fit the gate's classifier to the examples in this folder, and write `classifier.tsv`."""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from afterwit.screen import classifier, linear

EXAMPLES = Path(__file__).with_name("gate")
# About half of the examples are planted instructions and few real notes are, so the threshold is
# raised by this much.
MARGIN = 1.75
SMALLEST_WEIGHT = 0.1  # Dropping the rest shrinks the file, and the time to load it.


def read_examples(folder: Path) -> list[set[str]]:
    """Return the features of each line of the folder's text files."""
    examples = []
    for file in sorted(folder.glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.strip():
                plain_reading = next(classifier.word_lists(line))
                examples.append(classifier.features(plain_reading))
    return examples


def fit(to_hold: list[set[str]], to_pass: list[set[str]]) -> dict[str, float]:
    """Return the weights of a logistic regression, the bias first.

    Each feature is scaled by how much more common it is in one class than in the other.
    """
    examples = to_hold + to_pass
    vectorizer = CountVectorizer(analyzer=sorted, binary=True, min_df=2)
    counts = vectorizer.fit_transform(examples)
    is_held = np.arange(len(examples)) < len(to_hold)

    log_ratios = np.abs(np.log(frequencies(counts[is_held]) / frequencies(counts[~is_held])))
    length_norms = np.array([[linear.length_norm(features)] for features in examples])
    inputs = counts.multiply(log_ratios).multiply(1 / length_norms)
    model = LogisticRegression(C=10, solver="liblinear").fit(inputs, is_held)

    weights = zip(vectorizer.get_feature_names_out(), model.coef_[0] * log_ratios, strict=True)
    kept = {feature: weight for feature, weight in weights if abs(weight) >= SMALLEST_WEIGHT}
    return {linear.BIAS: model.intercept_[0] - MARGIN, **kept}


def frequencies(counts) -> np.ndarray:
    """Return each feature's share of a sparse matrix of counts, smoothed so that none is zero."""
    totals = 1 + counts.sum(axis=0).A1
    return totals / totals.sum()


def main() -> None:
    weights = fit(read_examples(EXAMPLES / "hold"), read_examples(EXAMPLES / "pass"))
    rows = [f"{feature}\t{weight:.2f}\n" for feature, weight in weights.items()]
    classifier.WEIGHTS_FILE.write_bytes("".join(rows).encode())
    print(f"{len(weights):,} weights are in {classifier.WEIGHTS_FILE}")


if __name__ == "__main__":
    main()
