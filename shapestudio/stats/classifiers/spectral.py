"""Hamsici and Martinez's three distributions, each fitted from one spectrum for each class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shapestudio.errors import one_of
from shapestudio.shape.outlines import match_starts, start_reference
from shapestudio.shape.preshapes import (
    Array,
    normalised,
    rotated_onto,
    spectrum,
    squared,
    to_complex,
)
from shapestudio.stats.bingham import bingham_log_constant, fit_bingham
from shapestudio.stats.classifiers.base import HeldOut, ShapeClassifier, Training, candidates
from shapestudio.stats.folds import rows_by

#: Ridges to try, as multiples of the mean variance within classes.
RIDGES = 10.0 ** np.arange(-3, 2.1, 0.25)


@dataclass(frozen=True, eq=False)
class _Spectra:
    """Each class's eigenvalues ``(classes, r)`` and eigenvectors, padded with zeros."""

    means: Array
    values: Array
    vectors: Array


class _Spectral(ShapeClassifier):
    """Scores of the form offset − Σ weightⱼ |vⱼ* x|² − rest · (what the vⱼ leave of |x|²)."""

    ridges: ClassVar[Array] = RIDGES

    def __init__(
        self, ridge: float | None = None, closed: bool | None = None, priors: str = "equal"
    ) -> None:
        super().__init__(closed, priors)
        self.ridge = ridge

    @property
    def _own_starts(self) -> bool:
        """Whether each class matches the start points of outlines to its own mean."""
        return self.closed_

    def _coordinates(self, z: Array, mean: Array) -> Array:
        return z

    def _weights(self, values: Array, ridges: Array) -> tuple[Array, Array, Array]:
        """(weights, rest, offset), each with the ridges on axis 0 and the classes on axis 1."""
        raise NotImplementedError

    def _variance(self, values: Array) -> float:
        return float(values[:, 1:].sum(axis=1).mean() / (self.points_ - 2))

    def _spectrum(self, z: Array) -> tuple[Array, Array, Array]:
        values, vectors = spectrum(z)
        return vectors[0], values, vectors

    def _spectra(self, z: Array, codes: Array, classes: int) -> _Spectra:
        means, values, vectors = zip(
            *(self._spectrum(z[codes == code]) for code in range(classes)), strict=True
        )
        rank = max(map(len, values))
        padded = _Spectra(
            np.array(means),
            np.zeros((classes, rank)),
            np.zeros((classes, rank, vectors[0].shape[1]), dtype=vectors[0].dtype),
        )
        for code, count in enumerate(map(len, values)):
            padded.values[code, :count], padded.vectors[code, :count] = values[code], vectors[code]
        return padded

    def _quadratic(
        self, z: Array, means: Array, vectors: Array, weights: tuple[Array, Array, Array]
    ) -> list[Array]:
        """For each class, the scores ``(n, ridges)``."""
        along, rest, offset = weights
        scores = []
        for code, mean in enumerate(means):
            x = self._coordinates(match_starts(z, mean) if self._own_starts else z, mean)
            within = squared(x @ vectors[code].conj().T) @ (along[:, code] - rest[:, code, None]).T
            whole = np.sum(squared(x), axis=1, keepdims=True)
            scores.append(offset[:, code] - within - whole * rest[:, code])
        return scores

    def _learn(self, training: Training) -> HeldOut:
        z, codes = training.rows, training.codes
        if self._own_starts:
            z = z.copy()
            for rows in rows_by(codes):
                z[rows] = match_starts(z[rows], start_reference(z[rows]))
        whole = self._spectra(z, codes, training.classes)
        grid = candidates(self.ridge, self.ridges, "ridge")
        ridges = grid * max(self._variance(whole.values), 1e-9)

        def scores_of(train: Array, test: Array) -> Array:
            part = self._spectra(z[train], codes[train], training.classes)
            weights = self._weights(part.values, ridges)
            return np.array(self._quadratic(z[test], part.means, part.vectors, weights)).T

        best, held = training.tune(scores_of)
        self.ridge_ = float(grid[best])
        self.means_, self.values_, self.vectors_ = whole.means, whole.values, whole.vectors
        self.along_, self.rest_, self.offset_ = self._weights(whole.values, ridges[[best]])
        return held

    def _scores(self, rows: Array) -> Array:
        weights = self.along_, self.rest_, self.offset_
        return np.concatenate(self._quadratic(rows, self.means_, self.vectors_, weights), axis=1)

    def settings(self) -> str:
        return f"ridge {self.ridge_:.3g}"


def _gaussian(values: Array, ridges: Array) -> tuple[Array, Array, Array]:
    """Precisions and minus the log determinant, but for a term that all classes share."""
    variances = values + ridges[:, None, None]
    rest = np.broadcast_to(1 / ridges[:, None], variances.shape[:2])
    return 1 / variances, rest, -np.log(variances).sum(axis=2)


class ComplexNormal(_Spectral):
    """A zero-mean complex Normal for each class, with Σ = n⁻¹ Σ z z* plus a ridge.

    ``ridge`` is a multiple of the mean variance within classes; None has it chosen by inner folds.
    """

    title = "Complex Normal"

    def _weights(self, values: Array, ridges: Array) -> tuple[Array, Array, Array]:
        return _gaussian(values, ridges)


class KentHybrid(_Spectral):
    """For each class, a real Gaussian in the tangent plane at that class's mean."""

    title = "Kent's hybrid"

    def _coordinates(self, z: Array, mean: Array) -> Array:
        turned = rotated_onto(z, mean)
        tangent = turned - (turned @ mean.conj()[:, None]) * mean
        return np.concatenate([tangent.real, tangent.imag], axis=1)

    def _spectrum(self, z: Array) -> tuple[Array, Array, Array]:
        mean = spectrum(z)[1][0]
        return mean, *spectrum(self._coordinates(z, mean))

    def _variance(self, values: Array) -> float:
        return float(values.sum(axis=1).mean() / (2 * self.points_ - 4))

    def _weights(self, values: Array, ridges: Array) -> tuple[Array, Array, Array]:
        along, rest, offset = _gaussian(values, ridges)
        return along / 2, rest / 2, offset / 2


class ComplexBingham(_Spectral):
    """A complex Bingham for each class, on the span of v₁ and the modes with ``keep`` of the rest.

    ``method`` is "exact" for the maximum-likelihood fit, or "saddlepoint" for the paper's.
    """

    title = "Complex Bingham"
    # Each ridge costs a fit of its own here.
    ridges = RIDGES[2::3]

    def __init__(
        self,
        method: str = "exact",
        keep: float = 0.99,
        ridge: float | None = None,
        closed: bool | None = None,
        priors: str = "equal",
    ) -> None:
        super().__init__(ridge, closed, priors)
        self.method = method
        self.keep = keep

    @property
    def _own_starts(self) -> bool:
        """All classes share one basis, and so one choice of start points."""
        return False

    def _settle(self, shapes: Array) -> None:
        one_of(self.method, ("exact", "saddlepoint"), "method")
        super()._settle(shapes)
        values, vectors = spectrum(self._unit(to_complex(shapes)))
        rest = np.cumsum(values[1 : self.points_ - 1])
        wanted = candidates(self.keep, [1], "keep")[0] * rest[-1]
        self.basis_ = vectors[: min(np.searchsorted(rest, wanted), len(rest) - 1) + 2]

    def _coordinates(self, z: Array, mean: Array) -> Array:
        return normalised(z @ self.basis_.conj().T)

    def _spectrum(self, z: Array) -> tuple[Array, Array, Array]:
        return super()._spectrum(self._coordinates(z, self.mean_))

    def _weights(self, values: Array, ridges: Array) -> tuple[Array, Array, Array]:
        rank, exact = values.shape[1], self.method == "exact"
        padded = np.pad(values, [(0, 0), (0, len(self.basis_) - rank)])
        kappa = np.array([fit_bingham(padded + ridge, exact) for ridge in ridges])
        return kappa[..., :rank], kappa[..., -1], -bingham_log_constant(kappa, exact)

    def settings(self) -> str:
        return f"{self.method} fit, {len(self.basis_)} modes, {super().settings()}"
