"""Reading grids of cells from CSV, TSV and XLSX files."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import explained, read_text
from shapestudio.shape.preshapes import Array

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-", "–"))

# A spreadsheet runs text that starts like a formula. An apostrophe before it keeps it text.
FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


class Line(NamedTuple):
    number: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def as_text(cell: str) -> str:
    """A cell as it was before `write_table` kept it from being a formula."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell


def _split(text: str, separator: str) -> list[Line]:
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text)
    lines = (line + "\n" for line in text.split("\n"))
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
    return [Line(rows.line_num, [*map(str.strip, row)]) for row in rows]


def _separator(text: str) -> str:
    """The sign that cuts most lines into the same number of cells."""
    head = text[:200_000]

    def regularity(separator: str) -> float:
        widths = Counter(len(row) for _, row in _split(head, separator)[:200] if any(row))
        return max((count for width, count in widths.items() if width > 1), default=0)

    # Where they tie, commas are likelier to be decimal than the other signs are to be text.
    scores = {
        sign: regularity(sign) * weight
        for sign, weight in zip("\t;|,", (1, 1, 0.9, 0.8), strict=True)
    }
    spaced = (
        all(map(is_number, head.strip().rpartition("\n")[2].split()[1:] or [""]))
        and ", " not in head
    )
    scores[" "] = regularity(" ") * (0.85 if spaced else 0.1)
    return max(scores, key=scores.__getitem__)


def _workbook(path: Path) -> list[Line]:
    from openpyxl import load_workbook

    with explained(path, "read"), path.open("rb") as file:
        try:
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                sheets.append(
                    [["" if c is None else str(c).strip() for c in r] for r in sheet.values]
                )
        except Exception:  # openpyxl raises whatever its zip and XML readers do.
            raise ShapeStudioError(f"{path.name} is damaged, or not an XLSX workbook.") from None
    fullest = max(sheets, key=lambda rows: sum(map(bool, (c for r in rows for c in r))), default=[])
    return [Line(number, row) for number, row in enumerate(fullest, 1)]


def read_grid(path: Path, text: str | None = None) -> list[Line]:
    """The rows of a table that are not empty, all as wide. Of a workbook, its fullest sheet."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        lines = _workbook(path)
    else:
        text = re.sub(r"\Asep=.\n", "\n", read_text(path) if text is None else text)
        text = text.replace("\u00a0", " ")
        try:
            lines = _split(text, _separator(text))
        except csv.Error as error:
            raise ShapeStudioError(f"{path.name} is not a table: {error}.") from None
    lines = [line for line in lines if any(line.cells)]
    width = max((len(line.cells) for line in lines), default=0)
    if width * len(lines) > 10**6 + 20 * sum(len(line.cells) for line in lines):
        raise ShapeStudioError(f"{path.name} is not a table: its rows differ too much in length.")
    for line in lines:
        line.cells.extend([""] * (width - len(line.cells)))
    return lines


def numbers(cells: Sequence[Sequence[str]], lines: Sequence[int], name: str) -> Array:
    """Rows of cells as floats, with NaN for missing ones. Decimal commas are understood."""
    try:
        values = np.array(cells, dtype=float)
    except ValueError:
        values = _spelled_numbers(cells, lines, name)
    if (huge := abs(values) > 1e15).any():
        line = lines[int(np.argwhere(huge)[0, 0])]
        raise ShapeStudioError(f"{name}, line {line}: a number is too large to be a coordinate.")
    return values


def _spelled_numbers(cells: Sequence[Sequence[str]], lines: Sequence[int], name: str) -> Array:
    signs = str.maketrans("−", "-", "\u00a0\u202f'’")
    rows = [["nan" if c.lower() in MISSING else c.translate(signs) for c in row] for row in cells]
    flat = [cell for row in rows for cell in row if cell != "nan"]
    grouped = {
        s: re.compile(rf"-?[1-9]\d{{0,2}}([{s} ]\d{{3}})+([{o}]\d*)?") for s, o in (",.", ".,")
    }
    has = {sign: [cell for cell in flat if sign in cell] for sign in ",."}
    groups = {sign: all(map(grouped[sign].fullmatch, has[sign])) for sign in ",."}
    either = has[","] and groups[","] and not has["."] and len(has[","]) < len(flat)
    if either and not any(len(cell) > 3 and cell.isdecimal() for cell in flat):
        line = next(n for n, row in zip(lines, rows, strict=True) if has[","][0] in row)
        raise ShapeStudioError(
            f"{name}, line {line}: {has[','][0]} may have a decimal comma or a thousands "
            "separator. Save the numbers without separators, or with decimal points."
        )
    thousands = "," if has["."] and groups[","] else "." if has[","] and groups["."] else ""

    def number(cell: str, line: int) -> float:
        plain = cell.replace(" ", "") if grouped[","].fullmatch(cell.replace(",", ".")) else cell
        try:
            return float((plain.replace(thousands, "") if thousands else plain).replace(",", "."))
        except ValueError:
            raise ShapeStudioError(f"{name}, line {line}: “{cell[:40]}” is not a number.") from None

    return np.array([[number(c, line) for c in row] for row, line in zip(rows, lines, strict=True)])


def read_labels(path: Path) -> tuple[list[str], list[list[str]]]:
    """The header and rows of a table of labels, without any title above it."""
    rows = [[as_text(cell) for cell in line.cells] for line in read_grid(path)]
    filled = [sum(map(bool, row)) for row in rows[:30]]
    start = next((n for n, count in enumerate(filled) if count >= max(2, max(filled) - 1)), None)
    if start is None or start + 1 >= len(rows):
        raise ShapeStudioError(f"{path.name} needs a header, a column of names and one of labels.")
    header = rows[start]
    body = [["" if c in ("NA", "#N/A") else c for c in row] for row in rows[start + 1 :]]
    return header, [row for row in body if row != header]
