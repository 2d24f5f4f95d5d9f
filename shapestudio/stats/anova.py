"""Procrustes ANOVA with residual permutation, pairwise tests and disparity."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.progress import steps
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import Alignment, aligned
from shapestudio.stats.folds import encoded
from shapestudio.stats.formulas import design, parse, term_name

#: Pairwise tests are refused for more groups than this.
MOST_GROUPS = 25


@dataclass(frozen=True)
class Row:
    """One line of an ANOVA table. Residuals and the total have no `f` or `p`."""

    df: int
    ss: float
    r2: float
    f: float = np.nan
    p: float = np.nan

    @property
    def ms(self) -> float:
        return self.ss / self.df


@dataclass(frozen=True, eq=False)
class Anova:
    #: A row for each term, then "Residuals" and "Total". Sums of squares are sequential.
    table: Mapping[str, Row]
    permutations: int


def shuffles(keys: Array, count: int, size: int, seed: int) -> Iterator[Array]:
    """Permutations of the rows, at most ``size`` at a time, whatever order the rows came in."""
    if not (isinstance(count, int | np.integer) and 0 <= count <= 10**6):
        raise ShapeStudioError(f"The permutations must number 0 to 1,000,000, not {count}.")
    order = np.argsort(keys.round(10), kind="stable")
    places, rng, size = np.argsort(order), np.random.default_rng(seed), max(size, 1)
    for start in range(0, count, size):
        yield rng.permuted(np.tile(order, (min(size, count - start), 1)), axis=1)[:, places]


def p_value(observed: float, shuffled: Array) -> float:
    """The share of all arrangements, the observed one included, that are as extreme as it."""
    return float((1 + np.sum(shuffled >= observed * (1 - 1e-9))) / (1 + len(shuffled)))


def _bases(formula: str, columns: Mapping[str, ArrayLike], count: int) -> dict[str, Array]:
    """For each term, an orthonormal basis of what it adds to the terms before it."""
    spanned, bases = np.full((count, 1), count**-0.5), dict[str, Array]()
    for term in parse(formula):
        whole = design(term, columns, count)
        vectors, sizes, _ = np.linalg.svd(whole - spanned @ (spanned.T @ whole), False)
        basis = vectors[:, sizes > 1e-9 * np.linalg.norm(whole)]
        if not basis.size:
            raise ShapeStudioError(
                f"{term_name(term)} cannot be estimated: it is confounded with "
                f"{listed(list(bases))}, and tells apart no specimens that they do not."
            )
        bases[term_name(term)] = basis
        spanned = np.column_stack([spanned, basis])
    if spanned.shape[1] >= count:
        raise ShapeStudioError(
            f"With {list(bases)[-1]}, the model fits each of the {count} specimens exactly, so no "
            "residuals are left to test against. Drop a term, or add replicates."
        )
    return bases


def procrustes_anova(
    shapes: ArrayLike | Alignment,
    formula: str,
    columns: Mapping[str, ArrayLike],
    permutations: int = 999,
    closed: bool | None = None,
    *,
    against: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Anova:
    """How much of the variation in ``(n, k, 2)`` shapes each term of a formula explains.

    ``size`` is the centroid size unless a column has that name. Terms are tested against the
    residuals, or against the term that ``against`` gives for them.
    """
    found = aligned(shapes, closed)
    y = found.tangent
    y -= y.mean(axis=0)
    count, total = len(y), float(np.sum(y * y))
    bases = _bases(formula, {"size": found.sizes, **columns}, count)
    if total < 1e-24 * count:
        raise ShapeStudioError("All the specimens have the same shape: there is nothing to test.")
    names = [*bases, "Residuals"]
    against = against or {}
    if strays := {*against, *against.values()} - {*names}:
        raise ShapeStudioError(f"{listed(sorted(strays))} is not a term of the formula.")
    model = np.column_stack(list(bases.values()))
    dfs = np.array([*(basis.shape[1] for basis in bases.values()), count - 1 - model.shape[1]])
    starts = np.cumsum(dfs) - dfs

    def sums(rows: Array, residuals: Array) -> Array:
        """The sums of squares ``(len(rows), terms + 1)``. Moving the model moves the data."""
        effects = model.T[:, rows].reshape(-1, count) @ residuals
        parts = np.einsum("ij,ij->i", effects, effects).reshape(-1, len(rows))
        parts = np.add.reduceat(parts, starts[:-1]).T
        return np.column_stack([parts, np.maximum(np.sum(residuals**2) - parts.sum(1), 1e-300)])

    def ratios(squares: Array) -> Array:
        errors = [names.index(against.get(name, "Residuals")) for name in bases]
        return (squares / dfs)[:, :-1] / (squares / dfs)[:, errors]

    observed = sums(np.arange(count)[None], y)
    reduced = [y - model[:, :at] @ (model[:, :at].T @ y) for at in starts[:-1]]
    size = max(1, 4_000_000 // model.size)
    shuffled = [np.empty((0, len(bases)))]
    for rows in steps(
        shuffles(found.distances, permutations, size, seed), -(-permutations // size)
    ):
        each = [ratios(sums(rows, residuals))[:, t] for t, residuals in enumerate(reduced)]
        shuffled.append(np.column_stack(each))
    null, f, ss = np.concatenate(shuffled), ratios(observed)[0].tolist(), observed[0].tolist()
    table = {
        name: Row(int(dfs[t]), ss[t], ss[t] / total, f[t], p_value(f[t], null[:, t]))
        for t, name in enumerate(bases)
    }
    table["Residuals"] = Row(int(dfs[-1]), ss[-1], ss[-1] / total)
    table["Total"] = Row(count - 1, total, 1.0)
    return Anova(table, permutations)


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    #: Between the two mean shapes, in the tangent plane.
    distance: float
    p: float
    #: Corrected for the number of pairs, by Holm's method.
    adjusted: float


def pairwise_tests(
    shapes: ArrayLike | Alignment,
    groups: ArrayLike,
    permutations: int | None = None,
    closed: bool | None = None,
    seed: int = 0,
) -> list[Pair]:
    """Test every two groups for a difference in mean shape, shuffling only their specimens.

    By default there are 999 permutations, or as many more as let a corrected p fall below 0.05.
    """
    found = aligned(shapes, closed)
    y = found.tangent
    levels, codes = encoded(groups, len(y), "groups")
    if not 2 <= len(levels) <= MOST_GROUPS:
        raise ShapeStudioError(f"Pairwise tests need 2 to {MOST_GROUPS} groups, not {len(levels)}.")
    pairs = list(combinations(range(len(levels)), 2))
    count = max(999, 30 * len(pairs) - 1) if permutations is None else permutations
    distances, ps = [], []
    for a, b in steps(pairs, len(pairs)):
        rows = np.flatnonzero((codes == a) | (codes == b))
        first, both = codes[rows] == a, y[rows]
        contrast = np.where(first, 1 / first.sum(), -1 / (~first).sum())
        orders = shuffles(found.distances[rows], count, 1_000_000 // len(rows), seed)
        null = [np.linalg.norm(contrast[order] @ both, axis=1) for order in orders]
        distances.append(float(np.linalg.norm(contrast @ both)))
        ps.append(p_value(distances[-1], np.concatenate([[], *null])))
    order = np.argsort(ps, kind="stable")
    holm = np.maximum.accumulate(np.array(ps)[order] * np.arange(len(ps), 0, -1))
    adjusted = np.minimum(holm, 1)[np.argsort(order)].tolist()
    return [
        Pair(str(levels[a]), str(levels[b]), *values)
        for (a, b), *values in zip(pairs, distances, ps, adjusted, strict=True)
    ]


def disparity(
    shapes: ArrayLike | Alignment, groups: ArrayLike, closed: bool | None = None
) -> dict[str, float]:
    """Each group's Procrustes variance: the mean squared distance from its own mean."""
    y = aligned(shapes, closed).tangent
    levels, codes = encoded(groups, len(y), "groups")
    return {str(level): float(y[codes == c].var(axis=0).sum()) for c, level in enumerate(levels)}
