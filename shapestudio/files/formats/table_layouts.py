"""Working out what the columns of a table of coordinates are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shapestudio.errors import ShapeStudioError
from shapestudio.files.formats.records import no_landmarks, three_d
from shapestudio.files.sheets import MISSING, Line, as_text, is_number

#: A label column whose name would read as something else is written with this before it.
LABEL = "label: "

_ROLES = {
    "name": r"specimen|id|name|specimen[ _.]?(id|name)|sample|sample[ _.]?id|label",
    "photo": r"photo|image|img|file|picture|(photo|image|file)[ _.]?(name|file|path)",
    "landmark": r"landmark|lm|point|(landmark|point)[ _.]?(id|name|number|no)|part|bodypart",
    "scale": r"scale",
    "unit": r"units?",
    "record": r"record",
    "mirrored": r"mirrored",
    "excluded": r"excluded",
    "x": r"xm?|x[ _.]?(coord|coordinate|px)",
    "y": r"ym?|y[ _.]?(coord|coordinate|px)",
    "z": r"z",
}
_DIRECTION = re.compile(r"(?i) ?\(y (up|down)\)")
_AXIS_FIRST = re.compile(r"(?is)([xyz])(?:[ _.]?(\d+)|[_.](.+))")
_AXIS_LAST = re.compile(r"(?is)(?:(.*\d)|(.+)[ _.])([xyz])")
_MORPHOJ = re.compile(r"(?i)(\w*coord)[ _.]?(\d{1,7})")


@dataclass
class Layout:
    body: Sequence[Line]
    #: The x and y column of each landmark; of the one point in each row, if the table is long.
    points: dict[str, tuple[int, int]]
    long: bool = False
    morphoj: bool = False
    #: Whether the header says that y points up.
    up: bool | None = None
    roles: dict[str, int] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)


def _role(cell: str) -> str:
    bare = re.sub(r" ?[(\[]\w+[)\]]$", "", cell.lower().lstrip("# "))
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, bare)), "")


def _axis(cell: str) -> tuple[str, str] | None:
    """The landmark and the axis that a header such as x1 or tip_x names."""
    if cell.startswith(LABEL):
        return None
    if found := _AXIS_LAST.fullmatch(cell):
        return found[1] or found[2], found[3].lower()
    found = _AXIS_FIRST.fullmatch(cell)
    return (found[2] or found[3], found[1].lower()) if found else None


def label_header(column: str) -> str:
    """The header under which a label column reads back as itself."""
    taken = _role(column) not in ("", "name") or _axis(column) or _MORPHOJ.fullmatch(column)
    return (
        LABEL + column if taken or column.startswith(LABEL) or _DIRECTION.search(column) else column
    )


def by_number(digits: str) -> tuple[int, str]:
    """Sorts names that are numbers, of any length."""
    return len(digits.lstrip("0")), digits.lstrip("0")


def _wide(path: Path, header: Sequence[str]) -> tuple[dict[str, tuple[int, int]], bool]:
    runs: dict[str, dict[int, int]] = {}
    for column, cell in enumerate(header):
        if found := _MORPHOJ.fullmatch(cell):
            runs.setdefault(found[1].lower(), {})[int(found[2])] = column
    if runs:
        run = runs[min(runs, key=lambda kind: "raw" not in kind)]
        order = [run[number] for number in sorted(run)]
        if len(order) % 2:
            raise three_d(path) if len(order) % 3 == 0 else no_landmarks(path, ": a y is missing")
        return {str(n // 2 + 1): (order[n], order[n + 1]) for n in range(0, len(order), 2)}, True
    axes: dict[str, dict[str, int]] = {}
    for column, cell in enumerate(header):
        if named := _axis(cell):
            if named[1] in axes.setdefault(named[0], {}):
                raise ShapeStudioError(f"{path.name} has two columns named {cell}.")
            axes[named[0]][named[1]] = column
    if any(len(found) == 3 for found in axes.values()):
        raise three_d(path)
    points = {name: (a["x"], a["y"]) for name, a in axes.items() if a.keys() == {"x", "y"}}
    if points and (lone := [name for name in axes if name not in points and name.isdecimal()]):
        raise ShapeStudioError(f"{path.name}: landmark {lone[0]} lacks its x or its y column.")
    if all(name.isdecimal() for name in points):
        ordered = sorted(points, key=by_number)
        points = {str(number): points[name] for number, name in enumerate(ordered, 1)}
    return points, False


def _headed(path: Path, line: Line, body: Sequence[Line]) -> Layout | None:
    direction = _DIRECTION.search(" ".join(line.cells))
    header = [_DIRECTION.sub("", as_text(cell)) for cell in line.cells]
    # R writes no header over its column of row names.
    if body and not header[-1] and header[0] and all(row.cells[-1] for row in body[:20]):
        header = ["", *header[:-1]]
    roles: dict[str, int] = {}
    for column, cell in enumerate(header):
        roles.setdefault(_role(cell), column)
    roles.pop("", None)
    points, morphoj = _wide(path, header)
    long = "x" in roles and "y" in roles and len(points) < 3
    if long and "z" in roles:
        raise three_d(path)
    if long:
        points = {"": (roles["x"], roles["y"])}
    elif len(points) < (1 if direction else 2):
        return None
    else:
        roles = {role: c for role, c in roles.items() if role not in ("x", "y", "z", "landmark")}
    used = {*roles.values(), *(column for pair in points.values() for column in pair)}
    if not long and 0 not in used and (not header[0] or not {"name", "photo"} & roles.keys()):
        if "name" not in roles:
            roles["name"] = 0
        used.add(0)
    labels = {
        cell.removeprefix(LABEL): column
        for column, cell in enumerate(header)
        if cell and column not in used and not _MORPHOJ.fullmatch(cell)
    }
    rows = [row for row in body if row.cells != line.cells]
    up = direction[1].lower() == "up" if direction else None
    return Layout(rows, points, long, morphoj, up, roles, labels)


def _bare(path: Path, lines: Sequence[Line]) -> Layout:
    """A table with no header: a list of points, or a specimen on each row."""
    body = [line for line in lines if sum(map(is_number, line.cells)) >= 2]
    if not body or len(body) < len(lines) - 5:
        raise no_landmarks(path, ": no columns such as x and y, or x1, y1, x2, y2, were found")
    numeric = [
        column
        for column, cells in enumerate(zip(*(line.cells for line in body), strict=True))
        if any(cells) and all(is_number(cell) or cell.lower() in MISSING for cell in cells)
    ]
    counting = [line.cells[0] for line in body] == [str(n + 1) for n in range(len(body))]
    numeric = numeric[1:] if counting and len(numeric) % 2 else numeric
    if len(numeric) == 3:
        raise three_d(path)
    headed = len(body) < len(lines) and sum(map(bool, lines[0].cells)) >= len(numeric)
    if len(numeric) % 2 or len(numeric) in (0, 4) or headed or body != lines[-len(body) :]:
        raise no_landmarks(path, ": name its columns x and y, or x1, y1, x2, y2 and so on")
    points = {str(n // 2 + 1): (numeric[n], numeric[n + 1]) for n in range(0, len(numeric), 2)}
    named = len(points) > 1 and numeric[0] > 0
    return Layout(body, points, len(points) == 1, roles={"name": 0} if named else {})


def layout_of(path: Path, lines: Sequence[Line]) -> Layout:
    """Find the header, under any title, and what its columns hold."""
    for at, line in enumerate(lines[:30]):
        if found := _headed(path, line, lines[at + 1 :]):
            return found
    return _bare(path, lines)
