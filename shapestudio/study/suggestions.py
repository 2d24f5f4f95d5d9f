"""Proposing landmarks on a study's photos, and accepting them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import checkpoint
from shapestudio.shape.preshapes import Array
from shapestudio.study.batches import Batch
from shapestudio.study.edits import change, with_curve, with_points
from shapestudio.study.linking import neighbours_on_photo
from shapestudio.study.outlining import Outcome, photo_of, stamped
from shapestudio.study.samples import point_names, points_of
from shapestudio.study.values import NO_POINTS, NOT_FOUND, Parts, Scheme, Specimen, Study, Suggested
from shapestudio.vision.photos import read_photo

if TYPE_CHECKING:
    from shapestudio.vision.suggestion.suggester import LandmarkSuggester, Suggestion

#: A point below this confidence is doubtful.
DOUBTFUL = 0.7
#: The suggester learns from at most this many specimens.
MOST_EXAMPLES = 40


def unfinished(specimen: Specimen, scheme: Scheme) -> bool:
    """Whether a landmark or a curve is still to be placed. A skipped landmark is settled."""
    undrawn = any(c.points and not len(specimen.curve(i)) for i, c in enumerate(scheme.curves))
    return undrawn or "-" in specimen.letters


def trusted_points(specimen: Specimen, scheme: Scheme) -> Array:
    """The points that a person placed or accepted; NaN for the others."""
    points = points_of(specimen, scheme).copy()
    points[[index for index, mark in enumerate(specimen.marks) if mark == "e"]] = np.nan
    return points


def teachers(study: Study, known: Container[int] = ()) -> list[Specimen]:
    """The finished specimens to learn from, those with more points placed by hand first.

    Among equals, those with ``known`` keys are kept. Then later ones are taken, because a study
    that was suggested for is sorted with the surest last.
    """
    scheme, k = study.scheme, len(study.scheme.landmarks)
    by_hand, others = list[Specimen](), list[Specimen]()
    for s in study.specimens:
        if s.photo and not (s.excluded or s.floating) and len(s.landmarks) == k:
            if len(by_hand) == MOST_EXAMPLES:
                break
            if not unfinished(s, scheme) and np.isfinite(trusted_points(s, scheme)).sum() >= 6:
                (others if "a" in s.marks else by_hand).append(s)
    others.sort(key=lambda s: (s.marks.count("p"), _key(s, trusted_points(s, scheme)) in known))
    return (by_hand + others[::-1])[:MOST_EXAMPLES]


def with_only_teachers(parts: Parts) -> Study:
    """A study that is in parts, cut down to the specimens that it learns from."""
    kept = Study()
    for part in parts:
        both = part.but(specimens=(*kept.specimens, *part.specimens))
        kept = part.but(specimens=tuple(filter(set(teachers(both)).__contains__, both.specimens)))
    return kept


def _key(specimen: Specimen, points: Array) -> int:
    return hash((specimen.id, specimen.photo, specimen.mirrored, points.tobytes()))


def learn(study: Study, earlier: "LandmarkSuggester | None" = None) -> "LandmarkSuggester | None":
    """A suggester for a study, or None if no specimen is finished. Earlier work is reused."""
    from shapestudio.vision.suggestion.examples import example_of
    from shapestudio.vision.suggestion.suggester import LandmarkSuggester

    known = {example.key: example for example in earlier.examples_} if earlier else {}
    examples = []
    for specimen in teachers(study, set(known)):
        checkpoint()
        points = trusted_points(specimen, study.scheme)
        key = _key(specimen, points)
        try:
            if key not in known:
                photo = read_photo(photo_of(stamped(specimen)))
                known[key] = example_of(photo, points, specimen.mirrored, key)
            examples.append(known[key])
        except ShapeStudioError:
            continue  # A photo that cannot be used is reported where it is shown.
    # The first few settle the shape that patches are cut for, so earlier ones keep their places.
    places = {key: place for place, key in enumerate(known)}
    examples.sort(key=lambda example: places[example.key])
    if earlier and [e.key for e in examples] == [e.key for e in earlier.examples_]:
        return earlier
    return LandmarkSuggester().learn(examples) if examples else None


def own_error(study: Study, suggester: "LandmarkSuggester") -> float | None:
    """The median error, as a share of length, on up to six examples, each learned without it.

    Only specimens placed by hand take part, since accepted points echo the other examples.
    """
    learned = {example.key: example for example in suggester.examples_}
    own = ((s, trusted_points(s, study.scheme)) for s in teachers(study) if "a" not in s.marks)
    by_hand = {key: (s, points) for s, points in own if (key := _key(s, points)) in learned}
    errors = []
    for key, (specimen, points) in [*by_hand.items()][:6] if len(by_hand) > 1 else ():
        others = type(suggester)().learn([learned[other] for other in by_hand if other != key])
        misses = np.hypot(*(others.suggest(read_photo(photo_of(specimen))).points - points).T)
        length = np.nanmax(np.linalg.norm(points[:, None] - points, axis=2))
        errors += (misses[: len(specimen.landmarks)] / length).tolist()
    return float(np.nanmedian(errors)) if errors else None


def with_suggestion(specimen: Specimen, found: "Suggestion", scheme: Scheme) -> Specimen:
    """Keep what was proposed for the landmarks and curves that are still open."""
    k = at = len(scheme.landmarks)
    still_open = np.array([letter == "-" for letter in specimen.letters], dtype=bool)
    known = np.where(specimen.placed[:, None], specimen.landmarks, found.points[:k])
    curves, along = [], list[float]()
    for index, curve in enumerate(scheme.curves):
        first, last = ([] if end is None else [known[end]] for end in (curve.start, curve.end))
        path = np.array([*first, *found.points[at : at + curve.points], *last])
        wanted = curve.points and not len(specimen.curve(index)) and np.isfinite(path).all()
        curves.append(path if wanted else NO_POINTS)
        along += found.confidence[at : at + curve.points].tolist() if wanted else []
        at += curve.points
    points = np.where(still_open[:, None], found.points[:k], np.nan)
    suggested = Suggested(
        points,
        found.confidence[:k],
        tuple(curves),
        found.mirrored,
        float(np.mean(along)) if along else None,
    )
    return specimen.but(suggested=suggested)


def taken_on_photo(study: Study, specimen: Specimen) -> list[Array]:
    """The centres of the other specimens that are digitized on the same photo."""
    return _centres(neighbours_on_photo(study, specimen))


def _centres(specimens: Iterable[Specimen]) -> list[Array]:
    return [np.nanmean(s.landmarks, axis=0) for s in specimens if s.placed.sum() >= 3]


def with_suggestions(
    specimen: Specimen, suggester: "LandmarkSuggester", scheme: Scheme, taken: Sequence[Array] = ()
) -> Specimen:
    photo = read_photo(photo_of(specimen))
    found = suggester.suggest(photo, trusted_points(specimen, scheme), taken=taken)
    return with_suggestion(specimen, found, scheme)


def _suggest_some(
    shared: tuple["LandmarkSuggester", Scheme], jobs: Sequence[tuple[Specimen, Sequence[Array]]]
) -> list[Outcome]:
    outcomes = []
    for specimen, taken in jobs:
        try:
            outcomes.append((with_suggestions(stamped(specimen), *shared, taken), ""))
        except ShapeStudioError as error:
            outcomes.append((specimen, str(error)))
    return outcomes


def open_to_suggestion(specimen: Specimen, scheme: Scheme) -> bool:
    """A repeat gets none, since it is there to measure a person's own error."""
    fits = len(specimen.landmarks) == len(scheme.landmarks) and not specimen.floating
    wanted = specimen.photo and not specimen.excluded and specimen.repeat_of is None
    return bool(fits and wanted and unfinished(specimen, scheme))


def suggest_all(
    parts: Parts,
    suggester: "LandmarkSuggester | None",
    again: bool = False,
    batch: Batch | None = None,
) -> Iterator[Outcome]:
    """Suggest on unfinished specimens that have no suggestions; with ``again``, on all of them.

    The specimens of one photo must be in one part.
    """
    scheme = next(iter(parts)).scheme
    if suggester is None or len(point_names(scheme)) < 3:
        raise ShapeStudioError(
            "Suggestions are learned from finished specimens. Digitize one first, with at least 3 "
            "landmarks, on a photo that can be read."
        )

    def wanted() -> Iterator[tuple[Specimen, list[Array]]]:
        for part in parts:
            on_photo = defaultdict(list)
            for s in (s for s in part.specimens if s.repeat_of is None):
                on_photo[s.photo].append(s)
            for s in part.specimens:
                if open_to_suggestion(s, scheme) and (again or s.suggested is None):
                    yield s, _centres(other for other in on_photo[s.photo] if other is not s)

    return (batch or Batch()).run(_suggest_some, (suggester, scheme), wanted)


def take_suggestions(study: Study, done: Iterable[Specimen]) -> Study:
    """Store suggestions, except where the points have changed in the meantime."""
    return study.updated(
        now.but(suggested=new.suggested, stamp=now.stamp or new.stamp)
        for new in done
        for now in study.each([new.id])
        if np.array_equal(now.landmarks, new.landmarks, equal_nan=True)
        and now.marks == new.marks
        and [*map(len, now.curves)] == [*map(len, new.curves)]
    )


def accepted(specimen: Specimen) -> Specimen:
    """Turn a specimen's suggestions into points, where it has none of its own."""
    if (suggested := specimen.suggested) is None:
        return specimen
    points = {
        index: point
        for index, point in enumerate(suggested.points)
        if np.isfinite(point[0]) and specimen.letters[index] == "-"
    }
    specimen = with_points(specimen, points, "a")
    for index, path in enumerate(suggested.curves):
        if len(path) and not len(specimen.curve(index)):
            specimen = with_curve(specimen, index, path, path)
    return specimen.but(suggested=None, mirrored=specimen.mirrored or suggested.mirrored)


def accept(study: Study, ids: Iterable[int]) -> Study:
    return change(study, ids, accepted)


def acceptable(study: Study, least: float = NOT_FOUND) -> list[int]:
    """The specimens whose suggestions have at least this mean confidence."""
    return [s.id for s in study.specimens if s.suggested and s.suggested.overall >= least]


def review_order(specimen: Specimen) -> float:
    """Sorts specimens that have suggestions in rising confidence, after the others."""
    return specimen.suggested.overall if specimen.suggested else -1


def by_confidence(study: Study) -> Study:
    return study.but(specimens=tuple(sorted(study.specimens, key=review_order)))
