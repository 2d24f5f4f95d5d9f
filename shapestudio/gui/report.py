"""The report: one HTML file with the window's own figures, the tables, the methods and a script."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from PySide6.QtCore import QSize

from shapestudio import __version__
from shapestudio.assets import RESOURCES
from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import relative, write_lines
from shapestudio.gui.figures import classification, densities, shapes, statistics, strip
from shapestudio.gui.figures.deformations import deformation_figure
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.views.figure_files import drawing
from shapestudio.progress import steps
from shapestudio.shape.boxes import box_around
from shapestudio.stats.formulas import quoted
from shapestudio.stats.methods import METHODS
from shapestudio.study import findings, models
from shapestudio.study.densities import panels
from shapestudio.study.lessons import lesson_of
from shapestudio.study.morphospace import Morphospace, morphospace
from shapestudio.study.overview import describe
from shapestudio.study.slices import decision_map
from shapestudio.study.tables import Table, shown
from shapestudio.study.values import Settings, Study

#: A table in the report shows at most this many rows.
MOST_ROWS = 30


@dataclass
class Section:
    title: str
    sentences: Sequence[str] = ()
    figures: Sequence[Figure] = ()
    tables: Sequence[Table] = ()
    #: What the methods paragraph says of it, and the lines of the script that print its numbers.
    method: str = ""
    script: str = ""
    images: list[str] = field(default_factory=list)


def _shapes(space: Morphospace) -> Section:
    axes, shares = shapes.axes_of(space, "pca", 2), space.components.shares[:5].tolist()
    n, k, _ = space.sample.shapes.shape
    starts = ", with start points matched to the mean outline" if space.sample.closed else ""
    fixed = len(space.study.scheme.landmarks)
    points = f"{fixed} landmarks" + f" and {k - fixed} points on curves" * (k > fixed)
    points = f"{k} outline points" if space.sample.use == "outlines" else points
    steps_taken = "".join(f" Then {step}." for step in space.steps)
    return Section(
        "Shape variation",
        [
            f"The first principal component holds {shares[0]:.1%} of the variance in shape.",
            *space.sample.notes,
        ],
        [
            shapes.cloud_figure(space),
            shapes.score_figure(space, "pca", axes[0], axes[-1], "hulls"),
            shapes.spectrum_figure(space, "eigen", 2),
            strip.strip_figure(
                space, strip.deformers(space, "eigen", 2), "eigen", 2, 1.5, aspect=1.3
            ),
        ],
        [
            Table(
                "Principal components", ["Component", "Share of variance"], [*enumerate(shares, 1)]
            )
        ],
        f"{n:,} shapes, each of {points}{starts}, were "
        "centred, scaled to unit centroid size and rotated onto their full Procrustes "
        f"mean.{steps_taken} "
        "All statistics use partial tangent coordinates at that mean.",
        "show(Table('Principal components', [], "
        "[*enumerate(space.components.shares[:5].tolist(), 1)]))",
    )


def _finding(
    space: Morphospace,
    title: str,
    name: str,
    figure: Callable[..., Figure],
    method: str,
    *arguments: object,
) -> Section:
    found = getattr(findings, name)(space, *arguments)
    bent = [
        deformation_figure(what, a, b, space.links, "grid", box_around(a, 0.2))
        for what, (a, b) in list(found.changes.items())[:1]
    ]
    call = ", ".join(["space", *map(repr, arguments)])
    return Section(
        title,
        [found.sentence],
        [figure(space, found), *bent],
        found.tables,
        method,
        f"show(*findings.{name}({call}).tables)",
    )


def _classifiers(space: Morphospace) -> Section:
    lesson = lesson_of(space.study)
    methods = [models.first_method(lesson)]
    # On a large study, each further method would take minutes.
    methods += ["lda", "normal", "kernel"] if methods == ["auto"] else []
    results = {method: models.validate(lesson, method) for method in methods}
    model, first = models.fit(lesson, methods[0]), results[methods[0]]
    rows = [[METHODS[m], r.accuracy, *r.interval, r.balanced_accuracy] for m, r in results.items()]
    return Section(
        "Classification",
        [
            f"{METHODS[methods[0]]}: {models.accuracy_sentence(lesson, first)}",
            model.card["settings"],
            *lesson.sample.notes,
        ],
        [
            classification.confusion_figure(first),
            classification.decision_figure(lesson, model.classes_, decision_map(lesson, model)),
        ],
        [Table("Classifiers", ["Method", "Accuracy", "95% from", "to", "Balanced"], rows)],
        f"Classifiers of {lesson.column}, with equal priors, were validated by "
        f"{lesson.describe(None)}, with all tuning inside each training fold.",
        f"lesson = ss.lesson_of(study)\nfor method in {methods!r}:\n    result = "
        "ss.validate(lesson, method)\n"
        "    show(Table(method, [], [[result.accuracy, *result.interval, "
        "result.balanced_accuracy]]))",
    )


def _density(space: Morphospace) -> Section:
    (panel,) = panels(space, "eigenshape")
    drawn = densities.draw_density(space, panel)
    return Section(
        "Density",
        ["The shapes, projected onto the sphere that the mean and the second eigenshape span."],
        [
            densities.map_figure(drawn),
            densities.globe_figure(drawn, *densities.opening_view(drawn)),
        ],
        [Table("Kernel", ["Radius (radians)"], [[panel.radius]])],
        "The density on the eigenshape sphere is the adjusted Pelletier estimator, with an "
        "Epanechnikov kernel and a radius chosen by leave-one-out likelihood.",
        "show(Table('Kernel', [], [[panels(space, 'eigenshape')[0].radius]]))",
    )


def _plan(space: Morphospace) -> dict[str, Callable[[], Section]]:
    """The sections that suit a study."""
    study, landmarks = space.study, space.sample.use == "landmarks"
    classes, individual = study.settings.classes, study.settings.individual
    term = (
        f"factor({quoted(classes)})"
        if any(name[:1].isdigit() for name in study.classes)
        else quoted(classes)
    )
    permuted = "with 999 permutations of the residuals of the reduced model"
    optional: list[tuple[object, str, str, Callable[..., Figure], str, tuple[object, ...]]] = [
        (True, "Outliers", "find_outliers", statistics.outlier_figure, "", ()),
        (
            classes,
            "Procrustes ANOVA",
            "find_anova",
            statistics.anova_figure,
            f"Shape was tested against {classes} by Procrustes ANOVA, {permuted}.",
            (term,),
        ),
        (
            classes,
            "Group differences",
            "find_groups",
            statistics.groups_figure,
            "Pairs of groups were compared by permutation, with Holm's correction.",
            (classes,),
        ),
        (
            not study.settings.size_corrected,
            "Allometry",
            "find_allometry",
            statistics.allometry_figure,
            f"Shape was regressed on log centroid size, {permuted}.",
            (),
        ),
        (
            landmarks and study.scheme.pairs,
            "Symmetry",
            "find_symmetry",
            statistics.symmetry_figure,
            "Object symmetry was analysed on each shape and its relabelled reflection.",
            (individual,),
        ),
        (
            any(s.repeat_of for s in study.specimens),
            "Measurement error",
            "find_error",
            statistics.error_figure,
            "Repeatability is the intraclass correlation of repeated digitizing.",
            (),
        ),
    ]
    plan: dict[str, Callable[[], Section]] = {"Shape variation": lambda: _shapes(space)}
    for wanted, title, name, figure, method, arguments in optional:
        if wanted:
            plan[title] = partial(_finding, space, title, name, figure, method, *arguments)
    return (
        plan
        | ({"Classification": lambda: _classifiers(space)} if classes else {})
        | {"Density": lambda: _density(space)}
    )


class Report:
    """Making one runs the analyses, on any thread. Its figures are drawn on the window's."""

    def __init__(
        self, study: Study, source: Path, options: Mapping[str, Any], traced: bool = False
    ) -> None:
        self.study, self.source, self.traced = study, source, traced
        self.options = {name: value for name, value in options.items() if value}
        self.sections = []
        plan = _plan(morphospace(study))
        for title, make in steps(plan.items(), len(plan)):
            try:
                self.sections.append(make())
            except ShapeStudioError as error:
                self.sections.append(Section(title, [f"Not analysed. {error}"]))

    def draw_next(self) -> bool:
        """Draw one more figure, and say whether there was one."""
        for section in self.sections:
            for figure in section.figures[len(section.images) :]:
                section.images.append(b64encode(drawing(figure, QSize(480, 380), ".svg")).decode())
                return True
        return False

    def write(self, path: Path) -> None:
        def literal(value: object) -> str:
            """Paths are given from the report's folder, so that it names no folder above it."""
            return repr(
                relative(value.resolve(), path.resolve().parent)
                if isinstance(value, Path)
                else value
            )

        defaults = asdict(Settings())
        settings = {
            n: v
            for n, v in asdict(self.study.settings).items()
            if v != defaults[n] and n not in ("about", "recipe")
        }
        templates = Environment(
            loader=FileSystemLoader(RESOURCES),
            autoescape=lambda name: str(name).endswith(".html"),
            trim_blocks=True,
        )
        templates.filters.update(shown=shown, literal=literal)
        script = templates.get_template("report_script.txt").render(
            report=self, settings=settings, most=MOST_ROWS
        )
        page = templates.get_template("report.html").render(
            report=self,
            summary=describe(self.study),
            script=script,
            version=__version__,
            most=MOST_ROWS,
        )
        write_lines(path, [page])


def write_report(
    study: Study, path: Path, source: Path, options: Mapping[str, Any], traced: bool = False
) -> None:
    report = Report(study, source, options, traced)
    while report.draw_next():
        pass
    report.write(path)
