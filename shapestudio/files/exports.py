"""Writing a study in any format, and saying first what that format cannot hold."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.errors import ShapeStudioError, listed, one_of
from shapestudio.files import archives, backups, database
from shapestudio.files.formats import coco, dlib, morphologika, nts, tables, tps
from shapestudio.files.sheet_writing import write_table
from shapestudio.shape.outlines import resample_outline
from shapestudio.study.edits import padded
from shapestudio.study.samples import point_names, points_of
from shapestudio.study.tables import RESULTS
from shapestudio.study.values import NO_POINTS, Scheme, Specimen, Study

if TYPE_CHECKING:
    from shapestudio.study.morphospace import Morphospace


class LossWarning(UserWarning):
    """A format cannot hold part of a study."""


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: tuple[str, ...]
    write: Callable[[Study, Path], None]
    #: The keys of `_PARTS` that it holds; None for all of them.
    holds: str | None


_TABLE = "missing scales units labels photos mirrored excluded names spaces fractions blank"
FORMATS = {
    "tps": Format(
        "TPS",
        (".tps",),
        tps.write,
        "curves outlines missing scales photos surplus spaces fractions blank",
    ),
    "wide": Format(
        "Table, a row for each specimen", (".csv", ".tsv", ".xlsx"), tables.write_wide, _TABLE
    ),
    "long": Format(
        "Table, a row for each point", (".csv", ".tsv", ".xlsx"), tables.write_long, _TABLE
    ),
    "morphoj": Format(
        "MorphoJ", (".txt",), tables.write_morphoj, "missing labels spaces fractions blank"
    ),
    "nts": Format("NTS", (".nts", ".dta"), nts.write, "missing fractions blank"),
    "morphologika": Format(
        "Morphologika", (".txt", ".morphologika"), morphologika.write, "labels fractions blank"
    ),
    "dlib": Format("dlib XML", (".xml",), dlib.write, "missing photos names spaces"),
    "coco": Format(
        "COCO keypoints",
        (".json",),
        coco.write,
        "missing photos labels names spaces fractions blank",
    ),
    "study": Format("ShapeStudio study", (database.SUFFIX,), backups.overwrite, None),
    "pack": Format("Study with its photos", (".zip",), archives.pack, None),
}

_PARTS: dict[str, tuple[str, Callable[[Specimen], object]]] = {
    "curves": ("curves", lambda s: any(map(len, s.curves))),
    "outlines": ("outlines", lambda s: s.outline is not None),
    "missing": ("missing points (they are written as NA)", lambda s: not s.placed.all()),
    "blank": ("specimens with no landmarks", lambda s: not s.placed.any()),
    "fractions": ("fractions of a pixel", lambda s: (s.landmarks[s.placed] % 1).any()),
    "scales": ("scales", lambda s: s.scale),
    "units": ("units", lambda s: s.unit),
    "labels": ("labels", lambda s: s.labels),
    "spaces": (
        "spaces in names and labels",
        lambda s: " " in "".join([s.name, *s.labels.values()]),
    ),
    "photos": ("photo names", lambda s: s.photo and s.photo.name != s.name),
    "mirrored": ("which specimens are mirrored (points are as clicked)", lambda s: s.mirrored),
    "excluded": ("which specimens are excluded", lambda s: s.excluded),
    "estimated": ("which points are estimates", lambda s: "e" in s.marks),
    "repeats": ("which specimens are repeats", lambda s: s.repeat_of),
}


def format_for(path: Path, name: str | None = None) -> Format:
    if name:
        one_of(name, FORMATS, "The format")
        return FORMATS[name]
    for found in FORMATS.values():
        if path.suffix.lower() in found.suffixes:
            return found
    known = list(dict.fromkeys(suffix for each in FORMATS.values() for suffix in each.suffixes))
    raise ShapeStudioError(f"{path.name}: the name must end in one of {', '.join(known)}.")


def _as_landmarks(study: Study) -> Study:
    """A study that has no landmarks, with its outline points or semilandmarks in their place."""
    if any(specimen.placed.any() for specimen in study.specimens):
        return study
    outlines = any(specimen.outline is not None for specimen in study.specimens)
    count = study.settings.outline_points if outlines else len(point_names(study.scheme))

    def flat(specimen: Specimen) -> Specimen:
        if not outlines:
            return specimen.but(landmarks=points_of(specimen, study.scheme), curves=())
        ring = NO_POINTS if specimen.outline is None else resample_outline(specimen.outline, count)
        return specimen.but(landmarks=padded(ring, count), outline=None)

    return replace(
        study, scheme=Scheme.numbered(count), specimens=tuple(map(flat, study.specimens))
    )


def _fitted(study: Study, target: Format) -> Study:
    return study if target.holds is None or "curves" in target.holds else _as_landmarks(study)


def losses(study: Study, target: Format) -> str:
    """A sentence on what a format would leave out, or nothing."""
    if target.holds is None:
        return ""
    study, holds = _fitted(study, target), target.holds.split()
    k = len(study.scheme.landmarks)
    parts = {
        **_PARTS,
        "surplus": (f"points past the first {k}", lambda s: len(s.landmarks) > k),
        "names": ("the names of the landmarks", lambda s: study.scheme.named),
    }
    lost = [
        words
        for key, (words, has) in parts.items()
        if key not in holds and any(map(has, study.specimens))
    ]
    return f"This format ({target.title}) does not keep {listed(lost, 20)}." if lost else ""


def check_target(study: Study, path: Path) -> None:
    """Refuse to write over a file that the study came from, or over one of its photos."""
    if path.exists() and path.resolve() in {*study.sources, *(s.photo for s in study.specimens)}:
        raise ShapeStudioError(
            f"{path.name} is a source of this study. Write to another name, or ask for it to be "
            "replaced (--replace, or replace=True)."
        )


def export(study: Study, path: Path, target: Format) -> None:
    """Write, with no questions."""
    study = _fitted(study, target)
    if target.holds is not None and "surplus" not in target.holds:
        k = len(study.scheme.landmarks)
        if not any(np.isfinite(specimen.landmarks).any() for specimen in study.specimens):
            raise ShapeStudioError("There are no points to export yet.")
        study = study.updated(
            s.but(landmarks=s.landmarks[:k]) for s in study.specimens if len(s.landmarks) > k
        )
    target.write(study, path.resolve())


def write(
    study: Study, path: str | PathLike[str], format: str | None = None, replace: bool = False
) -> None:
    """Write a study in the format of the extension, or in the one named in `FORMATS`.

    A `LossWarning` comes first if the format cannot hold all of it. A file that the study was
    imported from is only written over with ``replace``.
    """
    target = format_for(Path(path), format)
    if not replace:
        check_target(study, Path(path))
    if lost := losses(study, target):
        warnings.warn(lost, LossWarning, stacklevel=2)
    export(study, Path(path), target)


def export_results(space: "Morphospace", what: str, path: Path) -> None:
    """Write "aligned" coordinates in any format, or "sizes" or "scores" as a table."""
    target = format_for(path)
    if what == "aligned" and target is not FORMATS["wide"]:
        shapes = space.alignment.shapes
        specimens = (
            Specimen(s.id, s.name, None, shape, s.labels)
            for s, shape in zip(space.sample.specimens, shapes, strict=True)
        )
        export(
            Study(tuple(specimens), Scheme.numbered(shapes.shape[1]), space.study.columns),
            path,
            target,
        )
    elif target is FORMATS["wide"]:
        write_table(RESULTS[what](space), path)
    else:
        raise ShapeStudioError(f"A table of {what} is written as .csv, .tsv or .xlsx.")
