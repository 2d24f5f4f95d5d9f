"""Procrustes ANOVA with residual permutation, pairwise tests and disparity."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.parallel import in_threads
from shapestudio.progress import steps
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import Alignment, aligned
from shapestudio.stats.folds import encoded
from shapestudio.stats.linear import LinearModel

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


def permuted(
    statistic: Callable[[Array], Array], keys: Array, count: int, width: int, seed: int
) -> Array:
    """A statistic for each of some permutations of the rows, whatever order the rows came in.

    It is given a few permutations at a time: fewer, the larger its ``width`` for each row.
    """
    if not (isinstance(count, int | np.integer) and 0 <= count <= 10**6):
        raise ShapeStudioError(f"The permutations must number 0 to 1,000,000, not {count}.")
    order = np.argsort(keys.round(10), kind="stable")
    places, rng = np.argsort(order), np.random.default_rng(seed)
    size = int(np.clip(2_000_000 // (len(keys) * width), 1, 250))
    sizes = np.diff([*range(0, count, size), count]).tolist()
    batches = (rng.permuted(np.tile(order, (n, 1)), axis=1) for n in sizes)
    results = in_threads(lambda batch: statistic(batch[:, places]), batches)
    return np.array(list(steps(chain.from_iterable(results), count)))


def p_value(observed: float, shuffled: Array) -> float:
    """The share of all arrangements, the observed one included, that are as extreme as it."""
    return float((1 + np.sum(shuffled >= observed * (1 - 1e-9))) / (1 + len(shuffled)))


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
    count, total = len(y), float(np.vdot(y, y))
    model = LinearModel(formula, {"size": found.sizes, **columns}, count)
    if total < 1e-24 * count:
        raise ShapeStudioError("All the specimens have the same shape: there is nothing to test.")
    names, dfs, against = [*model.names, "Residuals"], model.dfs, against or {}
    if strays := {*against, *against.values()} - {*names}:
        raise ShapeStudioError(f"{listed(sorted(strays))} is not a term of the formula.")
    errors = [names.index(against.get(name, "Residuals")) for name in model.names]
    reduced = [(rest, float(np.vdot(rest, rest))) for rest in model.reduced(y)]

    def sums(orders: Array, data: Array, whole: float) -> Array:
        parts = model.explained(orders, data)
        return np.column_stack([parts, whole - parts.sum(axis=1)]).clip(1e-300)

    def ratios(squares: Array) -> Array:
        return (squares / dfs)[:, :-1] / (squares / dfs)[:, errors]

    def shuffled(orders: Array) -> Array:
        return np.column_stack([ratios(sums(orders, *r))[:, t] for t, r in enumerate(reduced)])

    observed = sums(np.arange(count)[None], y, total)
    width = max(len(model.columns), 4)
    null = permuted(shuffled, found.distances, permutations, width, seed).reshape(-1, len(errors))
    f, ss = ratios(observed)[0].tolist(), observed[0].tolist()
    table = {
        name: Row(int(dfs[t]), ss[t], ss[t] / total, f[t], p_value(f[t], null[:, t]))
        for t, name in enumerate(model.names)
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

    def test(a: int, b: int) -> tuple[float, float]:
        rows = np.flatnonzero((codes == a) | (codes == b))
        first, both = codes[rows] == a, y[rows]
        contrast = np.where(first, 1 / first.sum(), -1 / (~first).sum())

        def apart(orders: Array) -> Array:
            return np.linalg.norm(contrast[orders] @ both, axis=1)

        distance = float(np.linalg.norm(contrast @ both))
        return distance, p_value(distance, permuted(apart, found.distances[rows], count, 2, seed))

    distances, ps = zip(*(test(*pair) for pair in steps(pairs, len(pairs))), strict=True)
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
