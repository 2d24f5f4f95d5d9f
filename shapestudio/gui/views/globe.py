"""The globe of the Density workspace."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from shapestudio.gui.figures.densities import (
    Drawn,
    globe_figure,
    opening_view,
)
from shapestudio.gui.session import Session
from shapestudio.gui.views.linked_view import LinkedView
from shapestudio.gui.views.viewport import ARROWS
from shapestudio.shape.preshapes import Array


class GlobeView(LinkedView):
    """Dragging turns it, and with Shift draws a lasso."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.drawn: Drawn | None = None
        self.facing = (0.0, np.pi / 2, 1.05)
        self._turning: Array | None = None

    def turn(self, step: Array, zoom: float = 1.0) -> None:
        phi, theta, half = self.facing
        self.facing = (
            phi - step[0],
            float(np.clip(theta + step[1], 0, np.pi)),
            float(np.clip(half / zoom, 0.002, 1.05)),
        )
        if self.drawn:
            self.show_figure(
                globe_figure(
                    self.drawn, *self.facing, side=200 if self._turning is not None else 340
                )
            )

    def zoom(self, factor: float, about: Array | None = None) -> None:
        self.turn(np.zeros(2), factor)

    def pan(self, step: Array) -> None:
        self.turn(step)

    def press(self, point: Array, event: QMouseEvent) -> bool:
        self._turning = None if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else point
        return super().press(point, event)

    def drag(self, point: Array) -> None:
        if self._turning is None:
            super().drag(point)
        else:
            step, self._turning = point - self._turning, point
            self.turn(step)

    def release(self, point: Array, event: QMouseEvent) -> None:
        turned, self._turning = self._turning is not None and self.dragged, None
        if turned:
            self.turn(np.zeros(2))
        else:
            super().release(point, event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := Qt.Key(event.key())) in ARROWS:
            self.turn(np.array(ARROWS[key]) * [0.15, -0.15] * self.facing[2])
        elif key == Qt.Key.Key_Home and self.drawn:
            self.facing = opening_view(self.drawn)
            self.turn(np.zeros(2))
        else:
            super().keyPressEvent(event)
