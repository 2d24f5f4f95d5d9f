"""The figures of the Shapes workspace."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import ConvexHull

from shapestudio.gui.figures.marks import (
    Colour,
    Dots,
    Figure,
    Lines,
    Mark,
    Words,
    circle,
    linked_dots,
    shape_marks,
    subscript,
)
from shapestudio.shape.boxes import bounds
from shapestudio.shape.eigenshapes import Eigenshapes, principal_components
from shapestudio.shape.preshapes import Array, spread_out, to_points, unit_shapes
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import Table, aligned_table, coordinate_names, points_table

BASES = {"eigen": "Eigenshapes", "pca": "Principal components"}
#: At most this many classes stand beside all the specimens in the strip.
MOST_IN_STRIP = 9


@dataclass(frozen=True, eq=False)
class Axis:
    """One real direction of shape space."""

    name: str
    label: str
    scores: Array
    direction: Array


def axes_of(space: Morphospace, basis: str, most: int = 20) -> list[Axis]:
    """The leading directions. For eigenshapes, each vⱼ comes first and then each i·vⱼ."""
    if basis == "pca":
        pca = space.components
        return [
            Axis(f"PC{n + 1}", f"PC{n + 1} ({pca.shares[n]:.1%})", pca.scores[:, n], pca.vectors[n])
            for n in range(min(most, len(pca.vectors)))
        ]
    eigen, axes = space.eigenshapes, []
    for prefix, turn in (("", 1), ("i·", 1j)):
        for j in range(1, min(most + 1, len(eigen.values))):
            name, scores = f"{prefix}v{subscript(j + 1)}", (eigen.scores[:, j] / turn).real
            axes.append(
                Axis(name, f"Score on {name}", scores, to_points(eigen.modes[j] * turn).ravel())
            )
    return axes


def scatter(
    space: Morphospace,
    title: str,
    points: Array,
    labels: tuple[str, str],
    keep: Array | None = None,
) -> Figure:
    """One dot for each specimen, or for those that are marked."""
    rows = np.arange(len(space.codes)) if keep is None else np.flatnonzero(keep)
    names = [space.sample.names[row] for row in rows.tolist()]
    return linked_dots(
        title, points, labels, space.sample.ids[rows], names, space.codes[rows], space.classes
    )


def cloud_figure(space: Morphospace, rotated: bool = True) -> Figure:
    """The aligned shapes over their mean, or the preshapes, which are not yet rotated."""
    found, sample = space.alignment, space.sample
    shapes = found.shapes if rotated else to_points(unit_shapes(sample.shapes))
    drawn = spread_out(found.distances, max(20, 6000 // shapes.shape[1]))
    codes, marks = space.codes[drawn], list[Mark]()
    for code in np.unique(codes).tolist():
        some = shapes[drawn[codes == code]]
        if sample.use == "outlines":
            marks.append(Lines(np.concatenate([some, some[:, :1]], axis=1), code, 1, 0.4))
        else:
            marks.append(
                Dots(some.reshape(-1, 2), code, 4 if shapes[drawn].size < 4000 else 2, 0.6)
            )
    if rotated:
        marks += shape_marks(found.mean, space.links, "ink", size=6)
    title = "Aligned shapes and their mean" if rotated else "Preshapes: centred and scaled"
    header = ["specimen (y down)", *coordinate_names(shapes.shape[1])]
    return Figure(
        title,
        marks,
        bounds(shapes[drawn]),
        equal=True,
        y_down=True,
        ids=sample.ids,
        spots=shapes,
        drawn=drawn,
        links=space.links,
        caption=f"{len(drawn):,} of {len(shapes):,} are drawn." if len(drawn) < len(shapes) else "",
        numbers=partial(aligned_table, space)
        if rotated
        else partial(points_table, title, header, sample.names, shapes),
    )


def _enclosures(points: Array, space: Morphospace, kind: str) -> list[Mark]:
    marks: list[Mark] = []
    for code, rows in space.members().items():
        own = points[rows]
        if len(own) < 3:
            continue
        if kind == "hulls":
            corners = ConvexHull(own, qhull_options="QJ").vertices
            ring = own[[*corners, corners[0]]]
        else:
            values, vectors = np.linalg.eigh(np.cov(own.T))
            ring = circle(own.mean(axis=0), (vectors * np.sqrt(5.991 * np.maximum(values, 0))).T)
        marks.append(Lines(ring, code, 1.2, 0.8, fill=0.1))
    return marks


def score_figure(
    space: Morphospace, basis: str, x: Axis, y: Axis, enclose: str = "", small_shapes: bool = False
) -> Figure:
    """``enclose`` is "hulls", "ellipses" (95% of each class) or nothing."""
    points = np.column_stack([x.scores, y.scores])
    centre = space.components.centre if basis == "pca" else 0

    def shape_at(at: Array) -> Array:
        return space.alignment.shape_at(centre + at @ np.array([x.direction, y.direction]))

    figure = scatter(space, "Scores", points, (x.label, y.label))
    under = _enclosures(points, space, enclose) if enclose else []
    box = bounds(np.vstack([points, *(mark.points for mark in under if isinstance(mark, Lines))]))
    if small_shapes:
        step = max(box[2] - box[0], box[3] - box[1]) / 5
        counts = [max(round((high - low) / step), 1) for low, high in (box[::2], box[1::2])]
        lines = [
            (a + b) / 2 + (np.arange(n) - (n - 1) / 2) * step
            for (a, b), n in zip((box[::2], box[1::2]), counts, strict=True)
        ]
        places = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)
        shapes = (
            shape_at(places) * [1, -1] * (0.75 * step / np.ptp(space.alignment.mean, axis=0).max())
        )
        under = [
            *shape_marks(shapes + places[:, None], space.links, "muted", 0.6, 2.5),
            *under,
        ]
        box = bounds(np.vstack([np.reshape(box, (2, 2)), *(shapes + places[:, None])]), 0.01)
    return replace(figure, marks=[*under, *figure.marks], box=box, equal=True, shape_at=shape_at)


def bars(
    title: str, values: Array, labels: tuple[str, str], names: list[str], lit: int = -1
) -> Figure:
    x = np.arange(len(values))[:, None] + np.array([-0.38, -0.38, 0.38, 0.38, -0.38])
    boxes = np.stack([x, values[:, None] * np.array([0, 1, 1, 0, 0])], axis=-1)
    marks = [
        Lines(boxes, "muted", 0.6, fill=0.45),
        Lines(boxes[lit : lit + 1], "accent", 0.6, fill=1),
    ]
    every = 1 + len(names) // 10
    return Figure(
        title,
        marks,
        (-0.7, 0, len(values) - 0.3, (values.max() or 1) * 1.08),
        labels,
        ticks=([*enumerate(names)][::every], None),
        numbers=partial(points_table, title, labels, names, values),
    )


def spectrum_figure(space: Morphospace, basis: str, mode: int) -> Figure:
    if basis == "pca":
        shares = 100 * space.components.shares[:12]
        names = [str(n + 1) for n in range(len(shares))]
        return bars("Variance", shares, ("Principal component", "Share (%)"), names, mode - 1)
    values = space.eigenshapes.values
    names = [str(n + 2) for n in range(len(values[1:13]))]
    figure = bars("Eigenvalues", 1000 * values[1:13], ("Mode", "λ × 1000"), names, mode - 2)
    return replace(figure, caption=f"The mean has λ₁ = {values[0]:.4f}.")


def deformers(
    space: Morphospace, basis: str, mode: int, second: bool = False
) -> list[tuple[str, Colour, Callable[[float], Array]]]:
    """For all specimens and then each class: the shape at any amount of one mode."""

    def along_eigenshape(eigen: Eigenshapes) -> Callable[[float], Array] | None:
        return partial(eigen.deform, mode, second=second) if mode <= len(eigen.values) else None

    def along_component(rows: Array | None) -> Callable[[float], Array] | None:
        pca = (
            space.components
            if rows is None
            else principal_components(space.alignment.shapes[rows], closed=False)
        )
        if mode > len(pca.vectors):
            return None
        step = np.eye(mode)[-1] * np.sqrt(pca.variances[mode - 1])
        return lambda amount: pca.shape_at(amount * step)

    groups = [item for item in space.members().items() if len(item[1]) > 1]
    groups = groups[:MOST_IN_STRIP] if len(space.members()) > 1 else []
    if basis == "pca":
        made = [along_component(None), *(along_component(rows) for _, rows in groups)]
    else:
        made = [
            along_eigenshape(e)
            for e in (space.eigenshapes, *(space.class_eigenshapes(code) for code, _ in groups))
        ]
    heads: list[tuple[str, Colour]] = [
        ("All", "ink"),
        *((space.classes[code], code) for code, _ in groups),
    ]
    return [(name, colour, at) for (name, colour), at in zip(heads, made, strict=True) if at]


def strip_figure(
    space: Morphospace,
    columns: list[tuple[str, Colour, Callable[[float], Array]]],
    basis: str,
    mode: int,
    amount: float,
    swing: float = 1.0,
) -> Figure:
    """The mean between its two deformations, for all specimens and each class.

    ``swing`` scales the amount that is drawn, for animation.
    """
    extremes = np.array([[at(sign * amount) for sign in (-1, 0, 1)] for _, _, at in columns])
    shapes = (
        extremes
        if swing == 1
        else np.array([[at(s * amount * swing) for s in (-1, 0, 1)] for _, _, at in columns])
    )
    width, height = np.ptp(extremes.reshape(-1, 2), axis=0) * 1.08
    # A few groups fit best in one line; more, as columns of three.
    stacked = len(columns) * width > 2.6 * height
    unit = f"√λ{subscript(mode)}" if basis == "eigen" else "SD"
    steps, marks, places = [f"−{amount:g}", "mean", f"+{amount:g}"], list[Mark](), []
    for column, (name, colour, _) in enumerate(columns):
        for row in range(3):
            at = np.array(
                [column * max(width, 0.9 * height), row * height]
                if stacked
                else [(3.35 * column + row) * width, 0]
            )
            places.append(at)
            if row != 1:
                marks += shape_marks(shapes[column, 1] + at, space.links, "faint", size=3)
            marks += shape_marks(shapes[column, row] + at, space.links, colour, size=3.5)
            if row == (0 if stacked else 1):
                marks.append(Words(at - [0, height / 2], name[:22], colour, (0, -1)))
            if not stacked:
                marks.append(Words(at + np.array([0, height / 2]), steps[row], nudge=(0, 1)))
            elif column == 0:
                marks.append(Words(at - [width / 2, 0], steps[row], nudge=(-1.2, 0)))
    (left, top), (right, bottom) = np.min(places, axis=0), np.max(places, axis=0)
    box = (
        left - width / 2 - height * 0.9 * stacked,
        top - height * (1 if stacked else 0.7),
        right + width / 2,
        bottom + height * (0.5 if stacked else 0.7),
    )
    title = (
        f"v₁ ± {amount:g} {unit} v{subscript(mode)}"
        if basis == "eigen"
        else f"Mean ± {amount:g} SD along PC{mode}"
    )

    def numbers() -> Table:
        names = [f"{name} {step}" for name, _, _ in columns for step in steps]
        return points_table(
            title,
            ["shape (y down)", *coordinate_names(shapes.shape[2])],
            names,
            np.concatenate(extremes),
        )

    many = len(space.members()) > MOST_IN_STRIP
    caption = f"The first {MOST_IN_STRIP} classes are shown." if many else ""
    return Figure(title, marks, box, equal=True, y_down=True, caption=caption, numbers=numbers)
