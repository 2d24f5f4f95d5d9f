"""Model formulas such as ``log(size) + species * site``, and their design matrices."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, SpecimenError, listed
from shapestudio.shape.preshapes import Array
from shapestudio.stats.folds import encoded

#: A term that needs a column for each of its groups may have at most this many.
MOST_COLUMNS = 4000


@dataclass(frozen=True)
class Variable:
    column: str
    #: "log", "factor" or nothing.
    function: str = ""

    def __str__(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column


Term = tuple[Variable, ...]


def quoted(column: str) -> str:
    """A column's name as it is written in a formula."""
    return column if re.fullmatch(r"[\w.]+", column) else f"`{column}`"


def term_name(term: Term) -> str:
    return ":".join(map(str, term))


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > 256:
        raise ShapeStudioError("The formula has more than 256 terms.")
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


def parse(formula: str) -> list[Term]:
    """The terms of a formula, main effects first. It has +, *, :, / and brackets, as in R."""
    tokens = re.findall(r"`[^`]+`|[\w.]+(?: +[\w.]+)*|\S", formula.rpartition("~")[2])[::-1]
    unreadable = ShapeStudioError(
        f"The formula “{formula}” cannot be read. Join label columns with +, *, : or /, as in "
        "log(size) + species * site. Put a name with other signs in `backticks`."
    )
    if len(tokens) > 200:
        raise unreadable

    def take(*wanted: str) -> str:
        return tokens.pop() if tokens and tokens[-1] in wanted else ""

    def name() -> str:
        if not tokens or not re.match(r"`.|[\w.]", tokens[-1]):
            raise unreadable
        return tokens.pop().strip("`")

    def atom() -> list[Term]:
        function = take("log", "factor") if tokens[-2:-1] == ["("] else ""
        if not take("("):
            return [(Variable(name()),)]
        inside: list[Term] = [(Variable(name(), function),)] if function else added()
        if not take(")"):
            raise unreadable
        return inside

    def interacted() -> list[Term]:
        terms = atom()
        while take(":"):
            terms = _crossed(terms, atom())
        return terms

    def multiplied() -> list[Term]:
        terms = interacted()
        while sign := take("*", "/"):
            right = interacted()
            outer = [tuple(variable for term in terms for variable in term)]
            terms += right + _crossed(terms, right) if sign == "*" else _crossed(outer, right)
        return terms

    def added() -> list[Term]:
        terms = multiplied()
        while take("+"):
            terms += multiplied()
        return terms

    distinct: dict[frozenset[Variable], Term] = {}
    for term in added():
        distinct.setdefault(frozenset(term), term)
    if tokens:
        raise unreadable
    return sorted(distinct.values(), key=len)


def _covariate(variable: Variable, column: Array) -> Array:
    try:
        values = column.astype(float)
    except (TypeError, ValueError):
        raise ShapeStudioError(f"{variable} needs numbers, but the column holds text.") from None
    if (bad := ~np.isfinite(values) | ((values <= 0) & (variable.function == "log"))).any():
        raise SpecimenError(np.flatnonzero(bad), f"{variable} is missing or has no value.")
    return np.log(values) if variable.function == "log" else values


@dataclass(frozen=True, eq=False)
class Design:
    """A term on some specimens: each one's group, and the product of its covariates, if any."""

    term: Term
    groups: Array
    values: Array | None

    def follows_from(self, groups: Array) -> bool:
        """Whether other groups tell apart all that this term does."""
        own = np.empty(groups.max() + 1, dtype=int)
        own[groups] = self.groups
        return self.values is None and bool((own[groups] == self.groups).all())

    def matrix(self) -> Array:
        """Columns that span the term."""
        if self.groups.max() >= MOST_COLUMNS:
            raise ShapeStudioError(
                f"In this formula, {term_name(self.term)} may have at most {MOST_COLUMNS:,} groups."
            )
        matrix = np.zeros((len(self.groups), self.groups.max() + 1))
        matrix[np.arange(len(matrix)), self.groups] = 1 if self.values is None else self.values
        return matrix


def design(term: Term, columns: Mapping[str, ArrayLike], count: int) -> Design:
    """Numbers are covariates; text, or ``factor(…)``, makes groups."""
    cells, factors = np.zeros(count, dtype=int), []
    for variable in term:
        if variable.column not in columns:
            raise ShapeStudioError(
                f"The formula names “{variable.column}”, but the columns are "
                f"{listed(list(columns), 20)}."
            )
        column = np.asarray(columns[variable.column])
        levels, codes = encoded(column, count, f"values of {variable.column}")
        if (column.ravel() == "").any():
            raise SpecimenError(np.flatnonzero(column == ""), f"{variable.column} is missing.")
        if len(levels) < 2:
            raise ShapeStudioError(
                f"{variable.column} is {levels[0]} for every specimen, so it can explain nothing."
            )
        numeric = column.dtype.kind in "iuf" and variable.function != "factor"
        if numeric or variable.function == "log":
            values = _covariate(variable, column.ravel())
            factors.append((values - values.mean() * (len(term) == 1)) / values.std())
        else:
            cells = np.unique(cells * len(levels) + codes, return_inverse=True)[1]
    return Design(term, cells, np.prod(factors, axis=0) if factors else None)
