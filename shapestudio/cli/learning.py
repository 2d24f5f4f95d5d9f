"""Commands that validate, train and apply classifiers."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapestudio.cli import terminal
from shapestudio.cli.terminal import PATH, progress, read, say
from shapestudio.errors import ShapeStudioError, counted

if TYPE_CHECKING:
    from shapestudio.study.lessons import Lesson
    from shapestudio.study.predictions import Prediction


def _lesson(source: Path, by: str, group: str | None, use: str | None, **options: Any) -> "Lesson":
    from shapestudio.study.lessons import lesson_of

    study = read([source], **options)
    for column in filter(None, (by, group)):
        study.column_named(column)
    lesson = lesson_of(terminal.with_outlines(study, use), by, group, use)
    say(lesson.sample.notes)
    return lesson


@click.command()
@click.argument("source", type=PATH)
@terminal.by
@terminal.method
@terminal.group
@click.option(
    "--folds", type=click.IntRange(0), metavar="N", help="N folds; 0 leaves out one at a time."
)
@terminal.use
@terminal.labels
@terminal.y_axis
@terminal.as_json
def evaluate(method: str, folds: int | None, as_json: bool, **options: Any) -> None:
    """Cross-validate a classifier."""
    from shapestudio.study.models import accuracy_sentence, summary, validate

    lesson = _lesson(**options)
    with progress("Validating"):
        result = validate(lesson, method, folds)
    if as_json:
        seconds = {"training_seconds": result.training_seconds, "test_seconds": result.test_seconds}
        about = {"method": method, "use": lesson.sample.use, "specimens": len(lesson.labels)}
        click.echo(json.dumps({**about, **summary(lesson, result, folds), **seconds}, indent=1))
        return
    click.echo(accuracy_sentence(lesson, result, folds))
    click.echo(
        f"Training took {result.training_seconds:.2f} s and testing {result.test_seconds:.2f} s."
    )
    width = max(5, *map(len, result.classes))
    click.echo(f"\n{'Class':{width}}  Recall  Predicted as each class, in order")
    for name, recall, counts in zip(result.classes, result.recall, result.confusion, strict=True):
        click.echo(f"{name:{width}}  {recall:6.1%} " + "".join(f"{count:6}" for count in counts))


@click.command()
@click.argument("source", type=PATH)
@terminal.by
@click.option(
    "-o", "output", metavar="MODEL", required=True, type=PATH, help="A .shapemodel or .onnx file."
)
@terminal.method
@terminal.group
@terminal.use
@terminal.labels
@terminal.y_axis
@click.option(
    "--suggester", is_flag=True, help="Include landmark suggestion, to classify raw photos."
)
def train(output: Path, method: str, suggester: bool, **options: Any) -> None:
    """Train a classifier, validate it and save it."""
    from shapestudio.files.exports import check_target
    from shapestudio.files.models import save_model
    from shapestudio.study import models

    if output.suffix.lower() == ".shapes":
        raise ShapeStudioError("A model is not a study. End its name in .shapemodel or .onnx.")
    lesson = _lesson(**options)
    check_target(lesson.study, output)
    with progress("Validating"):
        result = models.validate(lesson, method)
        model = models.validated(models.fit(lesson, method), lesson, result)
    save_model(models.with_suggester(model, lesson.study) if suggester else model, output)
    click.echo(f"{model.card['method']}: {model.card['settings']}")
    click.echo(models.accuracy_sentence(lesson, result))


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "output",
    metavar="FILE",
    type=PATH,
    help="Write this CSV, going on from where a run stopped.",
)
@terminal.y_axis
@terminal.scheduler
def predict(
    model: Path,
    sources: tuple[Path, ...],
    output: Path | None,
    y_axis: str | None,
    scheduler: str | None,
) -> None:
    """Classify specimens or photos, as CSV on standard output."""
    from shapestudio.files.models import load_model
    from shapestudio.files.parts import parts_of
    from shapestudio.files.sheet_writing import continued, rows_done, write_rows
    from shapestudio.study.batches import Batch, every
    from shapestudio.study.predictions import predict_parts, prediction_header, prediction_row

    loaded = load_model(model)
    with progress("Classifying"), parts_of(sources, y_axis) as parts:
        say(next(iter(parts)).notes)
        header, names = prediction_header(loaded), (s.name for p in parts for s in p.specimens)
        done, end = rows_done(output, header, names) if output else (0, 0)
        say([f"{counted(done, 'row was', 'rows were')} there already."] if done else [])
        found = predict_parts(loaded, parts, Batch(scheduler), done)
        first = [] if done else _up_to_a_label(found)
        with continued(output, end) if output else nullcontext(sys.stdout) as file:
            write_rows(file, [] if done else [header])
            for some in every(0.5, chain(first, found)):
                write_rows(file, (prediction_row(loaded, prediction) for prediction in some))
                file.flush()
                say(f"{p.name}: {p.note}" for p in some if not p.label)


def _up_to_a_label(found: "Iterator[Prediction]") -> "list[Prediction]":
    """Nothing is written until one specimen is classified, so that bad input only gets an error."""
    first = []
    for prediction in found:
        first.append(prediction)
        if prediction.label:
            return first
    why = f"{first[0].name}: {first[0].note}" if first else "There are no specimens."
    raise ShapeStudioError(f"No specimen could be classified. {why}")


COMMANDS = [evaluate, train, predict]
