"""Results as rows and columns, for the window, the report and spreadsheets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shapestudio.shape.preshapes import Array

if TYPE_CHECKING:
    from shapestudio.study.morphospace import Morphospace


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    header: Sequence[str]
    #: Text and numbers. NaN is an empty cell.
    rows: Sequence[Sequence[Any]]
    #: The specimen that each row stands for, if it does.
    ids: Sequence[int] = ()


class MadeRows(Sequence[Any]):
    """Rows that are made only when they are asked for, so that a large table costs nothing."""

    def __init__(self, count: int, make: Callable[[int], Sequence[Any]]) -> None:
        self._numbers, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, at: Any) -> Any:
        picked = self._numbers[at]
        return [*map(self._make, picked)] if isinstance(picked, range) else self._make(picked)


def number_rows(heads: Sequence[Sequence[Any]], values: Sequence[Array] | Array) -> MadeRows:
    """Each row's first cells, and then its numbers."""
    return MadeRows(len(heads), lambda row: [*heads[row], *values[row].ravel().tolist()])


def points_table(title: str, header: Sequence[str], names: Sequence[str], values: Array) -> Table:
    return Table(title, header, number_rows([[name] for name in names], values))


def shown(cell: object) -> str:
    """A cell as a person reads it: numbers to four figures."""
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:,.0f}" if abs(cell) >= 1e4 else f"{cell:.4g}"
    return str(cell)


def coordinate_names(count: int) -> list[str]:
    return [f"{axis}{number}" for number in range(1, count + 1) for axis in "xy"]


def _with_labels(space: "Morphospace", title: str, header: Sequence[str], values: Array) -> Table:
    columns = space.study.columns
    heads = [[s.name, *(s.labels.get(c, "") for c in columns)] for s in space.sample.specimens]
    rows = number_rows(heads, values)
    return Table(title, ["specimen", *columns, *header], rows, space.sample.ids.tolist())


def aligned_table(space: "Morphospace") -> Table:
    shapes = space.alignment.shapes
    header = coordinate_names(shapes.shape[1])
    table = _with_labels(space, "Aligned coordinates", header, shapes)
    return Table(table.title, ["specimen (y down)", *table.header[1:]], table.rows, table.ids)


def size_table(space: "Morphospace") -> Table:
    sizes, unit = space.sizes()
    values = np.column_stack([sizes, space.alignment.distances])
    return _with_labels(space, "Sizes", [f"centroid size ({unit})", "distance to mean"], values)


def score_table(space: "Morphospace") -> Table:
    scores = space.components.scores
    return _with_labels(space, "Scores", [f"PC{n + 1}" for n in range(scores.shape[1])], scores)


RESULTS = {"aligned": aligned_table, "sizes": size_table, "scores": score_table}
