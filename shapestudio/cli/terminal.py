"""What commands share: their common options, progress bars and messages."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapestudio.errors import ShapeStudioError
from shapestudio.progress import Watcher, watched
from shapestudio.stats.methods import METHODS

if TYPE_CHECKING:
    from shapestudio.study.values import Study

PATH = click.Path(path_type=Path)

y_axis = click.option(
    "--y-axis", type=click.Choice(["up", "down"]), help="Which way y points in a landmark file."
)
labels = click.option("--labels", type=PATH, help="A table of labels, joined by name.")
by = click.option("--by", required=True, metavar="COLUMN", help="The column of the classes.")
method = click.option(
    "--method", type=click.Choice(list(METHODS)), default="auto", show_default=True
)
group = click.option(
    "--group", metavar="COLUMN", help="Hold out together the specimens that share it."
)
use = click.option("--use", type=click.Choice(["landmarks", "outlines"]), help="What to analyse.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
replace = click.option("--replace", is_flag=True, help="Write over a source file or a study.")


def say(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line, err=True)


@contextmanager
def progress(what: str) -> Iterator[None]:
    """Show a bar on standard error for work inside that takes more than a second."""
    from tqdm import tqdm

    pace = 0.1 if sys.stderr.isatty() else 5
    with tqdm(desc=what, delay=1, leave=False, mininterval=pace, miniters=0) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        with watched(Watcher(show)):
            yield


def read(sources: Sequence[Path], quiet: bool = False, **options: Any) -> "Study":
    from shapestudio.files.exchange import read_all

    with progress("Reading"):
        study = read_all(sources, **options)
    say(() if quiet else study.notes)
    return study


def with_outlines(study: "Study", use: str | None) -> "Study":
    """Trace the photos first, without storing it, if outlines are all there can be."""
    from shapestudio.study.outlining import trace_study

    specimens = study.specimens
    blank = not any(specimen.annotated for specimen in specimens)
    untraced = use == "outlines" and all(specimen.outline is None for specimen in specimens)
    if use == "landmarks" or not (blank or untraced):
        return study
    with progress("Tracing"):
        study = trace_study(study)
    say(study.notes)
    return study


def require_study(path: Path) -> None:
    from shapestudio.files.exchange import is_study

    if path.is_dir() or not is_study(path):
        raise ShapeStudioError(
            f"{path} is not a study. Make one: shapestudio import {path} -o STUDY.shapes"
        )
