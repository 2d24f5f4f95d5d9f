"""Cross-validation in which everything is learned inside the training fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from shapestudio.errors import ShapeStudioError, SpecimenError, listed
from shapestudio.parallel import in_threads
from shapestudio.progress import steps
from shapestudio.shape.preshapes import Array, as_shapes, fingerprints, unit_shapes
from shapestudio.stats.classifiers.base import ShapeClassifier
from shapestudio.stats.classifiers.fragments import EXACT_LIMIT, ContourFragments
from shapestudio.stats.folds import (
    classes_and_units,
    require_two,
    rows_by,
    stratified_folds,
    units_by_class,
)


@dataclass(frozen=True, eq=False)
class Validation:
    """How a classifier did on specimens that it had not seen."""

    classes: Array
    #: The held-out prediction for each specimen.
    predicted: Array
    #: Counts, with true classes as rows and predicted ones as columns.
    confusion: Array
    #: A 95% Wilson interval for the accuracy, widened where errors cluster in groups.
    interval: tuple[float, float]
    folds: int
    #: Summed over the folds.
    training_seconds: float
    test_seconds: float

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def recall(self) -> Array:
        """For each class, the share of its specimens that were recognised."""
        return np.diag(self.confusion) / self.confusion.sum(axis=1)

    @property
    def balanced_accuracy(self) -> float:
        return float(self.recall.mean())

    @property
    def chance(self) -> float:
        """The accuracy of always naming the largest class."""
        return float(self.confusion.sum(axis=1).max() / self.confusion.sum())


def cross_validate(
    classifier: Any,
    shapes: ArrayLike,
    labels: ArrayLike,
    groups: ArrayLike | None = None,
    folds: int | None = None,
    seed: int = 0,
) -> Validation:
    """Test a classifier on ``(n, k, 2)`` shapes, refitting a copy of it for each fold.

    ``folds=None`` leaves out one group at a time, or one specimen where there are no groups.
    A number gives that many stratified folds, each group whole in one of them.
    """
    points = as_shapes(shapes)
    classes, codes, units = classes_and_units(labels, groups, len(points))
    require_two(classes, units_by_class(codes, units), "specimen" if groups is None else "group")
    if folds is None:
        tests = rows_by(units)
    elif isinstance(folds, int | np.integer) and folds >= 2:
        tests = stratified_folds(codes, units, fingerprints(unit_shapes(points)), folds, seed)
    else:
        raise ShapeStudioError(f"Cross-validation needs 2 folds or more, not {folds!r}.")
    closed_form = (
        type(classifier) is ContourFragments
        and classifier.priors == "equal"
        and len(points) <= EXACT_LIMIT
    )
    if closed_form:
        results = _by_closed_form(clone(classifier), points, codes, tests)
    else:
        results = _by_refitting(classifier, points, classes, codes, units, tests)
    guesses = np.empty_like(codes)
    seconds = np.zeros(2)
    for rows, found, spent in steps(results, len(tests)):
        guesses[rows] = found
        seconds += spent
    confusion = np.zeros((len(classes),) * 2, dtype=int)
    np.add.at(confusion, (codes, guesses), 1)
    interval = _interval(guesses == codes, units)
    return Validation(classes, classes[guesses], confusion, interval, len(tests), *seconds.tolist())


_Fold = tuple[Array, Array, tuple[float, float]]


def _by_refitting(
    classifier: Any, shapes: Array, classes: Array, codes: Array, units: Array, tests: list[Array]
) -> Iterator[_Fold]:
    def run(test: Array) -> _Fold:
        train = np.delete(np.arange(len(codes)), test)
        if len(present := np.unique(codes[train])) < 2:
            raise ShapeStudioError(
                f"A fold would train on {listed(list(classes[present]))} alone. Use more folds."
            )
        model, began = clone(classifier), perf_counter()
        if isinstance(model, ShapeClassifier):
            try:
                model.fit_fold(shapes[train], codes[train], units[train])
            except SpecimenError as error:
                raise SpecimenError(train[error.rows], error.problem) from None
            trained = perf_counter()
            found = model.classes_[model.predict_proba(shapes[test], any_hand=True).argmax(axis=1)]
        else:
            grouping = {"groups": units[train]} if has_fit_parameter(model, "groups") else {}
            model.fit(shapes[train], classes[codes[train]], **grouping)
            trained = perf_counter()
            found = np.searchsorted(classes, model.predict(shapes[test]))
        return test, found, (trained - began, perf_counter() - trained)

    # Small fits are mostly Python, which threads only slow down. Huge ones would double the memory.
    threaded = shapes[..., 0].size > 5_000 and len(shapes) <= EXACT_LIMIT
    return in_threads(run, tests) if threaded else map(run, tests)


def _by_closed_form(
    classifier: ContourFragments, shapes: Array, codes: Array, tests: list[Array]
) -> Iterator[_Fold]:
    began, first = perf_counter(), True
    for rows, scores in classifier.fold_scores(shapes, codes, tests):
        spent = perf_counter() - began
        yield rows, scores.argmax(axis=1), (spent, 0.0) if first else (0.0, spent)
        began, first = perf_counter(), False


def _interval(right: Array, units: Array) -> tuple[float, float]:
    share, count = right.mean(), float(len(right))
    if 0 < share < 1:
        # Errors within a group go together, so the groups set how much evidence there is.
        variance = np.sum(np.bincount(units, right - share) ** 2) / count**2
        count = min(count, share * (1 - share) / max(variance, 1e-12))
    else:
        count = float(len(np.unique(units)))
    z2 = 1.96**2 / count
    half = np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low, high = (share + z2 / 2 + np.array([-half, half])) / (1 + z2)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))
