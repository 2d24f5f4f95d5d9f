"""The strip: the mean between its two deformations along one mode."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shapestudio.gui.figures.marks import (
    Colour,
    Figure,
    Mark,
    Words,
    shape_marks,
    subscript,
)
from shapestudio.shape.eigenshapes import Eigenshapes, principal_components
from shapestudio.shape.preshapes import Array
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import Table, coordinate_names, points_table

#: At most this many classes stand beside all the specimens in the strip.
MOST_IN_STRIP = 9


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
    aspect: float = 3.5,
) -> Figure:
    """The mean between its two deformations, for all specimens and each class.

    ``swing`` scales the amount that is drawn, for animation. ``aspect`` is that of the panel.
    """
    extremes = np.array([[at(sign * amount) for sign in (-1, 0, 1)] for _, _, at in columns])
    shapes = (
        extremes
        if swing == 1
        else np.array([[at(s * amount * swing) for s in (-1, 0, 1)] for _, _, at in columns])
    )
    width, height = np.ptp(extremes.reshape(-1, 2), axis=0) * 1.08
    # A few groups fit best in one line; more, as columns of three.
    stacked = len(columns) * width > aspect * height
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
        left - width * 0.55 - height * 0.9 * stacked,
        top - height * (1 if stacked else 0.7),
        right + width * 0.55,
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
