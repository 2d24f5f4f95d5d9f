"""The figures that go with each finding."""

from dataclasses import replace
from functools import partial

import numpy as np

from shapestudio.gui.figures.marks import (
    Dots,
    Figure,
    Lines,
    Mark,
    Words,
    circle,
    linked_dots,
    shape_marks,
)
from shapestudio.gui.figures.shapes import axes_of, bars, scatter, score_figure
from shapestudio.shape.boxes import bounds
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import fitted_onto
from shapestudio.stats.outliers import FAR
from shapestudio.study.findings import Finding
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import coordinate_names, points_table


def _under(figure: Figure, *marks: Mark) -> Figure:
    return replace(figure, marks=[*marks, *figure.marks])


def _trend(points: Array) -> Lines:
    ends = np.array([points[:, 0].min(), points[:, 0].max()])
    return Lines(
        np.column_stack([ends, np.polyval(np.polyfit(points[:, 0], points[:, 1], 1), ends)]),
        "muted",
        1.4,
    )


def outlier_figure(space: Morphospace, finding: Finding) -> Figure:
    found = finding.result
    points = np.column_stack([np.argsort(found.ranking) + 1, found.scores])
    line = np.array([[0, FAR], [len(points) + 1, FAR]])
    figure = scatter(space, "Specimens by outlier score", points, ("Rank", "Score"))
    return replace(
        _under(figure, Lines(line, "muted", 1, dashed=True)), box=bounds(np.vstack([points, line]))
    )


def fault_figure(space: Morphospace, finding: Finding, row: int) -> Figure:
    """One specimen over the shape that it is compared with, its stray landmarks ringed."""
    found, links = finding.result, space.links
    expected, shape, faults = found.expected[row], space.alignment.shapes[row], found.at_fault(row)
    sound = expected.copy()
    sound[faults if len(expected) - len(faults) >= 3 else []] = np.nan
    shape = fitted_onto(shape, sound)
    marks = [
        *shape_marks(expected, links, "faint"),
        *shape_marks(shape, links, "accent"),
        Lines(np.stack([expected[faults], shape[faults]], axis=1), "alert", 1.6),
        Dots(shape[faults], "alert", 15, hollow=True),
        *(Words(shape[index], str(index + 1), "alert", (2.4, -1.2)) for index in faults),
    ]
    title = f"{space.sample.names[row]}, over the usual shape"
    numbers = partial(
        points_table,
        title,
        ["shape (y down)", *coordinate_names(len(shape))],
        ["usual", "own"],
        np.array([expected, shape]),
    )
    return Figure(
        title,
        marks,
        bounds(np.array([expected, shape]), 0.1),
        equal=True,
        y_down=True,
        numbers=numbers,
    )


def anova_figure(space: Morphospace, finding: Finding) -> Figure:
    rows = list(finding.result.table.items())[:-1]
    shares = np.array([100 * row.r2 for _, row in rows])
    return bars("Variation explained", shares, ("Term", "R² (%)"), [name for name, _ in rows])


def groups_figure(space: Morphospace, finding: Finding) -> Figure:
    axes = axes_of(space, "pca", 2)
    return replace(
        score_figure(space, "pca", axes[0], axes[-1], "hulls"), title="Principal components"
    )


def allometry_figure(space: Morphospace, finding: Finding) -> Figure:
    found = finding.result
    points = np.column_stack([found.log_sizes, found.scores])
    figure = scatter(
        space,
        "Shape on size",
        points,
        (f"log centroid size ({space.sizes()[1]})", "Regression score"),
    )
    return replace(_under(figure, _trend(points)), shape_at=lambda at: found.shape_at(at[0]))


def symmetry_figure(space: Morphospace, finding: Finding) -> Figure:
    found, ids = finding.result
    points = np.column_stack(
        [
            np.linalg.norm(part - part.mean(axis=0), axis=(1, 2))
            for part in (found.symmetric, found.asymmetric)
        ]
    )
    specimens = space.study.each(ids.tolist())
    index = {name: code for code, name in enumerate(space.classes)}
    codes = np.array(
        [index.get(s.labels.get(space.study.settings.classes, ""), -1) for s in specimens]
    )
    return linked_dots(
        "Each individual's distance from the mean",
        points,
        ("Symmetric part", "Asymmetric part"),
        ids,
        [s.title for s in specimens],
        codes,
        space.classes,
        "individual",
    )


def error_figure(space: Morphospace, finding: Finding) -> Figure:
    mean, errors = finding.result.alignment.mean, finding.result.landmark_errors
    times = max(1, round(0.04 / (errors.max() + 1e-9)))
    rings = np.array(
        [circle(point, times * error) for point, error in zip(mean, errors, strict=True)]
    )
    marks = [
        *shape_marks(mean, space.links, "muted", size=3),
        Lines(rings, "alert", 1.2, fill=0.15),
    ]
    title = "Error of each point" + (f", drawn {times} times its size" if times != 1 else "")
    return Figure(
        title, marks, bounds(rings), equal=True, y_down=True, numbers=lambda: finding.tables[1]
    )


def pls_figure(space: Morphospace, finding: Finding) -> Figure:
    found, keep = finding.result
    points = np.column_stack([scores[:, 0] for scores in found.scores])
    return _under(
        scatter(space, "First pair of axes", points, ("First block", "Second block"), keep),
        _trend(points),
    )


def power_figure(space: Morphospace, finding: Finding) -> Figure:
    power = finding.result[0].power[1:]
    shares = 100 * np.cumsum(power) / (power.sum() or 1)
    names = [str(n + 2) for n in range(len(power))]
    return bars(
        "Harmonic power beyond the first", shares, ("Harmonic", "Cumulative share (%)"), names
    )


def reconstruction_figure(space: Morphospace, finding: Finding, id: int | None) -> Figure:
    """One outline rebuilt from more and more harmonics."""
    found, sample = finding.result
    row, most = int(np.argmax(sample.ids == id)), found.coefficients.shape[1]
    counts = sorted({min(count, most) for count in (1, 2, 4, 7, 12, most)})
    rings = np.array([found.reconstruct(row, count)[[*range(200), 0]] for count in counts])
    cell = np.ptp(rings.reshape(-1, 2), axis=0) * [1.12, 1.45]
    places = np.array([divmod(n, 3)[::-1] for n in range(len(counts))]) * cell
    marks: list[Mark] = [
        Lines(rings[-1] + places[:, None], "faint", 1),
        Lines(rings + places[:, None], "accent", 1.5, fill=0.1),
    ]
    marks += [
        Words(at + np.array([0, rings[..., 1].max()]), str(count), nudge=(0, 1.1))
        for at, count in zip(places, counts, strict=True)
    ]
    title = f"{sample.names[row]}, by number of harmonics"
    numbers = partial(
        points_table,
        title,
        ["harmonics (y down)", *coordinate_names(201)],
        [*map(str, counts)],
        rings,
    )
    return Figure(
        title, marks, bounds(rings + places[:, None], 0.1), equal=True, y_down=True, numbers=numbers
    )
