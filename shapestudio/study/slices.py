"""Decision maps: what a classifier says of the shape at each point of a slice of shape space."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shapestudio.progress import checkpoint
from shapestudio.shape.boxes import Box
from shapestudio.shape.eigenshapes import eigenshapes, settled_signs
from shapestudio.shape.outlines import resample_closed
from shapestudio.shape.preshapes import (
    Array,
    centroid_sizes,
    spectrum,
    spread_out,
    to_complex,
    to_points,
)
from shapestudio.shape.procrustes import align
from shapestudio.study.lessons import Lesson
from shapestudio.study.models import Model

SLICES = {"means": "Through the class means", "pca": "PC1 and PC2", "eigen": "v₁ and v₂"}


@dataclass(frozen=True, eq=False)
class DecisionMap:
    axes: tuple[str, str]
    #: Each specimen's place ``(n, 2)`` in the slice, and the class that its real shape is given.
    places: Array
    predicted: Array
    #: Left, bottom, right, top, and the probabilities ``(rows, columns, classes)`` between them.
    box: Box
    probabilities: Array
    #: The share of specimens whose region of the map is that of their real prediction.
    agreement: float
    shape_at: Callable[[Array], Array]


def _plane(tangent: Array, codes: Array, through: str) -> tuple[Array, Array]:
    """A point of the tangent space, and two directions from it."""
    centre, axes = tangent.mean(axis=0), np.empty((0, tangent.shape[1]))
    if through == "means":
        means = np.array([tangent[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
        centre = means.mean(axis=0)
        axes = spectrum(means - centre)[1][: min(2, len(means) - 1)]
    rest = tangent - centre
    axes = np.vstack([axes, spectrum(rest - rest @ axes.T @ axes)[1]])[:2]
    return centre, axes * settled_signs(rest @ axes.T, axes)[:, None]


def decision_map(lesson: Lesson, model: Model, through: str = "means") -> DecisionMap:
    outlines = lesson.sample.use == "outlines"
    found = align(lesson.shapes[:, :: 2 if outlines else 1], closed=outlines)
    codes = np.searchsorted(model.classes_, lesson.labels)
    if through == "eigen":
        mode = eigenshapes(found).modes[1]
        centre, axes = (
            np.zeros(2 * len(mode)),
            to_points(np.array([mode, 1j * mode])).reshape(2, -1),
        )
    else:
        centre, axes = _plane(found.tangent, codes, through)
    places = (found.tangent - centre) @ axes.T
    size = np.exp(np.log(centroid_sizes(lesson.shapes)).mean())

    def shape_at(place: Array) -> Array:
        return found.shape_at(centre + place @ axes)

    def judged(shapes: Array) -> Array:
        checkpoint()
        return model.classifier.predict_proba(shapes, any_hand=True)

    def judged_at(at: Array) -> Array:
        shapes = shape_at(at)
        if outlines:
            shapes = to_points(resample_closed(to_complex(shapes), lesson.shapes.shape[1]))
        return judged(shapes * (size / centroid_sizes(shapes))[:, None, None])

    pad = 0.08 * np.ptp(places, axis=0) + 1e-6
    low, high = places.min(axis=0) - pad, places.max(axis=0) + pad
    side = 32 if outlines or lesson.shapes.size > 200_000 else 80
    grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1)
    probabilities = judged_at(grid.reshape(-1, 2)).reshape(side, side, -1)
    predicted, some = judged(lesson.shapes).argmax(axis=1), spread_out(places[:, 0], 600)
    agreement = float(np.mean(judged_at(places[some]).argmax(axis=1) == predicted[some]))
    second = "Across the class means" if codes.max() > 1 else "Largest other variation"
    names = {
        "means": ("Along the class means", second),
        "pca": ("PC1", "PC2"),
        "eigen": ("v₂", "i·v₂"),
    }
    box = low[0], low[1], high[0], high[1]
    return DecisionMap(names[through], places, predicted, box, probabilities, agreement, shape_at)
