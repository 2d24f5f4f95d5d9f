"""What a figure is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from shapestudio.shape.boxes import Box, bounds
from shapestudio.shape.preshapes import Array
from shapestudio.study.tables import Table, points_table

#: A class's index (−1 for none), a role of the theme such as "ink", or "#rrggbb".
Colour = int | str

# The first six are Okabe and Ito's, which stay apart under colour blindness.
_CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9",
    "#b3a614", "#8a5fd1", "#882255", "#44aa99", "#997744", "#ee6677",
)  # fmt: skip


def class_colour(code: int) -> str:
    return "#8d949c" if code < 0 else _CLASSES[code % len(_CLASSES)]


def rgb(colour: str) -> Array:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def ramp(*colours: str) -> Array:
    """256 RGBA colours that run through these."""
    stops = np.array([np.append(rgb(colour), 255)[:4] for colour in colours])
    at = np.linspace(0, len(stops) - 1, 256)
    return np.column_stack([np.interp(at, range(len(stops)), part) for part in stops.T]).astype(
        np.uint8
    )


HEAT = ramp("#fdfbf0", "#fbe08a", "#f5a04a", "#d9504a", "#8c2272", "#2c1458")
DIVERGING = ramp("#2166acd0", "#92b8d880", "#c8c8c810", "#eba07a80", "#b2182bd0")


@dataclass(frozen=True, eq=False)
class Dots:
    points: Array
    colour: Colour = "ink"
    size: float = 7
    alpha: float = 1.0
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Lines:
    """A polyline ``(m, 2)`` that breaks at NaN, or several of one length ``(n, m, 2)``."""

    points: Array
    colour: Colour = "ink"
    width: float = 1.4
    alpha: float = 1.0
    dashed: bool = False
    #: The opacity of the inside.
    fill: float = 0.0


@dataclass(frozen=True, eq=False)
class Words:
    point: Sequence[float] | Array
    text: str
    colour: Colour = "muted"
    #: How far the text's centre is moved on the screen, in halves of its own size.
    nudge: tuple[float, float] = (0, 0)
    #: A colour behind it.
    plate: Colour | None = None


@dataclass(frozen=True, eq=False)
class Raster:
    """RGBA pixels whose first row is at the box's least y."""

    pixels: Array
    box: Box
    smooth: bool = True


Mark = Dots | Lines | Words | Raster


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    marks: Sequence[Mark] = ()
    #: What is shown when it is not zoomed.
    box: Box = (0, 0, 1, 1)
    #: The x and y labels. With none, there are no axes.
    labels: tuple[str, str] | None = None
    #: Whether a unit is as long on both axes.
    equal: bool = False
    y_down: bool = False
    #: The specimens, and the points ``(n, m, 2)`` that stand for each.
    ids: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    spots: Array = field(default_factory=lambda: np.empty((0, 1, 2)))
    #: The rows that are drawn, if not all are, and the lines that join one specimen's spots.
    drawn: Array | None = None
    links: Array | None = None
    legend: Sequence[tuple[str, Colour]] = ()
    #: Colours, and the text at each end.
    colour_bar: tuple[Array, str, str] | None = None
    #: Named places on the x and y axes, in place of numbers.
    ticks: tuple[Sequence[tuple[float, str]] | None, Sequence[tuple[float, str]] | None] = (
        None,
        None,
    )
    caption: str = ""
    #: Makes the table of its numbers.
    numbers: Callable[[], Table] | None = None
    #: The shape at a point (x, y), if there is one.
    shape_at: Callable[[Array], Array | None] | None = None


def by_class(points: Array, codes: Array, hollow: Array | None = None) -> list[Mark]:
    """Dots coloured by class, smaller where there are many."""
    size = float(np.clip(9.5 - 0.65 * np.log2(max(points.size / 60, 1)), 2.5, 8))
    kinds = (
        [(np.ones(len(codes), dtype=bool), False)]
        if hollow is None
        else [(~hollow, False), (hollow, True)]
    )
    return [
        Dots(
            points[(codes == code) & rows].reshape(-1, 2),
            code if codes.max() >= 0 else 0,
            size,
            0.9,
            ring,
        )
        for rows, ring in kinds
        for code in np.unique(codes[rows]).tolist()
    ]


def legend_of(classes: Sequence[str], codes: Array) -> list[tuple[str, Colour]]:
    present = np.unique(codes).tolist()
    named: list[tuple[str, Colour]] = [(classes[code], code) for code in present if code >= 0]
    return [*named, ("no label", -1)] if named and -1 in present else named


def wireframe(shapes: Array, links: Array) -> Array:
    """The segments ``(m, 2, 2)`` of one shape or several; for an outline, its closed ring."""
    k = shapes.shape[-2]
    if len(links) == k and (links[:, 1] == (links[:, 0] + 1) % k).all() and k >= 16:
        return shapes[..., [*range(k), 0], :].reshape(-1, k + 1, 2)
    return shapes[..., links, :].reshape(-1, 2, 2)


def shape_marks(
    shape: Array, links: Array, colour: Colour, alpha: float = 1.0, size: float = 5
) -> list[Mark]:
    """A shape as its wireframe, with dots unless it is a dense outline."""
    lines = wireframe(shape, links)
    ring = lines.shape[1] > 2
    marks: list[Mark] = [
        Lines(lines, colour, 1.5 if size > 3 else 1.1, alpha, fill=0.1 * alpha * ring)
    ]
    dots = Dots(shape.reshape(-1, 2), colour, size if shape.shape[-2] < 60 else size * 0.6, alpha)
    return marks if ring else [*marks, dots]


def circle(centre: Array | Sequence[float], axes: Array | float) -> Array:
    """A closed ring: a circle of a radius, or an ellipse with these rows as its half axes."""
    angles = np.linspace(0, 2 * np.pi, 73)
    return np.asarray(centre) + np.dot(np.column_stack([np.cos(angles), np.sin(angles)]), axes)


def subscript(number: int) -> str:
    return str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def linked_dots(
    title: str,
    points: Array,
    labels: tuple[str, str],
    ids: Array,
    names: Sequence[str],
    codes: Array,
    classes: Sequence[str],
    each: str = "specimen",
) -> Figure:
    """A scatter plot in which every dot stands for a specimen, in its class's colour."""
    return Figure(
        title,
        by_class(points, codes),
        bounds(points),
        labels,
        ids=ids,
        spots=points[:, None],
        legend=legend_of(classes, codes),
        numbers=partial(points_table, title, [each, *labels], names, points),
    )
