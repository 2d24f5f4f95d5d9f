"""Projective and affine shape: what is left of a flat object whatever the camera's angle."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, SpecimenError, listed
from shapestudio.shape.preshapes import (
    TINY,
    Array,
    as_shapes,
    fingerprints,
    normalised,
    spread_out,
    squared,
    to_points,
    unit_shapes,
)

#: Three points are "nearly in line" if their triangle is lower than this share of its length.
FLATTEST = 0.01

_TRIPLES = np.array(list(combinations(range(4), 3)))


def _area(a: Array, b: Array, c: Array) -> Array:
    return ((b - a).conj() * (c - a)).imag


def _triangles(z: Array, frames: Array) -> tuple[Array, Array]:
    """Twice the area, and the squared longest side, of the four triangles of each frame."""
    a, b, c = np.moveaxis(z[:, frames[..., _TRIPLES]], -1, 0)
    return abs(_area(a, b, c)), np.max([squared(a - b), squared(b - c), squared(c - a)], axis=0)


def _enough_points(k: int) -> None:
    if k < 5:
        raise ShapeStudioError(
            f"Projective shape needs at least 5 landmarks, 4 of them as the frame; there are {k}."
        )


def propose_frame(shapes: ArrayLike) -> tuple[int, ...]:
    """The four points whose smallest triangle is the largest, on the least favourable shape."""
    z = unit_shapes(as_shapes(shapes))
    _enough_points(z.shape[1])
    z = z[spread_out(fingerprints(z), 40)]
    # Good frames lie far apart, so only well-spread points need to be tried.
    apart = abs(z[:, :, None] - z[:, None]).mean(axis=0)
    chosen = [int(apart.sum(axis=1).argmax())]
    while len(chosen) < min(16, z.shape[1]):
        nearest = apart[chosen].min(axis=0)
        nearest[chosen] = -1
        chosen.append(int(nearest.argmax()))
    frames = np.array(list(combinations(sorted(chosen), 4)))
    smallest = _triangles(z, frames)[0].min(axis=(0, 2))
    return tuple(int(point) for point in frames[smallest.argmax()])


def _flatness(z: Array, frame: Sequence[int]) -> Array:
    areas, lengths = _triangles(z, np.array(frame))
    return areas / (lengths + TINY)


def default_frame(shapes: Array) -> tuple[int, ...]:
    """The first four points if they make a sound frame, and the proposed ones if not.

    Keeping to a fixed frame where possible means that a change of view changes no result.
    """
    _enough_points(shapes.shape[1])
    flatness = _flatness(unit_shapes(shapes), range(4)).min(axis=1)
    sound = flatness.min() > 2 * FLATTEST and np.median(flatness) > 0.1
    return (0, 1, 2, 3) if sound else propose_frame(shapes)


def check_frame(shapes: Array, frame: Sequence[int]) -> None:
    """Refuse a frame that is not four points, or that has three nearly in line."""
    k = shapes.shape[1]
    _enough_points(k)
    if len(frame) != 4 or len(set(frame) & set(range(k))) != 4:
        raise ShapeStudioError(f"A frame is 4 different landmarks among the {k} that there are.")
    flat = _flatness(unit_shapes(shapes), frame) < FLATTEST
    if flat.any():
        worst = np.array(frame)[_TRIPLES[flat.sum(axis=0).argmax()]] + 1
        better = np.array(propose_frame(shapes)) + 1
        advice = f"Try landmarks {listed(list(better))}."
        raise SpecimenError(
            np.flatnonzero(flat.any(axis=1)),
            f"landmarks {listed(list(worst))} of the frame are nearly in line. "
            + (advice if set(better - 1) != set(frame) else "No other frame is better."),
        )


def frame_axes(z: Array, frame: Sequence[int]) -> Array:
    """Unit axes ``(n, k - 4, 3)`` of complex rows, by Cramer's rule and with no checks."""
    p1, p2, p3, p4 = (z[:, point : point + 1] for point in frame)
    others = np.take(z, np.setdiff1d(np.arange(z.shape[1]), frame), axis=1)
    ratios = [
        _area(others, a, b) / (_area(p4, a, b) + 1e-100) for a, b in ((p2, p3), (p3, p1), (p1, p2))
    ]
    return normalised(np.stack(ratios, axis=2))


def projective_coordinates(shapes: ArrayLike, frame: Sequence[int] | None = (0, 1, 2, 3)) -> Array:
    """The points outside a frame as unit axes ``(n, k - 4, 3)``, which no homography changes.

    ``frame=None`` uses `propose_frame`. Each axis has the sign nearest to its mean axis.
    """
    points = as_shapes(shapes)
    frame = propose_frame(points) if frame is None else frame
    check_frame(points, frame)
    axes = frame_axes(unit_shapes(points), frame)
    return axes * np.where(np.sum(axes * mean_axes(axes), axis=2, keepdims=True) < 0, -1, 1)


def mean_axes(axes: Array) -> Array:
    """The mean ``(q, 3)`` of axes ``(n, q, 3)``, with its largest coordinate positive."""
    means = np.linalg.eigh(axes.transpose(1, 2, 0) @ axes.transpose(1, 0, 2))[1][..., -1]
    return means * np.sign(np.take_along_axis(means, abs(means).argmax(1)[:, None], axis=1))


def point_at(frame_points: Array, axis: Array) -> Array:
    """The point ``(2,)`` that has this axis in the frame of four ``(4, 2)`` points."""
    homogeneous = np.column_stack([frame_points, np.ones(4)]).T
    point = homogeneous[:, :3] @ (np.linalg.solve(homogeneous[:, :3], homogeneous[:, 3]) * axis)
    return point[:2] / (point[2] + TINY)


def whitened(z: Array) -> Array:
    """Unit shapes stretched to equal spread in all directions: affine shape, up to rotation."""
    stretch = np.sum(z * z, axis=1, keepdims=True)
    roundness = np.sqrt(np.maximum(1 - squared(stretch), 0))
    return normalised(z - z.conj() * (stretch * (1 / (1 + roundness))))


def check_affine(z: Array) -> None:
    """Refuse unit shapes that have no affine shape."""
    if z.shape[1] < 4:
        raise ShapeStudioError(f"Affine shape needs at least 4 landmarks; there are {z.shape[1]}.")
    spreads = np.linalg.svd(to_points(z), compute_uv=False)
    if (flat := spreads[:, 1] < 1e-6).any():
        raise SpecimenError(np.flatnonzero(flat), "all points are in line: no affine shape.")
