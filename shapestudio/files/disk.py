"""Reading a file whole, and writing one so that it is either complete or untouched."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO
from uuid import uuid4

from shapestudio.errors import ShapeStudioError

#: A landmark file or table larger than this is refused.
MOST_BYTES = 2**31


@contextmanager
def explained(path: Path, verb: str) -> Iterator[None]:
    """Turn the system's errors into ones that name the file."""
    try:
        yield
    except OSError as error:
        raise ShapeStudioError(f"{path} cannot be {verb}: {error.strerror or error}.") from None


@contextmanager
def uncollected() -> Iterator[None]:
    """While a file is read, the collector would walk its parts again and again for nothing."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def read_text(path: Path) -> str:
    """A text file, with every kind of line end as a line feed."""
    from bs4.dammit import UnicodeDammit

    with explained(path, "read"):
        if path.stat().st_size > MOST_BYTES:
            raise ShapeStudioError(f"{path.name} is larger than the limit of 2 GB. Split it.")
        data = path.read_bytes()
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise ShapeStudioError(f"{path.name} is not a landmark file or a table: it is not text.")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of the real one once it is whole."""
    path = path.resolve()
    draft = path.with_name(f".{uuid4().hex[:12]}{path.suffix}")
    with explained(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def text_file(path: Path, mode: Literal["w", "a"]) -> TextIO:
    # Each small write lets go of Python's lock too briefly for the window's thread to take it.
    return path.open(mode, 2**20, encoding="utf-8", errors="replace", newline="")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write pieces of text as they come, each with a line end after it."""
    with replacing(path) as draft, text_file(draft, "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def relative(path: Path, folder: Path) -> str:
    """The way from a folder to a file, with forward slashes. Across drives it is the whole path."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def located(name: str, folder: Path) -> Path:
    """The file that a path written in a folder's file stands for, whichever slashes it has."""
    return Path(os.path.normpath(folder / name.strip().strip("\"'").replace("\\", "/")))
