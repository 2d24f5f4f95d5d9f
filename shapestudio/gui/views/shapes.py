"""The Shapes workspace."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDoubleSpinBox

from shapestudio.gui.figures import shapes as figures
from shapestudio.gui.figures.marks import subscript
from shapestudio.gui.figures.strip import deformers, strip_figure
from shapestudio.gui.session import Session
from shapestudio.gui.views.deformation import Deformation, Swing
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.workspace import Workspace
from shapestudio.gui.widgets import Choice, check, row, spin, split
from shapestudio.shape.preshapes import Array
from shapestudio.study.morphospace import Morphospace


class Shapes(Workspace):
    def __init__(self, session: Session, commands: Mapping[str, QAction]) -> None:
        super().__init__(session, commands, "Aligning")
        self.space: Morphospace | None = None
        #: The basis, mode and direction that are shown, and how each column of the strip deforms.
        self._shown: tuple[str, int, bool, list[Any]] = ("", 0, False, [])
        self.basis = Choice(
            "Complex eigenshapes, or real PCA of tangent coordinates",
            figures.BASES,
            self._other_basis,
        )
        self.stage = Choice(
            "Before or after rotation", {True: "Aligned", False: "Preshapes"}, self.refresh
        )
        self.across, self.upward = (Choice(f"The {name} axis", {}, self.refresh) for name in "xy")
        self.enclose = Choice(
            "Around each class",
            {"": "Dots only", "hulls": "Hulls", "ellipses": "95% ellipses"},
            self.refresh,
        )
        self.small_shapes = check("Shapes", self.refresh)
        self.mode = spin("Mode", 2, 99, 2, self.refresh)
        self.second = check("Second direction", self.refresh)
        self.second.setToolTip(
            "A complex mode v also deforms along i·v, which has a spread of its own"
        )
        self.amount = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=10, singleStep=0.5, value=1.5)
        self.amount.setAccessibleName("Amount")
        self.amount.valueChanged.connect(self._show_mode)
        self.swing = Swing(self._show_strip)
        self.cloud = Plot(session, below=row(self.stage, None))
        self.scores = Plot(
            session,
            below=row(
                "x", self.across, "y", self.upward, None, self.enclose, self.small_shapes, spacing=4
            ),
        )
        self.spectrum = Plot(session)
        self.strip = Plot(
            session, "Mode", self.mode, self.second, "Amount", self.amount, self.swing
        )
        self.under_cursor = Deformation(session)
        self.scores.view.pointed.connect(self._point_at)
        self.spectrum.view.clicked.connect(
            lambda at: self.mode.setValue(round(at[0]) + self.mode.minimum())
        )
        top = split("shapes-top", (self.cloud, 3), (self.scores, 5), (self.under_cursor, 3))
        bottom = split("shapes-bottom", (self.spectrum, 3), (self.strip, 8))
        self.lay_out(split("shapes", (top, 4), (bottom, 3), down=True), self.basis)
        self.first = self.scores.view

    def _other_basis(self) -> None:
        first = 2 if self.basis.value == "eigen" else 1
        with QSignalBlocker(self.mode):
            self.mode.setRange(first, 99)
            self.mode.setValue(first)
        self.second.setVisible(first == 2)
        self.refresh()

    def refresh(self) -> None:
        study, basis, rotated = self.session.study, self.basis.value, self.stage.value
        names, mode, second = (
            (self.across.value, self.upward.value),
            self.mode.value(),
            self.second.isChecked(),
        )
        enclose, small = self.enclose.value, self.small_shapes.isChecked()

        def work() -> tuple[Any, ...]:
            space = self.space_of(study)
            axes = {axis.name: axis for axis in figures.axes_of(space, basis)}
            x, y = (
                axes.get(name) or [*axes.values()][min(n, len(axes) - 1)]
                for n, name in enumerate(names)
            )
            most = len(space.eigenshapes.values if basis == "eigen" else space.components.vectors)
            shown = min(mode, most)
            made = (
                figures.cloud_figure(space, rotated),
                figures.score_figure(space, basis, x, y, enclose, small),
                figures.spectrum_figure(space, basis, shown),
            )
            deformed = basis, shown, second, deformers(space, basis, shown, second)
            return space, list(axes), (x.name, y.name), most, made, deformed

        self.task.start(work, self._show, self.explain)

    def _show(self, result: tuple[Any, ...]) -> None:
        self.space, names, shown, most, made, self._shown = result
        assert self.space
        for choice, name in zip((self.across, self.upward), shown, strict=True):
            choice.offer({name: name for name in names}, name)
        with QSignalBlocker(self.mode):
            self.mode.setMaximum(most)
        self.ready(self.space.sample)
        for plot, figure in zip((self.cloud, self.scores, self.spectrum), made, strict=True):
            plot.show_figure(figure)
        self._show_mode()

    def _show_mode(self) -> None:
        self._show_strip(self.swing.value)
        self._point_at(None)

    def _show_strip(self, swing: float) -> None:
        if self.space:
            basis, mode, _, columns = self._shown
            self.strip.show_figure(
                strip_figure(
                    self.space,
                    columns,
                    basis,
                    mode,
                    self.amount.value(),
                    swing,
                )
            )

    def _point_at(self, shape: Array | None) -> None:
        """Show the shape under the cursor, or with no cursor the chosen mode."""
        if self.space and shape is not None:
            self.under_cursor.show_change(
                self.space, "Shape under the cursor", self.space.alignment.mean, shape
            )
        elif self.space:
            basis, mode, second, columns = self._shown
            at, amount = columns[0][2], self.amount.value()
            name = f"PC{mode}" if basis == "pca" else f"{'i·' * second}v{subscript(mode)}"
            self.under_cursor.show_change(
                self.space, f"Mean to +{amount:g} along {name}", at(0), at(amount), both_ways=True
            )
