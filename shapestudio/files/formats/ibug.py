"""ibug .pts files: one for each photo, in pixels counted from 1."""

import re
from pathlib import Path

from shapestudio.errors import ShapeStudioError
from shapestudio.files.formats.records import (
    assemble,
    count_of,
    no_landmarks,
    three_d,
    whole_points,
)
from shapestudio.files.sheets import numbers
from shapestudio.study.values import Specimen, Study

_COUNT = re.compile(r"(?im)^[ \t]*n_points[ \t]*:[ \t]*(\S*)")


def recognises(text: str) -> bool:
    return bool(_COUNT.search(text[:1000]))


def read(path: Path, text: str, up: bool | None) -> Study:
    head, _, body = text.partition("{")
    announced = _COUNT.search(head)
    if not announced or not (count := count_of(announced[1], path.name)):
        raise no_landmarks(path)
    lines = enumerate(body.partition("}")[0].split("\n"), head.count("\n") + 1)
    rows = {number: line.replace(",", ".").split() for number, line in lines if line.strip()}
    if rows and all(len(row) == 3 for row in rows.values()):
        raise three_d(path)
    if len(rows) != count or any(len(row) != 2 for row in rows.values()):
        raise ShapeStudioError(
            f"{path.name} announces {count} points, each two numbers on a line, but does not "
            "hold that."
        )
    points = whole_points(numbers(list(rows.values()), list(rows), path.name)) - 1
    return assemble([Specimen(1, path.stem, None, points)], bool(up))
