"""Classification by one kernel density for each class."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from shapestudio.errors import one_of
from shapestudio.parallel import blocks
from shapestudio.progress import checkpoint
from shapestudio.shape.preshapes import Array
from shapestudio.stats.calibration import best_candidate
from shapestudio.stats.classifiers.base import HeldOut, ShapeClassifier, Training
from shapestudio.stats.density import settled_frame
from shapestudio.stats.kernels import FLOOR, check_kernel, check_radii, log_profile, log_sum, powers
from shapestudio.stats.spaces import SHAPE_SPACES, Manifold, embedded, manifold

#: The "auto" kernel's power is tried at these multiples. The last is close to nearest neighbour.
SHARPNESS = 4.0 ** np.arange(6)


class DensityClassifier(ShapeClassifier):
    """A shape goes to the class whose density is highest there.

    ``space`` is "similarity", "affine" or "projective". With the last, a flat object is
    recognised from any angle. Beyond the radius of every training shape all densities are zero:
    `unlike` marks such a shape, and its probabilities are near even, leaning to the nearest class.
    """

    title = "Density"
    batch = 64
    start_detail = 0.5

    def __init__(
        self,
        space: str = "similarity",
        radius: float | Sequence[float] | None = None,
        kernel: str | float = "auto",
        frame: Sequence[int] | None = None,
        closed: bool | None = None,
        priors: str = "equal",
    ) -> None:
        super().__init__(closed, priors)
        self.space = space
        self.radius = radius
        self.kernel = kernel
        self.frame = frame

    def _settle(self, shapes: Array) -> None:
        one_of(self.space, SHAPE_SPACES, "The space")
        super()._settle(shapes)
        self.frame_ = settled_frame(self.space, shapes, self.frame)
        # Affine and projective shape do not change in a mirror.
        self.handed_ &= self.space == "similarity"
        check_kernel(self.kernel, self._manifold)

    @property
    def _manifold(self) -> Manifold:
        return manifold(self.space, self.points_)

    def _describe(self, z: Array) -> Array:
        return embedded(self.space, self._unit(z), self.frame_.tolist())

    def _exemplars(self, training: Training) -> Array:
        return np.argsort(training.codes, kind="stable")

    def _learn(self, training: Training) -> HeldOut:
        space, data = self._manifold, self.exemplars_
        self.bounds_ = np.cumsum([0, *np.bincount(training.codes)])
        units = training.units[self._exemplars(training)]
        probes = training.sample(int(np.clip(4e6 // data[..., 0].size, 40, 400)))
        probes = probes[np.diff(self.bounds_)[training.codes[probes]] > 1]
        parts = [probes[part] for part in blocks(len(probes), data[..., 0].size)]
        self.radii_ = self._radii(training, parts, units)
        base = powers(self.kernel, space, self.radii_)
        grid = SHARPNESS if self.kernel == "auto" else SHARPNESS[:1]
        scores = []
        for part in parts:
            checkpoint()
            rho, log_volume = space.geometry(training.rows[part], data)
            own = training.units[part, None] == units
            rho = np.where(own, 10, rho)
            flat = self._terms(rho, log_volume, base * 0)
            slope = np.maximum(self._terms(rho, log_volume, base) - flat, FLOOR / 1e4)
            counts = np.maximum(np.add.reduceat(~own, self.bounds_[:-1], axis=1, dtype=int), 1)
            scores.append([self._by_class(flat + times * slope, rho, counts) for times in grid])
        held: Array = np.concatenate(scores, axis=1)
        best = best_candidate(held, training.codes[probes])
        self.powers_ = base * grid[best]
        return HeldOut(probes, held[best])

    def _radii(self, training: Training, parts: list[Array], units: Array) -> Array:
        """Radii that reach well past the nearest neighbour of nearly every training shape."""
        space, data = self._manifold, self.exemplars_
        if self.radius is not None:
            return check_radii(self.radius, data.shape[1], space)
        nearest = []
        for part in parts:
            rho = space.distances(training.rows[part], data)
            apart = np.where(training.units[part, None] == units, np.inf, (rho**2).sum(axis=0))
            nearest.append(rho[:, np.arange(len(part)), apart.argmin(axis=1)])
        reach = np.quantile(np.concatenate(nearest, axis=1), 0.95, axis=1)
        return np.clip(reach * (2.5 if len(reach) == 1 else 4), 1e-4, space.limit)

    def _terms(self, rho: Array, log_volume: Array, power: Array) -> Array:
        return log_profile(rho, 0.0 if self.kernel == "cap" else log_volume, self.radii_, power)

    def _by_class(self, terms: Array, rho: Array, counts: Array) -> Array:
        spans = [slice(int(a), int(b)) for a, b in pairwise(self.bounds_)]
        sums = np.concatenate([log_sum(terms[:, span]) for span in spans], axis=1) - np.log(counts)
        apart = np.sqrt(np.sum((rho * (1 / self.radii_[:, None, None])) ** 2, axis=0))
        nearest = np.concatenate(
            [np.min(apart[:, span], axis=1, keepdims=True) for span in spans], axis=1
        )
        best = np.max(sums, axis=1, keepdims=True)
        # A class with no density is far behind any that has some, and ranked by its distance.
        scores = np.where(sums > FLOOR / 2, sums, best - 1e4 * (1 + nearest))
        return np.where(best > FLOOR / 2, scores, -0.1 * np.log(1 + nearest))

    def _scores(self, rows: Array) -> Array:
        rho, log_volume = self._manifold.geometry(rows, self.exemplars_)
        terms = self._terms(rho, log_volume, self.powers_)
        return self._by_class(terms, rho, np.diff(self.bounds_))

    def _distances(self, rows: Array, others: Array) -> Array:
        """In radii, along the factor that is farthest off: from 1 on, the kernel is zero."""
        parts = blocks(len(rows), others[..., 0].size)
        scale = self.radii_[:, None, None]
        space = self._manifold
        return np.concatenate([(space.distances(rows[p], others) / scale).max(0) for p in parts])

    def _reach(self, training: Training, kept: Array) -> float:
        return min(super()._reach(training, kept), 1 - 1e-12)

    def settings(self) -> str:
        return f"radius {np.median(self.radii_):.3g}, kernel power {np.median(self.powers_):.3g}"
