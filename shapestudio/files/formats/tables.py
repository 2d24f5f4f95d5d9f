"""Tables of coordinates: wide, long, MorphoJ's, and ImageJ's results and XY lists."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shapestudio.errors import counted, listed
from shapestudio.files.disk import located, relative
from shapestudio.files.formats.records import (
    assemble,
    check_size,
    no_landmarks,
    scale_of,
    upward,
    whole_points,
)
from shapestudio.files.formats.table_layouts import Layout, by_number, label_header, layout_of
from shapestudio.files.sheet_writing import write_table
from shapestudio.files.sheets import Line, as_text, numbers
from shapestudio.shape.preshapes import Array
from shapestudio.study.tables import MadeRows, Table, coordinate_names, number_rows
from shapestudio.study.values import Specimen, Study
from shapestudio.vision.stamps import SUFFIXES

_UNIT = re.compile(r"(?i)|-|[(\[].*[)\]]|[µumc]?m|px|pixels?")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|average|mean|sd|st\.?dev):?")

#: A specimen's lines, and its points.
_Record = tuple[Sequence[Line], Array]


def read(path: Path, lines: Sequence[Line], up: bool | None) -> Study:
    layout, notes = layout_of(path, lines), list[str]()
    columns = [column for pair in layout.points.values() for column in pair]
    if layout.up is None:
        notes += _trim(layout)
    if not (body := layout.body):
        raise no_landmarks(path, ", only a header")
    cells = [[line.cells[column] for column in columns] for line in body]
    points = numbers(cells, [line.number for line in body], path.name).reshape(len(body), -1, 2)
    if layout.up is None:
        points[(points == (9999 if layout.morphoj else -999)).all(axis=2)] = np.nan
    points = whole_points(points)
    records: list[_Record]
    if layout.long:
        records, names = _gathered(layout, points[:, 0], notes)
    else:
        records = [([line], shape) for line, shape in zip(body, points, strict=True)]
        names = list(layout.points)
    # A column that changes within a specimen describes its points, and is no label.
    steady = {
        name: column
        for name, column in layout.labels.items()
        if all(len({line.cells[column] for line in rows} - {""}) < 2 for rows, _ in records)
    }
    specimens = [_specimen(id, r, layout, steady, path) for id, r in enumerate(records, 1)]
    if up is None and (up := layout.up) is None:
        photos = any(specimen.photo for specimen in specimens)
        pixels = layout.long and "name" not in layout.roles and "landmark" not in layout.roles
        up = layout.morphoj or not (photos or pixels)
        why = "as in MorphoJ" if layout.morphoj else "as in ImageJ" if pixels and not photos else ""
        why = why or f"as the table names {'' if photos else 'no '}photos"
        notes.append(f"y is taken to point {'up' if up else 'down'}, {why}.")
    return assemble(specimens, up, names, notes)


def _trim(layout: Layout) -> list[str]:
    """Take off a row of units under the header, and totals or remarks at the end, and say so."""
    body, dropped = list(layout.body), []
    if len(body) > 1 and all(_UNIT.fullmatch(cell) for cell in body[0].cells):
        dropped.append(body.pop(0))
    while len(body) > 1:
        first, *rest = body[-1].cells
        if any(rest) and not _SUMMARY.fullmatch(first):
            break
        dropped.append(body.pop())
    layout.body = body
    return [f"Line {line.number} is not a specimen, and was not read." for line in dropped]


def _specimen(
    id: int, record: _Record, layout: Layout, labels: dict[str, int], path: Path
) -> Specimen:
    lines, points = record

    def cell(column: int | None) -> str:
        filled = () if column is None else (line.cells[column] for line in lines)
        return as_text(next(filter(None, filled), ""))

    def role(name: str) -> str:
        return cell(layout.roles.get(name))

    name, file = role("name"), role("photo")
    if layout.up is None and not file and name[name.rfind(".") :].lower() in SUFFIXES:
        file = name
    photo = located(file, path.parent) if file else None
    found = {column: cell(index) for column, index in labels.items()}
    absent = ("",) if layout.up is not None else ("", "NA")
    return Specimen(
        id,
        name or (photo.name if photo else path.stem if layout.long else str(id)),
        photo,
        points,
        {column: value for column, value in found.items() if value not in absent},
        scale=scale_of(role("scale"), lines[0].number, path),
        unit=role("unit"),
        mirrored=role("mirrored").lower() in ("1", "yes", "true"),
        excluded=role("excluded").lower() in ("1", "yes", "true"),
    )


def _gathered(layout: Layout, points: Array, notes: list[str]) -> tuple[list[_Record], list[str]]:
    """The specimens of a long table, and the names of their landmarks."""
    body, at = layout.body, layout.roles.get("landmark")
    keys = [layout.roles[role] for role in ("record", "name", "photo") if role in layout.roles]
    groups: dict[tuple[str, ...], list[int]] = {}
    key: tuple[str, ...] = ()
    for row, line in enumerate(body):
        # A name that is written only on a specimen's first row holds for the rows below.
        own = tuple(line.cells[column] for column in keys)
        groups.setdefault(key := own if any(own) else key, []).append(row)
    if at is None:
        return [([body[row] for row in rows], points[rows]) for rows in groups.values()], []
    marks = [as_text(line.cells[at]) for line in body]
    names = list(dict.fromkeys(marks))
    if all(name.isdecimal() for name in names):
        names.sort(key=by_number)
    places = {name: place for place, name in enumerate(names)}
    check_size(len(groups), len(names))
    records: list[_Record] = []
    copies, muddled = 0, []
    for key, rows in groups.items():
        distinct = {tuple(body[row].cells): row for row in rows}.values()
        copies += len(rows) - len(distinct)
        runs: list[dict[str, int]] = [{}]
        for row in distinct:
            runs += [{}] if marks[row] in runs[-1] else []
            runs[-1][marks[row]] = row
        # A whole second set is another specimen. Part of one stays with the first, as surplus.
        longest = max(map(len, runs))
        surplus = [row for run in runs if len(run) < longest for row in run.values()]
        muddled += [as_text(next(filter(None, key[::-1]), ""))] if surplus else []
        for run in (run for run in runs if len(run) == longest):
            shape = np.full((len(names), 2), np.nan)
            shape[[places[name] for name in run]] = points[list(run.values())]
            records.append(
                ([body[row] for row in run.values()], np.vstack([shape, points[surplus]]))
            )
            surplus = []
    if copies:
        notes.append(f"{counted(copies, 'row was', 'rows were')} an exact repeat, and read once.")
    if muddled:
        notes.append(f"Some landmarks are listed twice, and both are kept, for {listed(muddled)}.")
    return records, names


def _described(study: Study, path: Path) -> tuple[list[str], list[list[object]], list[Specimen]]:
    """The columns before the coordinates, and the specimens in the direction that they name."""
    specimens = list(study.specimens)
    up = all(specimen.floating for specimen in specimens)
    columns: dict[str, list[object]] = {
        "photo": [relative(s.photo, path.parent) if s.photo else "" for s in specimens],
        "scale": [s.scale or "" for s in specimens],
        "unit": [s.unit for s in specimens],
        "mirrored": ["yes" * s.mirrored for s in specimens],
        "excluded": ["yes" * s.excluded for s in specimens],
    }
    columns = {
        f"specimen (y {'up' if up else 'down'})": [s.name for s in specimens],
        **{label_header(c): [s.labels.get(c, "") for s in specimens] for c in study.columns},
        **{name: values for name, values in columns.items() if any(values)},
    }
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return list(columns), rows, [upward(s) for s in specimens] if up else specimens


def write_wide(study: Study, path: Path) -> None:
    header, rows, specimens = _described(study, path)
    names = study.scheme.names
    axes = [f"{name}_{axis}" for name in names for axis in "xy"]
    header += axes if study.scheme.named else coordinate_names(len(names))
    write_table(Table("", header, number_rows(rows, [s.landmarks for s in specimens])), path)


def write_long(study: Study, path: Path) -> None:
    header, rows, specimens = _described(study, path)
    names = study.scheme.names

    def line(number: int) -> list[object]:
        row, point = divmod(number, len(names))
        return [*rows[row], row + 1, names[point], *specimens[row].landmarks[point].tolist()]

    lines = MadeRows(len(rows) * len(names), line)
    write_table(Table("", [*header, "record", "landmark", "x", "y"], lines), path)


def write_morphoj(study: Study, path: Path) -> None:
    axes = [f"RawCoord{number + 1}" for number in range(2 * len(study.scheme.landmarks))]
    heads = [[s.name, *(s.labels.get(c, "") for c in study.columns)] for s in study.specimens]
    rows = number_rows(
        heads, [np.nan_to_num(upward(s).landmarks, nan=9999) for s in study.specimens]
    )
    write_table(Table("", ["Id", *map(label_header, study.columns), *axes], rows), path)
