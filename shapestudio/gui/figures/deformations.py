"""One shape against another: as wireframes, vectors, a bent grid or a bent photo."""

from functools import partial

import numpy as np

from shapestudio.gui.figures.marks import (
    DIVERGING,
    Dots,
    Figure,
    Lines,
    Mark,
    Raster,
    Words,
    shape_marks,
)
from shapestudio.shape.boxes import Box, box_around
from shapestudio.shape.preshapes import Array
from shapestudio.shape.splines import warp
from shapestudio.study.tables import points_table

STYLES = {"wireframe": "Wireframe", "vectors": "Vectors", "grid": "Spline grid", "photo": "Photo"}


def _expansion(base: Array, target: Array, box: Box) -> Raster:
    """How much each place of the target has grown in area, from half (blue) to double (red)."""
    xs, ys = (np.linspace(low, high, 129)[1::2] for low, high in (box[::2], box[1::2]))
    back = warp(target, base, np.stack(np.meshgrid(xs, ys), axis=-1), 1e-6)
    down, across = np.gradient(back, ys, xs, axis=(0, 1))
    shrunk = across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]
    growth = np.clip(-np.log2(np.maximum(shrunk, 1e-3)), -1, 1)
    return Raster(DIVERGING[(127.5 + 127.4 * growth).astype(int)], box)


def _grid(base: Array, target: Array) -> list[Mark]:
    left, top, right, bottom = box_around(base, 0.07)
    cell = max(right - left, bottom - top) / 14
    xs, ys = (
        np.linspace(a, b, 3 * max(round((b - a) / cell), 1) + 1)
        for a, b in ((left, right), (top, bottom))
    )
    bent = warp(base, target, np.stack(np.meshgrid(xs, ys), axis=-1), 1e-6)
    lines = [Lines(part[::3], "muted", 0.8) for part in (bent, bent.transpose(1, 0, 2))]
    return [_expansion(base, target, box_around(target, 0.07)), *lines]


def _arrows(base: Array, target: Array) -> Array:
    every = len(base) // 60 + 1
    start, end = base[::every], target[::every]
    step = end - start
    back = -step * np.minimum(0.35, 0.012 / (np.linalg.norm(step, axis=1, keepdims=True) + 1e-12))
    side = 0.5 * back[:, ::-1] * [1, -1]
    return np.stack([start, end, end + back + side, end, end + back - side], axis=1)


def deformation_figure(
    title: str,
    base: Array,
    target: Array,
    links: Array,
    style: str,
    box: Box,
    photo: Array | None = None,
) -> Figure:
    """``photo`` holds the pixels of the box, already bent to the target."""
    marks: list[Mark]
    if photo is not None:
        marks = [Raster(photo, box)]
    elif style == "grid":
        marks = [*_grid(base, target), *shape_marks(target, links, "ink")]
    elif style == "vectors":
        marks = [
            *shape_marks(base, links, "muted", size=4),
            Lines(_arrows(base, target), "accent", 1.6),
        ]
    else:
        moves = [] if len(links) else [Lines(np.stack([base, target], axis=1), "muted", 1)]
        marks = [
            *shape_marks(base, links, "faint"),
            *moves,
            *shape_marks(target, links, "accent", size=6),
        ]
    header = ["point", "from x", "from y (down)", "to x", "to y (down)"]
    names = [str(n + 1) for n in range(len(base))]
    return Figure(
        title,
        marks,
        box,
        equal=True,
        y_down=True,
        colour_bar=(DIVERGING, "area × ½", "× 2") if style == "grid" else None,
        numbers=partial(points_table, title, header, names, np.hstack([base, target])),
    )


def picker_figure(mean: Array, links: Array, picked: list[int], frame: int) -> Figure:
    """The mean shape, with the first ``frame`` picked landmarks joined up."""
    corners = mean[picked[:frame]]
    middle = corners - corners.mean(axis=0) if len(corners) else corners
    ring = corners[np.argsort(np.arctan2(middle[:, 1], middle[:, 0]))]
    marks: list[Mark] = [
        *shape_marks(mean, links, "muted"),
        Lines(np.vstack([ring, ring[:1]]), "accent", 1.4, fill=0.1),
        Dots(corners, "accent", 10),
        Dots(mean[picked[frame:]], 1, 10),
        *(Words(mean[index], str(index + 1), "ink", (1.8, -1.1)) for index in picked),
    ]
    return Figure(
        "Click landmarks to pick them", marks, box_around(mean, 0.1), equal=True, y_down=True
    )
