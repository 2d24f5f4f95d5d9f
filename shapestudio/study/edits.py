"""Edits to specimens and their points. Each takes a study and returns the next one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError, naming
from shapestudio.shape.outlines import started_near
from shapestudio.shape.preshapes import Array
from shapestudio.shape.splines import estimate_missing
from shapestudio.study.values import NO_POINTS, Specimen, Study, Tracing

Edit = Callable[[Study], Study]


def change(study: Study, ids: Iterable[int], how: Callable[[Specimen], Specimen]) -> Study:
    return study.updated(map(how, study.each(ids)))


def set_fields(study: Study, ids: Iterable[int], **fields: Any) -> Study:
    return change(study, ids, lambda specimen: specimen.but(**fields))


def padded(points: Array, count: int) -> Array:
    """At least this many rows, the added ones missing."""
    if len(points) >= count:
        return points
    return np.vstack([points, np.full((count - len(points), 2), np.nan)])


def with_points(
    specimen: Specimen, points: Mapping[int, Array | None], mark: str = "p"
) -> Specimen:
    """Set some landmarks, or clear those given as None. Their suggestions are dropped."""
    landmarks, letters = specimen.landmarks.copy(), list(specimen.letters)
    for index, point in points.items():
        landmarks[index] = np.nan if point is None else point
        letters[index] = mark if point is not None or mark == "s" else "-"
    if suggested := specimen.suggested:
        proposed = suggested.points.copy()
        proposed[[index for index in points if index < len(proposed)]] = np.nan
        left = np.isfinite(proposed).any() or any(map(len, suggested.curves))
        suggested = replace(suggested, points=proposed) if left else None
    marks = "".join(letters) if set(letters) - {"p", "-"} else ""
    return specimen.but(landmarks=landmarks, marks=marks, suggested=suggested)


def place(study: Study, id: int, index: int, point: Array | None, mark: str = "p") -> Study:
    """Put one landmark at a point. With None it is cleared, or skipped if the mark is "s"."""
    return change(study, [id], lambda specimen: with_points(specimen, {index: point}, mark))


def clear(study: Study, ids: Iterable[int], marks: str = "paes") -> Study:
    """Take away the landmarks that came about in these ways, as letters of `ORIGINS`."""

    def cleared(specimen: Specimen) -> Specimen:
        gone = [index for index, letter in enumerate(specimen.letters) if letter in marks]
        return with_points(specimen, dict.fromkeys(gone)) if gone else specimen

    return change(study, ids, cleared)


def swap(study: Study, id: int, first: int, second: int) -> Study:
    def swapped(specimen: Specimen) -> Specimen:
        order = list(range(len(specimen.landmarks)))
        order[first], order[second] = second, first
        marks = "".join(specimen.marks[index] for index in order) if specimen.marks else ""
        return specimen.but(landmarks=specimen.landmarks[order], marks=marks)

    return change(study, [id], swapped)


def with_curve(specimen: Specimen, index: int, path: Array, handles: Array) -> Specimen:
    def put(items: tuple[Array, ...], item: Array) -> tuple[Array, ...]:
        filled = (*items, *[NO_POINTS] * (index + 1 - len(items)))
        return (*filled[:index], item, *filled[index + 1 :])

    if suggested := specimen.suggested:
        suggested = replace(suggested, curves=put(suggested.curves, NO_POINTS))
    return specimen.but(
        curves=put(specimen.curves, path),
        handles=put(specimen.handles, handles),
        suggested=suggested,
    )


def mirror(study: Study, ids: Iterable[int]) -> Study:
    """Turn mirroring on or off. The points stay where they are on the photo."""
    return change(study, ids, lambda specimen: specimen.but(mirrored=not specimen.mirrored))


def set_scale(study: Study, ids: Iterable[int], scale: float, unit: str) -> Study:
    if not 0 < scale < np.inf:
        raise ShapeStudioError("A scale needs a length above zero, between two different points.")
    return set_fields(study, ids, scale=float(scale), unit=unit.strip())


def pin_start(study: Study, id: int, point: Array) -> Study:
    """Make an outline start at its vertex nearest to a point."""

    def pinned(specimen: Specimen) -> Specimen:
        if specimen.outline is None:
            return specimen
        tracing = replace(specimen.tracing or Tracing(), pinned=True)
        return specimen.but(outline=started_near(specimen.outline, point), tracing=tracing)

    return change(study, [id], pinned)


def remove(study: Study, ids: Iterable[int]) -> Study:
    """Take specimens out. Their repeats stay, and still belong together."""
    gone = set(ids)
    heirs: dict[int, int] = {}
    kept = []
    for specimen in study.specimens:
        if specimen.id in gone:
            continue
        if specimen.repeat_of is not None and specimen.repeat_of in gone:
            heir = heirs.setdefault(specimen.repeat_of, specimen.id)
            specimen = specimen.but(repeat_of=None if heir == specimen.id else heir)
        kept.append(specimen)
    return study.but(specimens=tuple(kept))


def blank_twin(specimen: Specimen, id: int, name: str, count: int) -> Specimen:
    """A new specimen on the same photo, with the same labels and scale."""
    return Specimen(
        id,
        name,
        specimen.photo,
        padded(NO_POINTS, count),
        specimen.labels,
        scale=specimen.scale,
        unit=specimen.unit,
        stamp=specimen.stamp,
    )


def add_on_photo(study: Study, id: int, count: int = 1) -> Study:
    """Add specimens on the photo of this one, after the others on it. Ids follow `next_id`."""
    first = study.by_id(id)
    rows = [row for row, other in enumerate(study.specimens) if other.photo == first.photo]
    name, start, k = study.specimens[rows[0]].name, study.next_id, len(study.scheme.landmarks)
    new = [blank_twin(first, start + n, f"{name} ({len(rows) + n + 1})", k) for n in range(count)]
    after = rows[-1] + 1
    return study.but(specimens=(*study.specimens[:after], *new, *study.specimens[after:]))


def add_repeats(study: Study, ids: Sequence[int], seed: int = 0) -> Study:
    """Add a blank repeat of each specimen, at the end and in shuffled order."""
    originals, start, k = study.each(ids), study.next_id, len(study.scheme.landmarks)
    order = np.random.default_rng([seed, start]).permutation(len(originals))
    repeats = [
        blank_twin(first, start + n, first.name, k).but(
            repeat_of=first.id if first.repeat_of is None else first.repeat_of,
            mirrored=first.mirrored,
        )
        for n, first in enumerate(originals[row] for row in order)
    ]
    return study.but(specimens=(*study.specimens, *repeats))


def estimate(study: Study, ids: Iterable[int]) -> Study:
    """Fill in the missing landmarks of these specimens by thin-plate spline, marked as estimates.

    A specimen with fewer than three points, or fewer than half, is left as it is.
    """
    k = len(study.scheme.landmarks)
    fitting = [s for s in study.specimens if len(s.landmarks) == k and not s.excluded]
    wanted = set(ids)
    targets = [s for s in fitting if s.id in wanted and max(3, k / 2) <= s.placed.sum() < k]
    if not targets:
        raise ShapeStudioError(
            "There is nothing to estimate: no specimen lacks landmarks and has at least half."
        )
    everyone = [*targets, *(s for s in fitting if s.placed.all() and "e" not in s.marks)]
    flips = np.array([[[-1 if s.mirrored else 1, 1]] for s in everyone])
    with naming([s.name for s in everyone]):
        whole = estimate_missing(np.array([s.landmarks for s in everyone]) * flips) * flips
    return study.updated(
        with_points(s, {int(index): points[index] for index in np.flatnonzero(~s.placed)}, "e")
        for s, points in zip(targets, whole, strict=False)
    )
