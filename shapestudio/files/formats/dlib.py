"""dlib's XML, as ml-morph uses it. A specimen is a box, and y points down."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from natsort import natsorted

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import located, relative, write_lines
from shapestudio.files.formats.records import assemble, check_size, no_landmarks, whole_points
from shapestudio.files.sheets import numbers
from shapestudio.progress import steps
from shapestudio.study.values import Specimen, Study


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and "<dataset" in text[:5000]


def read(path: Path, text: str, up: bool | None) -> Study:
    try:
        root = fromstring(text.lstrip())
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise ShapeStudioError(f"{path.name} is not sound XML: {error}.") from None
    names = natsorted({part.get("name", "") for part in root.iter("part")})
    if not names:
        raise no_landmarks(path)
    check_size(len(root.findall(".//box")), len(names))
    places, specimens = {name: row for row, name in enumerate(names)}, list[Specimen]()
    for image in root.iter("image"):
        photo = located(image.get("file", ""), path.parent) if image.get("file") else None
        for box in image.iter("box"):
            id, parts = len(specimens) + 1, box.findall("part")
            cells = [[part.get("x", ""), part.get("y", "")] for part in parts]
            points = np.full((len(names), 2), np.nan)
            found = numbers(cells, [id] * len(parts), f"{path.name}, counting boxes as lines")
            points[[places[part.get("name", "")] for part in parts]] = found.reshape(-1, 2)
            name = box.findtext("label") or (photo.name if photo else str(id))
            specimens.append(Specimen(id, name, photo, whole_points(points)))
    if all(name.isdecimal() for name in names):
        return assemble(specimens, bool(up))
    return assemble(specimens, bool(up), [re.sub(r"^\d+ (?=.)", "", name) for name in names])


def _box(specimen: Specimen, names: Sequence[str]) -> str:
    points = np.round(specimen.landmarks[specimen.placed]).astype(int)
    (left, top), (wide, high) = points.min(axis=0), np.ptp(points, axis=0) + 1
    lines = [f'<box top="{top}" left="{left}" width="{wide}" height="{high}">']
    if not specimen.photo or specimen.name != specimen.photo.name:
        lines.append(f"  <label>{escape(_printable(specimen.name))}</label>")
    for index, (x, y) in zip(
        np.flatnonzero(specimen.placed).tolist(), points.tolist(), strict=True
    ):
        lines.append(f'  <part name={names[index]} x="{x}" y="{y}" />')
    return "\n".join([*lines, "</box>"])


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f]", "", text)


def _lines(study: Study, folder: Path) -> Iterator[str]:
    scheme, placed = study.scheme, [s for s in study.specimens if s.placed.any()]
    # dlib orders parts by their names as text, so each name starts with a padded number.
    width = len(str(len(scheme.names) - 1))
    names = [f"{n:0{width}}" + f" {name}" * scheme.named for n, name in enumerate(scheme.names)]
    names = [quoteattr(_printable(name)) for name in names]
    yield "<?xml version='1.0' encoding='UTF-8'?>\n<dataset>\n<images>"
    for photo, specimens in groupby(steps(placed, len(placed)), lambda s: s.photo or s.id):
        file = relative(photo, folder) if isinstance(photo, Path) else ""
        yield f"<image file={quoteattr(_printable(file))}>"
        yield from (_box(specimen, names) for specimen in specimens)
        yield "</image>"
    yield "</images>\n</dataset>"


def write(study: Study, path: Path) -> None:
    write_lines(path, _lines(study, path.parent))
