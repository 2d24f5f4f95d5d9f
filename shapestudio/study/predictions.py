"""Applying a model to specimens, or to raw photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from shapestudio.errors import ShapeStudioError, SpecimenError, listed
from shapestudio.shape.preshapes import Array, collapsed
from shapestudio.study.batches import Batch, every
from shapestudio.study.lessons import Lesson
from shapestudio.study.models import Model
from shapestudio.study.outlining import with_outline
from shapestudio.study.samples import listed_outline, outline_of, points_of
from shapestudio.study.schemes import adopt_scheme
from shapestudio.study.suggestions import accepted, with_suggestions
from shapestudio.study.tables import Table
from shapestudio.study.values import Parts, Specimen, Study

UNLIKE = "unlike every class"


@dataclass(frozen=True)
class Prediction:
    id: int
    name: str
    photo: str
    #: Empty if the specimen was refused.
    label: str = ""
    probabilities: Sequence[float] = ()
    #: Why it was refused, or why the label is not to be trusted.
    note: str = ""


_Prepared = tuple[Prediction, Array | None]


def in_model_order(model: Model, study: Study) -> Study:
    """The study with its landmarks in the model's order, or an error if they are others."""
    if model.use == "outlines" or not (model.scheme.landmarks or model.scheme.curves):
        return study
    own, wanted = study.scheme, model.scheme
    if own.named and wanted.named:
        have = {name.casefold() for name in own.names}
        if lacking := [name for name in wanted.names if name.casefold() not in have]:
            raise ShapeStudioError(f"The model needs landmarks that these lack: {listed(lacking)}.")
    elif own.landmarks and len(own.landmarks) != len(wanted.landmarks):
        raise ShapeStudioError(
            f"The model was trained on {len(wanted.landmarks)} landmarks, but these specimens have "
            f"{len(own.landmarks)}. Use specimens digitized with the same landmarks."
        )
    study = adopt_scheme(study, wanted)
    k, joined = len(wanted.landmarks), len(study.scheme.landmarks)
    fitting = (s for s in study.specimens if len(s.landmarks) == joined > k)
    return study.updated(s.but(landmarks=s.landmarks[:k], marks="") for s in fitting)


def _shape(model: Model, count: int, specimen: Specimen) -> Array:
    """The model's input for one specimen, taken from its photo if it has no points."""
    if model.use == "outlines":
        if specimen.outline is None and (specimen.photo or not listed_outline(specimen)):
            specimen = with_outline(specimen, model.recipe)
        shape = outline_of(specimen, count)
    else:
        if not specimen.annotated and specimen.photo and model.suggester:
            specimen = with_suggestions(specimen, model.suggester, model.scheme)
            if specimen.suggested and not specimen.suggested.found:
                raise ShapeStudioError("No such specimen was found on the photo.")
            specimen = accepted(specimen)
        if not specimen.placed.any() and not any(map(len, specimen.curves)):
            raise ShapeStudioError(
                "It has no landmarks. Digitize it, or use a model with a suggester."
            )
        shape = points_of(specimen, model.scheme) * [-1 if specimen.mirrored else 1, 1]
        if len(shape) != count:
            raise ShapeStudioError(f"It has {len(shape)} points, and the model needs {count}.")
    if np.isnan(shape).any() or collapsed(shape[None])[0]:
        raise ShapeStudioError("Some points are missing. Place or estimate them.")
    if np.isnan(factor := model.factor(specimen.scale, specimen.unit)):
        raise ShapeStudioError(f"The model corrects for size, so it needs a scale in {model.unit}.")
    return shape * factor


def _prepared(shared: tuple[Model, int], specimens: Sequence[Specimen]) -> list[_Prepared]:
    """Each specimen's input, or a note on why it has none. This needs no classifier."""
    prepared: list[_Prepared] = []
    for specimen in specimens:
        blank = Prediction(
            specimen.id, specimen.name, specimen.photo.name if specimen.photo else ""
        )
        try:
            prepared.append((blank, _shape(*shared, specimen)))
        except ShapeStudioError as error:
            prepared.append((replace(blank, note=str(error)), None))
    return prepared


def predict_specimens(model: Model, specimens: Sequence[Specimen]) -> list[Prediction]:
    """One prediction for each specimen, whose landmarks are in the model's order."""
    return _classified(model, _prepared((model, model.classifier.inputs_), specimens))


def _classified(model: Model, prepared: Sequence[_Prepared]) -> list[Prediction]:
    results = [prediction for prediction, _ in prepared]
    shapes = {row: shape for row, (_, shape) in enumerate(prepared) if shape is not None}

    def refuse(rows: Sequence[int], problem: str) -> None:
        for row in rows:
            results[row] = replace(results[row], note=problem[0].upper() + problem[1:])
            shapes.pop(row, None)

    while shapes:
        rows, stacked = list(shapes), np.array(list(shapes.values()))
        try:
            chances, unlike = (
                model.classifier.predict_proba(stacked),
                model.classifier.unlike(stacked),
            )
        except SpecimenError as error:
            refuse([rows[row] for row in error.rows], error.problem)
            continue
        labels = model.classes_[chances.argmax(axis=1)].tolist()
        for row, label, odds, strange in zip(rows, labels, chances.tolist(), unlike, strict=True):
            note = UNLIKE if strange else ""
            results[row] = replace(results[row], label=str(label), probabilities=odds, note=note)
        break
    return results


def predict_with_neighbours(
    model: Model, lesson: Lesson, specimen: Specimen
) -> tuple[Prediction, list[int]]:
    """One specimen's prediction, and the ids of the other training specimens most like it."""
    (found,) = predict_specimens(model, [specimen])
    if not found.label:
        return found, []
    rows = model.classifier.nearest(_shape(model, model.classifier.inputs_, specimen)[None], 7)[0]
    return found, [id for id in lesson.sample.ids[rows].tolist() if id != specimen.id][:6]


def predict_study(model: Model, study: Study, batch: Batch | None = None) -> Iterator[Prediction]:
    """A prediction for every specimen, in order. A bad one gets a note and stops nothing."""
    return predict_parts(model, [study], batch)


def predict_parts(
    model: Model, parts: Parts, batch: Batch | None = None, skipped: int = 0
) -> Iterator[Prediction]:
    """`predict_study` for a study in parts, but for some specimens at its start."""

    def specimens() -> Iterator[Specimen]:
        ordered = (s for part in parts for s in in_model_order(model, part).specimens)
        return islice(ordered, skipped, None)

    outlines = model.use == "outlines"
    reads = any(
        s.photo and (s.outline is None if outlines else not s.annotated) for s in specimens()
    )
    if not (reads and (outlines or model.suggester)):
        batch = Batch(in_process=True, largest=512)
    # Workers read the photos. The classifier, which can be large, stays here.
    shared = replace(model, classifier=None), model.classifier.inputs_
    prepared = (batch or Batch()).run(_prepared, shared, specimens)
    return (found for some in every(0.5, prepared) for found in _classified(model, some))


def prediction_header(model: Model) -> list[str]:
    return [
        "specimen",
        "predicted",
        "probability",
        *(f"p({c})" for c in model.classes_),
        "note",
        "photo",
    ]


def prediction_row(model: Model, found: Prediction) -> list[object]:
    odds = [round(p, 6) for p in found.probabilities]
    best = [max(odds), *odds] if odds else [""] * (1 + len(model.classes_))
    return [found.name, found.label, *best, found.note, found.photo]


def prediction_table(model: Model, study: Study, found: Sequence[Prediction]) -> Table:
    """Predictions, followed by the specimens' own labels."""
    rows = [
        [*prediction_row(model, p), *(study.by_id(p.id).labels.get(c, "") for c in study.columns)]
        for p in found
    ]
    return Table(
        "Predictions", [*prediction_header(model), *study.columns], rows, [p.id for p in found]
    )
