"""The statistics of a study, each with its tables and one plain sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from shapestudio.errors import ShapeStudioError, counted, listed, naming
from shapestudio.shape.elliptic import elliptic_fourier
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import Alignment, align, fitted_onto
from shapestudio.stats import anova, covariation, replicates
from shapestudio.stats.formulas import Variable, parse, term_name
from shapestudio.stats.outliers import FAR, outliers
from shapestudio.study.labels import is_measurement
from shapestudio.study.morphospace import Morphospace, object_pairs
from shapestudio.study.samples import TooFew, point_names, require, sample_of
from shapestudio.study.tables import Table, number_rows


@dataclass(frozen=True, eq=False)
class Finding:
    sentence: str
    tables: Sequence[Table]
    #: What the statistic returned, for the figures.
    result: Any = None
    #: Changes of shape worth seeing, each from one shape to another.
    changes: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)


def _p(value: float) -> str:
    return f"p = {value:.3g}"


def _anova_table(title: str, table: Mapping[str, anova.Row]) -> Table:
    rows = [[name, r.df, r.ss, r.ms, r.r2, r.f, r.p] for name, r in table.items()]
    return Table(title, ["Term", "df", "SS", "MS", "R²", "F", "p"], rows)


def _part(found: Alignment, keep: Array) -> Alignment:
    if keep.sum() < 3:
        raise TooFew("This needs 3 specimens or more that have these labels.", "classes")
    return (
        found
        if keep.all()
        else replace(align(found.shapes[keep], closed=False), sizes=found.sizes[keep])
    )


def _lacking(space: Morphospace, keep: Array) -> str:
    names = [space.sample.names[row] for row in np.flatnonzero(~keep)]
    return f" Left out for lack of a label: {listed(names)}." if names else ""


def _values(space: Morphospace, variables: Sequence[Variable]) -> tuple[dict[str, Array], Array]:
    """The named columns, as numbers where they are measurements, and who has them all."""
    columns, keep = {}, np.ones(len(space.sample.specimens), dtype=bool)
    for variable in variables:
        name = variable.column
        if name == "size" and name not in space.study.columns:
            columns[name] = space.sizes()[0]
            covariation.check_sizes(np.log(columns[name]))
            continue
        text = space.sample.column(space.study.column_named(name))
        there = text != ""
        numeric = variable.function != "factor" and is_measurement(text[there].tolist())
        columns[name] = np.where(there, text, "nan").astype(float) if numeric else text
        keep &= there
    return {name: values[keep] for name, values in columns.items()}, keep


def anova_inputs(space: Morphospace, formula: str) -> tuple[Alignment, dict[str, Array], Array]:
    """The shapes and columns that a formula needs, and which specimens have them."""
    columns, keep = _values(space, [variable for term in parse(formula) for variable in term])
    return _part(space.alignment, keep), columns, keep


def find_outliers(space: Morphospace) -> Finding:
    require(space.sample, 5)
    found, sample = outliers(space.alignment, space.codes), space.sample
    names = point_names(space.study.scheme) if sample.use == "landmarks" else []
    ranked, far = found.ranking[:500].tolist(), int(np.sum(found.scores > FAR))
    rows = [
        [
            sample.names[row],
            float(found.scores[row]),
            float(found.distances[row]),
            ", ".join(names[index] for index in found.at_fault(row)) if names else "",
        ]
        for row in ranked
    ]
    header = ["Specimen", "Score", "Distance", "At fault"]
    rest = "the rest of their class" if space.classes else "the rest"
    sentence = (
        f"{counted(far, 'specimen lies', 'specimens lie') if far else 'No specimen lies'} "
        f"unusually far from {rest} (a score above {FAR:g})"
        + (f", {sample.names[ranked[0]]} the farthest." if far else ".")
    )
    if outside := [specimen.title for specimen in sample.specimens if len(specimen.off_photo)]:
        sentence += f" With landmarks outside the photo: {listed(outside)}."
    return Finding(sentence, [Table("Outliers", header, rows, sample.ids[ranked].tolist())], found)


def find_anova(space: Morphospace, formula: str, nested_error: bool = False) -> Finding:
    """With ``nested_error``, a term is tested against the term that is nested in it."""
    found, columns, keep = anova_inputs(space, formula)
    terms, against = parse(formula), {}
    for outer in terms if nested_error else ():
        inner = [t for t in terms if len(t) == len(outer) + 1 and {*outer} < {*t}]
        if nested := [t for t in inner if tuple({*t} - {*outer}) not in terms]:
            against[term_name(outer)] = term_name(nested[0])
    with naming([space.sample.names[row] for row in np.flatnonzero(keep)]):
        result = anova.procrustes_anova(found, formula, columns, against=against)
    parts = [f"{n} {r.r2:.1%} ({_p(r.p)})" for n, r in list(result.table.items())[:-2]]
    sentence = (
        f"Share of shape variation explained, each term after those before it: {listed(parts)}."
    )
    if numeric := [name for name, values in columns.items() if values.dtype.kind == "f"]:
        sentence += f" Taken as a measurement: {listed(numeric)}."
    return Finding(
        sentence + _lacking(space, keep), [_anova_table("Procrustes ANOVA", result.table)], result
    )


def find_groups(space: Morphospace, column: str) -> Finding:
    if not column:
        raise TooFew("Comparing groups needs a label column.", "classes")
    labels = space.sample.column(column)
    keep = labels != ""
    found, labels = _part(space.alignment, keep), labels[keep]
    pairs, spread = anova.pairwise_tests(found, labels), anova.disparity(found, labels)
    means = {name: space.alignment.shapes[keep][labels == name].mean(axis=0) for name in spread}
    differing = sum(pair.adjusted < 0.05 for pair in pairs)
    sentence = (
        f"{differing} of {len(pairs)} pairs of groups differ in mean shape, at p < 0.05 after "
        "Holm's correction"
    )
    if len(pairs) == 1:
        verdict = "differ" if differing else "do not clearly differ"
        sentence = f"{listed(list(spread))} {verdict} in mean shape ({_p(pairs[0].p)})"
    sentence += f"; {max(spread, key=spread.__getitem__)} varies most."
    tests = [[p.first, p.second, p.distance, p.p, p.adjusted] for p in pairs]
    variances = [[name, int(np.sum(labels == name)), value] for name, value in spread.items()]
    tables = [
        Table("Pairwise tests", ["Group", "Against", "Distance", "p", "Corrected p"], tests),
        Table("Disparity", ["Group", "Specimens", "Procrustes variance"], variances),
    ]
    changes = {f"{p.first} to {p.second}": (means[p.first], means[p.second]) for p in pairs}
    return Finding(sentence + _lacking(space, keep), tables, spread, changes)


def find_allometry(space: Morphospace) -> Finding:
    require(space.sample, 4)
    sizes, unit = space.sizes()
    found = covariation.allometry(space.alignment, sizes)
    sentence = f"Size explains {found.test.r2:.1%} of the variation in shape ({_p(found.test.p)})."
    if unit == "px":
        sentence += " No specimen has a scale, so this holds only if all photos have the same one."
    ends = found.shape_at(found.log_sizes.min()), found.shape_at(found.log_sizes.max())
    table = _anova_table("Shape on log size", {"log(size)": found.test})
    return Finding(sentence, [table], found, {"Smallest to largest": ends})


def _individuals(space: Morphospace, column: str) -> tuple[Any, list[str]]:
    """The specimens as clicked, and for each the individual that it is of."""
    sample = sample_of(space.study, space.sample.use)
    return sample, [
        s.labels.get(column)
        or (
            f"{s.title if not s.repeat_of else space.study.by_id(s.repeat_of).title} "
            f"#{s.repeat_of or s.id}"
        )
        for s in sample.specimens
    ]


def find_symmetry(space: Morphospace, individual: str = "", side: str = "") -> Finding:
    """Matching symmetry if a column gives the sides, and object symmetry if not."""
    if space.sample.use != "landmarks":
        raise ShapeStudioError("Symmetry needs landmarks.")
    if side and not individual:
        raise ShapeStudioError("Matching symmetry needs the column that names each individual.")
    sample, who = _individuals(space, individual)
    keep = sample.column(side) != "" if side else np.ones(len(who), dtype=bool)
    how = {"sides": sample.column(side)[keep]} if side else {"pairs": object_pairs(space.study)}
    found = replicates.symmetry(sample.shapes[keep], np.array(who)[keep], **how)
    table = found.table
    sentence = (
        f"Differences between individuals make up {table['individual'].r2:.1%} of the variation, "
        f"consistent asymmetry {table['side'].r2:.1%} ({_p(table['side'].p)}), and each "
        f"individual's own asymmetry {table['individual:side'].r2:.1%}."
        + " The second side was mirrored to match the first."
        * found.reflected
    )
    base = fitted_onto(found.symmetric.mean(axis=0), space.alignment.mean)
    change = {"Mean asymmetry": (base, fitted_onto(found.asymmetric.mean(axis=0), base))}
    first = dict(zip(who[::-1], sample.ids[::-1].tolist(), strict=True))
    ids = np.array([first[name] for name in found.individuals])
    return Finding(sentence, [_anova_table("Individual × side", table)], (found, ids), change)


def find_error(space: Morphospace, individual: str = "") -> Finding:
    sample, who = _individuals(space, individual)
    _, codes, counts = np.unique(who, return_inverse=True, return_counts=True)
    if (counts > 1).sum() < 2:
        raise ShapeStudioError(
            "Measurement error needs two specimens or more that were digitized twice. Select some "
            "and choose Specimen › Digitize Again, or pick a column that marks the repeats."
        )
    keep = counts[codes] > 1
    found = replicates.measurement_error(sample.shapes[keep], codes[keep], closed=sample.closed)
    errors = found.landmark_errors
    names = (
        point_names(space.study.scheme)
        if sample.use == "landmarks"
        else [str(n + 1) for n in range(len(errors))]
    )
    sentence = (
        f"Repeatability is {found.repeatability:.3f}: that share of the variance lies between "
        f"specimens and not between repeats; {names[int(errors.argmax())]} is the least "
        "precise point."
    )
    rows = [[name, 100 * error] for name, error in zip(names, errors.tolist(), strict=True)]
    tables = [
        _anova_table("Specimens and repeats", found.table),
        Table("Error of each point", ["Point", "SD, % of centroid size"], rows),
    ]
    return Finding(sentence, tables, found)


def find_pls(space: Morphospace, block: str) -> Finding:
    """The second block is landmarks such as "1-4, 7", or label columns such as "depth, size"."""
    words = [word.strip() for word in block.replace("–", "-").split(",") if word.strip()]
    ranges = [[part.strip() for part in word.split("-")] for word in words]
    shapes = space.alignment.shapes
    k, keep = shapes.shape[1], np.ones(len(shapes), dtype=bool)
    if not words:
        raise ShapeStudioError(
            "Type the second block: landmarks such as 1-4, 7; or measured columns, or size."
        )
    second: Any
    if all(part.isdecimal() for ends in ranges for part in ends):
        inside = np.array(
            [any(int(e[0]) <= n <= int(e[-1]) for e in ranges) for n in range(1, k + 1)]
        )
        if not 3 <= inside.sum() <= k - 3:
            raise ShapeStudioError(f"Each block needs 3 or more of the {k} landmarks.")
        first, second = (
            align(shapes[:, ~inside], closed=False),
            align(shapes[:, inside], closed=False),
        )
    else:
        columns, keep = _values(space, [Variable(word) for word in words])
        if text := [name for name, values in columns.items() if values.dtype.kind != "f"]:
            raise ShapeStudioError(f"{listed(text)} holds groups, not measurements. Use the ANOVA.")
        first, second = _part(space.alignment, keep), np.column_stack([*columns.values()])
        second = second / (second.std(axis=0) + 1e-300)
    found = covariation.two_block_pls(first, second)
    sentence = (
        f"The two blocks' first axes correlate at r = {found.correlation:.2f} ({_p(found.p)}), and "
        f"hold {found.shares[0]:.0%} of their squared covariance."
    )
    # Each end is the whole shape regressed on the first block's scores.
    scores = found.scores[0][:, 0]
    slope, mean = (
        np.tensordot(scores, shapes[keep], 1) / (scores @ scores),
        shapes[keep].mean(axis=0),
    )
    change = {"Along the first axis": (mean + scores.min() * slope, mean + scores.max() * slope)}
    rows = [
        [axis + 1, share, float(np.corrcoef([s[:, axis] for s in found.scores])[0, 1])]
        for axis, share in enumerate(found.shares.tolist()[:20])
    ]
    table = Table("Axes", ["Axis", "Share of squared covariance", "Correlation"], rows)
    return Finding(sentence + _lacking(space, keep), [table], (found, keep), change)


def find_fourier(space: Morphospace, harmonics: int = 20) -> Finding:
    sample = require(sample_of(space.study, "outlines", max(400, 4 * harmonics)), 1)
    found = elliptic_fourier(sample.shapes, harmonics)
    beyond = np.cumsum(found.power[1:]) / (found.power[1:].sum() or 1)
    needed = min(int(np.searchsorted(beyond, 0.99)) + 2, harmonics)
    sentence = (
        f"{needed} of {harmonics} harmonics hold 99% of the power that lies beyond the first "
        "ellipse."
    )
    header = ["Specimen", *(f"{letter}{n + 1}" for n in range(harmonics) for letter in "ABCD")]
    rows = number_rows([[name] for name in sample.names], found.coefficients.round(12) + 0.0)
    return Finding(
        sentence, [Table("Coefficients", header, rows, sample.ids.tolist())], (found, sample)
    )
