"""StereoMorph shape files: one for each photo, in its pixels."""

import re
from pathlib import Path

from shapestudio.errors import ShapeStudioError
from shapestudio.files.formats.records import (
    assemble,
    no_landmarks,
    scale_of,
    three_d,
    whole_points,
)
from shapestudio.files.sheets import numbers
from shapestudio.shape.preshapes import Array
from shapestudio.study.values import Specimen, Study


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<shapes")


def read(path: Path, text: str, up: bool | None) -> Study:
    # Tag names may start with digits and attributes have no quotes, so this is not XML.
    open_tags: list[str] = []
    values: dict[str, str] = {}
    matrices: dict[tuple[str, ...], list[tuple[int, list[str]]]] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("</"):
            open_tags = open_tags[:-1]
        elif tag := re.match(r"<([^\s>]++)[^>]*+>([^<]*+)(</)?", line):
            values[tag[1]] = tag[2].strip()
            open_tags += [] if tag[3] else [tag[1]]
        elif line:
            cells = line.split("\t") if "\t" in line else line.split()
            matrices.setdefault(tuple(open_tags[1:3]), []).append((number, cells))
    if open_tags:
        raise ShapeStudioError(f"{path.name} ends inside <{open_tags[-1][:40]}>: it is cut short.")

    def points(tags: tuple[str, ...], start: int) -> Array:
        rows = matrices.get(tags, [])
        if odd := [number for number, cells in rows if len(cells) != start + 2]:
            raise ShapeStudioError(f"{path.name}, line {odd[0]}: a point needs two numbers.")
        found = numbers([cells[start:] for _, cells in rows], [n for n, _ in rows], path.name)
        return whole_points(found.reshape(-1, 2))

    if any(len(cells) == 4 for _, cells in matrices.get(("landmarks",), [])):
        raise three_d(path)
    curves = {tags[1]: points(tags, 0) for tags in matrices if tags[:-1] == ("curves.pixel",)}
    names = [cells[0] for _, cells in matrices.get(("landmarks.pixel",), [])]
    if not names and not curves:
        raise no_landmarks(path, ", only a ruler" if "ruler.points" in values else "")
    scale = scale_of(values.get("scaling", ""), 1, path)
    specimen = Specimen(
        1,
        path.stem,
        landmarks=points(("landmarks.pixel",), 1),
        curves=tuple(curve[curve[:, 0] == curve[:, 0]] for curve in curves.values()),
        scale=scale,
        unit=values.get("scaling.units", "") if scale else "",
    )
    return assemble([specimen], bool(up), names, curve_names=list(curves))
