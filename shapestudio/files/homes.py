"""Where studies live that have no name yet, and the example."""

import re
import sys
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from shapestudio.assets import ICONS, RESOURCES
from shapestudio.errors import ShapeStudioError
from shapestudio.files import database
from shapestudio.files.disk import explained, write_lines
from shapestudio.places import unnamed_folder


def free_path(path: Path) -> Path:
    """This path, or the same with the first number after its name that makes it new."""
    numbered = (path.with_stem(f"{path.stem} {n}") if n > 1 else path for n in count(1))
    return next(candidate for candidate in numbered if not candidate.exists())


def unnamed_path(hint: str) -> Path:
    return free_path(unnamed_folder() / f"{hint[:80]} {datetime.now():%Y-%m-%d}{database.SUFFIX}")


def write_example(folder: Path) -> Path:
    """Write the example study and its photos, and give the study's path."""
    from shapestudio.study.example import draw_example

    path, photos = (
        folder.resolve() / f"example{database.SUFFIX}",
        folder.resolve() / "example photos",
    )
    if path.exists():
        raise ShapeStudioError(
            f"{path} is there already, perhaps with your work. Name a new folder."
        )
    with explained(folder, "written"):
        database.create(draw_example(photos), path)
    return path


def write_desktop_entry() -> Path:
    """Write a launcher for this installation where Linux desktops look for one."""
    program = re.sub(r'(["`$\\])', r"\\\\\1", sys.executable).replace("%", "%%")
    template = (RESOURCES / "shapestudio.desktop").read_text("utf-8")
    path = user_data_path() / "applications" / "shapestudio.desktop"
    write_lines(path, template.format(python=program, icon=ICONS / "shapestudio.svg").splitlines())
    return path
