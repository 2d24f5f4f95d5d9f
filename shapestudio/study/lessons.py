"""What a classifier learns from: a study's labelled specimens, and how they are held out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.shape.preshapes import Array
from shapestudio.stats.classifiers.auto import classifier
from shapestudio.stats.classifiers.base import ShapeClassifier
from shapestudio.stats.classifiers.wrappers import SizeCorrected
from shapestudio.stats.folds import units_by_class
from shapestudio.study.samples import Sample, TooFew, require, sample_of
from shapestudio.study.values import Study

#: Classifiers get outlines at this many points, and thin them if they need fewer.
OUTLINE_POINTS = 400


#: Up to this many specimens or groups are left out one at a time; more go into ten folds.
ONE_AT_A_TIME = 100


@dataclass(frozen=True, eq=False)
class Lesson:
    """The labelled specimens of a study, ready to train on."""

    study: Study
    sample: Sample
    shapes: Array
    column: str
    labels: Array
    #: The column whose specimens are held out together, and each specimen's unit.
    group: str
    units: Array
    #: The unit of length of `shapes`, where size is corrected for.
    unit: str

    def classifier(self, method: str) -> ShapeClassifier:
        closed = self.sample.use == "outlines"
        made = classifier(method, closed)
        return SizeCorrected(made, closed) if self.unit else made

    def folds(self, asked: int | None) -> int | None:
        """The folds to use: those asked for, where 0 is one for each unit, or else the usual."""
        if asked is None:
            return None if len(np.unique(self.units)) <= ONE_AT_A_TIME else 10
        return asked or None

    def describe(self, folds: int | None) -> str:
        """The validation in words."""
        grouped = len(np.unique(self.units)) < len(self.units)
        unit = self.group or "specimen"
        if count := self.folds(folds):
            return f"{count} stratified folds" + (f", each {unit} whole in one" if grouped else "")
        return f"leaving out one {unit} at a time"


def _units(sample: Sample, columns: Sequence[str]) -> Array:
    """Specimens are one unit if they are repeats, or share a value of any of the columns."""
    nodes: dict[object, int] = {}
    count = len(sample.specimens)
    edges = [
        (row, count + nodes.setdefault(key, len(nodes)))
        for row, s in enumerate(sample.specimens)
        for key in (s.repeat_of or s.id, *((c, s.labels[c]) for c in columns if c in s.labels))
    ]
    graph = coo_array((np.ones(len(edges)), np.array(edges).T), shape=(count + len(nodes),) * 2)
    return connected_components(graph, directed=False)[1][:count]


def lesson_of(
    study: Study, by: str | None = None, group: str | None = None, use: str | None = None
) -> Lesson:
    """Gather what can be learned from. Classes with one specimen, or one group, are left out."""
    sample = require(sample_of(study, use, OUTLINE_POINTS), 4)
    if not (by or study.settings.classes):
        raise TooFew("A classifier needs classes. Give the specimens labels.", "classes")
    column = study.column_named(by or study.settings.classes)
    individual = study.settings.individual if study.settings.individual != column else ""
    group = study.column_named(group) if group else individual
    if group == column:
        raise ShapeStudioError(f"{column} holds the classes, so it cannot also be held out whole.")
    labelled = sample.only(sample.column(column) != "")
    if labelled.specimens:
        names, codes = np.unique(labelled.column(column), return_inverse=True)
        few = units_by_class(codes, _units(labelled, [group, individual])) < 2
        reason = f"as the only {group or 'specimen'} in the class {listed(list(names[few]))}"
        labelled = labelled.only(~few[codes], reason)
    labels = labelled.column(column)
    if len(set(labels)) < 2:
        need = f"A classifier needs two classes in {column}, each with two specimens or more."
        raise TooFew(" ".join([need, *labelled.notes]), "classes")
    shapes, unit = labelled.shapes, ""
    if study.settings.size_corrected:
        scales, unit = labelled.scales()
        shapes = shapes * scales[:, None, None]
    return Lesson(
        study, labelled, shapes, column, labels, group, _units(labelled, [group, individual]), unit
    )
