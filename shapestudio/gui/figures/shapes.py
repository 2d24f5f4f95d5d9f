"""The figures of the Shapes workspace."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import ConvexHull

from shapestudio.gui.figures.marks import (
    Dots,
    Figure,
    Lines,
    Mark,
    circle,
    linked_dots,
    shape_marks,
    subscript,
)
from shapestudio.shape.boxes import bounds
from shapestudio.shape.preshapes import Array, spread_out, to_points, unit_shapes
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import aligned_table, coordinate_names, points_table

BASES = {"eigen": "Eigenshapes", "pca": "Principal components"}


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
    total = eigen.values[1:].sum() or 1
    for prefix, turn in (("", 1), ("i·", 1j)):
        for j in range(1, min(most + 1, len(eigen.values))):
            name, scores = f"{prefix}v{subscript(j + 1)}", (eigen.scores[:, j] / turn).real
            text = f"Score on {name} ({scores.var() / total:.1%})"
            axes.append(Axis(name, text, scores, to_points(eigen.modes[j] * turn).ravel()))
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
