"""Splitting specimens into folds that keep groups whole and ignore the order of the input."""

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, SpecimenError, listed
from shapestudio.shape.preshapes import Array


def encoded(values: ArrayLike, count: int, what: str) -> tuple[Array, Array]:
    """The distinct values of a column, and each row's index among them."""
    column = np.asarray(values)
    if column.shape not in ((count,), (count, 1)):
        raise ShapeStudioError(f"There are {count} specimens but {column.size} {what}.")
    column = column.ravel()
    blank = [value is None or value != value for value in column.tolist()]
    if any(blank):
        raise SpecimenError(np.flatnonzero(blank), f"these {what} are missing.")
    try:
        return np.unique(column, return_inverse=True)
    except TypeError:
        raise ShapeStudioError(f"The {what} mix text and numbers. Use one kind.") from None


def classes_and_units(
    labels: ArrayLike, groups: ArrayLike | None, count: int
) -> tuple[Array, Array, Array]:
    """The classes, each row's class index, and the unit that each row is held out with."""
    classes, codes = encoded(labels, count, "labels")
    if len(classes) < 2:
        raise ShapeStudioError(
            f"Every specimen is in one class, {classes[0]}. A classifier needs two or more."
        )
    units = np.arange(count) if groups is None else encoded(groups, count, "groups")[1]
    return classes, codes, units


def units_by_class(codes: Array, units: Array) -> Array:
    """How many different units each class has."""
    pairs = np.unique(codes * (units.max() + 1) + units)
    return np.bincount(pairs // (units.max() + 1))


def require_two(classes: Array, counts: Array, unit: str) -> None:
    """Refuse classes with only one of something."""
    if (counts < 2).any():
        raise ShapeStudioError(
            f"The class {listed(list(classes[counts < 2]))} has only one {unit}. "
            "Add another, or leave the class out."
        )


def stratified_folds(
    codes: Array, units: Array, keys: Array, count: int, seed: int = 0
) -> list[Array]:
    """The rows of each fold. Units are shuffled, sorted by class, and dealt out in turn.

    The shuffle starts from the order of ``keys``, a number that each shape has in any pose.
    """
    units = np.unique(units, return_inverse=True)[1]
    sizes = np.bincount(units)
    order = np.argsort(np.bincount(units, keys) / sizes, kind="stable")
    order = np.random.default_rng(seed).permutation(order)
    # A unit that spans classes is dealt with the rarest of them.
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    strata = np.full(len(sizes), rarity.max())
    np.minimum.at(strata, units, rarity)
    order = order[np.argsort(strata[order], kind="stable")]
    count = min(count, len(sizes))
    fold_of = np.empty(len(sizes), dtype=int)
    fold_of[order] = np.arange(len(sizes)) % count
    return rows_by(fold_of[units])


def rows_by(values: Array) -> list[Array]:
    """The rows that share each value, in the order of the values."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1)
