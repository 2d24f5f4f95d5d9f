"""DeepLabCut's labelled data. y points down."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import located
from shapestudio.files.formats.records import (
    assemble,
    check_size,
    no_landmarks,
    three_d,
    whole_points,
)
from shapestudio.files.sheets import Line, numbers
from shapestudio.study.values import Specimen, Study


def recognises(lines: Sequence[Line]) -> bool:
    return {"bodyparts", "coords"} <= {line.cells[0].lower() for line in lines[:8]}


def read(path: Path, lines: Sequence[Line], up: bool | None) -> Study:
    last = [line.cells[0].lower() for line in lines].index("coords")
    header = {line.cells[0].lower(): line.cells for line in lines[: last + 1]}
    axes, body = [cell.lower() for cell in header["coords"]], lines[last + 1 :]
    if "z" in axes:
        raise three_d(path)
    xs = [column for column in range(len(axes) - 1) if axes[column : column + 2] == ["x", "y"]]
    if not xs or not body or "bodyparts" not in header:
        raise no_landmarks(path)
    names = list(dict.fromkeys(header["bodyparts"][column] for column in xs))
    animals = defaultdict(list)
    for column in xs:
        animals[header["individuals"][column] if "individuals" in header else ""].append(column)
    check_size(len(body) * len(animals), len(names))
    shapes = {}
    for animal, columns in animals.items():
        places = [names.index(header["bodyparts"][column]) for column in columns]
        if len(set(places)) < len(places):
            raise ShapeStudioError(f"{path.name} lists a body part twice for one individual.")
        cells = [[line.cells[c + axis] for c in columns for axis in (0, 1)] for line in body]
        found = numbers(cells, [line.number for line in body], path.name)
        shapes[animal] = np.full((len(body), len(names), 2), np.nan)
        shapes[animal][:, places] = whole_points(found.reshape(len(body), -1, 2))
    specimens: list[Specimen] = []
    for row, line in enumerate(body):
        photo = located("/".join(filter(None, line.cells[: xs[0]])), path.parent)
        seen = [animal for animal in shapes if np.isfinite(shapes[animal][row]).any()]
        for animal in seen or list(shapes)[:1]:
            labels = {"individual": animal} if animal else {}
            id = len(specimens) + 1
            specimens.append(Specimen(id, photo.name, photo, shapes[animal][row], labels))
    return assemble(specimens, bool(up), names)
