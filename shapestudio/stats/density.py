"""The adjusted Pelletier density estimator, written once for every space."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, one_of
from shapestudio.parallel import blocks, in_threads
from shapestudio.shape.outlines import is_closed, match_starts, start_reference
from shapestudio.shape.preshapes import Array, as_shapes, spread_out, unit_shapes
from shapestudio.shape.projective import check_affine, check_frame, default_frame
from shapestudio.stats.kernels import (
    FLOOR,
    check_kernel,
    check_radii,
    log_heights,
    log_profile,
    log_sum,
    powers,
)
from shapestudio.stats.spaces import (
    SHAPE_SPACES,
    SPACES,
    Manifold,
    as_directions,
    embedded,
    manifold,
)
from shapestudio.stats.sphere_sums import exact_sums


def settled_frame(space: str, shapes: Array, frame: Sequence[int] | None) -> Array:
    """Check that shapes have a place in a space, and give the frame if it is projective."""
    if space == "affine":
        check_affine(unit_shapes(shapes))
    if space != "projective":
        return np.zeros(0, dtype=int)
    frame = default_frame(shapes) if frame is None else frame
    check_frame(shapes, frame)
    return np.array(frame)


class KernelDensity:
    """A density on a manifold: f(p) = n⁻¹ Σ θᵢ(p)⁻¹ r⁻ᵈ K(ρ(p, xᵢ)/r).

    The spaces "sphere" and "axes" take ``(n, 3)`` or, as a product, ``(n, q, 3)``. The spaces
    "similarity", "affine" and "projective" take shapes. ``radius`` is a number, one for each
    factor, or None to have it cross-validated. ``kernel`` is "auto", a name in
    `shapestudio.stats.kernels.POWERS`, or the power p of (1 − t²)ᵖ.
    """

    def __init__(
        self,
        space: str,
        radius: float | Sequence[float] | None = None,
        kernel: str | float = "auto",
        closed: bool | None = None,
        frame: Sequence[int] | None = None,
    ) -> None:
        self.space = space
        self.radius = radius
        self.kernel = kernel
        self.closed = closed
        self.frame = frame

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        one_of(self.space, SPACES, "The space")
        if self.space in SHAPE_SPACES:
            shapes = as_shapes(X)
            self.frame_ = settled_frame(self.space, shapes, self.frame)
            closed = is_closed(shapes, self.closed)
            self.reference_ = start_reference(unit_shapes(shapes)) if closed else None
            self.points_ = shapes.shape[1]
        self.data_ = self._embedded(X)
        space = self._manifold
        check_kernel(self.kernel, space)
        if self.radius is None:
            self.radii_ = cross_validated_radii(space, self.data_, self.kernel)
        else:
            self.radii_ = check_radii(self.radius, self.data_.shape[1], space)
        self.radius_ = float(self.radii_[0]) if len(self.radii_) == 1 else self.radii_
        self.powers_ = powers(self.kernel, space, self.radii_)
        return self

    @property
    def _manifold(self) -> Manifold:
        return manifold(self.space, self.data_.shape[2])

    def _embedded(self, X: ArrayLike) -> Array:
        if self.space not in SHAPE_SPACES:
            return as_directions(X)
        shapes = as_shapes(X)
        if shapes.shape[1] != self.points_:
            raise ShapeStudioError(
                f"The density is of {self.points_} points, but these have {shapes.shape[1]}."
            )
        settled_frame(self.space, shapes, self.frame_.tolist())
        z = unit_shapes(shapes)
        z = z if self.reference_ is None else match_starts(z, self.reference_)
        return embedded(self.space, z, self.frame_.tolist())

    @property
    def log_height(self) -> float:
        """log of one kernel at its centre."""
        cap = self.kernel == "cap"
        return float(log_heights(self._manifold, self.radii_, self.powers_, cap).sum())

    def score_samples(self, X: ArrayLike) -> Array:
        """The log density at each row. It is −∞ beyond the radius of every specimen."""
        if not hasattr(self, "powers_"):
            raise ShapeStudioError("This KernelDensity has no data yet. Call fit first.")
        points = self._embedded(X)
        if points.shape[1] != self.data_.shape[1]:
            raise ShapeStudioError(
                f"The density has {self.data_.shape[1]} factors, but these have {points.shape[1]}."
            )
        if self.space in ("sphere", "axes") and points.shape[1] == 1 and self.powers_[0] < 10:
            data = self.data_[:, 0]
            data = np.concatenate([data, -data]) if self.space == "axes" else data
            corrected = self.kernel != "cap"
            sums = exact_sums(points[:, 0], data, self.radii_[0], self.powers_[0], corrected)
            with np.errstate(divide="ignore"):
                return np.log(sums / len(self.data_)) + self.log_height
        return self._log_sums(points, False) - np.log(len(self.data_))

    def leave_one_out(self) -> Array:
        """Each fitted specimen's log density under the others: low for an unusual one."""
        return self._log_sums(self.data_, True) - np.log(max(len(self.data_) - 1, 1))

    def _log_sums(self, points: Array, skip_own: bool) -> Array:
        space = self._manifold

        def work(rows: slice) -> Array:
            rho, log_volume = space.geometry(points[rows], self.data_)
            correction = 0.0 if self.kernel == "cap" else log_volume
            terms = log_profile(rho, correction, self.radii_, self.powers_)
            if skip_own:
                np.fill_diagonal(terms[:, rows], FLOOR)
            return log_sum(terms)[:, 0]

        parts = blocks(len(points), self.data_[..., 0].size)
        sums = np.concatenate(list(in_threads(work, parts)))
        return np.where(sums > FLOOR / 2, sums + self.log_height, -np.inf)


def cross_validated_radii(space: Manifold, data: Array, kernel: str | float) -> Array:
    """Radii by leave-one-out likelihood: for each factor alone, then scaled together."""
    count, factors, _ = data.shape
    if count < 2:
        raise ShapeStudioError("Choosing a radius needs at least 2 specimens. Give a radius.")
    # No rotation or change of sign or phase alters this key, nor does the order of the data.
    rows = data.transpose(1, 0, 2)
    keys = np.sum((rows.conj() @ (rows.conj().transpose(0, 2, 1) @ rows).real * rows).real, (0, 2))
    sample = data[spread_out(keys, max(200, 1000 // factors))]
    probes = sample[spread_out(np.arange(len(sample)), 250)]
    rho, log_volume = space.geometry(probes, sample)
    radii = np.ones(factors)
    if factors > 1:
        for j in range(factors):
            radii[j] = _best_scale(space, rho[[j]], log_volume[[j]], np.ones(1), kernel)
    radii *= _best_scale(space, rho, log_volume, radii, kernel)
    if space.dimension * factors <= 4:
        # The best radius shrinks as n^(−1/(d + 4)), which matters only where d is small.
        radii *= (len(sample) / count) ** (1 / (space.dimension * factors + 4))
    return np.minimum(radii, space.limit)


def _best_scale(
    space: Manifold, rho: Array, log_volume: Array, radii: Array, kernel: str | float
) -> float:
    # A specimen's copies count as itself, or they would pull the radius to zero.
    rho = np.where((rho < 1e-6).all(axis=0), 1e3, rho)
    needed = (rho / radii[:, None, None]).max(axis=0).min(axis=1)
    most = space.limit / radii.min()
    # One isolated point would drag the radius out to reach it, so such points get no say.
    counted = needed <= min(2 * np.quantile(needed, 0.9, method="lower"), most)
    if not counted.any():
        return most if needed.min() < 100 / radii.max() else 0.01
    rho, log_volume = rho[:, counted], log_volume[:, counted]
    cap = kernel == "cap"

    def likelihoods(scales: Array) -> Iterator[float]:
        for scale in scales:
            tried = np.minimum(radii * scale, space.limit)
            power = powers(kernel, space, tried)
            terms = log_profile(rho, 0.0 if cap else log_volume, tried, power)
            yield log_sum(terms).mean() + log_heights(space, tried, power, cap).sum()

    # The margin leaves room for new specimens, which are often a little farther out.
    least = needed[counted].max() * 1.15
    scales = np.minimum(least * 1.25 ** np.arange(12), most)
    return float(scales[np.argmax(np.round(list(likelihoods(scales)), 7))])
