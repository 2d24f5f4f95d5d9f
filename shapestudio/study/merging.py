"""Adding the specimens of one study to another."""

from collections import defaultdict

import numpy as np

from shapestudio.errors import ShapeStudioError, counted, listed
from shapestudio.shape.preshapes import mean_shape, mirrored_against, unit_shapes
from shapestudio.study.samples import landmark_shapes
from shapestudio.study.schemes import adopt_scheme
from shapestudio.study.values import Settings, Specimen, Study


def merge(study: Study, other: Study) -> Study:
    """Both studies as one, with landmarks matched by name. Its notes say what happened.

    A newcomer with points takes the place of a blank specimen on the same photo.
    """
    if not study.specimens and not study.scheme.landmarks and study.settings == Settings():
        return other
    if other.scheme.named and not study.scheme.named:
        study = adopt_scheme(study, other.scheme)
    own = len(study.scheme.landmarks)
    other = adopt_scheme(other, study.scheme)
    study = adopt_scheme(study, other.scheme)
    notes = list(other.notes)
    if own and (added := study.scheme.names[own:]):
        notes.append(f"Added to the scheme, and missing on earlier specimens: {listed(added)}.")
    _check_handedness(study, other)

    on_photo = defaultdict(list)
    for specimen in study.specimens:
        on_photo[specimen.photo].append(specimen)
    on_photo.pop(None, None)
    columns = {column.casefold(): column for column in (*other.columns, *study.columns)}
    ids: dict[int | None, int] = {}
    new: list[Specimen] = []
    filled, known, start = [], [], study.next_id
    for specimen in other.specimens:
        there = on_photo.get(specimen.photo, [])
        if there and not specimen.annotated:
            known.append(specimen.name)
            continue
        blank = next((s for s in there if not s.annotated and s.repeat_of is None), None)
        ids[specimen.id] = blank.id if blank else start + len(new)
        labels = {columns[name.casefold()]: value for name, value in specimen.labels.items()}
        moved = specimen.but(id=ids[specimen.id], repeat_of=ids.get(specimen.repeat_of))
        if blank:
            there.remove(blank)
            scaled = moved if moved.scale else blank
            labels = {**blank.labels, **labels}
            filled.append(moved.but(labels=labels, scale=scaled.scale, unit=scaled.unit))
        else:
            new.append(moved.but(labels=labels))
    if known:
        notes.append(f"Already in the study: {counted(len(known), 'photo')} ({listed(known)}).")
    return study.but(
        specimens=(*study.updated(filled).specimens, *new),
        columns=tuple(dict.fromkeys(columns[c.casefold()] for c in study.columns + other.columns)),
        sources=tuple(dict.fromkeys(study.sources + other.sources)),
        notes=tuple(notes),
    ).configured(
        classes=study.settings.classes or columns.get(other.settings.classes.casefold(), "")
    )


def _check_handedness(study: Study, other: Study) -> None:
    """Refuse newcomers that are all mirror images, unless their photos show that they are."""
    _, own = landmark_shapes(study)
    specimens, theirs = landmark_shapes(other)
    if len(own) < 2 or not len(theirs) or all(map(_seen_on_photo, specimens)):
        return
    mean = mean_shape(unit_shapes(own))
    one_handed = mirrored_against(unit_shapes(own), mean).mean() < 0.05
    if one_handed and np.mean(mirrored_against(unit_shapes(theirs), mean)) > 0.9:
        raise ShapeStudioError(
            "The new specimens are mirror images of those in the study. Their y axis probably "
            "points the other way: import them with the other direction (--y-axis up or down)."
        )


def _seen_on_photo(specimen: Specimen) -> bool:
    return specimen.stamp is not None
