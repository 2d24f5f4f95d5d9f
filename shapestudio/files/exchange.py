"""Reading any source into a study."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
from natsort import natsorted

from shapestudio.errors import ShapeStudioError, listed, one_of
from shapestudio.files import database, store
from shapestudio.files.disk import explained, read_text, uncollected
from shapestudio.files.formats import (
    coco,
    deeplabcut,
    dlib,
    ibug,
    morphologika,
    nts,
    stereomorph,
    tables,
    tps,
)
from shapestudio.files.formats.records import assemble, no_landmarks
from shapestudio.files.sheets import read_grid, read_labels
from shapestudio.progress import steps
from shapestudio.shape.outlines import look_closed
from shapestudio.shape.procrustes import align
from shapestudio.study.labels import join_labels, with_classes
from shapestudio.study.linking import (
    find_photos,
    in_order,
    link_photos,
    lost_photos,
    photo_notes,
    photos_under,
)
from shapestudio.study.merging import merge
from shapestudio.study.values import NO_POINTS, Specimen, Study
from shapestudio.vision.photos import stamp_of
from shapestudio.vision.stamps import SUFFIXES

Source = str | PathLike[str]

_READERS = (stereomorph, dlib, coco, tps, morphologika, ibug, nts)
_BY_SUFFIX = {".tps": tps, ".nts": nts, ".dta": nts, ".pts": ibug, ".xml": dlib, ".json": coco}
#: The extensions of landmark files.
LANDMARK_SUFFIXES = (*_BY_SUFFIX, ".txt", ".csv", ".tsv", ".xlsx")


def read(path: Source, y_axis: str | None = None) -> Study:
    """A study from a study file, a landmark file, a photo or a folder of photos.

    ``y_axis`` is "up" or "down", where the file's own convention is not the usual one.
    The study's `notes` say what was assumed and what was not found.
    """
    return read_all([path], y_axis)


def read_all(
    paths: Iterable[Source],
    y_axis: str | None = None,
    photos: Source | None = None,
    labels: Source | None = None,
) -> Study:
    """Several sources as one study, with photos looked for under a folder, and labels joined."""
    if y_axis is not None:
        one_of(y_axis, ("up", "down"), "y_axis")
    up = None if y_axis is None else y_axis == "up"
    if photos and not Path(photos).is_dir():
        raise ShapeStudioError(f"There is no folder {photos}.")
    loose, files, parts = [], [], []
    for path in map(Path, paths):
        with explained(path, "read"):
            path.stat()
        # A link to a photo keeps its own name and folder.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        if path.is_dir():
            parts.append(_read_folder(path, up))
        elif path.suffix.lower() in SUFFIXES:
            loose.append(path)
        elif is_study(path):
            stored = store.load(path)
            lost = lost_photos(stored) if photos else []
            parts.append(
                link_photos(stored, find_photos(lost, Path(photos or "").resolve()))
                if lost
                else stored
            )
        else:
            files.append(path)
    if files:
        parts.insert(0, _read_files(files, up, Path(photos).resolve() if photos else None))
    if loose:
        parts.append(_of_photos(loose, Path(os.path.commonpath([p.parent for p in loose]))))
    study = _merged(parts)
    if labels:
        study = join_labels(study, *read_labels(Path(labels)))
    return with_classes(study) if files or loose else study


def is_study(path: Path) -> bool:
    with explained(path, "read"), path.open("rb") as file:
        return path.suffix.lower() == database.SUFFIX or file.read(15) == b"SQLite format 3"


def _merged(parts: Sequence[Study]) -> Study:
    study = parts[0] if parts else Study()
    for part in parts[1:]:
        merged = merge(study, part)
        study = merged.but(notes=tuple(dict.fromkeys(study.notes + merged.notes)))
    return study


def _of_photos(paths: Sequence[Path], root: Path) -> Study:
    """A blank specimen for each photo, labelled by its subfolder."""
    folders, specimens = defaultdict[Path, list[str]](list), list[Specimen]()
    for path in paths:
        folders[path.parent].append(path.name)
    for folder in in_order(folders):
        labels = {} if folder == root else {"folder": folder.relative_to(root).as_posix()}
        specimens += (
            Specimen(id, name, folder / name, NO_POINTS, labels)
            for id, name in enumerate(in_order(folders[folder]), len(specimens) + 1)
        )
    return with_classes(assemble(specimens, up=False))


def landmark_files(folder: Path, beside_photos: bool) -> list[Path]:
    """The files that are read along with a folder."""
    wanted = (".pts",) if beside_photos else LANDMARK_SUFFIXES
    with explained(folder, "read"):
        names = os.listdir(folder)  # noqa: PTH208 (a path for each of a million photos is slow)
    return [
        folder / n
        for n in natsorted(n for n in names if n.lower().endswith(wanted) and n[0] != ".")
    ]


def _read_folder(folder: Path, up: bool | None) -> Study:
    photos = list(photos_under(folder))
    files = landmark_files(folder, bool(photos))
    if not photos and not files:
        raise ShapeStudioError(f"{folder} holds no photos and no landmark files.")
    parts = [_read_files(files, up, None)] if files else []
    return with_classes(_merged(parts + ([_of_photos(photos, folder)] if photos else [])))


@uncollected()
def _read_file(path: Path, up: bool | None) -> Study:
    suffix, text = path.suffix.lower(), None
    if suffix in (".zip", ".xls", ".shapemodel", ".onnx"):
        advice = {".zip": "Unpack it first", ".xls": "Save it as XLSX or CSV"}
        raise ShapeStudioError(
            f"{path.name} cannot be read as it is. {advice.get(suffix, 'It is a model')}."
        )
    if suffix not in (".xlsx", ".xlsm"):
        text = read_text(path)
        if not text.strip():
            raise no_landmarks(path, ": it is empty")
        table = suffix in (".csv", ".tsv") or text.startswith(("specimen (y ", "Id\t"))
        readers = (reader for reader in _READERS if not table and reader.recognises(text))
        if reader := next(readers, _BY_SUFFIX.get(suffix)):
            return reader.read(path, text, up)
    lines = read_grid(path, text)
    return (deeplabcut if deeplabcut.recognises(lines) else tables).read(path, lines, up)


def _read_files(paths: Sequence[Path], up: bool | None, photos: Path | None) -> Study:
    parts = [_read_file(path, up) for path in steps(paths, len(paths))]
    if len(parts) > 1 and all(len(part.specimens) == 1 for part in parts):
        parts, homes = [_stacked(parts)], paths[:1]
    else:
        homes = paths
    study = _merged(
        [_with_photos(p, home.parent, photos) for p, home in zip(parts, homes, strict=True)]
    )
    notes = [*study.notes, *photo_notes(study)]
    if _are_outlines(study):
        notes.append(
            "The points run around closed curves from no common start, so they are analysed "
            "as outlines."
        )
        study = study.configured(use="outlines")
    return study.but(sources=tuple(path.resolve() for path in paths), notes=tuple(notes))


def _are_outlines(study: Study) -> bool:
    scheme = study.scheme
    if scheme.named or scheme.curves or any(s.outline is not None for s in study.specimens):
        return False
    rings = [specimen.landmarks[specimen.placed] for specimen in study.specimens[:20]]
    if len(rings) < 2 or not all(look_closed(ring[None]) for ring in rings):
        return False
    lengths = [len(ring) for ring in rings]
    if len(set(lengths)) > 2:
        return True
    # Landmarks can lie around a loop too. Those fit as well with no matching of start points.
    shapes = np.array([ring for ring in rings if len(ring) == max(lengths)])
    plain, matched = (
        np.mean(align(shapes, closed=closed).distances ** 2) for closed in (False, True)
    )
    return bool(matched < plain / 2 - 1e-9)


def _stacked(parts: Sequence[Study]) -> Study:
    """Files of one specimen each, whose landmarks and curves are matched by name."""
    fullest = sorted(parts, key=lambda part: -len(part.scheme.landmarks))
    names = list(dict.fromkeys(name for part in fullest for name in part.scheme.names))
    names = natsorted(names) if all(map(str.isdecimal, names)) else names
    curves = list(dict.fromkeys(curve.name for part in parts for curve in part.scheme.curves))
    places, specimens = {name: place for place, name in enumerate(names)}, []
    for id, part in enumerate(parts, 1):
        (specimen,) = part.specimens
        own, k = {c.name: i for i, c in enumerate(part.scheme.curves)}, len(part.scheme.names)
        points = np.full((len(names), 2), np.nan)
        points[[places[name] for name in part.scheme.names]] = specimen.landmarks[:k]
        paths = tuple(specimen.curve(own[name]) if name in own else NO_POINTS for name in curves)
        points = np.vstack([points, specimen.landmarks[k:]])
        specimens.append(specimen.but(id=id, landmarks=points, curves=paths))
    notes = [*dict.fromkeys(note for part in parts for note in part.notes)]
    if short := [p.specimens[0].name for p in parts if len(p.scheme.names) < len(names)]:
        notes.append(f"Fewer than {len(names)} landmarks, to be checked: {listed(short)}.")
    return assemble(specimens, False, names, notes, curves)


def _with_photos(study: Study, folder: Path, named: Path | None) -> Study:
    """Link the photos: under the named folder, at their written paths, or near the file."""
    found = dict(find_photos(study.specimens, named)) if named else {}
    wanted = [s for s in study.specimens if s.id not in found and s.photo]
    stamp = cache(stamp_of)
    for specimen in steps(wanted, len(wanted)):
        if specimen.photo and os.path.isfile(specimen.photo):  # noqa: PTH113 (it never raises)
            try:
                found[specimen.id] = specimen.photo, stamp(specimen.photo)
            except ShapeStudioError as error:
                study = study.but(notes=(*study.notes, str(error)))
    if rest := [s for s in wanted if s.id not in found]:
        found |= find_photos(rest, folder, depth=2)
    # Files of one specimen share their name with its photo.
    if rest := [s for s in study.specimens if not (s.photo or s.floating or s.id in found)]:
        found |= find_photos(rest, folder, depth=0)
    return link_photos(study, found)
