"""Classifiers that hand the work to another one."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from shapestudio.shape.preshapes import (
    Array,
    centred,
    centroid_sizes,
    rotated_onto,
    squared,
    to_complex,
    to_points,
)
from shapestudio.stats.classifiers.base import ShapeClassifier
from shapestudio.stats.covariation import check_sizes


class Wrapper(ShapeClassifier):
    """Passes shapes through `_prepare` to the fitted classifier `chosen_`."""

    chosen_: ShapeClassifier

    def _prepare(self, z: Array) -> Array:
        return z

    def _passed(self, X: ArrayLike) -> ArrayLike:
        self._require_training()
        return X

    def probabilities(self, z: Array) -> Array:
        return self.chosen_.probabilities(self._prepare(z))

    def predict_proba(self, X: ArrayLike, any_hand: bool = False) -> Array:
        shapes = self._passed(X)
        return self.chosen_.predict_proba(shapes, any_hand)

    def mirrored(self, X: ArrayLike) -> Array:
        shapes = self._passed(X)
        return self.chosen_.mirrored(shapes)

    def unlike(self, X: ArrayLike) -> Array:
        shapes = self._passed(X)
        return self.chosen_.unlike(shapes)

    def nearest(self, X: ArrayLike, count: int = 5) -> Array:
        shapes = self._passed(X)
        return self.chosen_.nearest(shapes, count)


class SizeCorrected(Wrapper):
    """Takes the trend of shape with log size out first. Coordinates must be in one real unit."""

    title = "Size-corrected"

    def __init__(self, classifier: Any = None, closed: bool | None = None) -> None:
        self.classifier = classifier
        self.closed = closed

    def fit_fold(self, shapes: Array, labels: Array, groups: Array) -> Self:
        self._settle(shapes)
        x = np.log(centroid_sizes(shapes))
        check_sizes(x)
        self.centre_ = float(x.mean())
        x -= self.centre_
        self.slope_ = x @ rotated_onto(self._unit(to_complex(shapes)), self.mean_) / (x @ x)
        corrected = to_points(self._prepare(to_complex(shapes)))
        self.chosen_ = clone(self.classifier).fit_fold(corrected, labels, groups)
        self.classes_ = self.chosen_.classes_
        return self

    def _kept_points(self, shapes: Array) -> int:
        return shapes.shape[1]

    def _prepare(self, z: Array) -> Array:
        log_size = np.log(np.sum(squared(centred(z)), axis=1, keepdims=True)) / 2
        return rotated_onto(self._unit(z), self.mean_) - (log_size - self.centre_) * self.slope_

    def _passed(self, X: ArrayLike) -> ArrayLike:
        return to_points(self._prepare(to_complex(self._checked(X))))

    def settings(self) -> str:
        return f"size-corrected; {self.chosen_.settings()}"


def innermost(classifier: ShapeClassifier) -> ShapeClassifier:
    """The fitted classifier that does the deciding."""
    return innermost(classifier.chosen_) if isinstance(classifier, Wrapper) else classifier
