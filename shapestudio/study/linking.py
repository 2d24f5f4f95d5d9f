"""Finding photos, and tying specimens to them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import TypeVar

import numpy as np
from natsort import natsorted, ns

from shapestudio.errors import ShapeStudioError, counted, listed
from shapestudio.progress import checkpoint, steps
from shapestudio.study.values import Specimen, Study
from shapestudio.vision.photos import stamp_of
from shapestudio.vision.stamps import SUFFIXES, Stamp

Name = TypeVar("Name", str, Path)
#: For some specimen ids, the photo that was found and what it is now.
Found = Mapping[int, tuple[Path, Stamp | None]]


def photos_by_folder(top: Path, depth: int = 30) -> Iterator[tuple[Path, list[str]]]:
    """Each folder from this one down that has photos, and their names. Hidden ones do not count."""
    for root, folders, files in os.walk(top):
        checkpoint()
        deep = len(Path(root).parts) - len(top.parts) >= depth
        folders[:] = [name for name in folders if not (deep or name.startswith((".", "__MACOSX")))]
        if names := [n for n in files if n[0] != "." and n[n.rfind(".") :].lower() in SUFFIXES]:
            yield Path(root), names


def photos_under(top: Path, depth: int = 30) -> Iterator[Path]:
    return (folder / name for folder, names in photos_by_folder(top, depth) for name in names)


def in_order(names: Iterable[Name]) -> list[Name]:
    """As a person would sort them: leaf2 before leaf10, in any letter case."""
    return natsorted(names, key=str, alg=ns.IGNORECASE)


def _parts(path: Path) -> list[str]:
    return [part.casefold() for part in PureWindowsPath(path).parts]


def _shared_tail(a: Path, b: Path) -> int:
    pairs = zip(_parts(a.parent)[::-1], _parts(b.parent)[::-1], strict=False)
    return next((n for n, (x, y) in enumerate([*pairs, ("", "/")]) if x != y))


def find_photos(specimens: Iterable[Specimen], folder: Path, depth: int = 30) -> Found:
    """Look under a folder for the photos of specimens, by name in any case, and by content.

    A name that several different photos have, with nothing to tell them apart, finds none.
    """
    by_name: dict[str, list[Path]] = defaultdict(list)
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for path in photos_under(folder, depth):
        by_name[path.name.casefold()].append(path)
        by_stem[path.stem.casefold()].append(path)

    @cache
    def stamp(path: Path) -> Stamp | None:
        checkpoint()
        try:
            return stamp_of(path)
        except ShapeStudioError:
            return None

    @cache
    def by_content() -> dict[Stamp | None, Path]:
        return {stamp(path): path for paths in by_name.values() for path in paths}

    found = {}
    wanted = list(specimens) if by_name else []
    for specimen in steps(wanted, len(wanted)):
        old = specimen.photo or Path(specimen.name)
        name = (_parts(old) or [""])[-1]
        paths = by_name.get(name) or by_stem.get(name) or []
        if specimen.stamp:
            same = [path for path in paths if stamp(path) == specimen.stamp]
            renamed = None if same else by_content().get(specimen.stamp)
            paths = same or ([renamed] if renamed else paths)
        if len(paths) > 1:
            best = max(_shared_tail(path, old) for path in paths)
            paths = [path for path in paths if _shared_tail(path, old) == best]
        if len({stamp(path) for path in paths}) == 1:
            found[specimen.id] = paths[0], stamp(paths[0])
    return found


def _linked(specimen: Specimen, path: Path, stamp: Stamp | None) -> Specimen:
    specimen = specimen.but(photo=path, stamp=specimen.stamp or stamp)
    if not (specimen.floating and stamp):
        return specimen
    down = np.array([0, stamp.height])
    return specimen.but(
        floating=False,
        landmarks=specimen.landmarks + down,
        curves=tuple(curve + down for curve in specimen.curves),
        handles=tuple(handles + down for handles in specimen.handles),
        outline=None if specimen.outline is None else specimen.outline + down,
    )


def link_photos(study: Study, found: Found) -> Study:
    """Tie specimens to photos. Points that were measured from the bottom edge move onto them."""
    return study.updated(_linked(s, *found[s.id]) for s in study.each(found))


def neighbours_on_photo(study: Study, specimen: Specimen) -> list[Specimen]:
    """The other specimens on the same photo, but for repeats."""
    name = specimen.photo.name if specimen.photo else None
    # Names are compared first, since comparing paths is slow.
    alike = (s for s in study.specimens if s.photo and s.photo.name == name and s is not specimen)
    return [s for s in alike if s.photo == specimen.photo and s.repeat_of is None]


def lost_photos(study: Study) -> list[Specimen]:
    """The specimens that name a photo which is not there."""
    return [s for s in study.specimens if s.photo and not os.path.isfile(s.photo)]  # noqa: PTH113


def changed_photos(study: Study) -> dict[int, str]:
    """What happened to each photo that is no longer the one that was digitized."""
    changes = {}
    stamped = [s for s in study.specimens if s.stamp and s.annotated]
    for specimen in steps(stamped, len(stamped)):
        try:
            if specimen.photo and specimen.stamp:
                changes[specimen.id] = specimen.stamp.change_to(stamp_of(specimen.photo))
        except ShapeStudioError:
            changes[specimen.id] = "damaged" if os.path.isfile(str(specimen.photo)) else ""  # noqa: PTH113
    return {id: change for id, change in changes.items() if change}


def photo_notes(study: Study) -> list[str]:
    if not (lost := lost_photos(study)):
        return []
    names = [*dict.fromkeys(PureWindowsPath(s.photo or "").name for s in lost)]
    return [f"Not found: {counted(len(names), 'photo')} ({listed(names)})."]
