"""Kernels (1 − t²)ᵖ on a manifold, with the volume correction of the adjusted estimator."""

from math import lgamma

import numpy as np

from shapestudio.errors import ShapeStudioError, one_of
from shapestudio.shape.preshapes import Array
from shapestudio.stats.spaces import Manifold

#: The powers p that have names. "cap" is flat too, but has no volume correction.
POWERS = {"uniform": 0.0, "cap": 0.0, "epanechnikov": 1.0, "biweight": 2.0, "triweight": 3.0}

#: Stands for log 0 where an infinity cannot be used.
FLOOR = -1e12


def check_kernel(kernel: str | float, space: Manifold) -> None:
    if isinstance(kernel, str):
        one_of(kernel, ["auto", *POWERS], "The kernel")
    elif not 0 <= kernel < np.inf:
        raise ShapeStudioError(f"A kernel's power must be 0 or more, not {kernel}.")
    if kernel == "cap" and space.dimension != 2:
        raise ShapeStudioError("The cap histogram is for spheres, axes and projective shape.")


def check_radii(radius: object, factors: int, space: Manifold) -> Array:
    """One radius for each factor, each within the limit of the space."""
    try:
        radii = np.broadcast_to(np.asarray(radius, dtype=float), factors).copy()
    except (TypeError, ValueError):
        raise ShapeStudioError(f"Give one radius, or one for each of {factors} factors.") from None
    if not ((radii > 0) & (radii <= space.limit * (1 + 1e-12))).all():
        name = "π" if space.limit > 2 else "π/2"
        raise ShapeStudioError(
            f"The radius must be above 0 and at most {name} ({space.limit:.4f}), the limit of "
            f"this space; not {radius}."
        )
    return radii


def powers(kernel: str | float, space: Manifold, radii: Array) -> Array:
    """The power for each radius. "auto" is twice the least for which K/θ falls, rounded up."""
    if kernel != "auto":
        return np.full(len(radii), POWERS[kernel] if isinstance(kernel, str) else kernel)
    t = np.linspace(0, 1, 65)[:-1]
    rho = radii[:, None] * t
    rises = [-np.diff(space.log_volume(*(rho * part for part in ray))) for ray in space.rays]
    return np.ceil(np.maximum(1, 2 * np.max(rises / -np.diff(np.log1p(-t * t)), axis=(0, 2))))


def log_heights(space: Manifold, radii: Array, power: Array, cap: bool) -> Array:
    """log of the kernel at its centre, for each factor."""
    if cap:
        area = np.pi * np.sin(radii / 2) ** 2 * 4
        # A triangle's shape space is a sphere of radius ½.
        halved = space.log_volume(*(np.array(part) for part in space.rays[0])) < -0.5
        return -np.log(np.pi * np.sin(radii) ** 2 if halved else area)
    half = space.dimension / 2
    ball = [half * np.log(np.pi) + lgamma(p + 1) - lgamma(p + 1 + half) for p in power]
    return -np.array(ball) - space.dimension * np.log(radii)


def log_profile(rho: Array, log_volume: Array | float, radii: Array, power: Array) -> Array:
    """log (1 − t²)ᵖ/θ, summed over the factors on axis 0. It is `FLOOR` or less outside."""
    room = 1 - (rho * (1 / radii[:, None, None])) ** 2
    inside = power[:, None, None] * np.log(np.maximum(room, 1e-300)) - log_volume
    return np.sum(np.where(room > 0, inside, FLOOR), axis=0)


def log_sum(terms: Array) -> Array:
    """log Σ exp along the last axis, which is kept."""
    top = np.max(terms, axis=-1, keepdims=True)
    # Terms this far behind add nothing, and exp is slow where it underflows.
    return top + np.log(np.sum(np.exp(np.maximum(terms - top, -60)), axis=-1, keepdims=True))
