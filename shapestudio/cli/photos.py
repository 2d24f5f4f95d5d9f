"""Commands that work through a study's photos. Both go on from where they were stopped."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shapestudio.cli import terminal
from shapestudio.cli.terminal import PATH, progress, require_study, say
from shapestudio.errors import ShapeStudioError, counted, listed

if TYPE_CHECKING:
    from shapestudio.files.store import Store
    from shapestudio.study.outlining import Outcome
    from shapestudio.study.values import Specimen, Study


def _commit_as_they_come(
    store: "Store", outcomes: "Iterable[Outcome]", take: "Callable[[Study, list[Specimen]], Study]"
) -> list[int]:
    """Store results every second, report bad photos, and give the ids that were done."""
    from functools import partial

    from shapestudio.study.batches import every

    ids, failed = [], 0
    for some in every(1.0, outcomes):
        say(problem for _, problem in some if problem)
        done = [specimen for specimen, problem in some if not problem]
        store.update(partial(lambda study, done: take(study, done), done=done))
        ids += [specimen.id for specimen in done]
        failed += len(some) - len(done)
    if store.reloads:
        say(["The study was also changed elsewhere meanwhile. Both sets of changes are kept."])
    if failed and not ids and not any(specimen.annotated for specimen in store.study.specimens):
        raise ShapeStudioError("None of the photos could be used.")
    return ids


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
    from shapestudio.files.backups import open_for_change
    from shapestudio.study.batches import Batch
    from shapestudio.study.outlining import take_outlines, trace_all

    require_study(study)
    with open_for_change(study) as store, progress("Tracing"):
        outcomes = trace_all(store.study, again, points, Batch(scheduler))
        done = _commit_as_they_come(store, outcomes, take_outlines)
        if points:
            store.update(lambda now: now.configured(outline_points=points))
    click.echo(f"Traced {counted(len(done), 'outline')}.")
    doubtful = [s.title for s in store.study.each(done) if s.tracing and s.tracing.cause]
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
    from shapestudio.files.backups import open_for_change
    from shapestudio.study import suggestions
    from shapestudio.study.batches import Batch

    require_study(study)
    with open_for_change(study) as store, progress("Suggesting"):
        suggester = suggestions.learn(store.study)
        outcomes = suggestions.suggest_all(store.study, suggester, again, Batch(scheduler))
        done = _commit_as_they_come(store, outcomes, suggestions.take_suggestions)
        now = store.update(suggestions.by_confidence)
        click.echo(
            f"Suggested landmarks for {counted(len(done), 'specimen')}, the least sure first."
        )
        found = set(suggestions.acceptable(now))
        if lost := [s.title for s in now.specimens if s.suggested and s.id not in found]:
            click.echo(f"No such specimen seems to be on: {listed(lost)}.")
        if not accept:
            click.echo("They stay out of analyses until accepted, in the window or with --accept.")
            return
        ids = suggestions.acceptable(now, min_confidence) if min_confidence is not None else found
        store.update(lambda latest: suggestions.accept(latest, ids))
        click.echo(f"Accepted {counted(len(ids), 'specimen')}.")


COMMANDS = [trace, suggest]
