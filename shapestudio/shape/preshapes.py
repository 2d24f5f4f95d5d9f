"""Shapes as complex vectors, with position and size taken out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapestudio.errors import ShapeStudioError, SpecimenError

Array = NDArray[Any]

#: Added under square roots and logarithms whose argument can be exactly zero.
TINY = 1e-300


def as_shapes(shapes: ArrayLike, missing: bool = False) -> Array:
    """Check and return ``(n, k, 2)`` floats. One ``(k, 2)`` shape counts as n = 1."""
    try:
        array = np.asarray(shapes)
        if np.iscomplexobj(array):
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ShapeStudioError(
            "Shapes must be real numbers, with the same number of points for every specimen."
        ) from None
    if array.ndim == 3 and array.shape[2] == 3:
        raise ShapeStudioError("These points are 3D. ShapeStudio works on 2D shapes only.")
    if array.ndim not in (2, 3) or array.shape[-1] != 2:
        raise ShapeStudioError(
            f"Shapes must be an array (specimens, points, 2), but this one is {array.shape}."
        )
    array = array[None] if array.ndim == 2 else array
    if len(array) == 0:
        raise ShapeStudioError("There are no specimens.")
    if array.shape[1] < 3:
        raise ShapeStudioError(f"A shape needs at least 3 points, but these have {array.shape[1]}.")
    if not missing:
        if not np.isfinite(array).all():
            raise SpecimenError(
                np.flatnonzero(~np.isfinite(array).all(axis=(1, 2))),
                "some points are missing. Place or estimate them, or leave the specimen out.",
            )
        if (flat := collapsed(array)).any():
            raise SpecimenError(np.flatnonzero(flat), "all points coincide, so there is no shape.")
    return array


def collapsed(shapes: Array) -> Array:
    """Mark the shapes whose points all coincide."""
    points = to_complex(shapes)
    return (points == points[:, :1]).all(axis=1)


def to_complex(points: Array) -> Array:
    """Turn ``(..., 2)`` coordinates into x + iy."""
    return np.ascontiguousarray(points, dtype=float).view(complex)[..., 0]


def to_points(z: Array) -> Array:
    """Turn complex numbers into ``(..., 2)`` coordinates."""
    return np.ascontiguousarray(z, dtype=complex)[..., None].view(float)


def squared(z: Array) -> Array:
    """|z|², without the square root of `abs`."""
    return z.real * z.real + z.imag * z.imag


def normalised(z: Array) -> Array:
    """Scale each row to length one."""
    return z * (1 / np.sqrt(np.sum(squared(z), axis=-1, keepdims=True) + TINY))


def centred(z: Array) -> Array:
    """Move each row's centroid to the origin."""
    return z - np.mean(z, axis=-1, keepdims=True)


def unit_shapes(shapes: Array) -> Array:
    """Complex ``(n, k)``, centred and of size one: preshapes that can still be drawn."""
    z = centred(to_complex(shapes))
    z *= 1 / (_lengths(z)[..., None] + 1e-150)
    return z


def _lengths(z: Array) -> Array:
    """Each row's length, in one pass and with no copy."""
    return np.sqrt(np.einsum("...i,...i->...", z.view(float), z.view(float)))


def centroid_sizes(shapes: Array) -> Array:
    """The root of the summed squared distances from the centroid."""
    return _lengths(centred(to_complex(shapes)))


def rotated_onto(z: Array, target: Array) -> Array:
    """Rotate each row to fit one target as closely as it can."""
    product = z @ target.conj()[:, None] + 1e-150
    return z * (product.conj() * (1 / np.sqrt(squared(product))))


def helmert(z: Array) -> Array:
    """Multiply rows by the Helmert sub-matrix, ``(..., k)`` to ``(..., k - 1)``."""
    j = np.arange(1, z.shape[-1])
    return (j * z[..., 1:] - np.cumsum(z, axis=-1)[..., :-1]) / np.sqrt(j * (j + 1))


def preshapes(shapes: ArrayLike) -> Array:
    """Kendall's preshapes Hu/‖Hu‖, complex ``(n, k - 1)``.

    >>> abs(preshapes([[[0, 0], [2, 0], [1, 0]]])).round(6)
    array([[1., 0.]])
    """
    z = helmert(unit_shapes(as_shapes(shapes)))
    return z[0] if np.ndim(shapes) == 2 else z


def arc(a: Array, b: Array) -> Array:
    """The Riemannian distance between paired unit shapes, accurate near zero too."""
    product = np.sum(a * b.conj(), axis=-1, keepdims=True)
    return np.arctan2(np.sqrt(squared(a - product * b).sum(axis=-1)), abs(product[..., 0]))


def shape_distance(a: ArrayLike, b: ArrayLike, closed: bool | None = None) -> Any:
    """The Riemannian distance between shapes, in [0, π/2].

    Two ``(k, 2)`` shapes give a number. Stacks are compared pair by pair, or each with one shape.
    With ``closed=True`` the start points of the outlines are matched first.
    """
    from shapestudio.shape.outlines import is_closed, match_starts

    first, second = as_shapes(a), as_shapes(b)
    if first.shape[1] != second.shape[1]:
        raise ShapeStudioError(
            f"Shapes of {first.shape[1]} and {second.shape[1]} points cannot be compared."
        )
    if len(first) != len(second) and 1 not in (len(first), len(second)):
        raise ShapeStudioError(f"{len(first)} shapes cannot be paired with {len(second)}.")
    za, zb = np.broadcast_arrays(unit_shapes(first), unit_shapes(second))
    if is_closed(np.concatenate([first, second]), closed):
        za, zb = match_starts(za, zb), match_starts(zb, zb)
    distances = arc(za, zb)
    return float(distances[0]) if np.ndim(a) == np.ndim(b) == 2 else distances


def spectrum(rows: Array) -> tuple[Array, Array]:
    """The eigenvalues, largest first, and eigenvectors (as rows) of n⁻¹ Σ z z*.

    There are min(n, k) of them, and they are computed on the smaller side.
    """
    n, k = rows.shape
    if n < k:
        _, singular, vectors = np.linalg.svd(rows, full_matrices=False)
        return singular**2 / n, vectors
    if np.iscomplexobj(rows):
        # As one real symmetric product, this takes half the work and no copy.
        flat = to_points(rows).reshape(n, -1)
        (xx, xy), (yx, yy) = (flat.T @ flat).reshape(k, 2, k, 2).transpose(1, 3, 0, 2)
        products = xx + yy + 1j * (yx - xy)
    else:
        products = rows.T @ rows
    values, columns = np.linalg.eigh(products / n)
    return np.maximum(values[::-1], 0), columns.T[::-1]


def mean_shape(z: Array) -> Array:
    """The full Procrustes mean v₁ of unit shapes, turned to the pose that they mostly have."""
    mean = spectrum(z)[1][0]
    return mean * np.exp(1j * np.angle(np.sum(z @ mean.conj())))


def fingerprints(z: Array) -> Array:
    """A number for each unit shape that ignores its pose and start point.

    Sorting by it gives an order that does not depend on the order of the input.
    """
    return np.sum(squared(z) ** 2, axis=-1)


def spread_out(keys: Array, most: int) -> Array:
    """At most this many rows, evenly spread over the order of their keys."""
    order = np.argsort(keys, kind="stable")
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)]


def mirrored_against(z: Array, mean: Array) -> Array:
    """Mark the unit shapes that fit the mean clearly better when mirrored."""
    plain, mirrored = 1 - squared(z @ mean.conj()), 1 - squared(z @ mean)
    return (mirrored < plain / 4) & (plain > 1e-4)
