"""The linear discriminant in tangent space, and its canonical variates."""

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.shape.eigenshapes import settled_signs
from shapestudio.shape.preshapes import Array, rotated_onto, spectrum
from shapestudio.stats.classifiers.base import HeldOut, ShapeClassifier, Training, candidates
from shapestudio.stats.classifiers.spectral import RIDGES


class LinearDiscriminant(ShapeClassifier):
    """Gaussians with one shared covariance, in the tangent plane at the mean of all classes.

    ``ridge`` is a multiple of the mean variance within classes; None has it chosen by inner folds.
    """

    title = "Linear discriminant"

    def __init__(
        self, ridge: float | None = None, closed: bool | None = None, priors: str = "equal"
    ) -> None:
        super().__init__(closed, priors)
        self.ridge = ridge

    def _tangent(self, z: Array) -> Array:
        turned = rotated_onto(z, self.mean_)
        tangent = turned - (turned @ self.mean_.conj()[:, None]) * self.mean_
        return np.concatenate([tangent.real, tangent.imag], axis=1)

    def _learn(self, training: Training) -> HeldOut:
        x, codes = self._tangent(training.rows), training.codes
        grid = candidates(self.ridge, RIDGES[4::2], "ridge")

        def scores_of(train: Array, test: Array) -> Array:
            means, weights = _discriminants(x[train], codes[train], training.classes, grid)
            offsets = np.sum(weights * means, axis=2)[:, None] / 2
            return x[test] @ weights.transpose(0, 2, 1) - offsets

        best, held = training.tune(scores_of)
        self.ridge_ = float(grid[best])
        means, (self.weights_,) = _discriminants(x, codes, training.classes, grid[[best]])
        self.offsets_ = np.sum(self.weights_ * means, axis=1) / 2
        # The canonical variates are the principal axes of the class means, once whitened.
        self.centre_ = means.mean(axis=0)
        pulls = self.weights_ - self.weights_.mean(axis=0)
        values, mixes = np.linalg.eigh(pulls @ (means - self.centre_).T)
        count = min(training.classes - 1, 2 * self.points_ - 4)
        values, mixes = np.maximum(values[::-1][:count], 1e-12), mixes[:, ::-1][:, :count]
        variates = pulls.T @ mixes / np.sqrt(values)
        self.variates_ = variates * settled_signs(x @ variates, mixes.T)
        self.variate_shares_ = values / values.sum()
        return held

    def _scores(self, rows: Array) -> Array:
        return self._tangent(rows) @ self.weights_.T - self.offsets_

    def canonical_variates(self, X: ArrayLike) -> Array:
        """Scores ``(n, classes - 1)``, in standard deviations within classes."""
        return self._batched(X, lambda rows: (self._tangent(rows) - self.centre_) @ self.variates_)

    def settings(self) -> str:
        return f"ridge {self.ridge_:.3g}"


def _discriminants(x: Array, codes: Array, classes: int, ridges: Array) -> tuple[Array, Array]:
    """The class means, and Σ⁻¹ times them ``(ridges, classes, d)``."""
    members = np.eye(classes)[codes]
    means = members.T @ x / members.sum(axis=0)[:, None]
    values, vectors = spectrum(x - means[codes])
    floors = ridges[:, None, None] * max(values.sum() / (x.shape[1] - 4), 1e-12)
    inside = means @ vectors.T
    return means, (inside / (values + floors)) @ vectors + (means - inside @ vectors) / floors
