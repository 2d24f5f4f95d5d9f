"""Procrustes superimposition."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.parallel import blocks
from shapestudio.shape.outlines import is_closed, match_starts, start_reference
from shapestudio.shape.preshapes import (
    Array,
    as_shapes,
    centroid_sizes,
    mean_shape,
    rotated_onto,
    squared,
    to_complex,
    to_points,
    unit_shapes,
)
from shapestudio.shape.sliding import slide


@dataclass(frozen=True, eq=False)
class Alignment:
    """Shapes ``(n, k, 2)`` of size one, rotated onto their full Procrustes mean ``(k, 2)``."""

    shapes: Array
    mean: Array
    #: Centroid sizes, in the units of the input.
    sizes: Array
    #: Riemannian distances to the mean.
    distances: Array

    @property
    def tangent(self) -> Array:
        """Partial tangent coordinates at the mean, real ``(n, 2k)`` as x₁, y₁, x₂, …"""
        flat, mean = self.shapes.reshape(len(self.shapes), -1), self.mean.ravel()
        tangent = np.outer(flat @ mean, -mean)
        tangent += flat
        return tangent

    def shape_at(self, tangent: ArrayLike) -> Array:
        """The shapes ``(..., k, 2)`` that have these tangent coordinates."""
        vectors = np.asarray(tangent, dtype=float)
        height = np.sqrt(np.maximum(1 - np.sum(vectors**2, axis=-1), 0))
        return vectors.reshape(*vectors.shape[:-1], -1, 2) + height[..., None, None] * self.mean


def corresponding(shapes: Array, closed: bool | None) -> Array:
    """Unit shapes ``(n, k)`` that can be compared point by point."""
    z = unit_shapes(shapes)
    return match_starts(z, start_reference(z)) if is_closed(shapes, closed) else z


def align(
    shapes: ArrayLike,
    sliders: ArrayLike | None = None,
    closed: bool | None = None,
    *,
    slide_by: str = "bending",
    superimpose: bool = True,
) -> Alignment:
    """Take position, size and rotation out of ``(n, k, 2)`` shapes. Nothing is mirrored.

    ``sliders`` has a row (before, sliding, after) of point indices for each semilandmark, and
    ``slide_by`` is "bending" or "procrustes". ``superimpose=False`` only rotates after each slide.

    >>> align([[[0, 0], [1, 0], [0, 1]], [[5, 5], [5, 7], [3, 5]]]).distances.round(9)
    array([0., 0.])
    """
    points = as_shapes(shapes)
    # Sliders name points, so whoever gives them says that the points correspond.
    z = corresponding(points, closed if sliders is None else bool(closed))
    mean = mean_shape(z)
    z, parts = np.ascontiguousarray(z), blocks(len(z), points[0].size)
    for rows in parts:
        z[rows] = rotated_onto(z[rows], mean)
    if sliders is not None and np.size(sliders):
        z, mean = slide(z, mean, sliders, slide_by, superimpose)
    sizes, distances = np.empty((2, len(z)))
    for rows in parts:
        cosines = (z[rows] @ mean.conj()).real
        apart = (z[rows] - cosines[:, None] * mean).view(float)
        distances[rows] = np.arctan2(np.sqrt(np.einsum("ij,ij->i", apart, apart)), cosines)
        sizes[rows] = centroid_sizes(points[rows])
    return Alignment(to_points(z), to_points(mean), sizes, distances)


def aligned(shapes: ArrayLike | Alignment, closed: bool | None) -> Alignment:
    """Align shapes, unless they are an alignment already."""
    return shapes if isinstance(shapes, Alignment) else align(shapes, closed=closed)


def fitted_onto(shape: Array, target: Array) -> Array:
    """Move, scale and rotate one ``(k, 2)`` shape onto the points of a target that are not NaN."""
    z, goal = to_complex(shape), to_complex(target)
    known = np.isfinite(goal) & np.isfinite(z)
    z = z - z[known].mean()
    factor = np.vdot(z[known], goal[known]) / squared(z[known]).sum()
    return to_points(z * factor + goal[known].mean())
