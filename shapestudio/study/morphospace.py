"""The shapes of a study as its settings prepare them: slid, corrected, averaged and aligned."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shapestudio.errors import ShapeStudioError, naming
from shapestudio.shape.eigenshapes import Components, Eigenshapes, eigenshapes, principal_components
from shapestudio.shape.preshapes import Array, centroid_sizes
from shapestudio.shape.procrustes import Alignment, align
from shapestudio.stats.covariation import allometry
from shapestudio.stats.linear import group_means
from shapestudio.stats.replicates import part_of
from shapestudio.study.samples import Sample, require, sample_of
from shapestudio.study.values import Study


@dataclass(frozen=True, eq=False)
class Morphospace:
    study: Study
    #: One specimen for each shape. Where shapes are means, it is the first of those averaged.
    sample: Sample
    alignment: Alignment
    #: What was done to the shapes, each as a phrase for a methods paragraph.
    steps: tuple[str, ...] = ()
    #: The specimens before averaging, and the row of the shape that each went into.
    averaged: tuple[Sample, Array] | None = None

    @cached_property
    def eigenshapes(self) -> Eigenshapes:
        return eigenshapes(self.alignment)

    @cached_property
    def components(self) -> Components:
        return principal_components(self.alignment)

    @cached_property
    def links(self) -> Array:
        """The wireframe. With none, a few landmarks are joined to their neighbours."""
        mean = self.alignment.mean
        if len(self.sample.links) or len(mean) > 60:
            return self.sample.links
        apart = np.sum((mean[:, None] - mean) ** 2, axis=2)
        # Two points are neighbours if the circle that they span holds no other.
        return np.argwhere(np.triu(apart <= (apart[:, None] + apart).min(axis=2), 1))

    @cached_property
    def classes(self) -> list[str]:
        return self.study.classes

    @cached_property
    def codes(self) -> Array:
        """Each shape's index in `classes`, or −1 if it has no class."""
        index = {name: code for code, name in enumerate(self.classes)}
        labels = self.sample.column(self.study.settings.classes).tolist()
        return np.array([index.get(label, -1) for label in labels], dtype=int)

    def members(self) -> dict[int, Array]:
        """The rows of each class that has any."""
        present = np.unique(self.codes[self.codes >= 0]).tolist()
        return {code: np.flatnonzero(self.codes == code) for code in present}

    def class_eigenshapes(self, code: int) -> Eigenshapes:
        """Outlines of one class match their start points to their own mean, which is sharper."""
        if self.sample.closed and not self.steps:
            return eigenshapes(self.sample.shapes[self.codes == code], closed=True)
        return eigenshapes(self.alignment.shapes[self.codes == code], closed=False)

    def sizes(self) -> tuple[Array, str]:
        """The centroid size that goes with each shape, and its unit."""
        if self.averaged is None:
            return self.sample.sizes()
        sizes, unit = self.averaged[0].sizes()
        return group_means(sizes, self.averaged[1]), unit


def morphospace(study: Study, use: str | None = None) -> Morphospace:
    """Prepare and align the complete specimens of a study, as every workspace sees them."""
    sample, settings = require(sample_of(study, use), 2), study.settings
    slide = settings.slide or ("bending" if sample.use == "landmarks" else "none")
    steps = []
    with naming(sample.names):
        if slide != "none" and len(sample.sliders):
            found = align(sample.shapes, sample.sliders, sample.closed, slide_by=slide)
            criterion = "bending energy" if slide == "bending" else "Procrustes distance"
            steps.append(f"{len(sample.sliders)} semilandmarks were slid to minimise {criterion}")
        else:
            found = align(sample.shapes, closed=sample.closed)
        if settings.part and sample.use == "landmarks":
            found = part_of(found, object_pairs(study), settings.part)
            steps.append(f"only the {settings.part} part of each shape was kept")
    space = Morphospace(study, sample, found, tuple(steps))
    if settings.average_by:
        space = _averaged(space, settings.average_by)
    if settings.size_corrected:
        corrected = allometry(space.alignment, space.sizes()[0], permutations=0).corrected
        space = _with_shapes(space, corrected, "the regression on log centroid size was taken out")
    return space


def object_pairs(study: Study) -> Array:
    """The left–right pairs of a study, which must account for all of its points."""
    if not study.scheme.pairs:
        raise ShapeStudioError("Object symmetry needs left–right pairs. Add them to the scheme.")
    partner = {a: b for pair in study.scheme.pairs for a, b in (pair, pair[::-1])}
    pairs, at, runs = list(study.scheme.pairs), len(study.scheme.landmarks), []
    for curve in (curve for curve in study.scheme.curves if curve.points):
        runs.append((curve, [*range(at, at + curve.points)]))
        at += curve.points
    for curve, rows in runs:
        ends = [None if end is None else partner.get(end, end) for end in (curve.start, curve.end)]
        twins = [r for c, r in runs if [c.start, c.end] == ends]
        twins += [r[::-1] for c, r in runs if [c.end, c.start] == ends]
        if None in ends or len(twins) != 1 or len(twins[0]) != len(rows):
            raise ShapeStudioError(
                f"The curve “{curve.name}” has no single mirror image. For symmetry, each "
                "curve runs between two landmarks, and its twin between their partners with as "
                "many points."
            )
        pairs += [(a, b) for a, b in zip(rows, twins[0], strict=True) if a < b]
    return np.array(pairs)


def _with_shapes(space: Morphospace, shapes: Array, step: str) -> Morphospace:
    found = replace(align(shapes, closed=False), sizes=centroid_sizes(space.sample.shapes))
    return replace(space, alignment=found, steps=(*space.steps, step))


def _averaged(space: Morphospace, column: str) -> Morphospace:
    """One shape for each value. It keeps the labels on which all its specimens agree."""
    sample = space.sample
    keys: dict[object, int] = {}
    codes = np.array(
        [keys.setdefault(s.labels.get(column, s.id), len(keys)) for s in sample.specimens]
    )
    firsts = sample.only(np.isin(np.arange(len(codes)), np.unique(codes, return_index=True)[1]))
    shared = [dict(specimen.labels) for specimen in firsts.specimens]
    for code, specimen in zip(codes.tolist(), sample.specimens, strict=True):
        shared[code] = dict(shared[code].items() & specimen.labels.items())
    means = [
        first.but(name=labels.get(column, first.name), labels=labels)
        for first, labels in zip(firsts.specimens, shared, strict=True)
    ]
    space = replace(
        space, sample=require(replace(firsts, specimens=means), 2), averaged=(sample, codes)
    )
    shapes = group_means(space.alignment.shapes, codes)
    return _with_shapes(space, shapes, f"shapes were averaged by {column}")
