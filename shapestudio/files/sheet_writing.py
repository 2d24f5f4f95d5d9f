"""Writing tables as CSV, TSV and XLSX, so that text stays text."""

import csv
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, takewhile
from pathlib import Path
from typing import TextIO

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import explained, replacing, text_file
from shapestudio.files.sheets import (
    FORMULA,
    as_text,
    is_number,
)
from shapestudio.progress import steps
from shapestudio.study.tables import Table


def _csv_cell(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if FORMULA.match(cell) and not is_number(cell) else cell
    return "" if cell != cell else cell


def write_rows(file: TextIO, rows: Iterable[Sequence[object]], separator: str = ",") -> None:
    """Write CSV in which text stays text."""
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in rows)


def write_table(table: Table, path: Path) -> None:
    """Write XLSX, tab-separated text (.tsv, .txt) or CSV, by the extension."""
    rows = chain([table.header], steps(table.rows, len(table.rows)))
    if path.suffix.lower() != ".xlsx":
        with replacing(path) as draft:
            with text_file(draft, "w") as file:
                write_rows(file, rows, "\t" if path.suffix.lower() in (".tsv", ".txt") else ",")
            # Excel reads other than ASCII rightly only after a byte-order mark.
            if not (data := draft.read_bytes()).isascii():
                draft.write_bytes(BOM_UTF8 + data)
        return
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table.rows) >= 2**20 or len(table.header) > 2**14:
        raise ShapeStudioError("The table is larger than a workbook can be. Export it as CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return None if value != value else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        text.data_type = "s"
        return text

    with replacing(path) as draft:
        for row in rows:
            sheet.append([cell(value) for value in row])
        book.save(draft)


def rows_done(path: Path, header: Sequence[str], names: Iterator[str]) -> tuple[int, int]:
    """How many rows an interrupted run left in a CSV file, and the byte at which they end.

    If they are all there, none counts, since what made them may have changed.
    """
    end = done = 0
    other = ShapeStudioError(f"{path} holds something else. Write to another name.")

    def whole_lines(file: Iterable[bytes]) -> Iterator[str]:
        nonlocal end
        for line in takewhile(lambda line: line.endswith(b"\n"), file):
            end += len(line)
            yield line.decode("utf-8", "replace")

    if not path.exists() or not path.stat().st_size:
        return 0, 0
    with explained(path, "written"), path.open("rb") as file:
        rows = csv.reader(whole_lines(file))
        try:
            if next(rows, None) != [_csv_cell(name) for name in header]:
                raise other
            for row in rows:
                if len(row) != len(header) or as_text(row[0]) != next(names, None):
                    return 0, 0
                done += 1
        except csv.Error:
            raise other from None
    return (done, end) if done and next(names, None) is not None else (0, 0)


@contextmanager
def continued(path: Path, end: int) -> Iterator[TextIO]:
    """Open a file to go on from a byte."""
    with explained(path, "written"), text_file(path, "a") as file:
        file.truncate(end)
        yield file
