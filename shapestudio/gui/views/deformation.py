"""The view of one change of shape, in any style, still or moving."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QHideEvent

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import replacing
from shapestudio.gui import dialogs
from shapestudio.gui.figures.deformations import STYLES, deformation_figure
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.figure_files import KINDS, figure_image
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.workspace import row_of
from shapestudio.gui.widgets import Choice, IconButton, row
from shapestudio.shape.boxes import box_around
from shapestudio.shape.preshapes import Array
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.portraits import mean_portrait, portrait

FRAMES = 28


class Swing(IconButton):
    """A switch that, while on, calls back with a value that swings between 1 and −1."""

    def __init__(self, on_swing: Callable[[float], object]) -> None:
        super().__init__("play", "Animate")
        self.setCheckable(True)
        self.value, self._frame, self._on_swing = 1.0, 0, on_swing
        self._timer = QTimer(self, interval=55)
        self._timer.timeout.connect(lambda: self._go(self._frame + 1))
        self.toggled.connect(self._switch)

    def _switch(self, on: bool) -> None:
        if on:
            self._timer.start()
        else:
            self._timer.stop()
        self._go(0)

    def _go(self, frame: int) -> None:
        self._frame, self.value = frame, float(np.cos(2 * np.pi * frame / FRAMES))
        self._on_swing(self.value)

    def hideEvent(self, event: QHideEvent) -> None:
        self.setChecked(False)


class Deformation(Plot):
    def __init__(self, session: Session) -> None:
        self.style_choice = Choice("How the change is drawn", STYLES, self.draw)
        self.times = Choice(
            "Exaggerate the change", {n: f"× {n}" for n in (1, 2, 3, 5, 10)}, self.draw
        )
        self.swing = Swing(lambda value: self.draw())
        super().__init__(session, below=row(self.style_choice, self.times, None, self.swing))
        self._task = Task(session.workers, patient=True)
        self._space: Morphospace | None = None
        self._change: tuple[str, Array, Array] | None = None
        self._both_ways = False
        session.selection.current_changed.connect(self._other_specimen)

    def _other_specimen(self) -> None:
        if self.isVisible() and self.style_choice.value == "photo":
            self.draw()

    def show_change(
        self, space: Morphospace, title: str, base: Array, target: Array, both_ways: bool = False
    ) -> None:
        """With ``both_ways``, the animation also goes as far to the other side of the base."""
        if space is not self._space:
            photos = len(base) == len(space.alignment.mean) and any(
                s.stamp for s in space.sample.specimens
            )
            self.style_choice.offer(
                {**STYLES, "mean": "Mean photo"}
                if photos
                else {k: v for k, v in STYLES.items() if k != "photo"}
            )
        self._space, self._change, self._both_ways = space, (title, base, target), both_ways
        self.draw()

    def _maker(self) -> Callable[[float], Figure]:
        """A function, safe on any thread, from the swing to the figure."""
        assert self._space and self._change
        space, (title, base, target), style = self._space, self._change, self.style_choice.value
        step, both, selection = (
            (target - base) * self.times.value,
            self._both_ways,
            self.session.selection,
        )
        title += f", × {self.times.value}" * (self.times.value > 1)
        whole = len(base) == len(space.alignment.mean)
        links, own = (
            space.links if whole else np.empty((0, 2), int),
            row_of(space, selection.current),
        )
        chosen = np.flatnonzero(selection.among(space.sample.ids))
        group = chosen if len(chosen) > 1 else np.flatnonzero(space.codes == space.codes[own])
        box = box_around(np.array([base, base + step, base - step * both]), 0.13)

        def make(swing: float) -> Figure:
            shape, photo, caption = base + step * (swing if both else (1 + swing) / 2), None, ""
            try:
                if style == "photo":
                    photo, caption = portrait(space, own, shape, box), space.sample.names[own]
                elif style == "mean":
                    photo = mean_portrait(space, group, shape, box)
                    caption = "The mean photo of " + (
                        "the selection" if len(chosen) > 1 else "the current specimen's class"
                    )
            except ShapeStudioError as error:
                caption = str(error)
            return replace(
                deformation_figure(title, base, shape, links, style, box, photo), caption=caption
            )

        return make

    def draw(self) -> None:
        if self._change:
            make, swing = self._maker(), self.swing.value
            if self.style_choice.value in ("wireframe", "vectors"):
                self._task.cancel()
                self.show_figure(make(swing))
            else:
                self._task.title = "Averaging photos" * (self.style_choice.value == "mean")
                self._task.start(lambda: make(swing), self.show_figure)

    def export(self) -> None:
        path = self._change and dialogs.ask_save(
            self, "Export figure", self.figure.title, {**KINDS, ".gif": "Animated GIF"}
        )
        if path:
            if path.suffix.lower() == ".gif":
                self._save_gif(path)
            else:
                self.save(path)

    def _save_gif(self, path: Path) -> None:
        """Workers make the figures and write the file. The window draws one frame at a time."""
        make, frames = self._maker(), list[Image.Image]()
        swings = np.cos(np.linspace(0, np.pi, FRAMES // 2 + 1)).tolist()

        def write() -> None:
            with replacing(path) as draft:
                frames[0].save(
                    draft,
                    save_all=True,
                    append_images=frames[1:] + frames[-2:0:-1],
                    duration=60,
                    loop=0,
                )

        def next_frame() -> None:
            if len(frames) == len(swings):
                self.session.write(path, write)
            else:
                self.session.workers.writing(path).start(
                    lambda: make(swings[len(frames)]),
                    lambda figure: frames.append(figure_image(figure, QSize(480, 480), 1)),
                    on_finish=next_frame,
                )

        next_frame()
