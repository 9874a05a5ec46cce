"""Which class a vector belongs to, if any, learned from examples by kernel ridge regression."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.vectors.calibration import Mask, Scores, best_split, capped_sample
from taxoloom.vectors.embedder import Labels, Vectors
from taxoloom.vectors.shortlists import nearest

NO_CLASS = -1

_LANDMARKS = 3000
_SHARPNESS = 1.5
_RIDGE = 0.02
_BLOCK = 2048
_OPTIONS = 5
_FOLDS = 5
_ENOUGH_HELD_OUT = 1500
_FEWEST_HELD_OUT = 20
_KEPT = 0.99
"""The share of rightly classed held-out examples that the threshold lets through."""
_STRANGERS = 0.1
"""The share of new items that a confidence expects to be of no known class."""
_RELATED = 0.2
"""The threshold for a mere similarity."""


class Ranking(NamedTuple):
    classes: Labels
    """For each vector its likeliest classes, the best first."""
    confidence: Scores
    example: Labels
    """The nearest example of the best class."""


class _Regression:
    """Scores for each class, over the examples' likeness to a sample of themselves (Nyström's method)."""

    def __init__(self, vectors: Vectors, labels: Labels) -> None:
        from scipy import linalg, sparse

        self._classed = np.flatnonzero(labels != NO_CLASS)
        self._examples = vectors[self._classed]
        self.classes, self._columns = np.unique(labels[self._classed], return_inverse=True)
        self._landmarks = vectors[capped_sample(labels + 1, _LANDMARKS)[0]]
        shape = (len(labels), len(self.classes))
        targets = sparse.csr_array((np.ones(len(self._classed), np.float32), (self._classed, self._columns)), shape)
        gram = _RIDGE * self._likeness(self._landmarks).astype(np.float64)
        moments = np.zeros((len(self._landmarks), len(self.classes)))
        for start in range(0, len(vectors), _BLOCK):
            likeness = self._likeness(vectors[start : start + _BLOCK])
            gram += likeness.T @ likeness
            moments += (targets[start : start + _BLOCK].T @ likeness).T
        # Equal landmarks, and rounding in float32, would leave it singular.
        gram[np.diag_indices_from(gram)] += 1e-3 + 1e-5 * gram.diagonal().mean()
        self._weights = linalg.lu_solve(linalg.lu_factor(gram), moments).astype(np.float32)

    def rank(self, vectors: Vectors) -> tuple[Labels, NDArray[np.float32], Labels]:
        """The best classes; the first one's score and its nearest example's cosine; that example."""
        best, scores = nearest(self._likeness(vectors), self._weights.T, _OPTIONS)
        signs, examples = np.stack([scores[:, 0], scores[:, 0]], axis=1), np.zeros(len(vectors), dtype=np.int64)
        for column in np.unique(best[:, 0]):
            rows, members = np.flatnonzero(best[:, 0] == column), np.flatnonzero(self._columns == column)
            found, cosines = nearest(vectors[rows], self._examples[members], 1)
            examples[rows], signs[rows, 1] = self._classed[members[found[:, 0]]], cosines[:, 0]
        return self.classes[best], signs, examples

    def _likeness(self, vectors: Vectors) -> Vectors:
        """Zero for unrelated vectors, so that what is like no example scores nothing."""
        return np.asarray(np.expm1(_SHARPNESS * (vectors @ self._landmarks.T)) / np.float32(np.exp(_SHARPNESS)))


class ClassModel:
    """`labels` may hold NO_CLASS. `weights` says how many items each example stands for: 0 for a mere description."""

    def __init__(self, vectors: Vectors, labels: Labels, weights: Scores) -> None:
        self._regression = _Regression(vectors, labels)
        signs, right, truth, stands_for = _held_out(vectors, labels, weights)
        self.is_calibrated = bool(right.sum() >= _FEWEST_HELD_OUT and not right.all())
        if not self.is_calibrated:
            self.threshold = _RELATED
            self._others, self._unrelated = _unrelated(vectors, labels)
            return
        self._slope, self._intercept = _logistic(signs, right, stands_for)
        confidence = self._confidence(signs)
        # Where the examples are all very alike, the quantile alone would refuse what is more likely right than wrong.
        self.threshold = min(0.5, float(np.quantile(confidence[right], 1 - _KEPT)))
        if (truth == NO_CLASS).any():
            real = truth >= NO_CLASS
            self.threshold = max(self.threshold, best_split(confidence[real], truth[real] >= 0, stands_for[real]))

    def rank(self, vectors: Vectors) -> Ranking:
        blocks = [self._regression.rank(vectors[at : at + _BLOCK]) for at in range(0, len(vectors) or 1, _BLOCK)]
        classes, signs, examples = map(np.concatenate, zip(*blocks, strict=True))
        confidence = self._confidence(signs) if self.is_calibrated else self._similarity(vectors, signs[:, 1])
        return Ranking(classes, confidence, examples)

    def _confidence(self, signs: NDArray[np.float32]) -> Scores:
        from scipy.special import expit

        return np.asarray(expit(self._slope * signs.sum(axis=1, dtype=np.float64) + self._intercept))

    def _similarity(self, vectors: Vectors, cosines: Scores) -> Scores:
        """With too few examples to hold any out: how far a cosine is from that of unrelated texts, on the way to 1."""
        unrelated = np.clip(np.quantile(vectors @ self._others.T, 0.25, axis=1), 0, self._unrelated)
        return np.asarray(np.clip((cosines - unrelated) / (1 - unrelated), 0, 1))


def _held_out(vectors: Vectors, labels: Labels, weights: Scores) -> tuple[NDArray[np.float32], Mask, Labels, Scores]:
    """Signs, rightness, true class and weight of examples that a model did not see.

    Some classes are held out whole. Their examples stand in for items of no known class, and have the class -2.
    """
    random = np.random.default_rng(0)
    folds = random.permutation(len(labels)) % _FOLDS
    class_folds = np.append(random.permutation(labels.max() + 1) % (2 * _FOLDS), -1)[labels]
    parts = [(np.zeros((0, 2), np.float32), np.zeros(0, bool), labels[:0], weights[:0])]
    for fold in range(_FOLDS):
        strange = class_folds == fold
        # A lone class cannot be held out.
        strange &= (~strange & (labels != NO_CLASS)).any()
        held = (folds == fold) & (weights > 0)
        if held.any() and (labels[shown := ~held & ~strange] != NO_CLASS).any():
            classes, signs, _ = _Regression(vectors[shown], labels[shown]).rank(vectors[held])
            parts.append((signs, classes[:, 0] == labels[held], np.where(strange, -2, labels)[held], weights[held]))
        if sum(len(part[1]) for part in parts) >= _ENOUGH_HELD_OUT:
            break
    signs, right, truth, stands_for = map(np.concatenate, zip(*parts, strict=True))
    if (strangers := truth == -2).any() and not strangers.all():
        stands_for[strangers] *= _STRANGERS * stands_for[~strangers].sum() / stands_for[strangers].sum()
    return signs, right, truth, stands_for


def _logistic(signs: NDArray[np.float32], right: Mask, weights: Scores) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    # One slope for both signs, so that being far from every example always counts against a vector.
    model = LogisticRegression(C=100).fit(signs.sum(axis=1, keepdims=True), right, weights / weights.mean())
    return max(float(model.coef_[0, 0]), 0.1), float(model.intercept_[0])


def _unrelated(vectors: Vectors, labels: Labels) -> tuple[Vectors, float]:
    """A sample of the examples, and a low cosine between those of different classes."""
    some = np.arange(len(labels))[:: 1 + len(labels) // 1000]
    cosines = (vectors[some] @ vectors[some].T)[labels[some, None] != labels[some]]
    return vectors[some], float(np.clip(np.quantile(cosines, 0.25), 0, 0.9)) if len(cosines) else 0.0
