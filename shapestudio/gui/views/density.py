"""The Density workspace."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QSlider

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.figures.deformations import deformation_figure, picker_figure
from shapestudio.gui.figures.densities import (
    ALL,
    EACH,
    Drawn,
    draw_density,
    globe_figure,
    map_figure,
    opening_view,
)
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.globe import GlobeView
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.tables import TableCard
from shapestudio.gui.views.viewport import nearest
from shapestudio.gui.views.workspace import Workspace
from shapestudio.gui.widgets import Choice, button, column, holding, row, slider, spin, split
from shapestudio.shape.boxes import box_around
from shapestudio.shape.preshapes import Array
from shapestudio.shape.procrustes import fitted_onto
from shapestudio.study.densities import (
    MOST_MARGINALS,
    SPHERES,
    Panel,
    panels,
    proposed_points,
    typicality,
)
from shapestudio.study.morphospace import Morphospace

_KERNELS = {
    "auto": "Epanechnikov",
    "biweight": "Biweight",
    "triweight": "Triweight",
    "cap": "Cap histogram",
}
#: The slider's steps for each doubling of the radius. Its middle is the cross-validated radius.
_OCTAVE = 20


class Density(Workspace):
    def __init__(self, session: Session, commands: Mapping[str, QAction]) -> None:
        super().__init__(session, commands, "Estimating densities")
        self.space: Morphospace | None = None
        self.panels: list[Panel] = []
        self.drawn: list[Drawn] = []
        self.picked: dict[str, list[int]] = {}
        self._drawing, self._ranking = (
            Task(session.workers, "Drawing densities", patient=True),
            Task(session.workers, "Ranking"),
        )
        self._ranked: Morphospace | None = None
        self.kind = Choice("The sphere", SPHERES, self.refresh)
        self.mode = spin("The mode that spans the sphere with v₁", 2, 99, 2, self.refresh)
        self.mode.setPrefix("mode ")
        self.which = Choice("Whose density", {}, self._draw)
        self.kernel = Choice("The kernel", _KERNELS, self.refresh)
        self.radius = slider(
            "Radius; the middle mark is the cross-validated one",
            -2 * _OCTAVE,
            2 * _OCTAVE,
            self._draw,
        )
        self.radius.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.radius.setTickInterval(2 * _OCTAVE)
        self.reset = button("Cross-validated", lambda: self.radius.setValue(0))
        self.maps = [Plot(session) for _ in range(MOST_MARGINALS)]
        self.globe_view, self.marginal = (
            GlobeView(session),
            Choice("The marginal on the globe", {}, self._show_globe),
        )
        self.globe = Plot(session, self.marginal, view=self.globe_view)
        self.numbers = QLineEdit(placeholderText="Landmark numbers")
        self.numbers.setAccessibleName("The picked landmarks, the frame first")
        self.numbers.editingFinished.connect(self._type_points)
        self.picker = Plot(
            session,
            below=row(
                (self.numbers, 1),
                button("Clear", lambda: self._pick([])),
                button("Propose", lambda: self._pick(None)),
            ),
        )
        self.picker.view.clicked.connect(self._click_point)
        self.under_cursor, self.typical = Plot(session), TableCard(session)
        for index, plot in enumerate([*self.maps, self.globe]):
            plot.view.pointed.connect(lambda shape, index=index: self._point_at(index, shape))
        self._maps = holding(row(*((plot, 1) for plot in self.maps)))
        self._top = split("density-top", (self._maps, 1), (self.globe, 1))
        bottom = split(
            "density-bottom", (self.picker, 1), (self.under_cursor, 1), (self.typical, 1)
        )
        controls = row(
            self.kind, self.mode, self.which, self.kernel, "Radius", (self.radius, 1), self.reset
        )
        self.lay_out(
            holding(column(controls, (split("density", (self._top, 5), (bottom, 3), down=True), 1)))
        )
        self.first = self.kind

    def refresh(self) -> None:
        study, kind, mode, kernel = (
            self.session.study,
            self.kind.value,
            self.mode.value(),
            self.kernel.value,
        )
        chosen = self.picked.get(kind)

        def work() -> tuple[Morphospace, list[int], list[Panel] | ShapeStudioError]:
            space, points = self.space_of(study), chosen or []
            try:
                if kind != "eigenshape" and (
                    chosen is None or max(points, default=0) >= len(space.alignment.mean)
                ):
                    points = []
                    points = proposed_points(space, kind)
                return (
                    space,
                    points,
                    panels(space, kind, min(mode, len(space.eigenshapes.values)), points, kernel),
                )
            except ShapeStudioError as error:
                return space, points, error

        self._drawing.cancel()
        self.task.start(work, self._take, self.explain)

    def _take(self, result: tuple[Morphospace, list[int], Any]) -> None:
        space, points, found = result
        self.space, kind = space, self.kind.value
        self.picked[kind] = points
        self.ready(space.sample)
        with QSignalBlocker(self.mode):
            self.mode.setMaximum(len(space.eigenshapes.values))
        classes = {code: space.classes[code] for code in space.members()}
        self.which.offer(
            {
                ALL: "All specimens",
                **({EACH: "Each class's contours"} if classes else {}),
                **classes,
            }
        )
        self.mode.setVisible(kind == "eigenshape")
        self.picker.setVisible(kind != "eigenshape")
        self.picker.show_figure(
            picker_figure(space.alignment.mean, space.links, points, 3 if kind == "triangle" else 4)
        )
        self.numbers.setText(" ".join(str(point + 1) for point in points))
        self.panels = [] if isinstance(found, ShapeStudioError) else found
        for index, plot in enumerate(self.maps):
            plot.setVisible(index < max(len(self.panels), 1))
        self._top.setSizes([1000 * max(len(self.panels), 1), 1000])
        self.marginal.offer(
            {index: panel.title.split()[-1] for index, panel in enumerate(self.panels)}
        )
        self.marginal.setVisible(len(self.panels) > 1)
        self._point_at(0, None)
        if not self.panels:
            self.drawn, self.globe_view.drawn = [], None
            self.maps[0].show_figure(Figure(SPHERES[kind], caption=str(found)))
            self.globe.show_figure(Figure("Globe"))
        self._draw()
        if space is not self._ranked:
            self._ranked = space
            self._ranking.start(lambda: typicality(space), self.typical.show_table)

    def _draw(self) -> None:
        space, shown, which = self.space, self.panels, self.which.value
        times = 2 ** (self.radius.value() / _OCTAVE)
        self.reset.setEnabled(self.radius.value() != 0)

        def work() -> list[tuple[Drawn, Figure]]:
            assert space
            drawn = [draw_density(space, panel, times, which) for panel in shown]
            return [(each, map_figure(each)) for each in drawn]

        if shown:
            self._drawing.start(work, self._show)

    def _show(self, made: list[tuple[Drawn, Figure]]) -> None:
        self.drawn = [drawn for drawn, _ in made]
        for plot, (_, figure) in zip(self.maps, made, strict=False):
            plot.show_figure(figure)
        self._show_globe()

    def _show_globe(self) -> None:
        view, drawn = self.globe_view, self.drawn[min(self.marginal.value, len(self.drawn) - 1)]
        if view.drawn is None or view.drawn.panel is not drawn.panel:
            view.facing = opening_view(drawn)
        view.drawn = drawn
        self.globe.show_figure(globe_figure(drawn, *view.facing))

    def _point_at(self, index: int, shape: Array | None) -> None:
        if not self.space:
            return
        mean = target = self.space.alignment.mean
        if shape is not None and self.panels:
            points = list(
                self.panels[index if index < MOST_MARGINALS else self.marginal.value].points
            )
            target = mean.copy()
            target[points or slice(None)] = (
                fitted_onto(shape, mean[points]) if len(points) == 3 else shape
            )
        title = "Mean shape" if shape is None else "Shape under the cursor"
        self.under_cursor.show_figure(
            deformation_figure(
                title, mean, target, self.space.links, "wireframe", box_around(mean, 0.2)
            )
        )

    def _pick(self, points: list[int] | None) -> None:
        """Use these landmarks, or with None the proposed ones."""
        self.picked.pop(self.kind.value, None)
        if points is not None:
            self.picked[self.kind.value] = (
                points[-3:] if self.kind.value == "triangle" else points[: 4 + MOST_MARGINALS]
            )
        self.refresh()

    def _click_point(self, at: Array) -> None:
        if (
            self.space
            and (point := nearest(self.space.alignment.mean, at, self.picker.view.mapping()[0], 14))
            is not None
        ):
            points = self.picked.get(self.kind.value, [])
            self._pick([p for p in points if p != point] if point in points else [*points, point])

    def _type_points(self) -> None:
        if self.numbers.isModified():
            words = self.numbers.text().replace(",", " ").split()
            self._pick(
                [*dict.fromkeys(int(word) - 1 for word in words if word.isdecimal() and int(word))]
            )
