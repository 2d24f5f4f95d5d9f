"""What every tool on the photo has, and the desk that it works at."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QWidget

from shapestudio.gui.digitizing.canvas import Canvas, edged_line
from shapestudio.gui.figures.marks import Mark
from shapestudio.gui.session import Session
from shapestudio.gui.views.viewport import ARROWS, nearest
from shapestudio.gui.widgets import Notice
from shapestudio.shape.preshapes import Array
from shapestudio.study.edits import Edit, set_fields
from shapestudio.study.values import Specimen, Study
from shapestudio.vision.photos import read_photo
from shapestudio.vision.stamps import Stamp

if TYPE_CHECKING:
    from shapestudio.vision.suggestion.features import Pyramid


@lru_cache(1)
def pyramid_of(path: Path, stamp: Stamp) -> "Pyramid":
    """The current photo for sampling. For workers only."""
    from shapestudio.vision.suggestion.features import Pyramid

    return Pyramid(read_photo(path))


class Desk(Canvas):
    """The canvas with the current specimen on it. It passes the mouse and keys to one tool."""

    tool: "Tool"

    def __init__(self, session: Session, notice: Notice) -> None:
        super().__init__()
        self.session, self.notice = session, notice
        #: Set by the workspace: draws everything again.
        self.redraw: Callable[[], None] = lambda: None
        self._keyed = False

    @property
    def specimen(self) -> Specimen | None:
        return next(iter(self.session.study.each([self.session.selection.current or 0])), None)

    def edit(
        self,
        text: str,
        edit: Edit,
        merge: object = None,
        then: Callable[[], object] | None = None,
        size: int = 1,
    ) -> None:
        """Edit the current specimen, and record which photo it was done on."""
        specimen, photo = self.specimen, self.photo
        assert specimen

        def stamped(study: Study) -> Study:
            if specimen.id not in study.rows:
                return study
            fresh = photo and (specimen.stamp is None or not specimen.annotated)
            return edit(
                set_fields(study, [specimen.id], stamp=photo.stamp) if photo and fresh else study
            )

        self.session.apply(text, stamped, size, merge, then)

    def near(self, points: Array, point: Array, reach: float = 9) -> int | None:
        return nearest(points, point, self.mapping()[0], reach)

    def press(self, point: Array, event: QMouseEvent | None) -> bool:
        self.look(point)
        return self.specimen is not None and self.tool.press(point)

    def drag(self, point: Array) -> None:
        self.look(point)
        self.tool.drag(point)
        self.redraw()

    def release(self, point: Array, event: QMouseEvent | None) -> None:
        if self.specimen:
            self.tool.release(point, self.dragged)
            self.redraw()

    def hover(self, point: Array | None) -> None:
        self.look(point)
        if self._keyed:
            self._keyed = False
            self.redraw()

    def key_cursor(self) -> list[Mark]:
        """The cross that stands in for the mouse."""
        if not self._keyed or self.cursor_at is None:
            return []
        return edged_line(
            self.cursor_at
            + np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]]) * 12 / self.mapping()[0],
            "#ffffff",
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held = Qt.Key(event.key()), event.modifiers()
        pace = (
            80
            if held & Qt.KeyboardModifier.ControlModifier
            else 8
            if held & Qt.KeyboardModifier.ShiftModifier
            else 1
        )
        if not self.specimen:
            event.ignore()
        elif key in ARROWS and held & Qt.KeyboardModifier.AltModifier:
            low, high = np.transpose(self.box.viewRange())
            start = (low + high) / 2 if self.cursor_at is None else self.cursor_at
            self._keyed = True
            self.look(
                np.clip(start + np.array(ARROWS[key]) * 2 * pace / self.mapping()[0], low, high)
            )
            self.redraw()
        elif key in ARROWS:
            self.tool.nudge(np.array(ARROWS[key]) * pace / 4)
        elif key == Qt.Key.Key_Space and self.cursor_at is not None:
            self.dragged = False
            self.press(self.cursor_at, None)
            self.release(self.cursor_at, None)
        else:
            event.ignore()


class Tool:
    panel: QWidget

    def __init__(self, desk: Desk) -> None:
        self.desk, self.session = desk, desk.session

    @property
    def specimen(self) -> Specimen:
        assert self.desk.specimen
        return self.desk.specimen

    def begin(self) -> None:
        """Another specimen is on the desk, or this tool was just picked up."""

    def follow(self) -> None:
        """The study has changed, or the photo has arrived."""

    def shown(self) -> Specimen:
        """The specimen as it would be if the drag ended here."""
        return self.specimen

    def marks(self) -> list[Mark]:
        return []

    def hint(self) -> str:
        return ""

    def press(self, point: Array) -> bool:
        """Gives whether a drag from here is the tool's; if not, it pans."""
        return True

    def drag(self, point: Array) -> None:
        pass

    def release(self, point: Array, dragged: bool) -> None:
        pass

    def nudge(self, step: Array) -> None:
        pass

    def step(self, by: int) -> None:
        pass

    def erase(self) -> None:
        pass
