"""Commands that bring data in and take it out."""

import json
from pathlib import Path
from typing import Any

import click

from shapestudio.cli import terminal
from shapestudio.cli.terminal import PATH, progress, read, say
from shapestudio.errors import ShapeStudioError


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
def example(folder: Path) -> None:
    """Write the example study and its photos."""
    from shapestudio.files.homes import write_example

    click.echo(write_example(folder))


@click.command("import")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o", "output", metavar="STUDY", required=True, type=PATH, help="A study to make or add to."
)
@click.option("--photos", metavar="DIR", type=PATH, help="Look for the photos under this folder.")
@terminal.labels
@terminal.y_axis
@click.option(
    "--name-pattern", metavar="PATTERN", help="Cut labels from names, as {species}_{site}_*."
)
def import_(
    sources: tuple[Path, ...], output: Path, name_pattern: str | None, **options: Any
) -> None:
    """Read sources into a study."""
    from shapestudio.files import backups, database
    from shapestudio.study.labels import cut_labels
    from shapestudio.study.merging import merge
    from shapestudio.study.overview import describe

    if output.suffix.lower() != database.SUFFIX:
        raise ShapeStudioError(
            f"A study's name ends in {database.SUFFIX}. For other formats, use export."
        )
    study = read(sources, **options)
    if name_pattern:
        study = cut_labels(study, name_pattern)
        say(study.notes)
    if output.exists():
        with backups.open_for_change(output) as opened:
            if again := set(study.sources) & set(opened.study.sources):
                say([f"{min(again).name} was imported before, so its records are now there twice."])
            study = opened.update(lambda now: merge(now, study.but(notes=())))
        say(study.notes)
    else:
        database.create(study, output)
    click.echo("\n".join(describe(study)))


@click.command()
@click.argument("source", type=PATH)
@terminal.y_axis
@terminal.as_json
def info(source: Path, y_axis: str | None, as_json: bool) -> None:
    """Say what a source or a model holds."""
    from shapestudio.study.linking import changed_photos, photo_notes
    from shapestudio.study.overview import describe, facts

    if source.suffix.lower() == ".shapemodel":
        from shapestudio.files.models import load_model

        click.echo(json.dumps(load_model(source).card, indent=1))
        return
    study = read([source], quiet=True, y_axis=y_axis)
    with progress("Checking photos"):
        changed = changed_photos(study) if source.suffix.lower() == ".shapes" else {}
    notes = [*dict.fromkeys([*study.notes, *photo_notes(study)])]
    notes += [f"The photo of {study.by_id(id).title} was {how}." for id, how in changed.items()]
    if as_json:
        click.echo(json.dumps({**facts(study), "notes": notes}, indent=1))
    else:
        click.echo("\n".join(describe(study) + notes))


@click.command()
@click.argument("source", type=PATH)
@click.option(
    "-o", "output", metavar="FILE", required=True, type=PATH, help="Its extension sets the format."
)
@click.option(
    "--format", "format_", metavar="NAME", help="long, morphologika, or another of docs/formats.md."
)
@click.option(
    "--what",
    type=click.Choice(["raw", "aligned", "sizes", "scores"]),
    default="raw",
    show_default=True,
)
@terminal.y_axis
@terminal.replace
def export(
    source: Path, output: Path, format_: str | None, what: str, y_axis: str | None, replace: bool
) -> None:
    """Write coordinates, sizes or scores; or pack a study with its photos (.zip)."""
    from shapestudio.files import exports

    target, study = exports.format_for(output, format_), read([source], y_axis=y_axis)
    if not replace:
        exports.check_target(study, output)
        if output.exists() and output.suffix.lower() == ".shapes":
            raise ShapeStudioError(f"{output} is a study. Use import to add to it, or --replace.")
    if what != "raw":
        from shapestudio.study.morphospace import morphospace

        space = morphospace(study)
        say(space.sample.notes)
        exports.export_results(space, what, output)
        return
    say(filter(None, [exports.losses(study, target)]))
    with progress("Writing"):
        exports.export(study, output, target)


@click.command()
@click.argument("archive", type=PATH)
@click.argument("folder", metavar="DIR", type=PATH)
def unpack(archive: Path, folder: Path) -> None:
    """Unpack a packed study into a new folder."""
    from shapestudio.files import archives

    with progress("Unpacking"):
        click.echo(archives.unpack(archive, folder))


@click.command()
@click.argument("source", type=PATH)
@click.option("-o", "output", metavar="FILE", required=True, type=PATH, help="The HTML file.")
@click.option("--by", metavar="COLUMN", help="The column of the classes.")
@terminal.group
@terminal.use
@terminal.labels
@terminal.y_axis
def report(
    source: Path, output: Path, by: str | None, group: str | None, use: str | None, **options: Any
) -> None:
    """Write a report with figures, tables, methods and a script."""
    from shapestudio.files.exports import check_target
    from shapestudio.gui.launch import start_offscreen

    start_offscreen()
    from shapestudio.gui.report import write_report

    given = read([source], **options)
    check_target(given.but(sources=(*given.sources, source.resolve())), output)
    study = terminal.with_outlines(given, use)
    chosen = {
        "classes": by and study.column_named(by),
        "individual": group and study.column_named(group),
        "use": use,
    }
    study = study.configured(**{name: value for name, value in chosen.items() if value})
    with progress("Analysing"):
        write_report(study, output, source, options, traced=study.specimens is not given.specimens)


COMMANDS = [example, import_, info, export, unpack, report]
