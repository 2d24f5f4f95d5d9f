"""TPS, the format of tpsDig. y points up from the bottom of the photo."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import located, relative, write_lines
from shapestudio.files.formats.records import (
    assemble,
    count_of,
    each_upward,
    no_landmarks,
    one_line,
    plain_numbers,
    point_lines,
    scale_of,
    three_d,
)
from shapestudio.files.sheets import MISSING, numbers
from shapestudio.shape.preshapes import Array
from shapestudio.study.values import NO_POINTS, Specimen, Study, Tracing

_KEY = re.compile(r"\n[ \t\"]*([A-Za-z_]\w*)[ \t]*=(.*)")


def recognises(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t\"]*lm3?[ \t]*=", text[:100_000]))


def _points(block: str, count: int, path: Path, line: int) -> Array:
    """The points in the text after a count, with the marks for missing ones resolved."""
    first = block.lstrip().partition("\n")[0]
    if "," in block and (len(first.split()) == 1 or ", " in first):
        block, first = block.replace(",", " "), first.replace(",", " ")
    words = block.replace(",", ".").split()
    if len(first.split()) == 3 and len(words) != 2 * count:
        raise three_d(path)
    try:
        values = np.array(words, dtype=float)
        largest = abs(values).max(initial=0)
    except ValueError:
        largest = np.nan
    if not largest < 1e15 or len(words) != 2 * count:
        rows = [(n, row.split()) for n, row in enumerate(block.split("\n"), line) if row.strip()]
        if odd := [n for n, row in rows if len(row) % 2]:
            raise ShapeStudioError(f"{path.name}, line {odd[0]}: a point needs two numbers.")
        cells = [[word.replace(",", ".")] for _, row in rows for word in row]
        values = numbers(cells, [n for n, row in rows for _ in row], path.name)
    points = values.reshape(-1, 2)
    if len(points) > count:
        raise ShapeStudioError(
            f"{path.name}, line {line}: {count} points are announced, but {len(points)} follow. "
            "Correct the count, or add the LM= line that is missing."
        )
    if not points.min(initial=0) > -1:
        marked = (points == -1).all(axis=1) | (points == -999).all(axis=1)
        points[marked | np.isnan(points).any(axis=1)] = np.nan
    return points


def read(path: Path, text: str, up: bool | None) -> Study:
    if "#" in text:
        text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    lead, *parts = _KEY.split("\n" + text.rstrip("\x1a \n"))
    records: list[dict[str, Any]] = []
    line, kind, notes = lead.count("\n"), "curves", []
    for key, value, block in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        line += 1
        upper, value = key.upper(), value.strip().strip('"')
        where = f"{path.name}, line {line}"
        if upper == "LM3":
            raise three_d(path)
        if upper == "LM":
            count, *name = value.split(None, 1) or [""]
            points = _points(block, count_of(count, where), path, line)
            records.append({"name": "".join(name), "landmarks": points, "curves": (), "extras": ()})
            kind = "curves"
        elif not records:
            notes.append(f"Line {line} comes before the first record, and was not read.")
        elif upper == "POINTS":
            points = _points(block, count_of(value, where), path, line)
            _add_path(records[-1], points[np.isfinite(points[:, 0])], kind)
        elif block.strip() and upper != "COMMENT":
            raise ShapeStudioError(
                f"{path.name}, line {line + 1}: “{block.split()[0][:40]}” follows {key}= and "
                "belongs to no list of points. An LM= or POINTS= line may be missing."
            )
        elif upper in ("CURVES", "OUTLINES"):
            count_of(value, where)
            kind = upper.lower()
        else:
            _add_field(records[-1], key, " ".join([value, *block.split()]), path, line)
        line += block.count("\n")
    if not records:
        raise no_landmarks(path)
    for id, record in enumerate(records, 1):
        record["name"] = record["name"] or (record["photo"].name if "photo" in record else str(id))
    specimens = [Specimen(id, **record) for id, record in enumerate(records, 1)]
    return assemble(specimens, up is not False, notes=notes)


def _add_path(record: dict[str, Any], points: Array, kind: str) -> None:
    """A record's first outline is its outline. Any more are kept as curves."""
    if kind == "outlines" and "outline" not in record and len(points) >= 3:
        record.update(outline=points, tracing=Tracing())
    else:
        record["curves"] += (points if len(points) else NO_POINTS,)


def _add_field(record: dict[str, Any], key: str, value: str, path: Path, line: int) -> None:
    if key.upper() == "ID":
        record["name"] = value
    elif key.upper() == "IMAGE":
        if value:
            record["photo"] = located(value, path.parent)
    elif key.upper() != "SCALE":
        record["extras"] += ((key, value),)
    elif value.lower() not in MISSING:
        record["scale"] = scale_of(value, line, path)


def _lines(points: Array) -> list[str]:
    """A true point that reads as a mark for a missing one is moved by a hair."""
    marks = {"-1 -1": "-1 -1.000000000001", "-999 -999": "-999 -999.0000000001", "": "-1 -1"}
    return [marks.get(line, line) for line in point_lines(points)]


def _record(specimen: Specimen, folder: Path) -> str:
    points = specimen.landmarks if specimen.placed.any() else NO_POINTS
    lines = [f"LM={len(points)}", *_lines(points)]
    if any(map(len, specimen.curves)):
        lines.append(f"CURVES={len(specimen.curves)}")
        for curve in specimen.curves:
            lines += [f"POINTS={len(curve)}", *_lines(curve)]
    if specimen.outline is not None:
        lines += ["OUTLINES=1", f"POINTS={len(specimen.outline)}", *_lines(specimen.outline)]
    if specimen.photo:
        lines.append(f"IMAGE={one_line(relative(specimen.photo, folder))}")
    lines.append(f"ID={one_line(specimen.name)}")
    if specimen.scale:
        lines.append("SCALE=" + plain_numbers(f"{specimen.scale:.14g}"))
    return "\n".join(lines + [f"{key}={one_line(value)}" for key, value in specimen.extras])


def write(study: Study, path: Path) -> None:
    write_lines(path, (_record(specimen, path.parent) for specimen in each_upward(study)))
