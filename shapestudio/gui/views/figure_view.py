"""The view that shows any figure, with its axes and its key."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QGraphicsWidget

from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.painting import colour_of, image_of, paint_marks
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.views.viewport import Viewport


class _Key(QGraphicsWidget):
    """The legend and the colour bar, on up to three lines above the plot."""

    def __init__(self, view: "FigureView") -> None:
        super().__init__()
        self._view = view

    def places(self, width: float) -> list[QRectF]:
        """Where the colour bar and each entry go. What does not fit gets no place."""
        figure, metrics = self._view.figure, self._view.fontMetrics()
        texts = [name[:24] for name, _ in figure.legend]
        widths = [metrics.horizontalAdvance(text) + 24 for text in texts]
        if figure.colour_bar:
            widths.insert(0, metrics.horizontalAdvance("".join(figure.colour_bar[1:])) + 100)
        places, x, y = [], 4.0, 0
        for wide in widths:
            if x + wide > width + 8 and x > 4:
                x, y = 4, y + 17
            if y > 34:
                break
            places.append(QRectF(x, y, wide, 17))
            x += wide
        return places

    def paint(self, painter: QPainter, *options: Any) -> None:
        figure, colours = self._view.figure, self._view.colours
        places, middle = self.places(self._view.width()), Qt.AlignmentFlag.AlignVCenter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._view.font())
        painter.setPen(QColor(colours["muted"]))
        if figure.colour_bar:
            (ramp, low, high), area = figure.colour_bar, places.pop(0)
            start = area.left() + painter.fontMetrics().horizontalAdvance(low) + 4
            painter.drawText(area, middle, low)
            painter.drawImage(QRectF(start, 4, 76, 9), image_of(ramp[None]))
            painter.drawText(area.adjusted(start + 76, 0, 0, 0), middle, high)
        cut_short = len(places) < len(figure.legend)
        for (name, colour), area in zip(figure.legend, places, strict=False):
            painter.setPen(QColor(colours["muted"]))
            if cut_short and area == places[-1]:
                painter.drawText(area, middle, "…")
                break
            painter.drawText(area.adjusted(12, 0, 0, 0), middle, name[:24])
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour_of(colour, colours))
            painter.drawEllipse(QRectF(area.left(), area.top() + 4.5, 8, 8))


class FigureView(Viewport):
    def __init__(self, colours: Mapping[str, str] = COLOURS) -> None:
        self.figure, self.colours = Figure(""), colours
        layout, box = pg.GraphicsLayout(), pg.ViewBox(enableMenu=False)
        self._axes = [
            pg.AxisItem(side, linkView=box, maxTickLength=4) for side in ("bottom", "left")
        ]
        self._key = _Key(self)
        self.parts = [box, *self._axes, self._key]
        layout.setContentsMargins(2, 7, 6, 2)  # the top tick's label overhangs the axis
        layout.setSpacing(0)
        layout.addItem(self._axes[1], 1, 0)
        layout.addItem(box, 1, 1)
        layout.addItem(self._axes[0], 2, 1)
        layout.layout.addItem(self._key, 0, 0, 1, 2)
        for axis in self._axes:
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, maxTextLevel=0)
            axis.setTickDensity(1.3)
            axis.hide()
        self._axes[0].setStyle(hideOverlappingLabels=False)
        super().__init__(box, layout)
        self.base = self.add_layer(self._draw, cached=True)
        self._dressed: object = None

    def _draw(self, painter: QPainter) -> None:
        painter.setFont(self.font())
        paint_marks(painter, self.figure.marks, *self.mapping(), self.colours)

    def show_figure(self, figure: Figure) -> None:
        """Show a figure. The user's zoom is kept while it is of the same thing."""
        earlier, self.figure = self.figure, figure
        self._dress()
        if not self.zoomed or (earlier.title, earlier.labels and earlier.labels[0][:12]) != (
            figure.title,
            figure.labels and figure.labels[0][:12],
        ):
            self.fit(figure.box)
        self._home = figure.box
        self._key.update()
        self._moved()

    def _dress(self) -> None:
        """Set up the axes and the key. It is slow, so it is done only when they change."""
        figure, places = self.figure, self._key.places(self.width())
        height = places[-1].bottom() + 2 if places else 0
        dress = (
            figure.labels,
            figure.ticks,
            figure.equal,
            figure.y_down,
            height,
            self.colours["panel"],
        )
        if dress == self._dressed:
            return
        self._dressed = dress
        self.setBackground(self.colours["panel"])
        self._key.setMinimumHeight(height)
        self._key.setMaximumHeight(height)
        self.box.setAspectLocked(figure.equal)
        self.box.invertY(figure.y_down)
        for axis, text, ticks in zip(
            self._axes, figure.labels or ("", ""), figure.ticks, strict=True
        ):
            if figure.labels:
                axis.show()
            else:
                axis.hide()
            axis.setPen(pg.mkPen(self.colours["muted"], cosmetic=False, width=0.8))
            axis.setTextPen(self.colours["muted"])
            axis.setLabel(escape(text), color=self.colours["muted"])
            axis.resizeEvent()  # Nothing else centres a new label.
            axis.setTicks(None if ticks is None else [list(ticks), []])
        widest = max(
            (self.fontMetrics().horizontalAdvance(text) for _, text in figure.ticks[1] or ()),
            default=36,
        )
        self._axes[1].setWidth(widest + (30 if figure.labels[1] else 12) if figure.labels else 0)
        self._moved()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if hasattr(self, "base"):
            self._dress()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._dress()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._dress()
