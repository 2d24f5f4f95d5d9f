"""The tool that traces and corrects outlines."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QPushButton

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.digitizing.canvas import (
    ACCEPTED,
    DOUBTFUL,
    EDGE,
    PROPOSED,
    WHITE,
    edged_dots,
    edged_line,
    ring_of,
)
from shapestudio.gui.digitizing.tool import Desk, Tool
from shapestudio.gui.figures.marks import Lines, Mark, Words
from shapestudio.gui.tasks import Task
from shapestudio.gui.widgets import Choice, button, column, holding, label, row, slider
from shapestudio.shape.outlines import started_near
from shapestudio.shape.preshapes import Array
from shapestudio.study import edits, outlining
from shapestudio.vision.photos import read_photo
from shapestudio.vision.recipes import Recipe, Stroke
from shapestudio.vision.stamps import Stamp

_MODES = {
    "Pick object": "Click the object to trace. T keeps the outline that is shown.",
    "Start point": "Click where the outline should start.",
    "Paint in": "Drag over what belongs to the object.",
    "Paint out": "Drag over what does not belong, or across a stalk to cut it off.",
}


@lru_cache(1)
def _scene(path: Path, stamp: Stamp) -> Any:
    from shapestudio.vision.foreground import find_foreground

    return find_foreground(read_photo(path))


class OutlineTool(Tool):
    def __init__(self, desk: Desk, commands: Mapping[str, QAction]) -> None:
        super().__init__(desk)
        self._previewing, self._tracing = (
            Task(self.session.workers, patient=True),
            Task(self.session.workers, "Tracing", patient=True, lasting=True),
        )
        self._preview: Array | None = None
        self._stroke: list[Array] = []
        #: The recipe of the newest correction, while it is still being traced.
        self._latest: Recipe | None = None
        self.modes, grid = QButtonGroup(desk), QGridLayout()
        for number, name in enumerate(_MODES):
            self.modes.addButton(mode := QPushButton(name), number)
            mode.setCheckable(True)
            mode.setChecked(number == 0)
            grid.addWidget(mode, *divmod(number, 2))
        self.modes.idClicked.connect(lambda: desk.redraw())
        self.threshold, self.smoothing = (
            slider("Threshold", -100, 100, self._slid),
            slider("Smoothing", 0, 100, self._slid),
        )
        for each in (self.threshold, self.smoothing):
            each.sliderReleased.connect(self._slid)
        self.brush = slider("Brush size", 2, 40, lambda: None)
        self.brush.setValue(10)
        self.start = Choice(
            "Where outlines start",
            {},
            lambda: self.session.configure(
                "Tie Start Points",
                start_landmark=None if self.start.value < 0 else self.start.value,
            ),
        )
        self.state = label(role="muted", wrap=True)
        sliders = QGridLayout()
        for line, each in enumerate((self.threshold, self.smoothing, self.brush)):
            sliders.addWidget(label(each.accessibleName(), "muted"), line, 0)
            sliders.addWidget(each, line, 1)
        self.panel = holding(
            column(
                row(
                    label("Outline", "heading"),
                    None,
                    button("Trace (T)", commands["digitize.trace"].trigger),
                ),
                grid,
                sliders,
                row(button("Reset", self._reset), button("Use for all", self._use_for_all)),
                self.start,
                self.state,
                None,
                button("Every object on this photo", commands["digitize.trace_objects"].trigger),
                button("Trace all photos", commands["batches.trace_all"].trigger, primary=True),
            )
        )

    @property
    def _mode(self) -> str:
        return list(_MODES)[self.modes.checkedId()]

    @property
    def _recipe(self) -> Recipe:
        return self._latest or outlining.recipe_for(
            self.specimen, self.session.study.settings.recipe
        )

    def begin(self) -> None:
        self._previewing.cancel()
        self._preview = self._latest = None
        self.follow()

    def follow(self) -> None:
        study = self.session.study
        for each, value in (
            (self.threshold, self._recipe.threshold * 100),
            (self.smoothing, self._recipe.smoothing * 50),
        ):
            with QSignalBlocker(each):
                each.setValue(each.value() if each.isSliderDown() else round(value))
        starts = {-1: "Start points: matched or pinned"} | {
            at: f"Start at landmark {name}" for at, name in enumerate(study.scheme.names)
        }
        self.start.offer(
            starts, -1 if study.settings.start_landmark is None else study.settings.start_landmark
        )
        self.start.setVisible(len(starts) > 1)
        if self.specimen.outline is None and self._preview is None:
            self._show_preview(self._recipe)

    def _worker(self, recipe: Recipe, every: bool = False) -> Callable[[], Any]:
        specimen, photo = self.specimen, self.desk.photo

        def work() -> Any:
            from shapestudio.vision.tracing import trace, trace_every

            path = outlining.photo_of(specimen)
            return (trace_every if every else trace)(_scene(path, photo and photo.stamp), recipe)

        return work

    def _show_preview(self, recipe: Recipe) -> None:
        def show(traced: Any) -> None:
            self._preview = None if isinstance(traced, ShapeStudioError) else traced.points
            self.desk.redraw()

        if self.desk.photo:
            self._previewing.start(self._worker(recipe), show, show)

    def trace(self, recipe: Recipe | None = None) -> None:
        """Trace and store. With a recipe of a person's own, the outline counts as corrected."""
        specimen, used, photo = self.specimen, recipe or self._recipe, self.desk.photo
        corrected = recipe is not None or bool(
            specimen.tracing and specimen.tracing.origin == "corrected"
        )
        self._latest = used

        def store(traced: Any) -> None:
            self._previewing.cancel()
            self._preview, self._latest = None, None if self._latest is used else self._latest
            if isinstance(traced, ShapeStudioError):
                self.desk.notice.tell(str(traced), alert=True)
                return
            origin, stamp = (
                "corrected" if corrected else "traced",
                specimen.stamp or (photo and photo.stamp),
            )
            self.session.apply(
                "Trace",
                lambda study: edits.change(
                    study,
                    [specimen.id],
                    lambda now: outlining.with_traced(now.but(stamp=stamp), traced, used, origin),
                ),
            )

        self._tracing.start(self._worker(used), store, store, subject=specimen.id)

    def trace_objects(self) -> None:
        id, photo = self.specimen.id, self.desk.photo

        def store(objects: Any) -> None:
            stamp = self.session.study.by_id(id).stamp or (photo and photo.stamp)
            self.session.apply(
                "Trace Every Object",
                lambda study: outlining.split_scan(
                    edits.set_fields(study, [id], stamp=stamp), id, objects
                ),
            )

        work = self._worker(replace(self._recipe, target=None), every=True)
        self._tracing.start(work, store, subject=(id, "every object"))

    def _slid(self) -> None:
        recipe = replace(
            self._recipe,
            threshold=self.threshold.value() / 100,
            smoothing=self.smoothing.value() / 50,
        )
        if self.threshold.isSliderDown() or self.smoothing.isSliderDown():
            self._show_preview(recipe)
        else:
            self.trace(recipe)

    def _reset(self) -> None:
        id, self._preview, self._latest = self.specimen.id, None, None
        self.session.apply(
            "Clear Outline", lambda study: edits.set_fields(study, [id], outline=None, tracing=None)
        )

    def _use_for_all(self) -> None:
        self.session.configure(
            "Change Tracing", recipe=Recipe(self._recipe.threshold, self._recipe.smoothing)
        )
        self.session.told.emit("Trace All now uses this threshold and smoothing.", False)

    def press(self, point: Array) -> bool:
        self._stroke = [point] if self._mode.startswith("Paint") else []
        return bool(self._stroke)

    def drag(self, point: Array) -> None:
        self._stroke.append(point)

    def release(self, point: Array, dragged: bool) -> None:
        stroke, self._stroke, id = self._stroke, [], self.specimen.id
        if stroke:
            new = Stroke(
                tuple(tuple(at.tolist()) for at in stroke),
                float(self.brush.value() / self.desk.mapping()[0][0]),
                self._mode == "Paint in",
            )
            self.trace(replace(self._recipe, strokes=(*self._recipe.strokes, new)))
        elif self._mode == "Start point":
            self.desk.edit("Move Start Point", lambda study: edits.pin_start(study, id, point))
        else:
            self.trace(replace(self._recipe, target=tuple(point.tolist())))

    def marks(self) -> list[Mark]:
        specimen, marks = self.specimen, list[Mark]()
        tracing, tied = specimen.tracing, self.session.study.settings.start_landmark
        origin = {
            "traced": "Traced automatically.",
            "corrected": "Corrected by hand. Trace All leaves it alone.",
            "imported": "Imported.",
        }
        self.state.setText(
            "Not traced yet: this is a preview."
            if not tracing
            else f"Worth a look: {tracing.cause}."
            if tracing.cause
            else origin[tracing.origin]
        )
        if self._preview is not None:
            marks += edged_line(ring_of(self._preview), PROPOSED, dashed=True)
        if (outline := specimen.outline) is not None:
            start = (
                outline
                if tied is None or not specimen.placed[tied]
                else started_near(outline, specimen.landmarks[tied])
            )[:1]
            marks += [
                *edged_dots(start, WHITE, 9),
                Words(start[0], "start", WHITE, (1.4, -1.3), EDGE),
            ]
        if self._stroke:
            marks.append(
                Lines(
                    np.array(self._stroke),
                    ACCEPTED if self._mode == "Paint in" else DOUBTFUL,
                    2 * self.brush.value(),
                    0.55,
                )
            )
        return marks

    def hint(self) -> str:
        return _MODES[self._mode]
