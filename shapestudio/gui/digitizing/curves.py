"""The tool that draws curves."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QListWidget

from shapestudio.gui.digitizing.canvas import PROPOSED, WHITE, edged_dots, edged_line
from shapestudio.gui.digitizing.tool import Desk, Tool, pyramid_of
from shapestudio.gui.figures.marks import Mark
from shapestudio.gui.tasks import Task
from shapestudio.gui.widgets import button, check, column, holding, label, row, spin
from shapestudio.shape.outlines import resample_curve
from shapestudio.shape.preshapes import Array
from shapestudio.study import edits
from shapestudio.study.schemes import add_curve
from shapestudio.study.values import NO_POINTS, Study


def with_handle(handles: Array, point: Array) -> Array:
    """Put a point between the two that it lies between, or else at the end."""
    if len(handles) >= 2:
        apart = np.linalg.norm(handles - point, axis=1)
        detours = (apart[:-1] + apart[1:]) / (
            np.linalg.norm(np.diff(handles, axis=0), axis=1) + 1e-9
        )
        if detours.min() < 1.2:
            return np.insert(handles, int(detours.argmin()) + 1, point, axis=0)
    return np.vstack([handles, point])


class CurveTool(Tool):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.index, self.active = 0, -1
        #: The handles while they are dragged, or while their path is being found.
        self._pending: Array | None = None
        self._task = Task(self.session.workers, patient=True, lasting=True)
        self.list = QListWidget()
        self.list.setAccessibleName("Curves")
        self.list.currentRowChanged.connect(self._choose)
        self.snap, self.count = (
            check("Snap to the edge", lambda: self._commit(self._handles())),
            spin("Semilandmarks", 0, 500, 10, self._recount),
        )
        self.add_button = button(
            "New curve",
            lambda: self.session.apply(
                "Add Curve",
                add_curve,
                then=lambda: self._choose(len(self.session.study.scheme.curves) - 1),
            ),
        )
        head = row(label("Curves", "heading"), None, self.add_button)
        self.panel = holding(
            column(
                head,
                (self.list, 1),
                row("Semilandmarks", self.count),
                self.snap,
                button("Clear this curve", lambda: self._commit(NO_POINTS)),
            )
        )

    def begin(self) -> None:
        undrawn = (
            i
            for i in range(len(self.session.study.scheme.curves))
            if not len(self.specimen.curve(i))
        )
        self._choose(next(undrawn, 0))

    def _choose(self, index: int) -> None:
        self.index, self.active, self._pending = max(index, 0), -1, None
        self.desk.setFocus()
        self.desk.redraw()

    def step(self, by: int) -> None:
        self._choose((self.index + by) % max(len(self.session.study.scheme.curves), 1))

    def _recount(self) -> None:
        index, points = self.index, self.count.value()

        def recounted(study: Study) -> Study:
            curves = tuple(
                replace(c, points=points) if at == index else c
                for at, c in enumerate(study.scheme.curves)
            )
            return study.but(scheme=replace(study.scheme, curves=curves))

        self.session.apply("Change Semilandmarks", recounted, merge=("semilandmarks", index))

    def _handles(self) -> Array:
        handles = self.specimen.handles
        if self._pending is not None:
            return self._pending
        return (
            handles[self.index]
            if self.index < len(handles) and len(handles[self.index])
            else self.specimen.curve(self.index)
        )

    def press(self, point: Array) -> bool:
        held = self.desk.near(self._handles(), point)
        self.active = -1 if held is None else held
        return held is not None

    def drag(self, point: Array) -> None:
        self._pending = self._handles().copy()
        self._pending[self.active] = point

    def release(self, point: Array, dragged: bool) -> None:
        if self.active < 0:
            # A click on a landmark ties the curve to it exactly.
            landmark = self.desk.near(self.specimen.landmarks, point, 6)
            point = point if landmark is None else self.specimen.landmarks[landmark]
            self._commit(handles := with_handle(self._handles(), point))
            self.active = int(np.flatnonzero((handles == point).all(axis=1))[-1])
        elif dragged:
            self._commit(self._handles())

    def nudge(self, step: Array) -> None:
        if 0 <= self.active < len(self._handles()):
            self.drag(self._handles()[self.active] + step)
            self._commit(self._handles())

    def erase(self) -> None:
        if len(handles := self._handles()):
            self._commit(np.delete(handles, min(self.active, len(handles) - 1), axis=0))
            self.active = -1

    def _commit(self, handles: Array) -> None:
        if not (len(handles) or len(self.specimen.curve(self.index))):
            return
        specimen, index, photo = (
            self.specimen,
            self.index,
            self.desk.photo if self.snap.isChecked() else None,
        )
        self._pending = handles

        def work() -> Array:
            from shapestudio.vision.edges import smooth_curve, snapped_curve

            if photo and specimen.photo and len(handles) <= 40:
                return snapped_curve(pyramid_of(specimen.photo, photo.stamp), handles)
            return smooth_curve(handles)

        def store(path: Array) -> None:
            def drawn(study: Study) -> Study:
                study = study if index < len(study.scheme.curves) else add_curve(study)
                return edits.change(
                    study, [specimen.id], lambda now: edits.with_curve(now, index, path, handles)
                )

            self._pending = None if self._pending is handles else self._pending
            if self.desk.specimen and self.desk.specimen.id == specimen.id:
                self.desk.edit("Draw Curve", drawn)
            else:
                self.session.apply("Draw Curve", drawn)

        self._task.start(work, store, subject=(specimen.id, index))

    def marks(self) -> list[Mark]:
        curves, handles = self.session.study.scheme.curves, self._handles()
        self.index = min(self.index, max(len(curves) - 1, 0))
        with QSignalBlocker(self.list), QSignalBlocker(self.count):
            self.list.clear()
            self.list.addItems(
                [
                    curve.name + ("" if len(self.specimen.curve(at)) else "  (to draw)")
                    for at, curve in enumerate(curves)
                ]
            )
            self.list.setCurrentRow(self.index)
            self.count.setValue(curves[self.index].points if curves else 10)
        self.count.setEnabled(bool(curves))
        marks, path = (
            edged_line(handles, WHITE, dashed=True) if self._pending is not None else [],
            self.specimen.curve(self.index),
        )
        if curves and len(path) > 1 and (curve := curves[self.index]).points:
            marks += edged_dots(
                resample_curve(
                    path, curve.points + (curve.start is not None) + (curve.end is not None)
                ),
                PROPOSED,
                4,
            )
        return marks + edged_dots(handles, WHITE, 9 if len(handles) < 40 else 4, hollow=True)

    def hint(self) -> str:
        return (
            "Click along the curve, from its start. Drag a point to move it; Del removes it; F "
            "goes to the next curve."
        )
