"""The manifolds that densities live on. Each gives its distance, dimension and volume density.

Points are stored as ``(n, factors, width)``: a product space has several factors, each a copy of
one manifold, and any other space has one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, SpecimenError
from shapestudio.shape.preshapes import TINY, Array, normalised, squared
from shapestudio.shape.projective import frame_axes, whitened

SHAPE_SPACES = ("similarity", "affine", "projective")
SPACES = ("sphere", "axes", *SHAPE_SPACES)


@dataclass(frozen=True)
class Manifold:
    dimension: int
    #: The largest radius of a kernel.
    limit: float
    #: The principal angles between all pairs of ``(factors, n, width)`` points.
    angles: Callable[[Array, Array], Sequence[Array]]
    #: log θ, the volume density in the log chart, from those angles.
    log_volume: Callable[..., Array]
    #: The directions, among the angles, in which θ falls slowest and fastest.
    rays: Sequence[Sequence[float]] = ((1.0,),)

    def geometry(self, a: Array, b: Array) -> tuple[Array, Array]:
        """The distance ρ and log θ, each ``(factors, len(a), len(b))``."""
        angles = self._angles(a, b)
        return _length(angles), self.log_volume(*angles)

    def distances(self, a: Array, b: Array) -> Array:
        return _length(self._angles(a, b))

    def _angles(self, a: Array, b: Array) -> Sequence[Array]:
        return self.angles(np.transpose(a, (1, 0, 2)), np.transpose(b, (1, 2, 0)))


def _length(angles: Sequence[Array]) -> Array:
    return angles[0] if len(angles) == 1 else np.sqrt(angles[0] ** 2 + angles[1] ** 2)


def _arccos(cosines: Array) -> Array:
    return np.arccos(np.maximum(np.minimum(cosines, 1), -1))


def _log_sinc(t: Array) -> Array:
    t = abs(t) + 1e-20
    return np.log(abs(np.sin(t)) / t + TINY)


def _plane_angles(a: Array, b: Array) -> list[Array]:
    direct, reflected = abs(a @ b.conj()), abs(a @ b)
    return [_arccos(direct + reflected), _arccos(abs(direct - reflected))]


def manifold(space: str, width: int) -> Manifold:
    """One factor of a space whose points have this width."""
    if space == "sphere":
        return Manifold(2, np.pi, lambda a, b: [_arccos(a @ b)], _log_sinc)
    if space in ("axes", "projective"):
        return Manifold(2, np.pi / 2, lambda a, b: [_arccos(abs(a @ b))], _log_sinc)
    if space == "similarity":
        m = width - 2
        return Manifold(
            2 * m,
            np.pi / 2,
            lambda a, b: [_arccos(abs(a @ b.conj()))],
            lambda rho: (2 * m - 1) * _log_sinc(rho) + np.log(abs(np.cos(rho)) + TINY),
        )
    n = width - 1
    return Manifold(
        2 * (n - 2),
        np.pi / 2,
        _plane_angles,
        lambda a, b: (n - 4) * (_log_sinc(a) + _log_sinc(b)) + _log_sinc(a - b) + _log_sinc(a + b),
        ((0.0, 1.0), (0.5**0.5, 0.5**0.5)) if n > 3 else ((0.0, 1.0),),
    )


def embedded(space: str, z: Array, frame: Sequence[int]) -> Array:
    """Unit shapes as points of a shape space."""
    if space == "projective":
        return frame_axes(z, frame)
    return (whitened(z) if space == "affine" else z)[:, None]


def as_directions(vectors: ArrayLike) -> Array:
    """Check ``(n, 3)`` or ``(n, q, 3)`` vectors, and return them as unit ``(n, q, 3)``."""
    try:
        array = np.atleast_2d(np.asarray(vectors, dtype=float))
    except (TypeError, ValueError):
        raise ShapeStudioError("Directions must be an array of numbers.") from None
    if array.ndim > 3 or array.shape[-1] != 3 or array.size == 0:
        raise ShapeStudioError(f"Directions must be (n, 3) or (n, q, 3), not {array.shape}.")
    array = array.reshape(len(array), -1, 3)
    lengths = squared(array).sum(axis=2)
    if (bad := ~(np.isfinite(lengths) & (lengths > 0)).all(axis=1)).any():
        raise SpecimenError(np.flatnonzero(bad), "a zero or missing vector has no direction.")
    return normalised(array)
