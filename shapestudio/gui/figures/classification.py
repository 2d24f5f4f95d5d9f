"""The figures of the Classify workspace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.gui.figures.marks import (
    Dots,
    Figure,
    Lines,
    Mark,
    Raster,
    Words,
    by_class,
    class_colour,
    legend_of,
    linked_dots,
    ramp,
    rgb,
)
from shapestudio.shape.boxes import bounds
from shapestudio.shape.eigenshapes import eigenshapes
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import align
from shapestudio.stats.classifiers.discriminant import LinearDiscriminant
from shapestudio.stats.validation import Validation
from shapestudio.study.lessons import Lesson
from shapestudio.study.slices import DecisionMap
from shapestudio.study.tables import Table

_BLUES = ramp("#1f6fb510", "#1f6fb5a0", "#15528cff")


def _codes(lesson: Lesson, labels: Sequence[str] | Array) -> Array:
    """Each label's place among all the study's classes, so that a class keeps its colour."""
    return np.searchsorted(lesson.study.classes, labels)


def confusion_figure(result: Validation) -> Figure:
    counts, names = result.confusion, result.classes.tolist()
    shares, n = counts / counts.sum(axis=1, keepdims=True), len(names)
    box = (-0.5, -0.5, n - 0.5, n - 0.5)
    marks: list[Mark] = [Raster(_BLUES[(255 * shares**0.7).astype(int)], box, smooth=False)]
    for row, column in np.argwhere(counts > 0).tolist() if n <= 14 else ():
        marks.append(
            Words(
                (column, row),
                str(counts[row, column]),
                "#ffffff" if shares[row, column] > 0.5 else "ink",
            )
        )
    rows = [(place, name[:14]) for place, name in enumerate(names)][:: n // 25 + 1]
    columns = [(place, name[: max(3, 48 // n)]) for place, name in enumerate(names)][:: n // 13 + 1]
    return Figure(
        "Confusion matrix, cross-validated",
        marks,
        box,
        ("Predicted class", "True class"),
        y_down=True,
        ticks=(columns, rows),
        numbers=lambda: Table(
            "",
            ["true class", *names, "recall"],
            [
                [name, *row, recall]
                for name, row, recall in zip(
                    names, counts.tolist(), result.recall.tolist(), strict=True
                )
            ],
        ),
    )


def _specimens(lesson: Lesson, title: str, points: Array, labels: tuple[str, str]) -> Figure:
    sample, codes = lesson.sample, _codes(lesson, lesson.labels)
    return linked_dots(title, points, labels, sample.ids, sample.names, codes, lesson.study.classes)


def decision_figure(lesson: Lesson, classes: Array, found: DecisionMap) -> Figure:
    side, codes = len(found.probabilities), _codes(lesson, classes)
    fine = (np.arange(360) + 0.5) / 360 * (side - 1)
    spread = np.maximum(1 - abs(fine[:, None] - np.arange(side)), 0).astype("f")
    chances = spread @ found.probabilities.transpose(2, 0, 1).astype("f") @ spread.T
    colours = np.array([rgb(class_colour(code)) for code in codes.tolist()])
    pixels = np.dstack(
        [colours[chances.argmax(axis=0)], (12 + 60 * chances.max(axis=0)).astype(np.uint8)]
    )
    wrong = classes[found.predicted] != lesson.labels
    return replace(
        _specimens(lesson, "Decision map", found.places, found.axes),
        marks=[Raster(pixels, found.box), *by_class(found.places, codes[found.predicted], wrong)],
        box=found.box,
        caption=(
            "A dot has the class that the trained model gives it, hollow if wrong. Specimens lie "
            f"off this plane, and {found.agreement:.0%} fall on the same colour."
        ),
        shape_at=found.shape_at,
    )


def variates_figure(lesson: Lesson) -> Figure:
    fitted = LinearDiscriminant(closed=lesson.sample.use == "outlines").fit(
        lesson.shapes, lesson.labels, lesson.units
    )
    scores, shares = fitted.canonical_variates(lesson.shapes), fitted.variate_shares_
    names = [f"CV{n + 1} ({share:.0%})" for n, share in enumerate(shares[:2].tolist())]
    caption = (
        "These are the training specimens, so the classes look farther apart than new ones would "
        "be."
    )
    if len(names) == 2:
        figure = _specimens(lesson, "Canonical variates", scores[:, :2], (names[0], names[1]))
        return replace(figure, equal=True, caption=caption)
    rows = (
        np.searchsorted(fitted.classes_, lesson.labels)
        + (np.arange(len(scores)) * 0.618 % 1 - 0.5) * 0.5
    )
    figure = _specimens(
        lesson, "Canonical variate", np.column_stack([scores, rows]), ("CV1", "Class")
    )
    return replace(figure, ticks=(None, [*enumerate(fitted.classes_.tolist())]), caption=caption)


def spectra_figure(lesson: Lesson) -> Figure:
    outlines = lesson.sample.use == "outlines"
    shapes = align(lesson.shapes[:, :: 4 if outlines else 1], closed=outlines).shapes
    codes, marks, rows = _codes(lesson, lesson.labels), list[Mark](), []
    for code in np.unique(codes).tolist():
        values = eigenshapes(shapes[codes == code], closed=False).values[1:20]
        points = np.column_stack([np.arange(len(values)) + 2, np.log10(np.maximum(values, 1e-12))])
        marks += [Lines(points, code, 1.6), Dots(points, code, 5)]
        rows += [
            [lesson.study.classes[code], mode, value]
            for mode, value in enumerate(values.tolist(), 2)
        ]
    return Figure(
        "Eigenvalues of each class",
        marks,
        bounds(np.vstack([mark.points for mark in marks if isinstance(mark, Dots)])),
        ("Mode", "log₁₀ λ"),
        legend=legend_of(lesson.study.classes, codes),
        caption="Classes whose curves coincide are spherical-homoscedastic.",
        numbers=lambda: Table("", ["class", "mode", "eigenvalue"], rows),
    )


def scores_figure(
    title: str, lesson: Lesson, classes: Array, probabilities: Sequence[float], caption: str
) -> Figure:
    """One specimen's likeliest classes."""
    order = np.argsort(-np.array(probabilities), kind="stable")[:4].tolist()
    order = order[:2] + [index for index in order[2:] if probabilities[index] >= 0.01]
    codes, marks = _codes(lesson, classes).tolist(), list[Mark]()
    for row, index in enumerate(order):
        p = probabilities[index]
        bar = np.array([[0, -0.3], [p, -0.3], [p, 0.3], [0, 0.3], [0, -0.3]]) + np.array([0, row])
        marks += [
            Lines(bar, codes[index], 1, fill=0.85),
            Words((p, row), f"{p:.1%}", "ink", (1.25, 0)),
        ]
    return Figure(
        f"Class probabilities of {title}",
        marks,
        (0, -0.6, 1.3, max(len(order), 1) - 0.4),
        ("", ""),
        y_down=True,
        ticks=(
            [(0, "0"), (0.5, "0.5"), (1, "1")],
            [(row, str(classes[i])[:14]) for row, i in enumerate(order)],
        ),
        caption=caption,
        numbers=lambda: Table(
            "", ["class", "probability"], [*zip(classes.tolist(), probabilities, strict=False)]
        ),
    )
