"""A study's shapes on spheres, and how typical each specimen is."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shapestudio.errors import ShapeStudioError, listed, naming
from shapestudio.shape.preshapes import Array, spread_out
from shapestudio.shape.projective import propose_frame
from shapestudio.shape.spheres import Sphere, eigenshape_sphere, projective_spheres, triangle_sphere
from shapestudio.stats.density import KernelDensity
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.tables import Table

SPHERES = {
    "eigenshape": "Eigenshape sphere",
    "triangle": "Kendall's triangle sphere",
    "projective": "Projective marginals",
}
#: At most this many marginals stand side by side.
MOST_MARGINALS = 4


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    sphere: Sphere
    #: The landmarks that the sphere's shapes are made of; empty for all.
    points: Sequence[int]
    #: The cross-validated radius of all the specimens.
    radius: float
    kernel: str
    _radii: dict[bytes, float] = field(default_factory=dict)

    def radius_of(self, rows: Array) -> float:
        """The cross-validated radius of some of the specimens, if they are enough to choose one."""
        if not 5 <= len(rows) < len(self.sphere.points):
            return self.radius
        if (key := rows.tobytes()) not in self._radii:
            self._radii[key] = _radius(self.sphere, rows, self.kernel)
        return self._radii[key]


def _radius(sphere: Sphere, rows: Array | slice, kernel: str) -> float:
    return float(KernelDensity(sphere.space, kernel=kernel).fit(sphere.points[rows]).radius_)


def proposed_points(space: Morphospace, kind: str) -> list[int]:
    """A large triangle; or a sound frame, and two more landmarks that lie far from it."""
    mean = space.alignment.mean
    apart = np.linalg.norm(mean[:, None] - mean, axis=2)
    chosen = [int(index) for index in np.unravel_index(apart.argmax(), apart.shape)]
    if kind == "triangle":
        along, to = mean[chosen[1]] - mean[chosen[0]], mean - mean[chosen[0]]
        return [*chosen, int(abs(along[0] * to[:, 1] - along[1] * to[:, 0]).argmax())]
    chosen = list(propose_frame(space.alignment.shapes))
    while len(chosen) < min(6, len(mean)):
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    return chosen


def panels(
    space: Morphospace, kind: str, mode: int = 2, points: Sequence[int] = (), kernel: str = "auto"
) -> list[Panel]:
    """The spheres of one kind. ``points`` are a triangle, or a frame and then other landmarks."""
    shapes, numbers = space.alignment.shapes, [point + 1 for point in points]
    made: list[tuple[str, Sphere, Sequence[int]]]
    with naming(space.sample.names):
        if kind == "eigenshape":
            made = [(f"Span of v₁ and mode {mode}", eigenshape_sphere(space.eigenshapes, mode), ())]
        elif kind == "triangle":
            if len(points) < 3:
                raise ShapeStudioError("Click the triangle's three landmarks on the mean shape.")
            made = [(f"Triangle {listed(numbers)}", triangle_sphere(shapes, points), points)]
        else:
            if len(points) < 5:
                raise ShapeStudioError(
                    "Click four landmarks for the frame, then one or more others."
                )
            spheres = projective_spheres(shapes, points[:4], points[4:])
            made = [
                (f"Landmark {point + 1}", sphere, [*points[:4], point])
                for point, sphere in zip(points[4:], spheres, strict=True)
            ]
    return [
        Panel(
            title,
            sphere,
            used,
            _radius(sphere, slice(None), kernel),
            kernel,
        )
        for title, sphere, used in made
    ]


def typicality(space: Morphospace) -> Table:
    """Each specimen's log density under the others, in the whole shape space; the lowest first.

    Past 2,000 specimens, the others are 2,000 that are spread over the sample.
    """
    shapes = space.alignment.shapes
    some = spread_out(space.alignment.distances, 2000)
    fitted = KernelDensity("similarity", closed=False).fit(shapes[some])
    scores: Array = (
        fitted.score_samples(shapes) if len(some) < len(shapes) else np.empty(len(shapes))
    )
    scores[some] = fitted.leave_one_out()
    order = np.lexsort((-space.alignment.distances, scores)).tolist()
    rows = [[space.sample.names[row], float(scores[row])] for row in order]
    return Table("How typical", ["Specimen", "Log density"], rows, space.sample.ids[order].tolist())
