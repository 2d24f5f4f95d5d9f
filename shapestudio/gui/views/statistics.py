"""The Statistics workspace."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QTabBar, QWidget

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.figures import statistics as figures
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.session import Session
from shapestudio.gui.views.deformation import Deformation
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.tables import TableCard
from shapestudio.gui.views.workspace import Workspace, row_of
from shapestudio.gui.widgets import (
    Choice,
    button,
    check,
    column,
    columns_or,
    holding,
    label,
    row,
    spin,
    split,
)
from shapestudio.stats.formulas import quoted
from shapestudio.study import findings
from shapestudio.study.findings import Finding
from shapestudio.study.morphospace import Morphospace


@dataclass(frozen=True)
class _Analysis:
    find: Callable[..., Finding]
    figure: Callable[[Morphospace, Finding], Figure]
    #: Its controls, and the arguments that they give.
    controls: QWidget
    arguments: Callable[[], tuple[Any, ...]] = tuple


class Statistics(Workspace):
    def __init__(self, session: Session, commands: Mapping[str, QAction]) -> None:
        super().__init__(session, commands, "Testing")
        self.space: Morphospace | None = None
        self.finding: Finding | None = None
        self.formula = QLineEdit(placeholderText="log(size) + species * site")
        self.block = QLineEdit(
            placeholderText="Landmarks such as 1-4, 7; or measured columns; or size"
        )
        for field, name in ((self.formula, "Formula"), (self.block, "Second block")):
            field.setAccessibleName(name)
            field.returnPressed.connect(self.refresh)
        self._terms, self._usual_formula = QMenu(self), ""
        self._terms.aboutToShow.connect(self._list_terms)
        add_term = QPushButton("Add a term")
        add_term.setMenu(self._terms)
        self.nested = check("Test against nested terms", self.refresh, checked=True)
        self.groups, self.individual, self.side, self.repeats = (
            Choice(name, {}, self.refresh) for name in ("Groups", "Individual", "Side", "Repeats")
        )
        self.harmonics = spin("Harmonics", 2, 200, 20, self.refresh)
        self.open_photo = button("Open its photo", session.selection.opened.emit)
        self.analyses = {
            "Outliers": _Analysis(
                findings.find_outliers,
                figures.outlier_figure,
                holding(
                    row(
                        self.open_photo,
                        button("Exclude or include it", commands["editing.exclude"].trigger),
                        None,
                    )
                ),
            ),
            "ANOVA": _Analysis(
                findings.find_anova,
                figures.anova_figure,
                holding(row("Shape ~", (self.formula, 1), add_term, self.nested)),
                lambda: (self.formula.text(), self.nested.isChecked()),
            ),
            "Groups": _Analysis(
                findings.find_groups,
                figures.groups_figure,
                holding(row("Compare by", self.groups, None)),
                lambda: (self.groups.value,),
            ),
            "Allometry": _Analysis(findings.find_allometry, figures.allometry_figure, QWidget()),
            "Symmetry": _Analysis(
                findings.find_symmetry,
                figures.symmetry_figure,
                holding(row("Individual", self.individual, "Sides", self.side, None)),
                lambda: (self.individual.value, self.side.value),
            ),
            "Measurement error": _Analysis(
                findings.find_error,
                figures.error_figure,
                holding(
                    row(
                        "Repeats are",
                        self.repeats,
                        button("Digitize the selection again", commands["editing.repeat"].trigger),
                        None,
                    )
                ),
                lambda: (self.repeats.value,),
            ),
            "Two blocks": _Analysis(
                findings.find_pls,
                figures.pls_figure,
                holding(row("Second block", (self.block, 1))),
                lambda: (self.block.text(),),
            ),
            "Fourier": _Analysis(
                findings.find_fourier,
                figures.power_figure,
                holding(row("Harmonics", self.harmonics, None)),
                lambda: (self.harmonics.value(),),
            ),
        }
        for analysis in self.analyses.values():
            analysis.controls.hide()
        self.tabs = QTabBar(expanding=False, drawBase=False)
        for name in self.analyses:
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._other_analysis)
        self.sentence = label(wrap=True)
        self.tables, self.plot, self.detail = (
            [TableCard(session), TableCard(session)],
            Plot(session),
            Plot(session),
        )
        self.change, self.deformation = (
            Choice("The change to show", {}, self._show_change),
            Deformation(session),
        )
        self.plot.view.pointed.connect(self._point_at)
        left = holding(column(*((table, 1) for table in self.tables)))
        self._below = holding(column(self.change, (self.deformation, 1), (self.detail, 1)))
        self.results = split(
            "statistics",
            (left, 1),
            (split("statistics-right", (self.plot, 1), (self._below, 1), down=True), 1),
        )
        policy = self.results.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.results.setSizePolicy(policy)
        head = holding(
            column(
                *(analysis.controls for analysis in self.analyses.values()), self.sentence, margin=9
            ),
            card=True,
        )
        self.lay_out(holding(column(self.tabs, head, (self.results, 1))))
        self.first = self.tabs
        session.selection.current_changed.connect(self._show_detail)

    @property
    def showing(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    def _list_terms(self) -> None:
        self._terms.clear()
        names = ["log(size)", *map(quoted, self.session.study.columns)]
        for sign, text in (("+", "Add"), ("*", "Cross with"), ("/", "Nest in the last term")):
            menu = self._terms.addMenu(text)
            for name in names:
                menu.addAction(name.replace("&", "&&"), partial(self._add_term, sign, name))

    def _add_term(self, sign: str, name: str) -> None:
        self.formula.setText(
            f"{self.formula.text()} {sign} {name}" if self.formula.text().strip() else name
        )
        self.refresh()

    def _other_analysis(self) -> None:
        self.finding = None
        self.results.hide()
        self.sentence.setText("Working…")
        self.refresh()

    def refresh(self) -> None:
        study, analysis = self.session.study, self.analyses[self.showing]
        classes, names = study.settings.classes, study.columns
        if self.formula.text() == self._usual_formula:
            self._usual_formula = quoted(classes) if classes else "log(size)"
            self.formula.setText(self._usual_formula)
        self.nested.setVisible("/" in self.formula.text())
        self.groups.offer(
            {name: name for name in names} or {"": "no labels"}, self.groups.value or classes
        )
        self.individual.offer(
            columns_or("each specimen", names), self.individual.value or study.settings.individual
        )
        self.side.offer(columns_or("the scheme's left–right pairs", names))
        self.repeats.offer(
            {"": "those digitized again"} | {name: f"of the same {name}" for name in names}
        )
        for each in self.analyses.values():
            each.controls.setVisible(each is analysis and each.controls.layout() is not None)
        arguments = analysis.arguments()

        def work() -> tuple[Morphospace, Finding | str, Figure | None]:
            space = self.space_of(study)
            try:
                found = analysis.find(space, *arguments)
            except ShapeStudioError as error:
                return space, str(error), None
            return space, found, analysis.figure(space, found)

        self.task.start(work, self._show, self.explain)

    def _show(self, result: tuple[Morphospace, Finding | str, Figure]) -> None:
        self.space, found, figure = result
        arriving = self.finding is None
        self.ready(self.space.sample)
        self.finding = None if isinstance(found, str) else found
        self.results.setVisible(self.finding is not None)
        self.sentence.setText(found if isinstance(found, str) else found.sentence)
        if isinstance(found, str):
            return
        for index, card in enumerate(self.tables):
            card.setVisible(index < len(found.tables))
            if index < len(found.tables):
                card.show_table(found.tables[index])
        self.plot.show_figure(figure)
        self.change.offer({name: name for name in found.changes})
        self.change.setVisible(len(found.changes) > 1)
        self.deformation.setVisible(bool(found.changes))
        self.detail.setVisible(self.showing in ("Outliers", "Fourier"))
        self._below.setVisible(bool(found.changes) or self.showing in ("Outliers", "Fourier"))
        if self.showing == "Outliers" and arriving and len(self.session.selection.ids) < 2:
            self.session.selection.select(found.tables[0].ids[:1])
        self._show_change()
        self._show_detail()

    def _show_change(self) -> None:
        if self.space and self.finding and self.finding.changes:
            self.deformation.show_change(
                self.space, self.change.value, *self.finding.changes[self.change.value]
            )

    def _point_at(self, shape: Any) -> None:
        if self.space and shape is not None:
            self.deformation.show_change(
                self.space, "Shape under the cursor", self.space.alignment.mean, shape
            )
        else:
            self._show_change()

    def _show_detail(self) -> None:
        if self.space and self.finding and self.showing == "Outliers":
            row_shown = row_of(self.space, self.session.selection.current)
            self.detail.show_figure(figures.fault_figure(self.space, self.finding, row_shown))
        elif self.space and self.finding and self.showing == "Fourier":
            self.detail.show_figure(
                figures.reconstruction_figure(
                    self.space, self.finding, self.session.selection.current
                )
            )
