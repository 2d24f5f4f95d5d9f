"""The specimens of a study that can be analysed, as arrays."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from shapestudio.errors import ShapeStudioError, counted, listed, one_of
from shapestudio.parallel import blocks
from shapestudio.progress import checkpoint
from shapestudio.shape.outlines import look_closed, resample_curve, resample_outline, started_near
from shapestudio.shape.preshapes import Array, centroid_sizes, collapsed
from shapestudio.study.values import UNITS, Scheme, Specimen, Study

# Specimens are immutable and shared between edits, so what is resampled from one stays right.
_resampled: WeakKeyDictionary[Specimen, dict[object, Any]] = WeakKeyDictionary()
_NO_CURVES = "with a curve still to draw"


class TooFew(ShapeStudioError):
    """An analysis lacks something. `needs` is "shapes", "curves" or "classes"."""

    def __init__(self, message: str, needs: str = "shapes") -> None:
        super().__init__(message)
        self.needs = needs


@dataclass(frozen=True, eq=False)
class Sample:
    specimens: Sequence[Specimen]
    #: ``(n, k, 2)`` in pixels: landmarks then semilandmarks, or outline points. Mirroring is
    #: applied.
    shapes: Array
    #: "landmarks" or "outlines".
    use: str
    #: Whether start points must still be matched.
    closed: bool
    #: Rows (before, sliding, after), and the lines of the wireframe.
    sliders: Array
    links: Array
    #: The names of the specimens that were left out, by reason.
    left_out: Mapping[str, Sequence[str]]

    @cached_property
    def ids(self) -> Array:
        return np.array([specimen.id for specimen in self.specimens], dtype=int)

    @cached_property
    def names(self) -> list[str]:
        return [specimen.title for specimen in self.specimens]

    @property
    def notes(self) -> list[str]:
        return [f"Left out, {why}: {listed(names)}." for why, names in self.left_out.items()]

    def column(self, name: str) -> Array:
        """Each specimen's label in a column; empty text where it has none."""
        return np.array([specimen.labels.get(name, "") for specimen in self.specimens], dtype=str)

    def only(self, keep: Array, reason: str = "") -> "Sample":
        """The marked specimens. With a reason, the others are recorded as left out."""
        if keep.all():
            return self
        dropped = {reason: [self.names[row] for row in np.flatnonzero(~keep)]} if reason else {}
        return replace(
            self,
            specimens=[self.specimens[row] for row in np.flatnonzero(keep).tolist()],
            shapes=self.shapes[keep],
            left_out={**self.left_out, **dropped},
        )

    def scales(self) -> tuple[Array, str]:
        """Each specimen's units a pixel, in one unit, and that unit. Pixels if none has a scale."""
        bare = [specimen.title for specimen in self.specimens if specimen.scale is None]
        if len(bare) == len(self.specimens):
            return np.ones(len(bare)), "px"
        if bare:
            raise ShapeStudioError(
                f"Sizes cannot be compared: {counted(len(bare), 'specimen has', 'specimens have')} "
                f"no scale ({listed(bare)}), and the others have one. Set the scale, or "
                "exclude them."
            )
        units = list(dict.fromkeys(specimen.unit for specimen in self.specimens))
        if len(units) > 1 and not UNITS.keys() >= set(units):
            first = {s.unit: f"{s.unit or 'no unit'} ({s.title})" for s in self.specimens[::-1]}
            raise ShapeStudioError(
                f"Sizes cannot be compared: the scales are in {listed([*first.values()])}. "
                "Give them one unit."
            )
        base = UNITS.get(units[0], 1)
        scales = [(s.scale or 1) * UNITS.get(s.unit, 1) / base for s in self.specimens]
        return np.array(scales), units[0] or "units"

    def sizes(self) -> tuple[Array, str]:
        """Centroid sizes, and their unit."""
        scales, unit = self.scales()
        return centroid_sizes(self.shapes) * scales, unit


def points_of(specimen: Specimen, scheme: Scheme) -> Array:
    """A specimen's landmarks and then its semilandmarks, as on its photo. NaN where missing."""
    if not scheme.curves:
        return specimen.landmarks
    known = _resampled.setdefault(specimen, {})
    if scheme.curves not in known:
        parts = [specimen.landmarks]
        for index, curve in enumerate(scheme.curves):
            path, first, last = (
                specimen.curve(index),
                curve.start is not None,
                curve.end is not None,
            )
            if len(path) < 2 or not curve.points:
                parts.append(np.full((curve.points, 2), np.nan))
                continue
            if curve.start is not None and curve.end is not None:
                ends = specimen.landmarks[[curve.start, curve.end]]
                backwards = np.hypot(*(path[[-1, 0]] - ends).T).sum()
                path = path[::-1] if backwards < np.hypot(*(path[[0, -1]] - ends).T).sum() else path
            spaced = resample_curve(path, curve.points + first + last)
            parts.append(spaced[int(first) :][: curve.points])
        known[scheme.curves] = np.concatenate(parts)
    return known[scheme.curves]


def point_names(scheme: Scheme) -> list[str]:
    """The names of the rows of `points_of`."""
    along = (f"{curve.name} {n + 1}" for curve in scheme.curves for n in range(curve.points))
    return [*scheme.names, *along]


def wiring(scheme: Scheme) -> tuple[Array, Array]:
    """The sliders and the wireframe of the rows of `points_of`."""
    sliders, links, at = list(scheme.sliders), list(scheme.links), len(scheme.landmarks)
    links += [pair for a, b, c in sliders for pair in ((a, b), (b, c))]
    for curve in (curve for curve in scheme.curves if curve.points):
        chain = [
            i for i in (curve.start, *range(at, at + curve.points), curve.end) if i is not None
        ]
        sliders += zip(chain, chain[1:], chain[2:], strict=False)
        links += pairwise(chain)
        at += curve.points
    return np.array(sliders, dtype=int).reshape(-1, 3), np.array(links, dtype=int).reshape(-1, 2)


def _stacked(shapes: Sequence[Array], count: int) -> Array:
    """A few at a time, since one call for them all would hold up the window."""
    stack = np.empty((len(shapes), count, 2))
    for rows in blocks(len(shapes), 2 * count):
        checkpoint()
        stack[rows] = shapes[rows]
    return stack


def _flipped(specimens: Sequence[Specimen], shapes: Array) -> Array:
    shapes[[specimen.mirrored for specimen in specimens], :, 0] *= -1
    return shapes


def landmark_shapes(
    study: Study, left_out: dict[str, list[str]] | None = None
) -> tuple[list[Specimen], Array]:
    """The specimens that have all their points, and those points."""
    left_out = defaultdict(list) if left_out is None else left_out
    k, count = len(study.scheme.landmarks), len(point_names(study.scheme))
    if count < 3:
        return [], np.empty((0, 3, 2))
    specimens = []
    for specimen in study.specimens:
        if len(specimen.landmarks) != k:
            left_out[f"with more than {k} landmarks"].append(specimen.title)
        elif not specimen.excluded:
            specimens.append(specimen)
    points = [points_of(specimen, study.scheme) for specimen in specimens]
    shapes = _flipped(specimens, _stacked(points, count))
    there = np.isfinite(shapes[..., 0] + shapes[..., 1]).sum(axis=1)
    flat = collapsed(shapes)
    for row in np.flatnonzero((there > 0) & (there < count)):
        why = _NO_CURVES if k and specimens[row].placed.all() else "incomplete"
        left_out[why].append(specimens[row].title)
    for row in np.flatnonzero(flat):
        left_out["with all points in one place"].append(specimens[row].title)
    good = (there == count) & ~flat
    return [
        specimens[row] for row in np.flatnonzero(good).tolist()
    ], shapes if good.all() else shapes[good]


def listed_outline(specimen: Specimen) -> bool:
    """Whether a specimen's landmarks are an outline, as they are when a table lists one."""
    known = _resampled.setdefault(specimen, {})
    if "listed" not in known:
        checkpoint()
        known["listed"] = specimen.outline is None and look_closed(specimen.figure[None], True)
    return known["listed"]


def outline_of(specimen: Specimen, count: int, start_landmark: int | None = None) -> Array:
    """A specimen's outline as evenly spaced points, mirrored if the specimen is."""
    known = _resampled.setdefault(specimen, {})
    if (count, start_landmark) not in known:
        checkpoint()
        outline = specimen.figure
        if start_landmark is not None and specimen.placed[start_landmark]:
            outline = started_near(outline, specimen.landmarks[start_landmark])
        flip = [-1 if specimen.mirrored else 1, 1]
        known[count, start_landmark] = resample_outline(outline * flip, count)
    return known[count, start_landmark]


def usual_use(study: Study) -> str:
    """What the study is set to analyse, or else whichever more of its specimens have."""
    if study.settings.use:
        return study.settings.use
    outlines = sum(specimen.outline is not None for specimen in study.specimens)
    # Landmarks are clicked on purpose, so a fair number of them outranks outlines made in bulk.
    landmarked = len(landmark_shapes(study)[0]) if outlines else 0
    return "outlines" if outlines > 2 * landmarked else "landmarks"


def sample_of(study: Study, use: str | None = None, points: int | None = None) -> Sample:
    """The complete, included specimens. ``points`` overrides the number on each outline."""
    use = use or usual_use(study)
    one_of(use, ("landmarks", "outlines"), "What to use")
    left_out: dict[str, list[str]] = defaultdict(list)
    if use == "landmarks":
        specimens, shapes = landmark_shapes(study, left_out)
        return Sample(specimens, shapes, use, False, *wiring(study.scheme), dict(left_out))
    count, start = points or study.settings.outline_points, study.settings.start_landmark
    specimens = [s for s in study.specimens if s.outline is not None and not s.excluded]
    if not specimens:
        specimens = [s for s in study.specimens if listed_outline(s) and not s.excluded]
    shapes = _stacked([outline_of(s, count, start) for s in specimens], count)
    pinned = all(
        (s.tracing and s.tracing.pinned) or (start is not None and s.placed[start])
        for s in specimens
    )
    ring = (np.arange(count)[:, None] + [-1, 0, 1]) % count
    sample = Sample(specimens, shapes, use, not pinned, ring[1:], ring[:, 1:], {})
    return sample.only(~collapsed(shapes), "with all points in one place")


def require(sample: Sample, count: int) -> Sample:
    """Refuse a sample of fewer specimens than this, saying what is needed."""
    if len(sample.specimens) < count and _NO_CURVES in sample.left_out:
        raise TooFew(
            f"This needs {count} specimens with all their curves; there are "
            f"{len(sample.specimens)}. To do without a curve, give it 0 semilandmarks in "
            "the scheme.",
            "curves",
        )
    if len(sample.specimens) < count:
        what = "an outline" if sample.use == "outlines" else "all their landmarks (3 or more)"
        message = f"This needs {count} specimens with {what}; there are {len(sample.specimens)}."
        raise TooFew(" ".join([message, *sample.notes]))
    return sample
