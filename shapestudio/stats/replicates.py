"""Designs with several shapes for each individual: two sides, or repeated digitizing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.shape.preshapes import (
    Array,
    as_shapes,
    mean_shape,
    mirrored_against,
    rotated_onto,
    to_complex,
    to_points,
    unit_shapes,
)
from shapestudio.shape.procrustes import Alignment, align, aligned
from shapestudio.stats.anova import Row, procrustes_anova
from shapestudio.stats.folds import encoded
from shapestudio.stats.linear import group_means


def average_shapes(
    shapes: ArrayLike | Alignment, groups: ArrayLike, closed: bool | None = None
) -> tuple[Array, Array]:
    """The distinct groups, and the mean aligned shape of each."""
    found = aligned(shapes, closed)
    levels, codes = encoded(groups, len(found.shapes), "groups")
    return levels, group_means(found.shapes, codes)


def with_reflections(shapes: Array, pairs: ArrayLike) -> Alignment:
    """The shapes and then their mirror images, with left and right relabelled, aligned."""
    k, partners = shapes.shape[1], np.asarray(pairs)
    proper = partners.ndim == 2 and partners.shape[1] == 2 and np.isin(partners, range(k)).all()
    if not proper or not partners.size or len(np.unique(partners)) < partners.size:
        raise ShapeStudioError("Object symmetry needs left–right pairs, each landmark in one only.")
    order = np.arange(k)
    order[partners.astype(int)] = partners[:, ::-1]
    return align(np.concatenate([shapes, shapes[:, order] * [-1, 1]]), closed=False)


@dataclass(frozen=True, eq=False)
class Symmetry:
    individuals: Array
    #: For each individual ``(k, 2)``: the mean of its two sides, and the mean shape plus its
    #: asymmetry.
    symmetric: Array
    asymmetric: Array
    #: "individual" and "side" are tested against "individual:side", and that against repeats.
    table: Mapping[str, Row]
    #: Whether the second side was mirrored to match the first.
    reflected: bool


def symmetry(
    shapes: ArrayLike,
    individuals: ArrayLike | None = None,
    sides: ArrayLike | None = None,
    pairs: ArrayLike | None = None,
    permutations: int = 999,
) -> Symmetry:
    """Split shapes into symmetric and asymmetric parts.

    Give ``pairs`` of landmarks for one object with two halves, or ``sides`` for separate left and
    right structures. Several shapes of one individual and side are repeats.
    """
    points = as_shapes(shapes)
    count = len(points)
    levels, who = encoded(np.arange(count) if individuals is None else individuals, count, "names")
    if (pairs is None) == (sides is None):
        raise ShapeStudioError("Give either pairs (object symmetry) or sides (matching symmetry).")
    if pairs is not None:
        found, reflected = with_reflections(points, pairs), False
        who, side = np.tile(who, 2), np.repeat([0, 1], count)
    else:
        assert sides is not None
        names, side = encoded(sides, count, "sides")
        if len(names) != 2:
            raise ShapeStudioError(f"Matching symmetry needs two sides, not {listed(list(names))}.")
        z = unit_shapes(points)
        reflected = bool(mirrored_against(z[side == 1], mean_shape(z[side == 0])).mean() > 0.5)
        found = align(to_points(np.where(reflected * side[:, None], z.conj(), z)), closed=False)
    cells = np.bincount(2 * who + side, minlength=2 * len(levels)).reshape(-1, 2)
    if len(lone := levels[(cells == 0).any(axis=1)]):
        raise ShapeStudioError(f"{listed(list(lone))}: each individual needs both sides.")
    columns = {"individual": who.astype(str), "side": side.astype(str)}
    if cells.max() > 1:
        against = dict.fromkeys(columns, "individual:side")
        table = procrustes_anova(found, "individual * side", columns, permutations, against=against)
        rows = dict(table.table)
    else:
        table = procrustes_anova(found, "individual + side", columns, permutations)
        rows = {"individual:side" if n == "Residuals" else n: r for n, r in table.table.items()}
    one, other = np.moveaxis(
        group_means(found.shapes, 2 * who + side).reshape(len(levels), 2, -1, 2), 1, 0
    )
    half = (one - other) / 2
    return Symmetry(levels, one - half, found.mean + half, rows, reflected)


@dataclass(frozen=True, eq=False)
class MeasurementError:
    #: The share of shape variance that lies between specimens and not between their repeats.
    repeatability: float
    #: Each landmark's standard deviation between repeats, as a share of centroid size.
    landmark_errors: Array
    #: "specimen", "Residuals" (the repeats) and "Total".
    table: Mapping[str, Row]
    alignment: Alignment


def measurement_error(
    shapes: ArrayLike, specimens: ArrayLike, permutations: int = 999, closed: bool | None = None
) -> MeasurementError:
    """How well repeats agree. ``specimens`` names what each of the shapes is a repeat of."""
    found = align(shapes, closed=closed)
    _, codes = encoded(specimens, len(found.shapes), "names")
    counts = np.bincount(codes)
    if len(counts) < 2 or counts.max() < 2:
        raise ShapeStudioError("Measurement error needs two specimens or more, with repeats.")
    table = procrustes_anova(found, "specimen", {"specimen": codes.astype(str)}, permutations).table
    typical = (len(codes) - counts @ counts / len(codes)) / (len(counts) - 1)
    within = table["Residuals"].ms
    between = max((table["specimen"].ms - within) / typical, 0)
    misses = found.shapes - group_means(found.shapes, codes)[codes]
    errors = np.sqrt(np.sum(misses**2, axis=(0, 2)) / table["Residuals"].df)
    return MeasurementError(between / (between + within), errors, table, found)


def part_of(found: Alignment, pairs: ArrayLike, part: str) -> Alignment:
    """The "symmetric" or "asymmetric" part of each shape, in the pose of the whole."""
    both = with_reflections(found.shapes, pairs)
    own, reflected = np.split(both.shapes, 2)
    half = (own - reflected) / 2
    parts = to_complex(own - half if part == "symmetric" else both.mean + half)
    posed = to_points(rotated_onto(parts, to_complex(found.mean)))
    return replace(align(posed, closed=False), sizes=found.sizes)
