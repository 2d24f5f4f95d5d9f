"""A linear model's sequential sums of squares, for many arrangements of the rows at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.parallel import blocks
from shapestudio.shape.preshapes import Array
from shapestudio.stats.formulas import Design, design, parse, term_name

#: A factor with more groups than this, such as the individual, is fitted by its groups' means.
#: Columns for it would make the work grow with the square of the specimens.
MANY_GROUPS = 24


def group_means(values: Array, codes: Array) -> Array:
    """The mean of the rows that share each code."""
    means = csr_array((1 / np.bincount(codes)[codes], (codes, np.arange(len(codes)))))
    return (means @ values.reshape(len(codes), -1)).reshape(-1, *values.shape[1:])


@dataclass(frozen=True, eq=False)
class _Term:
    df: int
    #: Orthonormal columns that span what the term adds to those before it.
    basis: Array
    #: If given, the model up to here is these groups' means and the basis, with nothing before.
    groups: Array | None


def _terms(formula: str, columns: Mapping[str, ArrayLike], count: int) -> dict[str, _Term]:
    nothing = spanned = np.empty((count, 0))
    groups, rank, earlier, terms = np.zeros(count, dtype=int), 1, list[Design](), dict[str, _Term]()
    for term in parse(formula):
        own = design(term, columns, count)
        afresh = own.values is None and own.groups.max() + 1 > max(MANY_GROUPS, groups.max() + 1)
        groups, spanned = (own.groups, nothing) if afresh else (groups, spanned)
        added = (each for each in (earlier if afresh else [own]) if not each.follows_from(groups))
        whole = np.column_stack([nothing, *(each.matrix() for each in added)])
        rest = whole - group_means(whole, groups)[groups] if whole.size else whole
        vectors, sizes, _ = np.linalg.svd(rest - spanned @ (spanned.T @ rest), False)
        basis = vectors[:, sizes > 1e-9 * np.linalg.norm(whole)]
        spanned = np.column_stack([spanned, basis])
        before, rank = rank, int(groups.max()) + 1 + spanned.shape[1]
        if rank == before:
            raise ShapeStudioError(
                f"{term_name(term)} cannot be estimated: it is confounded with "
                f"{listed(list(terms))}, and tells apart no specimens that they do not."
            )
        terms[term_name(term)] = _Term(rank - before, basis, groups if afresh else None)
        earlier.append(own)
    if rank >= count:
        raise ShapeStudioError(
            f"With {list(terms)[-1]}, the model fits each of the {count} specimens exactly, so no "
            "residuals are left to test against. Drop a term, or add replicates."
        )
    return terms


def _between(groups: Array, y: Array) -> Array:
    """The sum of squares between groups, for each row of ``groups`` ``(arrangements, n)``."""
    sizes = np.tile(np.bincount(groups[0]), len(groups))
    ends = np.concatenate([[0], np.cumsum(sizes)])
    members, weights = np.argsort(groups, axis=1).ravel(), np.repeat(sizes**-0.5, sizes)
    squares = np.empty(len(sizes))
    for part in blocks(len(sizes), y.shape[1]):
        starts = ends[part.start : part.stop + 1]
        span = slice(starts[0], starts[-1])
        rows = weights[span], members[span], starts - starts[0]
        sums = csr_array(rows, shape=(len(starts) - 1, len(y))) @ y
        squares[part] = np.einsum("ij,ij->i", sums, sums)
    return squares.reshape(len(groups), -1).sum(axis=1)


class LinearModel:
    def __init__(self, formula: str, columns: Mapping[str, ArrayLike], count: int) -> None:
        terms = _terms(formula, columns, count)
        self.names, self._terms = list(terms), list(terms.values())
        dfs = [term.df for term in self._terms]
        #: Of each term, and then of the residuals.
        self.dfs = np.array([*dfs, count - 1 - sum(dfs)])
        self.columns = np.column_stack([term.basis for term in self._terms]).T.copy()

    def reduced(self, y: Array) -> Iterator[Array]:
        """For each term, what the terms before it leave of centred data."""
        rest = y
        for term in self._terms[:-1]:
            yield rest
            rest = rest if term.groups is None else y - group_means(y, term.groups)[term.groups]
            rest = rest - term.basis @ (term.basis.T @ rest)
        yield rest

    def explained(self, orders: Array, y: Array) -> Array:
        """Each term's sum of squares ``(len(orders), terms)``, with the model's rows reordered."""
        effects = self.columns[:, orders].reshape(-1, len(y)) @ y
        squares = np.einsum("ij,ij->i", effects, effects).reshape(-1, len(orders))
        ends = np.cumsum([term.basis.shape[1] for term in self._terms])
        parts = np.array([part.sum(axis=0) for part in np.split(squares, ends[:-1])])
        for at, term in enumerate(self._terms):
            if term.groups is not None:
                parts[at] += _between(term.groups[orders], y) - parts[:at].sum(axis=0)
        return np.maximum(parts.T, 0)
