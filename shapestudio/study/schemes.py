"""Changing a study's scheme so that every specimen stays right."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.shape.preshapes import Array
from shapestudio.study.values import NO_POINTS, Curve, Landmark, Scheme, Specimen, Study

#: For each new landmark or curve, the index that it had before, or None if it is new.
Origins = Sequence[int | None]


def check_scheme(scheme: Scheme) -> None:
    """Refuse a scheme whose parts do not fit together."""
    k, names = len(scheme.landmarks), scheme.names
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise ShapeStudioError(f"Two landmarks are named {listed(twice)}. Rename one.")
    ends = [(end,) for c in scheme.curves for end in (c.start, c.end) if end is not None]
    for group in (*scheme.links, *scheme.pairs, *scheme.sliders, *ends):
        if len(set(group)) < len(group) or not all(0 <= index < k for index in group):
            raise ShapeStudioError(
                f"{'–'.join(str(index + 1) for index in group)} does not name different "
                f"landmarks from 1 to {k}."
            )
    paired = [index for pair in scheme.pairs for index in pair]
    if len(set(paired)) < len(paired):
        raise ShapeStudioError("A landmark is in two left–right pairs.")


def reordered(scheme: Scheme, landmarks: Sequence[Landmark], origins: Origins) -> Scheme:
    """A scheme with other landmarks, whose links, pairs and curves follow those that stay."""
    now: dict[int | None, int] = {old: new for new, old in enumerate(origins) if old is not None}

    def carried(groups: Sequence[Sequence[int]]) -> Any:
        return tuple(tuple(now[i] for i in group) for group in groups if now.keys() >= set(group))

    curves = tuple(replace(c, start=now.get(c.start), end=now.get(c.end)) for c in scheme.curves)
    links, pairs, sliders = map(carried, (scheme.links, scheme.pairs, scheme.sliders))
    return Scheme(tuple(landmarks), links, pairs, curves, sliders)


def _rearranged(specimen: Specimen, old: Scheme, origins: Origins, curves: Origins) -> Specimen:
    # Points past the scheme's count came from an overlong record. They stay at the end.
    rows = [-1 if index is None else index for index in origins]
    surplus = list(range(len(old.landmarks), len(specimen.landmarks)))
    everything = rows + surplus

    def paths(items: tuple[Array, ...]) -> tuple[Array, ...]:
        picked = (NO_POINTS if i is None or i >= len(items) else items[i] for i in curves)
        return tuple(picked) if items else ()

    def points(array: Array, order: list[int]) -> Array:
        return np.concatenate([array, np.full((1, *array.shape[1:]), np.nan)])[order]

    if suggested := specimen.suggested:
        suggested = replace(
            suggested,
            points=points(suggested.points, rows),
            confidence=np.nan_to_num(points(suggested.confidence, rows)),
            curves=paths(suggested.curves),
        )
    marks = specimen.marks and "".join((specimen.marks + "-")[row] for row in everything)
    return specimen.but(
        landmarks=points(specimen.landmarks, everything),
        marks=marks,
        curves=paths(specimen.curves),
        handles=paths(specimen.handles),
        suggested=suggested,
    )


def set_scheme(study: Study, scheme: Scheme, origins: Origins, curves: Origins) -> Study:
    """Change to another scheme, moving every specimen's points along."""
    check_scheme(scheme)
    old = study.scheme
    if [*origins] == [*range(len(old.landmarks))] and [*curves] == [*range(len(old.curves))]:
        return study.but(scheme=scheme)
    specimens = tuple(_rearranged(s, old, origins, curves) for s in study.specimens)
    start = study.settings.start_landmark
    start = origins.index(start) if start is not None and start in origins else None
    return study.but(scheme=scheme, specimens=specimens).configured(start_landmark=start)


def add_landmark(study: Study) -> Study:
    """One more landmark at the end, named by its number."""
    scheme, k = study.scheme, len(study.scheme.landmarks)
    name = next(str(n) for n in range(k + 1, 2 * k + 2) if str(n) not in scheme.names)
    longer = replace(scheme, landmarks=(*scheme.landmarks, Landmark(name)))
    return set_scheme(study, longer, [*range(k), None], range(len(scheme.curves)))


def add_curve(study: Study) -> Study:
    curves = study.scheme.curves
    return study.but(
        scheme=replace(study.scheme, curves=(*curves, Curve(f"curve {len(curves) + 1}")))
    )


def adopt_scheme(study: Study, scheme: Scheme) -> Study:
    """Take on another scheme: by name if both have names, and by position if not.

    Landmarks and curves that it lacks are added to it, so that no point is lost.
    """
    old = study.scheme
    k, wanted = len(old.landmarks), len(scheme.landmarks)
    if old.named and scheme.named:
        places = {name.casefold(): index for index, name in enumerate(old.names)}
        origins = [places.get(name.casefold()) for name in scheme.names]
    elif k in (0, wanted) or not wanted:
        origins = [index if k else None for index in range(wanted)]
    else:
        raise ShapeStudioError(
            f"One has {k} landmarks and the other {wanted}, with no names to match them by. "
            "Name the landmarks of both, or use the same ones."
        )
    rest = [index for index in range(k) if index not in origins]
    landmarks = (*scheme.landmarks, *(old.landmarks[index] for index in rest))
    carried = reordered(old, landmarks, [*origins, *rest])
    named = {curve.name: index for index, curve in enumerate(old.curves)}
    curves = [named.get(curve.name) for curve in scheme.curves]
    if all(index is None for index in curves) and len(curves) == len(old.curves):
        curves = [*range(len(curves))]
    more = [index for index in range(len(old.curves)) if index not in curves]
    joined = Scheme(
        landmarks,
        scheme.links or carried.links,
        scheme.pairs or carried.pairs,
        (*scheme.curves, *(carried.curves[index] for index in more)),
        scheme.sliders or carried.sliders,
    )
    return set_scheme(study, joined, [*origins, *rest], [*curves, *more])
