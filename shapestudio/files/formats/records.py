"""What all readers and writers share: limits, the direction of y, and making a study of records."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError, counted, listed
from shapestudio.files.sheets import MISSING, numbers
from shapestudio.progress import steps
from shapestudio.shape.preshapes import Array
from shapestudio.study.edits import padded
from shapestudio.study.values import Curve, Landmark, Scheme, Specimen, Study

#: The most points in one specimen's landmarks, or in one curve.
MOST_POINTS = 100_000
#: The most points in one file, counting the missing ones.
MOST_IN_ALL = 200_000_000


def three_d(path: Path) -> ShapeStudioError:
    return ShapeStudioError(f"{path.name} holds 3D landmarks. ShapeStudio works on 2D shapes only.")


class NoLandmarks(ShapeStudioError):
    """A file can be read, but holds something else."""


def no_landmarks(path: Path, why: str = "") -> ShapeStudioError:
    return NoLandmarks(f"{path.name} holds no landmarks{why}.")


def count_of(text: str, where: str, most: int = MOST_POINTS) -> int:
    """A count written in a file, refused at once if it is past the limit."""
    if not (text.isascii() and text.isdecimal()):
        raise ShapeStudioError(f"{where}: “{text[:40]}” is not a count.")
    if len(text) > 18 or int(text) > most:
        raise ShapeStudioError(f"{where}: the count {text[:20]} is past the limit of {most:,}.")
    return int(text)


def scale_of(text: str, line: int, path: Path) -> float | None:
    """A scale written in a file. One that is missing, or not above zero, is none."""
    if text.lower() in MISSING:
        return None
    scale = float(numbers([[text.replace(",", ".")]], [line], path.name)[0, 0])
    return scale if scale > 0 else None


def check_size(specimens: int, points: int) -> None:
    if points > MOST_POINTS or points * specimens > MOST_IN_ALL:
        raise ShapeStudioError(
            f"{specimens:,} specimens of {points:,} points are past the limit of {MOST_POINTS:,} "
            f"points each and {MOST_IN_ALL:,} in all."
        )


def whole_points(points: Array) -> Array:
    """Points ``(..., 2)`` that are missing altogether where one coordinate is."""
    return np.where(np.isnan(points).any(axis=-1, keepdims=True), np.nan, points)


def turned(specimen: Specimen, height: float = 0.0) -> Specimen:
    """A specimen with y counted from the other edge of a photo of this height."""

    def flip(points: Array) -> Array:
        return points * _FLIP + (0.0, height)

    return specimen.but(
        landmarks=flip(specimen.landmarks),
        curves=tuple(map(flip, specimen.curves)),
        outline=None if specimen.outline is None else flip(specimen.outline),
    )


_FLIP = np.array([1.0, -1.0])


def upward(specimen: Specimen) -> Specimen:
    """A specimen as y-up formats hold it: from the bottom of its photo, where that is known."""
    return turned(
        specimen, specimen.stamp.height if specimen.stamp and not specimen.floating else 0
    )


def assemble(
    specimens: Sequence[Specimen],
    up: bool,
    names: Sequence[str] = (),
    notes: Sequence[str] = (),
    curve_names: Sequence[str] = (),
) -> Study:
    """A study of records. Short ones are padded, and long ones kept."""
    counts = Counter(len(s.landmarks) for s in specimens if len(s.landmarks))
    k = len(names) or max(counts, key=lambda count: (counts[count], count), default=0)
    check_size(len(specimens), k)
    notes = list(notes)
    if short := [s.title for s in specimens if 0 < len(s.landmarks) < k]:
        notes.append(
            f"{counted(len(short), 'record has', 'records have')} fewer than {k} landmarks "
            f"({listed(short)}). The last ones are taken as missing: check that they are."
        )

    def settled(specimen: Specimen) -> Specimen:
        if len(specimen.landmarks) < k:
            specimen = specimen.but(landmarks=padded(specimen.landmarks, k))
        return turned(specimen).but(floating=True) if up else specimen

    scheme = Scheme(tuple(map(Landmark, _distinct(names)))) if names else Scheme.numbered(k)
    return Study(
        tuple(map(settled, specimens)),
        replace(scheme, curves=_curves(specimens, curve_names)),
        tuple(dict.fromkeys(column for specimen in specimens for column in specimen.labels)),
        notes=tuple(notes),
    )


def _distinct(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _curves(specimens: Sequence[Specimen], names: Sequence[str]) -> tuple[Curve, ...]:
    """Curves keep their usual number of points. Those that most specimens lack are not analysed."""
    most = max((len(s.curves) for s in specimens), default=0)
    digitized = sum(s.annotated for s in specimens) if most else 0
    curves = []
    for index in range(most):
        lengths = [len(s.curve(index)) for s in specimens if len(s.curve(index))]
        usual, times = Counter(lengths).most_common(1)[0] if lengths else (0, 0)
        points = (
            usual if usual <= 200 and times > len(lengths) / 2 and not names else min(usual, 20)
        )
        name = names[index] if names else f"curve {index + 1}"
        curves.append(Curve(name, points if len(lengths) > digitized / 2 else 0))
    return tuple(curves)


def with_links(study: Study, pairs: Sequence[Sequence[float]]) -> Study:
    """Add a wireframe that is given by 1-based landmark numbers."""
    valid = set(range(1, len(study.scheme.landmarks) + 1))
    links = tuple((int(a) - 1, int(b) - 1) for a, b in pairs if a != b and {a, b} <= valid)
    return study.but(scheme=replace(study.scheme, links=links))


def plain_numbers(text: str) -> str:
    """Numbers without their exponents, which some readers of these formats refuse."""
    return (
        re.sub(r"\S+e\S+", lambda n: np.format_float_positional(float(n[0]), trim="-"), text)
        if "e" in text
        else text
    )


def point_lines(points: Array, missing: str = "") -> list[str]:
    """Coordinates without their last digits, which only hold the rounding of a flip."""
    text = "%.14g %.14g\n" * len(points) % tuple((points + 0.0).ravel().tolist())
    return plain_numbers(text).replace("nan nan", missing).splitlines()


def each_upward(study: Study) -> Iterator[Specimen]:
    """The specimens as y-up formats hold them, each a step of the work."""
    return map(upward, steps(study.specimens, len(study.specimens)))


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def one_word(text: str) -> str:
    return "_".join(text.split())
