"""What every classifier does: check input, match start points, calibrate, and notice strangers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from shapestudio.errors import ShapeStudioError, SpecimenError, one_of
from shapestudio.progress import checkpoint
from shapestudio.shape.outlines import is_closed, match_starts, start_reference, thinned
from shapestudio.shape.preshapes import (
    Array,
    as_shapes,
    centred,
    fingerprints,
    mean_shape,
    mirrored_against,
    normalised,
    spread_out,
    squared,
    to_complex,
    unit_shapes,
)
from shapestudio.stats.calibration import best_candidate, calibrate, calibrated
from shapestudio.stats.folds import classes_and_units, require_two, stratified_folds, units_by_class

#: At most this many training specimens are held out to tune settings, or kept to judge novelty.
SAMPLE = 2000

MIRRORED = (
    "the shape fits the model clearly better when mirrored. Mirror the specimen, or check which "
    "way y points in its file."
)


class NotFitted(ShapeStudioError, NotFittedError):
    """The classifier was used before `fit`."""


@dataclass(frozen=True, eq=False)
class Training:
    """Training rows, in an order that does not depend on the order in which they came."""

    #: What the classifier's `_describe` made of each shape.
    rows: Array
    codes: Array
    #: Rows of one unit are held out together.
    units: Array
    classes: int

    def sample(self, most: int = SAMPLE) -> Array:
        """At most about this many rows, with every class among them."""
        if len(self.codes) <= most:
            return np.arange(len(self.codes))
        each = max(2, most // self.classes)
        members = (np.flatnonzero(self.codes == code) for code in range(self.classes))
        return np.sort(np.concatenate([rows[spread_out(rows, each)] for rows in members]))

    def folds(self, count: int = 5) -> Iterator[tuple[Array, Array]]:
        """Inner (training rows, test rows). No class is ever left with nothing to train on."""
        everything = np.arange(len(self.codes))
        tested = np.isin(everything, self.sample())
        for held in stratified_folds(self.codes, self.units, everything, count):
            checkpoint()
            left = np.bincount(np.delete(self.codes, held), minlength=self.classes)
            held = held[left[self.codes[held]] > 0]
            if tested[held].any():
                yield np.delete(everything, held), held[tested[held]]

    def tune(
        self, scores_of: Callable[[Array, Array], Array], folds: int = 5
    ) -> tuple[int, "HeldOut"]:
        """Pick the best of the candidates that ``scores_of(training, test)`` scores on axis 0."""
        splits = list(self.folds(folds))
        rows = np.concatenate([test for _, test in splits])
        scores = np.concatenate([scores_of(*split) for split in splits], axis=1)
        best = best_candidate(scores, self.codes[rows])
        return best, HeldOut(rows, scores[best])


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Scores ``(len(rows), classes)`` of training rows, each from a fit that did not see it."""

    rows: Array
    scores: Array


class ShapeClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier on ``(n, k, 2)`` coordinates.

    A subclass gives `_learn` and `_scores`. Everything from `_unit` to `probabilities` may use
    only the array operations that `shapestudio.files.onnx_graph` can record. Fitted values end in
    ``_`` and are arrays, numbers or text, which is what a model file stores.
    """

    title: ClassVar[str]
    #: How many shapes are scored at once.
    batch: ClassVar[int] = 2048
    #: How much fine detail counts when the start points of outlines are matched.
    start_detail: ClassVar[float] = 0.0

    def __init__(self, closed: bool | None = None, priors: str = "equal") -> None:
        self.closed = closed
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from shapes and labels. Inner folds keep each of the ``groups`` whole."""
        shapes = as_shapes(X)
        classes, codes, units = classes_and_units(y, groups, len(shapes))
        require_two(classes, np.bincount(codes), "specimen")
        return self.fit_fold(shapes, classes[codes], units)

    def fit_fold(self, shapes: Array, labels: Array, groups: Array) -> Self:
        """`fit` on part of a checked set, where a class may be down to one specimen."""
        classes, codes, units = classes_and_units(labels, groups, len(shapes))
        counts = np.bincount(codes)
        if counts.max() < 2:
            raise ShapeStudioError("Each fold would train on one specimen a class. Add specimens.")
        one_of(self.priors, ("equal", "data"), "priors")
        # A class that is one group could never be tested, so its specimens are held out singly.
        alone = (units_by_class(codes, units) < 2)[codes]
        units = np.where(alone, len(units) + np.arange(len(units)), units)
        self._settle(shapes)
        order = np.argsort(fingerprints(unit_shapes(shapes)), kind="stable")
        rows = self._described(shapes[order])
        training = Training(rows, codes[order], units[order], len(classes))
        kept = self._exemplars(training)
        self.exemplar_rows_ = order[kept]
        self.exemplars_ = rows[kept]
        held = self._learn(training)
        truth = training.codes[held.rows]
        margin, sharpness, _ = calibrate(held.scores[None], truth)
        self.margin_, self.sharpness_ = float(margin[0]), float(sharpness[0])
        self.priors_ = counts / len(codes) if self.priors == "data" else np.ones(len(classes))
        #: For each training specimen, 1 or 0 as it was classed when held out; −1 if it was not.
        self.held_out_ = np.full(len(codes), -1, dtype=np.int8)
        self.held_out_[order[held.rows]] = held.scores.argmax(axis=1) == truth
        self.reach_ = self._reach(training, kept)
        self.classes_ = classes
        return self

    def _settle(self, shapes: Array) -> None:
        """Learn the mean, and whether and how start points are matched."""
        self.closed_ = is_closed(shapes, self.closed)
        self.inputs_, self.points_ = shapes.shape[1], self._kept_points(shapes)
        z = self._thinned(to_complex(shapes))
        if self.closed_:
            self.reference_ = start_reference(z, self.start_detail)
            z = match_starts(z, self.reference_)
        self.mean_ = mean_shape(z)
        # Outlines are rewound, and a set with mirrored members has no one handedness.
        self.handed_ = bool(not self.closed_ and mirrored_against(z, self.mean_).mean() < 0.02)

    def _kept_points(self, shapes: Array) -> int:
        """Outlines much finer than the paper's 100 points are compared at 100."""
        return 100 if self.closed_ and shapes.shape[1] > 200 else shapes.shape[1]

    def _thinned(self, z: Array) -> Array:
        return normalised(centred(z if self.points_ == self.inputs_ else thinned(z, self.points_)))

    def _unit(self, z: Array) -> Array:
        z = self._thinned(z)
        return match_starts(z, self.reference_) if self.closed_ else z

    def _describe(self, z: Array) -> Array:
        """What is learned from and scored, given complex coordinates ``(n, k)``."""
        return self._unit(z)

    def _described(self, shapes: Array) -> Array:
        return self._describe(to_complex(shapes))

    def _learn(self, training: Training) -> HeldOut:
        raise NotImplementedError

    def _scores(self, rows: Array) -> Array:
        """``(n, classes)``, higher for the likelier class."""
        raise NotImplementedError

    def _distances(self, rows: Array, others: Array) -> Array:
        """Distances between described shapes, in the sense that this classifier compares them."""
        return np.sqrt(np.maximum(1 - squared(rows @ others.conj().T), 0))

    def _exemplars(self, training: Training) -> Array:
        """The training rows that the model keeps."""
        return training.sample()

    def _reach(self, training: Training, kept: Array) -> float:
        """A distance to the nearest exemplar that a newcomer of a known class seldom passes."""
        probes = training.sample(200)
        apart = self._distances(training.rows[probes], self.exemplars_)
        apart[training.units[probes, None] == training.units[kept]] = np.inf
        nearest = apart.min(axis=1)
        return float(max(1.5 * np.quantile(nearest, 0.95), 2 * np.median(nearest), 1e-6))

    def _require_training(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFitted(f"This {type(self).__name__} is not trained yet. Call fit first.")

    def _checked(self, X: ArrayLike) -> Array:
        self._require_training()
        shapes = as_shapes(X)
        if shapes.shape[1] != self.inputs_:
            raise ShapeStudioError(
                f"The model was trained on {self.inputs_} points a specimen, but these have "
                f"{shapes.shape[1]}. Use specimens digitized with the same landmarks."
            )
        return shapes

    def _batched(self, X: ArrayLike, work: Callable[[Array], Array]) -> Array:
        shapes = self._checked(X)
        parts = (shapes[at : at + self.batch] for at in range(0, len(shapes), self.batch))
        return np.concatenate([work(self._described(part)) for part in parts])

    def _calibrated(self, rows: Array) -> Array:
        return calibrated(self._scores(rows), self.margin_, self.sharpness_, self.priors_)

    def probabilities(self, z: Array) -> Array:
        """The whole model, unchecked: complex coordinates ``(n, k)`` to ``(n, classes)``."""
        return self._calibrated(self._describe(z))

    def mirrored(self, X: ArrayLike) -> Array:
        """Mark the shapes that have the other handedness than the training shapes."""
        z = unit_shapes(self._checked(X))
        return mirrored_against(z, self.mean_) if self.handed_ else np.zeros(len(z), dtype=bool)

    def predict_proba(self, X: ArrayLike, any_hand: bool = False) -> Array:
        """Calibrated probabilities. Mirrored shapes are refused unless ``any_hand``."""
        if not any_hand and (mirrored := self.mirrored(X)).any():
            raise SpecimenError(np.flatnonzero(mirrored), MIRRORED)
        return self._batched(X, self._calibrated)

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each shape. See `unlike` for shapes that fit no class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _strange(self, rows: Array) -> Array:
        return self._distances(rows, self.exemplars_).min(axis=1) > self.reach_

    def unlike(self, X: ArrayLike) -> Array:
        """Mark the shapes that are unlike every class."""
        return self._batched(X, self._strange)

    def nearest(self, X: ArrayLike, count: int = 5) -> Array:
        """For each shape, the rows of the training specimens that are most like it."""

        def work(rows: Array) -> Array:
            return np.argsort(self._distances(rows, self.exemplars_), axis=1)[:, :count]

        return self.exemplar_rows_[self._batched(X, work)]

    def settings(self) -> str:
        """What was chosen in training, in a few words."""
        return ""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def candidates(value: float | None, grid: ArrayLike, name: str) -> Array:
    """The values to try for a positive setting: the one given, or else a whole grid."""
    if value is None:
        return np.asarray(grid)
    if not (isinstance(value, int | float | np.number) and 0 < value < np.inf):
        raise ShapeStudioError(f"{name} must be a positive number, or None to have it chosen.")
    return np.array([value])
