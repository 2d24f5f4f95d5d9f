"""NTS, the matrix format of NTSYSpc. A row is a specimen, and y points up."""

import re
from itertools import chain
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import write_lines
from shapestudio.files.formats.records import (
    MOST_IN_ALL,
    MOST_POINTS,
    assemble,
    count_of,
    no_landmarks,
    one_word,
    point_lines,
    three_d,
    upward,
    whole_points,
)
from shapestudio.files.sheets import numbers
from shapestudio.progress import steps
from shapestudio.study.values import Specimen, Study

_HEADER = re.compile(r"(?i)\s*1[ \t]+(\d+)([LBE]?)[ \t]+(\d+)([LBE]?)[ \t]+([01])\b(.*)")
_COMMENTS = re.compile(r"\A(?:\s*[\"'].*)*+")


def recognises(text: str) -> bool:
    found = _HEADER.match(_COMMENTS.sub("", text[:100_000]))
    return bool(found and (found[2] or "dim" in found[6].lower() or text.lstrip()[0] in "\"'"))


def read(path: Path, text: str, up: bool | None) -> Study:
    body = _COMMENTS.sub("", text)
    if not (header := _HEADER.match(body)):
        raise ShapeStudioError(f"{path.name} has no NTS header, such as “1 30 24 0”.")
    rows = count_of(header[1], path.name, MOST_IN_ALL)
    columns = count_of(header[3], path.name, 2 * MOST_POINTS)
    row_labels, column_labels = header[2].upper(), header[4].upper()
    if (dimensions := re.search(r"(?i)dim\s*=\s*(\d)", header[6])) and dimensions[1] == "3":
        raise three_d(path)
    if columns < 6 or not rows:
        raise no_landmarks(path, f": its {columns} columns may be links or sliders")
    if columns % 2:
        raise three_d(path) if columns % 3 == 0 else no_landmarks(path, ": its columns are odd")
    first = text[: len(text) - len(body) + header.end()].count("\n") + 1
    lines = enumerate(body[header.end() :].split("\n"), first)
    tokens = [(n, word) for n, line in lines if line.lstrip()[:1] != '"' for word in line.split()]
    ahead = rows * (row_labels == "L") + columns * (column_labels == "L")
    width = columns + (row_labels in ("B", "E"))
    if len(tokens) != ahead + rows * width:
        raise ShapeStudioError(
            f"{path.name}: the header announces {rows} rows of {columns}, which takes "
            f"{ahead + rows * width} entries, but {len(tokens)} follow."
        )
    records = [tokens[at : at + width] for at in range(ahead, len(tokens), width)]
    if row_labels in ("B", "E"):
        names = [record.pop(0 if row_labels == "B" else -1)[1] for record in records]
    else:
        names = [tokens[row][1] if row_labels else str(row + 1) for row in range(rows)]
    cells = [[word.replace(",", ".") for _, word in record] for record in records]
    values = numbers(cells, [record[0][0] for record in records], path.name)
    if header[5] == "1" and (code := re.match(r"\s*([-+]?\d+\.?\d*)", header[6])):
        values[values == float(code[1])] = np.nan
    shapes = whole_points(values.reshape(rows, -1, 2))
    specimens = [Specimen(row + 1, names[row], None, shapes[row]) for row in range(rows)]
    return assemble(specimens, up is not False)


def write(study: Study, path: Path) -> None:
    shapes = np.array([upward(specimen).landmarks for specimen in study.specimens])
    code = -999
    while (abs(shapes - code) < 1e-6).any():
        code = 10 * code - 9
    flag = f"1 {code}" if np.isnan(shapes).any() else "0"
    header = f"1 {len(shapes)}L {2 * shapes.shape[1]} {flag} DIM=2"
    names = (one_word(specimen.name).lstrip('"') or "_" for specimen in study.specimens)
    rows = (" ".join(point_lines(shape, f"{code} {code}")) for shape in steps(shapes, len(shapes)))
    write_lines(path, chain([header], names, rows))
