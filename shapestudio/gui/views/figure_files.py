"""A figure as PNG, SVG, PDF or its numbers."""

from collections.abc import Callable
from pathlib import Path

import pyqtgraph as pg
from PIL import Image
from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsItem

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import replacing
from shapestudio.files.sheet_writing import write_table
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.theme import LIGHT
from shapestudio.gui.views.figure_view import FigureView

KINDS = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF drawing", ".csv": "Its numbers"}


def paint_figure(painter: QPainter, figure: Figure, size: QSize) -> None:
    """Draw a figure with its title, dark on white."""
    view, top = FigureView(LIGHT), 24
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(size.width(), size.height() - top)
    view.show()
    view.show_figure(figure)
    view.base.setCacheMode(QGraphicsItem.CacheMode.NoCache)
    view.centralWidget.layout.activate()
    painter.fillRect(QRectF(0, 0, size.width(), size.height()), Qt.GlobalColor.white)
    painter.save()
    font = view.font()
    font.setBold(True)
    painter.setFont(font)
    painter.setPen(QColor(LIGHT["ink"]))
    painter.drawText(QRectF(6, 0, size.width(), top), Qt.AlignmentFlag.AlignVCenter, figure.title)
    painter.restore()
    area = view.centralWidget.geometry()
    # Qt's SVG writer lets one item's clip cut the next, so each is rendered by itself.
    for part in view.parts:
        for other in view.parts:
            other.setOpacity(other is part)
        painter.setClipRect(QRectF(0, 0, size.width(), size.height()))
        view.scene().render(painter, area.translated(0, top), area)
    view.close()
    view.deleteLater()


def _dots_per_inch() -> int:
    return round(pg.mkQApp().primaryScreen().logicalDotsPerInch())


def figure_image(figure: Figure, size: QSize, sharpness: float) -> Image.Image:
    image = QImage(size * sharpness, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(sharpness)
    with QPainter(image) as painter:
        paint_figure(painter, figure, size)
    return Image.frombytes(
        "RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX"
    )


def drawing(figure: Figure, size: QSize, suffix: str) -> bytes:
    """A figure as .svg or .pdf."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QPdfWriter
    if suffix == ".svg":
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(QRectF(0, 0, size.width(), size.height()))
        device.setDescription("Drawn by ShapeStudio")
    else:
        device = QPdfWriter(buffer)
        device.setPageSize(
            QPageSize(
                QSizeF(size) / _dots_per_inch(),
                QPageSize.Unit.Inch,
                "",
                QPageSize.SizeMatchPolicy.ExactMatch,
            )
        )
        device.setPageMargins(QMarginsF())
    device.setResolution(_dots_per_inch())
    with QPainter(device) as painter:
        paint_figure(painter, figure, size)
    return bytes(buffer.data().data())


def figure_writer(figure: Figure, size: QSize, path: Path) -> Callable[[], None]:
    """Draw a figure, which only the window's thread can do, and give the rest of the work."""
    suffix = path.suffix.lower()
    image = figure_image(figure, size, 4) if suffix == ".png" else None
    data = drawing(figure, size, suffix) if suffix in (".svg", ".pdf") else None

    def write() -> None:
        if image:
            with replacing(path) as draft:
                image.save(draft, dpi=(384, 384))
        elif data:
            with replacing(path) as draft:
                draft.write_bytes(data)
        elif figure.numbers:
            write_table(figure.numbers(), path)
        else:
            raise ShapeStudioError("This figure has no numbers of its own.")

    return write
