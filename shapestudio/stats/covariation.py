"""How shape goes with something else: with size, or with another block of variables."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.eigenshapes import settled_signs
from shapestudio.shape.preshapes import TINY, Array
from shapestudio.shape.procrustes import Alignment, aligned
from shapestudio.stats.anova import Row, p_value, permuted, procrustes_anova


@dataclass(frozen=True, eq=False)
class Allometry:
    """The regression of shape on log size."""

    alignment: Alignment
    log_sizes: Array
    #: The change in tangent coordinates ``(2k,)`` for each unit of log size.
    slope: Array
    test: Row

    @property
    def scores(self) -> Array:
        """Each specimen's position along the direction of the slope."""
        along = self.alignment.tangent @ self.slope / (np.linalg.norm(self.slope) or 1)
        return along - along.mean()

    @property
    def corrected(self) -> Array:
        """The shapes ``(n, k, 2)`` that the specimens would have at their mean log size."""
        trend = np.outer(self.log_sizes - self.log_sizes.mean(), self.slope)
        return self.alignment.shape_at(self.alignment.tangent - trend)

    def shape_at(self, log_size: float) -> Array:
        step = (log_size - self.log_sizes.mean()) * self.slope
        return self.alignment.shape_at(self.alignment.tangent.mean(axis=0) + step)


def check_sizes(log_sizes: Array) -> None:
    if np.ptp(log_sizes) < 1e-3:
        raise ShapeStudioError(
            "All the specimens have the same size, as coordinates do once they are aligned. "
            "Size needs raw coordinates."
        )


def allometry(
    shapes: ArrayLike | Alignment,
    sizes: ArrayLike | None = None,
    permutations: int = 999,
    closed: bool | None = None,
) -> Allometry:
    """Regress ``(n, k, 2)`` shapes on the log of their centroid sizes, or of other sizes."""
    found = aligned(shapes, closed)
    values = found.sizes if sizes is None else np.asarray(sizes, dtype=float)
    if values.shape == found.sizes.shape and (values > 0).all():
        check_sizes(np.log(values))
    test = procrustes_anova(found, "log(size)", {"size": values}, permutations).table["log(size)"]
    x = np.log(values) - np.log(values).mean()
    return Allometry(found, np.log(values), x @ found.tangent / (x @ x), test)


@dataclass(frozen=True, eq=False)
class TwoBlocks:
    """Pairs of axes, one in each block, in order of their covariance."""

    #: For each block, scores ``(n, axes)`` and unit directions ``(axes, variables)``.
    scores: tuple[Array, Array]
    vectors: tuple[Array, Array]
    #: Each pair's share of the total squared covariance.
    shares: Array
    #: The correlation of the first pair's scores, and its permutation test.
    correlation: float
    p: float


def _block(values: ArrayLike | Alignment, closed: bool | None) -> Array:
    if isinstance(values, Alignment) or np.ndim(values) == 3:
        matrix = aligned(values, closed).tangent
    else:
        matrix = np.asarray(values, dtype=float)
        matrix = matrix.reshape(len(matrix), -1)
    if not np.isfinite(matrix).all() or np.ptp(matrix, axis=0).max() < 1e-12:
        raise ShapeStudioError("Each block needs values that vary, and none that are missing.")
    return matrix - matrix.mean(axis=0)


def two_block_pls(
    first: ArrayLike | Alignment,
    second: ArrayLike | Alignment,
    permutations: int = 999,
    closed: bool | None = None,
    seed: int = 0,
) -> TwoBlocks:
    """Two-block partial least squares. A block is shapes ``(n, k, 2)`` or variables ``(n, p)``."""
    a, b = _block(first, closed), _block(second, closed)
    if len(a) != len(b) or len(a) < 3:
        raise ShapeStudioError("Both blocks need the same specimens, and at least 3 of them.")

    left, values, right = np.linalg.svd(a.T @ b, full_matrices=False)
    axes = int(np.sum(values > 1e-9 * values[0])) or 1
    signs = settled_signs(a @ left[:, :axes], left.T[:axes])[:, None]
    vectors = left.T[:axes] * signs, right[:axes] * signs
    wide, narrow = sorted((a, b), key=lambda block: -block.shape[1])
    spreads = wide.T @ wide, narrow.T @ narrow

    def correlations(orders: Array) -> Array:
        moved = narrow[orders.T].reshape(len(wide), -1)
        cross = (moved.T @ wide).reshape(len(orders), narrow.shape[1], -1)
        v = np.linalg.eigh(cross @ cross.transpose(0, 2, 1))[1][..., -1]
        u = (v[:, None] @ cross)[:, 0]
        variances = np.sum(u @ spreads[0] * u, axis=1) * np.sum(v @ spreads[1] * v, axis=1)
        return np.minimum(np.sum(u * u, axis=1) / np.sqrt(variances + TINY), 1)

    observed, keys = float(correlations(np.arange(len(a))[None])[0]), np.einsum("ij,ij->i", a, a)
    width = narrow.shape[1] * max(1, wide.shape[1] // len(a))
    null = permuted(correlations, keys / keys.mean() * a.shape[1], permutations, width, seed)
    scores, shares = (a @ vectors[0].T, b @ vectors[1].T), values[:axes] ** 2 / np.sum(values**2)
    return TwoBlocks(scores, vectors, shares, observed, p_value(observed, null))
