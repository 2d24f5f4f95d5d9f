"""Tracing the photos of a study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.shape.outlines import resample_outline, started_near
from shapestudio.shape.preshapes import Array
from shapestudio.study.batches import Batch
from shapestudio.study.edits import add_on_photo
from shapestudio.study.values import Parts, Specimen, Study, Tracing
from shapestudio.vision.photos import read_photo, stamp_of
from shapestudio.vision.recipes import Recipe

if TYPE_CHECKING:
    from shapestudio.vision.tracing import Traced

#: A changed specimen, or the unchanged one and what went wrong.
Outcome = tuple[Specimen, str]


def photo_of(specimen: Specimen) -> Path:
    if specimen.photo is None:
        raise ShapeStudioError(f"{specimen.name} has no photo.")
    return specimen.photo


def stamped(specimen: Specimen) -> Specimen:
    """Record what the photo is now. It is refused if the specimen has points on another one."""
    now = stamp_of(photo_of(specimen))
    if specimen.stamp and specimen.annotated and (change := specimen.stamp.change_to(now)):
        raise ShapeStudioError(f"The photo of {specimen.name} was {change} after it was digitized.")
    return specimen.but(stamp=now)


def with_traced(specimen: Specimen, traced: "Traced", recipe: Recipe, origin: str) -> Specimen:
    """Give a specimen a new outline. A pinned start stays where it was."""
    outline = traced.points
    pinned = bool(specimen.tracing and specimen.tracing.pinned)
    if pinned and specimen.outline is not None:
        outline = started_near(outline, specimen.outline[0])
    doubt, cause = (traced.doubt, traced.cause) if origin == "traced" else (0.0, "")
    return specimen.but(outline=outline, tracing=Tracing(recipe, origin, doubt, cause, pinned))


def recipe_for(specimen: Specimen, usual: Recipe) -> Recipe:
    """A specimen's own recipe, or the usual one aimed at its object."""
    tracing = specimen.tracing
    if tracing and tracing.origin == "corrected":
        return tracing.recipe
    if tracing and tracing.recipe.target:
        return replace(usual, target=tracing.recipe.target)
    if specimen.placed.sum() >= 3:
        x, y = np.nanmean(specimen.landmarks, axis=0).tolist()
        return replace(usual, target=(x, y))
    return usual


def with_outline(specimen: Specimen, usual: Recipe) -> Specimen:
    from shapestudio.vision.foreground import find_foreground
    from shapestudio.vision.tracing import trace

    recipe = recipe_for(specimen, usual)
    traced = trace(find_foreground(read_photo(photo_of(specimen))), recipe)
    return with_traced(specimen, traced, recipe, "traced")


def _trace_some(
    settings: tuple[Recipe, int | None], specimens: Sequence[Specimen]
) -> list[Outcome]:
    (recipe, points), outcomes = settings, []
    for specimen in specimens:
        try:
            done = with_outline(stamped(specimen), recipe)
            if points and done.outline is not None:
                done = done.but(outline=resample_outline(done.outline, points))
            outcomes.append((done, ""))
        except ShapeStudioError as error:
            named = specimen.photo and specimen.photo.name in str(error)
            outcomes.append((specimen, str(error) if named else f"{specimen.name}: {error}"))
    return outcomes


def _replaceable(specimen: Specimen) -> bool:
    return specimen.outline is None or bool(
        specimen.tracing and specimen.tracing.origin == "traced"
    )


def trace_all(
    parts: Parts,
    again: bool | Literal["changed"] = False,
    points: int | None = None,
    batch: Batch | None = None,
) -> Iterator[Outcome]:
    """Trace the photos that have no outline.

    With ``again``, also those traced automatically: all, or those whose recipe has "changed".
    """
    usual = next(iter(parts)).settings.recipe

    def due(s: Specimen) -> bool:
        if s.outline is None:
            return True
        if not (again and _replaceable(s)):
            return False
        return again != "changed" or bool(s.tracing and s.tracing.recipe != recipe_for(s, usual))

    def wanted() -> Iterator[Specimen]:
        for s in (specimen for part in parts for specimen in part.specimens):
            if s.photo and not s.excluded and due(s):
                yield s

    return (batch or Batch()).run(_trace_some, (usual, points), wanted)


def take_outlines(study: Study, done: Iterable[Specimen]) -> Study:
    """Store traced outlines, except where a person has made one in the meantime."""
    return study.updated(
        now.but(outline=new.outline, tracing=new.tracing, stamp=new.stamp)
        for new in done
        for now in study.each([new.id])
        if _replaceable(now) and now.photo == new.photo
    )


def trace_study(study: Study) -> Study:
    """The study with an outline on every photo that has none. Its notes name the bad photos."""
    outcomes = list(trace_all([study]))
    traced = take_outlines(study, (specimen for specimen, problem in outcomes if not problem))
    return traced.but(notes=tuple(problem for _, problem in outcomes if problem))


def split_scan(
    study: Study, id: int, objects: Sequence[tuple[tuple[float, float], "Traced"]]
) -> Study:
    """Make a specimen of every object on a photo that is not one already."""
    from skimage.measure import points_in_poly

    def position(specimen: Specimen) -> Array:
        if specimen.tracing and specimen.tracing.recipe.target:
            return np.array([specimen.tracing.recipe.target])
        return specimen.figure.mean(axis=0, keepdims=True)

    here = [s for s in study.specimens if s.photo == study.by_id(id).photo]
    taken = [position(s) for s in here if s.outline is not None or s.placed.any()]
    new = [o for o in objects if not any(points_in_poly(p, o[1].points)[0] for p in taken)]
    ids = [s.id for s in here if not s.annotated and s.repeat_of is None][: len(new)]
    more = len(new) - len(ids)
    ids += range(study.next_id, study.next_id + more)
    study = add_on_photo(study, id, more)
    return study.updated(
        with_traced(specimen, traced, replace(study.settings.recipe, target=target), "traced")
        for specimen, (target, traced) in zip(study.each(ids), new, strict=True)
    )
