"""Commands that work through a study's photos. Both go on from where they were stopped."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shapestudio.cli import terminal
from shapestudio.cli.terminal import PATH, progress, require_study, say
from shapestudio.errors import ShapeStudioError, counted, listed

if TYPE_CHECKING:
    from shapestudio.files.parts import StoredParts
    from shapestudio.study.outlining import Outcome
    from shapestudio.study.values import Specimen, Study


@contextmanager
def _opened(path: Path, doing: str) -> "Iterator[StoredParts]":
    from shapestudio.files.parts import StoredParts

    require_study(path)
    with StoredParts(path) as parts, progress(doing):
        parts.back_up()
        yield parts
    if parts.reloads:
        say(["The study was also changed elsewhere meanwhile. Both sets of changes are kept."])


def _committed(
    parts: "StoredParts", outcomes: "Iterable[Outcome]", take: "Callable[..., Study]"
) -> "Iterator[Specimen]":
    """Store results every second, report bad photos, and give the specimens that were done."""
    from shapestudio.study.batches import every

    tried = False
    for some in every(1.0, outcomes):
        say(problem for _, problem in some if problem)
        done, tried = [specimen for specimen, problem in some if not problem], True
        parts.update([specimen.id for specimen in done], partial(take, done=done))
        yield from done
    if tried and not any(specimen.annotated for part in parts for specimen in part.specimens):
        raise ShapeStudioError("None of the photos could be used.")


@click.command()
@click.argument("study", type=PATH)
@click.option(
    "--points", type=click.IntRange(8, 10_000), metavar="N", help="Keep N points on each outline."
)
@click.option(
    "--again", is_flag=True, help="Also redo outlines that were traced and not corrected."
)
@terminal.scheduler
def trace(study: Path, points: int | None, again: bool, scheduler: str | None) -> None:
    """Trace the outline on every photo."""
    from shapestudio.study.batches import Batch
    from shapestudio.study.outlining import take_outlines, trace_all

    traced, doubtful = 0, []
    with _opened(study, "Tracing") as parts:
        outcomes = trace_all(parts, again, points, Batch(scheduler))
        for specimen in _committed(parts, outcomes, take_outlines):
            traced += 1
            doubtful += [specimen.title] if specimen.tracing and specimen.tracing.cause else []
        if points:
            parts.update([], lambda now: now.configured(outline_points=points))
    click.echo(f"Traced {counted(traced, 'outline')}.")
    if doubtful:
        click.echo(f"Worth a look: {listed(doubtful)}.")


@click.command()
@click.argument("study", type=PATH)
@click.option("--accept", is_flag=True, help="Accept the suggestions as points, unseen.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="C",
    help="With --accept, only specimens this sure.",
)
@click.option("--again", is_flag=True, help="Also redo earlier suggestions.")
@terminal.scheduler
def suggest(
    study: Path, accept: bool, min_confidence: float | None, again: bool, scheduler: str | None
) -> None:
    """Suggest landmarks from the finished specimens."""
    from shapestudio.study import suggestions
    from shapestudio.study.batches import Batch
    from shapestudio.study.values import NOT_FOUND

    least, lost, accepted = (
        NOT_FOUND if min_confidence is None else min_confidence,
        [],
        0,
    )
    with _opened(study, "Suggesting") as parts:
        suggester = suggestions.learn(suggestions.with_only_teachers(parts))
        parts.keep_photos_whole()
        outcomes = suggestions.suggest_all(parts, suggester, again, Batch(scheduler))
        done = sum(1 for _ in _committed(parts, outcomes, suggestions.take_suggestions))
        parts.sort(suggestions.review_order)
        for part in parts:
            lost += [s.title for s in part.specimens if s.suggested and not s.suggested.found]
            if accept and (ids := suggestions.acceptable(part, least)):
                parts.update(ids, partial(suggestions.accept, ids=ids))
                accepted += len(ids)
    click.echo(f"Suggested landmarks for {counted(done, 'specimen')}, the least sure first.")
    if lost:
        click.echo(f"No such specimen seems to be on: {listed(lost)}.")
    click.echo(
        f"Accepted {counted(accepted, 'specimen')}."
        if accept
        else "They stay out of analyses until accepted, in the window or with --accept."
    )


COMMANDS = [trace, suggest]
