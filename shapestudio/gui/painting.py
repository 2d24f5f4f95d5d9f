"""Drawing a figure's marks with a QPainter, in the pixels of whatever it paints on."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from shapestudio.gui.figures.marks import Colour, Dots, Lines, Mark, Raster, Words, class_colour
from shapestudio.shape.preshapes import Array

_FORMATS = {
    1: QImage.Format.Format_Grayscale8,
    3: QImage.Format.Format_RGB888,
    4: QImage.Format.Format_RGBA8888,
}


def image_of(pixels: Array) -> QImage:
    """A copy of 8-bit grey, RGB or RGBA pixels, in the form that Qt draws fastest."""
    data = np.ascontiguousarray(np.atleast_3d(pixels))
    height, width, channels = data.shape
    view = QImage(data.data, width, height, width * channels, _FORMATS[channels])
    fast = (
        QImage.Format.Format_ARGB32_Premultiplied if channels == 4 else QImage.Format.Format_RGB32
    )
    return view.convertToFormat(fast)


def polygon_of(points: Array) -> QPolygonF:
    polygon = pg.functions.create_qpolygonf(len(points))
    if len(points):
        pg.functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


def colour_of(colour: Colour, palette: Mapping[str, str], alpha: float = 1.0) -> QColor:
    made = QColor(palette.get(colour, colour) if isinstance(colour, str) else class_colour(colour))
    made.setAlphaF(alpha * made.alphaF())
    return made


def paint_marks(
    painter: QPainter, marks: Iterable[Mark], scale: Array, shift: Array, palette: Mapping[str, str]
) -> None:
    """Draw marks whose points go to ``points * scale + shift``."""
    for mark in marks:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if isinstance(mark, Dots):
            _dots(painter, mark, mark.points * scale + shift, palette)
        elif isinstance(mark, Lines):
            _lines(painter, mark, np.clip(mark.points * scale + shift, -1e6, 1e6), palette)
        elif isinstance(mark, Words):
            _words(painter, mark, np.asarray(mark.point) * scale + shift, palette)
        else:
            _raster(painter, mark, scale, shift)


def _dots(painter: QPainter, mark: Dots, places: Array, palette: Mapping[str, str]) -> None:
    places = places[abs(places[:, 0]) + abs(places[:, 1]) < 2e4]
    colour = colour_of(mark.colour, palette, mark.alpha)
    if len(places) > 1200:
        # So many are only a cloud. Each place on the screen is drawn once, as a plain square.
        cells = np.round(places / max(mark.size / 2, 1)).astype(np.int64)
        first = np.unique(cells[:, 0] * 65536 + cells[:, 1], return_index=True)[1]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(colour, min(mark.size * 0.8, 4)))
        painter.drawPoints(polygon_of(places[first]))
    elif mark.hollow:
        painter.setPen(QPen(colour, 1.5))
        for x, y in places.tolist():
            painter.drawEllipse(QPointF(x, y), mark.size / 2, mark.size / 2)
    else:
        painter.setPen(QPen(colour, mark.size, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(polygon_of(places))


def _lines(painter: QPainter, mark: Lines, places: Array, palette: Mapping[str, str]) -> None:
    if not places.size:
        return
    # Qt draws a line of one pixel many times faster than a wider one.
    width = min(mark.width, 1.0) if places.size > 6000 else mark.width
    pen = QPen(
        colour_of(mark.colour, palette, mark.alpha),
        width,
        c=Qt.PenCapStyle.RoundCap,
        j=Qt.PenJoinStyle.RoundJoin,
    )
    if mark.dashed:
        pen.setDashPattern([3.5, 3])
    painter.setPen(pen)
    if mark.fill:
        painter.setBrush(colour_of(mark.colour, palette, mark.fill))
        for ring in places.reshape(-1, *places.shape[-2:]):
            painter.drawPolygon(polygon_of(ring))
        return
    if places.ndim == 3 and places.shape[1] == 2:
        # Separate segments with flat ends are drawn many times faster than a path.
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.setPen(pen)
        ends = places[np.isfinite(places).all(axis=(1, 2))].reshape(-1, 4)
        painter.drawLines([QLineF(*segment) for segment in ends.tolist()])
        return
    if places.ndim == 3:
        places = np.concatenate([places, np.full((len(places), 1, 2), np.nan)], axis=1).reshape(
            -1, 2
        )
    painter.drawPath(pg.arrayToQPath(places[:, 0], places[:, 1], connect="finite"))


def _words(painter: QPainter, mark: Words, place: Array, palette: Mapping[str, str]) -> None:
    if not abs(place).max() < 2e4:
        return
    metrics = painter.fontMetrics()
    size = np.array([metrics.horizontalAdvance(mark.text) + 6, metrics.height()])
    area = QRectF(*(place + size * (np.array(mark.nudge) - 1) / 2).tolist(), *size.tolist())
    if mark.plate is not None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour_of(mark.plate, palette, 0.7))
        painter.drawRoundedRect(area, 3, 3)
    painter.setPen(colour_of(mark.colour, palette))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, mark.text)


def _raster(painter: QPainter, mark: Raster, scale: Array, shift: Array) -> None:
    corners = np.reshape(mark.box, (2, 2)) * scale + shift
    area = QRectF(QPointF(*corners.min(axis=0)), QPointF(*corners.max(axis=0)))
    pixels = mark.pixels if scale[1] > 0 else mark.pixels[::-1]
    if not mark.smooth:
        # SVG and PDF viewers smooth whatever they enlarge, so cells are enlarged here.
        times = max(400 // len(pixels), 1)
        pixels = pixels.repeat(times, axis=0).repeat(times, axis=1)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, mark.smooth)
    painter.drawImage(area, image_of(pixels))
