"""Thin-plate splines: warps, their bending energy, and estimates of missing points."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, SpecimenError
from shapestudio.progress import steps
from shapestudio.shape.preshapes import (
    TINY,
    Array,
    as_shapes,
    mean_shape,
    squared,
    to_complex,
    to_points,
    unit_shapes,
)


def _basis(at: Array, knots: Array) -> Array:
    r2 = squared(at[:, None] - knots)
    return np.column_stack([r2 * np.log(r2 + TINY) / 2, np.ones(len(at)), at.real, at.imag])


def _solver(knots: Array, smoothing: float = 0.0) -> Array:
    """The ``(k + 3, k)`` matrix from values at the knots to the spline's coefficients."""
    k = len(knots)
    system = np.zeros((k + 3, k + 3))
    system[:k] = _basis(knots, knots)
    system[k:, :k] = system[:k, k:].T
    system[np.arange(k), np.arange(k)] += smoothing
    return np.linalg.pinv(system, hermitian=True, rtol=1e-13)[:, :k]


def bending_energy_matrix(z: Array) -> Array:
    """B ``(k, k)``, so that w* B w is the energy of bending the complex points z to w."""
    return _solver(z)[: len(z)]


def warp(source: Array, target: Array, points: Array, smoothing: float = 0.0) -> Array:
    """Carry ``(..., 2)`` points along with the spline that takes source to target ``(k, 2)``.

    Several targets ``(m, k, 2)`` give as many results.
    """
    knots = to_complex(source)
    centre, size = knots.mean(), knots.std()
    knots, at = (knots - centre) / size, (to_complex(points).ravel() - centre) / size
    moved = _basis(at, knots) @ (_solver(knots, smoothing) @ target)
    return moved.reshape(*target.shape[:-2], *points.shape)


def estimate_missing(shapes: ArrayLike) -> Array:
    """Fill in NaN points by bending the mean of the complete shapes onto each incomplete one."""
    points = as_shapes(shapes, missing=True).copy()
    known = np.isfinite(points.sum(axis=2))
    complete = known.all(axis=1)
    if not complete.any():
        raise ShapeStudioError("Estimating missing points needs at least one complete specimen.")
    if (sparse := known.sum(axis=1) < 3).any():
        raise SpecimenError(np.flatnonzero(sparse), "an estimate needs at least 3 placed points.")
    mean = to_points(mean_shape(unit_shapes(points[complete])))
    alike = defaultdict(list)
    for row in np.flatnonzero(~complete):
        alike[known[row].tobytes()].append(row)
    for rows in steps(alike.values(), len(alike)):
        has = known[rows[0]]
        points[np.ix_(rows, ~has)] = warp(mean[has], points[np.ix_(rows, has)], mean[~has])
    return points
