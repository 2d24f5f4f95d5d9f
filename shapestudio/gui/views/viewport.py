"""A pyqtgraph view that pans and zooms, with layers that are drawn in screen pixels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QGraphicsObject

from shapestudio.shape.boxes import Box
from shapestudio.shape.preshapes import Array

_PANS = Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton


class Layer(QGraphicsObject):
    """Covers a view box, and has a function paint it. A cached one is painted only when updated."""

    def __init__(self, box: Any, draw: Callable[[QPainter], None], cached: bool) -> None:
        super().__init__(box)
        self._draw, self._area = draw, QRectF()
        if cached:
            self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def cover(self, area: QRectF) -> None:
        if area != self._area:
            self.prepareGeometryChange()
            self._area = area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *options: Any) -> None:
        painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
        self._draw(painter)


class Viewport(pg.GraphicsView):
    """Subclasses get the left button as `press`, `drag` and `release`, in data coordinates."""

    def __init__(self, box: Any, central: Any) -> None:
        super().__init__(background=None)
        self.box = box
        self.setCentralItem(central)
        self.setMinimumSize(120, 90)
        box.disableAutoRange()
        box.setMenuEnabled(False)
        self.layers: list[Layer] = []
        #: Whether the user has zoomed or panned since the view was fitted.
        self.zoomed = False
        self._home: Box = (0, 0, 1, 1)
        self._pressed: Array | None = None
        self._panning = self.dragged = False
        box.sigRangeChanged.connect(self._moved)
        box.sigResized.connect(self._resized)

    def add_layer(self, draw: Callable[[QPainter], None], cached: bool = False) -> Layer:
        self.layers.append(Layer(self.box, draw, cached))
        return self.layers[-1]

    def _moved(self) -> None:
        for layer in self.layers:
            layer.cover(self.box.rect())

    def _resized(self) -> None:
        if not self.zoomed:
            self.fit()
        self._moved()

    def fit(self, home: Box | None = None) -> None:
        """Show the whole of a box, which from now on is the home view."""
        self._home, self.zoomed = home or self._home, False
        self.box.setRange(xRange=self._home[::2], yRange=self._home[1::2], padding=0)

    def look_at(self, box: Box) -> None:
        self.zoomed = True
        self.box.setRange(xRange=box[::2], yRange=box[1::2], padding=0)

    def mapping(self) -> tuple[Array, Array]:
        """The scale and shift from data to the pixels of the view box."""
        (left, right), (low, high) = self.box.viewRange()
        top, bottom = (low, high) if self.box.yInverted() else (high, low)
        area = self.box.rect()
        scale = np.array(
            [max(area.width(), 1) / (right - left), max(area.height(), 1) / (bottom - top)]
        )
        return scale, -scale * (left, top)

    def _corner(self) -> Array:
        return np.array(self.viewportTransform().map(self.box.scenePos()).toTuple())

    def to_data(self, position: QPointF) -> Array:
        scale, shift = self.mapping()
        return (np.array(position.toTuple()) - self._corner() - shift) / scale

    def to_widget(self, point: Array) -> QPointF:
        scale, shift = self.mapping()
        return QPointF(*(point * scale + shift + self._corner()))

    def zoom(self, factor: float, about: Array | None = None) -> None:
        ranges = np.array(self.box.viewRange()).T
        about = ranges.mean(axis=0) if about is None else about
        share = (ranges[1, 0] - ranges[0, 0]) / (self._home[2] - self._home[0]) / factor
        if 1e-4 < share < 30 or (share >= 30) == (factor > 1):
            self.look_at(tuple((about + (ranges - about) / factor).ravel()))

    def pan(self, step: Array) -> None:
        self.look_at(tuple((np.array(self.box.viewRange()).T - step).ravel()))

    def press(self, point: Array, event: QMouseEvent) -> bool:
        """Gives whether the drag that may follow is wanted; if not, it pans."""
        return False

    def drag(self, point: Array) -> None:
        pass

    def release(self, point: Array, event: QMouseEvent) -> None:
        pass

    def hover(self, point: Array | None) -> None:
        pass

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self._pressed, self.dragged = np.array(event.position().toTuple()), False
        self._panning = bool(event.button() & _PANS) or not self.press(
            self.to_data(event.position()), event
        )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        here = np.array(event.position().toTuple())
        if self._pressed is None:
            self.hover(self.to_data(event.position()))
            return
        self.dragged = self.dragged or bool(np.hypot(*(here - self._pressed)) >= 3)
        if self.dragged and self._panning:
            self.pan((here - self._pressed) / self.mapping()[0])
            self._pressed = here
        elif self.dragged:
            self.drag(self.to_data(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if (
            pressed is not None
            and event.button() == Qt.MouseButton.LeftButton
            and not (self._panning and self.dragged)
        ):
            self.release(self.to_data(event.position()), event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0019 ** event.angleDelta().y(), self.to_data(event.position()))

    def leaveEvent(self, event: Any) -> None:
        self.hover(None)


def nearest(points: Array, point: Array, scale: Array, reach: float) -> int | None:
    """The row of the point that is closest on the screen, if it is within reach."""
    if not len(points):
        return None
    gaps = np.nan_to_num(
        ((points[:, 0] - point[0]) * scale[0]) ** 2 + ((points[:, 1] - point[1]) * scale[1]) ** 2,
        nan=np.inf,
    )
    return int(gaps.argmin()) if gaps.min() <= reach**2 else None


ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
