"""Spheres on which shapes can be drawn. On each, every point stands for a shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.eigenshapes import Eigenshapes, eigenshapes
from shapestudio.shape.preshapes import Array, normalised, squared, to_points
from shapestudio.shape.procrustes import align
from shapestudio.shape.projective import point_at, projective_coordinates


@dataclass(frozen=True, eq=False)
class Sphere:
    """Specimens as unit vectors ``(n, 3)``, clear of the poles (z = ±1) and the seam (x < 0)."""

    points: Array
    #: "sphere", or "axes" where opposite points are the same.
    space: str
    #: The shape ``(k, 2)`` at a unit vector.
    shape_at: Callable[[Array], Array]


def to_angles(points: Array) -> Array:
    """Unit vectors as (φ, θ): longitude in (−π, π], and the angle from the north pole."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.stack([np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)], axis=-1)


def from_angles(phi: Array | float, theta: Array | float) -> Array:
    """The unit vectors ``(..., 3)`` at angles (φ, θ)."""
    parts = np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def _hopf(a: Array, b: Array) -> Array:
    """From ℂP¹ to the unit sphere, with (1, 0) at x = 1. Angles are twice the shape distance."""
    cross = 2 * a.conj() * b
    return normalised(np.stack([squared(a) - squared(b), cross.real, cross.imag], axis=-1))


def eigenshape_sphere(found: Eigenshapes, mode: int = 2) -> Sphere:
    """Shapes projected onto the span of v₁ and another mode, with v₁ on the equator."""
    if not 2 <= mode <= len(found.values):
        raise ShapeStudioError(f"There is no mode {mode}: these shapes have {len(found.values)}.")

    def shape_at(point: Array) -> Array:
        half = np.arccos(np.clip(point[0], -1, 1)) / 2
        step = np.sin(half) * np.exp(1j * np.arctan2(point[2], point[1]))
        return to_points(np.cos(half) * found.modes[0] + step * found.modes[mode - 1])

    return Sphere(_hopf(found.scores[:, 0], found.scores[:, mode - 1]), "sphere", shape_at)


def triangle_sphere(shapes: Array, corners: Sequence[int]) -> Sphere:
    """Kendall's sphere of the triangle on three landmarks, with their mean on the equator."""
    if len(corners) != 3 or len(set(corners)) != 3:
        raise ShapeStudioError("A triangle is 3 different landmarks.")
    return eigenshape_sphere(eigenshapes(shapes[:, list(corners)]))


def projective_spheres(shapes: Array, frame: Sequence[int], others: Sequence[int]) -> list[Sphere]:
    """One marginal for each of the other landmarks. Its shapes are the frame, then that point.

    The axes keep their own coordinates unless they lie near a pole or the seam. Then they are
    turned so that their mean is on the equator.
    """
    if not others or set(frame) & set(others):
        raise ShapeStudioError("Pick at least one landmark outside the frame of four.")
    order = [*frame, *(point for point in range(shapes.shape[1]) if point not in frame)]
    axes = projective_coordinates(shapes, frame)
    mean = align(shapes, closed=False).mean
    return [_marginal(axes[:, order.index(point) - 4], mean[list(frame)]) for point in others]


def _marginal(axes: Array, corners: Array) -> Sphere:
    phi, theta = to_angles(axes).T
    turn = np.eye(3)
    if np.sin(theta).min() < 0.3 or abs(phi).max() > 2.7:
        phi0, theta0 = to_angles(axes.mean(axis=0))
        east = np.array([-np.sin(phi0), np.cos(phi0), 0])
        turn = np.array([from_angles(phi0, theta0), east, from_angles(phi0, theta0 - np.pi / 2)])
    return Sphere(
        axes @ turn.T, "axes", lambda axis: np.vstack([corners, point_at(corners, axis @ turn)])
    )
