"""A figure whose specimens are linked to the selection, by mouse and by keys."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapestudio.gui.figures.marks import Dots, Lines, Mark, shape_marks
from shapestudio.gui.painting import paint_marks
from shapestudio.gui.session import Session
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.views.figure_view import FigureView
from shapestudio.gui.views.viewport import ARROWS, nearest
from shapestudio.shape.preshapes import Array

_ADDS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


_ZOOMS = {"+": 1.5, "=": 1.5, "-": 1 / 1.5}


class HoverCard(QWidget):
    """The name and picture of the hovered specimen, beside the cursor."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, visible=False)
        self.session = session
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.resize(136, 166)
        session.thumbnails.arrived.connect(self.update)

    def follow(self, place: QPoint) -> None:
        room = self.parentWidget().size()  # type: ignore[union-attr]
        x = (
            place.x() + 18
            if place.x() + 18 + self.width() < room.width()
            else place.x() - 18 - self.width()
        )
        self.move(x, min(place.y() + 14, room.height() - self.height()))
        self.setVisible(self.session.selection.hovered is not None)
        self.raise_()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        study, id = self.session.study, self.session.selection.hovered
        with QPainter(self) as painter:
            painter.setPen(QColor(COLOURS["faint"]))
            painter.setBrush(QColor(COLOURS["panel"]))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            for specimen in study.each([id or 0]):
                self.session.thumbnails.paint(painter, QRectF(6, 6, 124, 120), specimen)
                lines = {
                    "ink": specimen.title,
                    "muted": specimen.labels.get(study.settings.classes, ""),
                }
                for number, (role, text) in enumerate(lines.items()):
                    painter.setPen(QColor(COLOURS[role]))
                    painter.drawText(
                        6,
                        142 + 16 * number,
                        self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 124),
                    )


def inside(points: Array, loop: Array) -> Array:
    """Mark the points that a loop encloses. The loop is painted once, and each point looked up."""
    low, size = loop.min(axis=0), np.ptp(loop, axis=0) + 1e-12
    mask = Image.new("1", (514, 514))
    ImageDraw.Draw(mask).polygon(((loop - low) / size * 511 + 1).ravel().tolist(), fill=1)
    cells = np.clip(np.nan_to_num((points - low) / size * 511 + 1), 0, 513).astype(int)
    return np.asarray(mask)[cells[:, 1], cells[:, 0]]


class LinkedView(FigureView):
    #: The shape under the cursor, or None.
    pointed = Signal(object)
    #: A click, as data (x, y), on a figure that has no specimens.
    clicked = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.selection = session, session.selection
        self._lasso: list[Array] = []
        self._card: HoverCard | None = None
        self.chosen = self.add_layer(self._draw_selection, cached=True)
        self.top = self.add_layer(self._draw_top)
        self.selection.changed.connect(self._selection_changed)
        self.selection.hover_changed.connect(self._hover_changed)

    def _selection_changed(self) -> None:
        if len(self.figure.ids):
            self.chosen.update()

    def _hover_changed(self) -> None:
        if len(self.figure.ids):
            self.top.update()

    def _highlight(self, rows: Array, role: str, size: float) -> list[Mark]:
        spots, links = self.figure.spots, self.figure.links
        if links is None:
            return [
                Dots(spots[rows, 0], role, size if len(rows) < 300 else 6, hollow=len(rows) < 300)
            ]
        some = rows[:: len(rows) * spots.shape[1] // 1000 + 1]
        return shape_marks(
            spots[some], links, role, 1 if len(rows) < 4 else 0.5, 5 if len(rows) < 4 else 2.5
        )

    def selected_rows(self) -> Array:
        return np.flatnonzero(self.selection.among(self.figure.ids))

    def _draw_selection(self, painter: QPainter) -> None:
        if len(rows := self.selected_rows()):
            role = "ink" if self.figure.links is None else "alert"
            paint_marks(
                painter,
                self._highlight(rows, self._on_heat(role), 12),
                *self.mapping(),
                self.colours,
            )

    def _on_heat(self, role: str) -> str:
        """Heatmaps are light in both themes."""
        return "#101418" if self.figure.colour_bar and role == "ink" else role

    def _draw_top(self, painter: QPainter) -> None:
        rows = np.flatnonzero(self.figure.ids == (self.selection.hovered or -1))
        marks = self._highlight(rows, "accent", 16) if len(rows) else []
        if len(self._lasso) > 2:
            marks.append(Lines(np.array(self._lasso), "accent", 1, fill=0.12))
        paint_marks(painter, marks, *self.mapping(), self.colours)

    def _reachable(self) -> tuple[Array, Array]:
        """The points that can be picked, and the id of each."""
        figure = self.figure
        rows = slice(None) if figure.drawn is None else figure.drawn
        return figure.spots[rows].reshape(-1, 2), np.repeat(figure.ids[rows], figure.spots.shape[1])

    def id_at(self, point: Array) -> int | None:
        points, ids = self._reachable()
        found = nearest(points, point, self.mapping()[0], 8)
        return None if found is None else int(ids[found])

    def hover(self, point: Array | None) -> None:
        if len(self.figure.ids):
            self.selection.hover(None if point is None else self.id_at(point))
            self._card = self._card or HoverCard(self.session, self._bench())
            place = (
                QCursor.pos()
                if point is None
                else self.mapToGlobal(self.to_widget(point).toPoint())
            )
            self._card.follow(self._bench().mapFromGlobal(place))
        if self.figure.shape_at:
            self.pointed.emit(None if point is None else self.figure.shape_at(point))

    def _bench(self) -> Any:
        return self.session.parent()

    def hideEvent(self, event: QEvent) -> None:
        if self._card:
            self._card.hide()

    def press(self, point: Array, event: QMouseEvent) -> bool:
        self._lasso = [point]
        return len(self.figure.ids) > 0

    def drag(self, point: Array) -> None:
        self._lasso.append(point)
        self.top.update()

    def release(self, point: Array, event: QMouseEvent) -> None:
        loop, self._lasso, add = np.array(self._lasso), [], bool(event.modifiers() & _ADDS)
        self.top.update()
        if not len(self.figure.ids):
            self.clicked.emit(point)
        elif len(loop) > 2:
            points, ids = self._reachable()
            self.selection.select(ids[inside(points, loop)], add)
        elif (id := self.id_at(point)) is not None:
            if add:
                self.selection.toggle(id)
            else:
                self.selection.select([id], current=id)
        elif not add:
            self.selection.select([])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (id := self.id_at(self.to_data(event.position()))) is not None:
            self.selection.open(id)
        elif self.zoomed:
            self.fit()
        else:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        ids, key = self.figure.ids, Qt.Key(event.key())
        if key == Qt.Key.Key_Home:
            self.fit()
        elif event.text() in _ZOOMS:
            current = self.figure.spots[ids == self.selection.current]
            self.zoom(_ZOOMS[event.text()], current[0, 0] if current.size == 2 else None)
        elif key in ARROWS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.pan(np.array(ARROWS[key]) * -40 / self.mapping()[0])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.selection.current is not None:
            self.selection.open(self.selection.current)
        elif key in ARROWS and len(ids):
            toward = np.array(ARROWS[key]) * np.sign(self.mapping()[0])
            order = ids[np.argsort(self.figure.spots[:, 0] @ toward)]
            id = int(order[(np.argmax(order == self.selection.current) + 1) % len(order)])
            self.selection.select([id], bool(event.modifiers() & _ADDS), id)
            if self.figure.shape_at:
                self.pointed.emit(self.figure.shape_at(self.figure.spots[ids == id][0, 0]))
        else:
            event.ignore()
