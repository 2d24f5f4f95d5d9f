"""Which specimens are far from the rest, and which of their landmarks are at fault."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.parallel import blocks, in_threads
from shapestudio.shape.preshapes import Array, normalised, squared, to_complex
from shapestudio.shape.procrustes import Alignment, aligned
from shapestudio.stats.folds import encoded, rows_by

#: A specimen with a score above this is called an outlier.
FAR = 4.0


@dataclass(frozen=True, eq=False)
class Outliers:
    #: From the median shape of each specimen's group.
    distances: Array
    #: Robust standard deviations above the usual distance, or above the usual worst landmark.
    scores: Array
    #: ``(n, k)``: each landmark's misfit, in multiples of its usual misfit.
    strains: Array
    #: The shape ``(n, k, 2)`` that each specimen is compared with.
    expected: Array

    @property
    def ranking(self) -> Array:
        """The rows, the farthest out first."""
        return np.argsort(-self.scores, kind="stable")

    def at_fault(self, row: int) -> list[int]:
        """Up to three landmarks that stand out on a specimen, the worst first."""
        strains = self.strains[row]
        worst = np.argsort(-strains)[:3].tolist()
        return [index for index in worst if strains[index] > max(4, strains.max() / 2)]


def resistant_misfits(z: Array, expected: Array) -> Array:
    """Each point's distance from its expected place, after a fit that bad points cannot drag."""
    weights = np.ones(z.shape)
    for _ in range(6):
        weights /= weights.sum(axis=1, keepdims=True)
        own = z - np.sum(weights * z, axis=1, keepdims=True)
        goal = expected - np.sum(weights * expected, axis=1, keepdims=True)
        factor = np.sum(weights * own.conj() * goal, axis=1) / np.sum(
            weights * squared(own), axis=1
        )
        misfits = squared(own * factor[:, None] - goal)
        weights = 1 / (misfits + 2 * _median(misfits.T)[:, None] + 1e-12)
    return np.sqrt(misfits)


def _median(values: Array) -> Array:
    """Along the first axis. Sorting whole rows is several times quicker than `np.median` there."""
    ordered = np.moveaxis(values, 0, -1).copy()
    ordered.sort()
    return (ordered[..., (len(values) - 1) // 2] + ordered[..., len(values) // 2]) / 2


def _excess(values: Array) -> Array:
    middle = np.median(values)
    return (values - middle) / max(1.4826 * np.median(abs(values - middle)), 0.25 * middle, 1e-9)


def outliers(
    shapes: ArrayLike | Alignment, groups: ArrayLike | None = None, closed: bool | None = None
) -> Outliers:
    """Score ``(n, k, 2)`` shapes against their own group, where it has five or more, or all."""
    points = aligned(shapes, closed).shapes
    codes = encoded(np.zeros(len(points)) if groups is None else groups, len(points), "groups")[1]
    members = rows_by(codes)
    overall = _median(points) if min(map(len, members)) < 5 else None
    expected = np.array([_median(points[r]) if len(r) >= 5 else overall for r in members])[codes]

    def compared(rows: slice) -> tuple[Array, Array]:
        z, goal = to_complex(points[rows]), normalised(to_complex(expected[rows]))
        cosines = abs(np.sum(z * goal.conj(), axis=1))
        return np.arccos(np.minimum(cosines, 1)), resistant_misfits(z, goal)

    parts = in_threads(compared, blocks(len(points), 4 * points.shape[1]))
    distances, misfits = map(np.concatenate, zip(*parts, strict=True))
    usual = _median(misfits)
    strains = misfits / (usual + 0.25 * usual.mean() + 1e-9) * 1.25
    scores = np.maximum(_excess(distances), _excess(strains.max(axis=1)))
    return Outliers(distances, scores, strains, expected)
