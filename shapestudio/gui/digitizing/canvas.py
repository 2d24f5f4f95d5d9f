"""The photo with marks on top, and the loupe."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapestudio.gui.digitizing.photos import Photo
from shapestudio.gui.figures.marks import Dots, Lines, Mark, Words, wireframe
from shapestudio.gui.painting import paint_marks
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.views.viewport import Viewport
from shapestudio.shape.preshapes import Array
from shapestudio.study.values import Scheme, Specimen

# Marks on a photo have colours of their own, whatever the theme, and a dark edge.
PLACED, ACCEPTED, ESTIMATED, PROPOSED, DOUBTFUL = (
    "#ffd21f",
    "#7be3a4",
    "#d9a6ff",
    "#39d0ff",
    "#ff6a4d",
)
EDGE, WHITE = "#101418", "#ffffff"


def edged_dots(points: Array, colour: str, size: float = 7, hollow: bool = False) -> list[Mark]:
    inner = [Dots(points, colour, size - 1.5, hollow=True)] if hollow else []
    return [
        Dots(points, EDGE, size + 2.5, 0.85, hollow),
        Dots(points, colour, size, hollow=hollow),
        *inner,
    ]


def edged_line(points: Array, colour: str, dashed: bool = False) -> list[Mark]:
    return [Lines(points, EDGE, 3, 0.45), Lines(points, colour, 1.4, dashed=dashed)]


def ring_of(outline: Array) -> Array:
    return np.vstack([outline, outline[:1]])


def specimen_marks(specimen: Specimen, scheme: Scheme, named: bool = True) -> list[Mark]:
    """A specimen's own outline, curves, wireframe and landmarks."""
    points, letters = specimen.landmarks, np.array(list(specimen.letters), dtype=str)
    size = 7 if len(points) < 60 else 4.5
    marks: list[Mark] = [
        Lines(wireframe(points, np.array(scheme.links, dtype=int).reshape(-1, 2)), WHITE, 1, 0.55)
    ]
    if specimen.outline is not None:
        marks += edged_line(ring_of(specimen.outline), "#ff9ad5")
    for curve in specimen.curves:
        marks += edged_line(curve, PLACED)
    for letter, colour in zip("pae", (PLACED, ACCEPTED, ESTIMATED), strict=True):
        marks += edged_dots(points[letters == letter], colour, size)
    numbered = np.flatnonzero(specimen.placed).tolist() if named else []
    plate = EDGE if len(points) < 60 else None
    return marks + [
        Words(points[index], str(index + 1), WHITE, (1.7, -1.3), plate) for index in numbered
    ]


class Canvas(Viewport):
    #: The point under the cursor changed, or what lies there.
    looked = Signal()

    def __init__(self) -> None:
        box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.photo: Photo | None = None
        self.marks: Sequence[Mark] = ()
        self.cursor_at: Array | None = None
        #: What each grey level is shown as, unless it is itself.
        self.tones: Array | None = None
        super().__init__(box, box)
        self.setBackground("#2b2f35")
        self.setAccessibleName("Photo")
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.picture = self.add_layer(
            lambda painter: self.paint_photo(painter, box.rect(), *self.mapping()), cached=True
        )
        self.overlay = self.add_layer(
            lambda painter: paint_marks(painter, self.marks, *self.mapping(), COLOURS)
        )

    def paint_photo(self, painter: QPainter, area: QRectF, scale: Array, shift: Array) -> None:
        if self.photo and self.tones is None:
            self.photo.paint(painter, area, scale, shift)
        elif self.photo and self.tones is not None:
            ratio = self.devicePixelRatio()
            image = QImage((area.size() * ratio).toSize(), QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(ratio)
            image.fill(QColor("#2b2f35"))
            with QPainter(image) as own:
                self.photo.paint(own, area, scale, shift)
            # Two channels are looked up at once.
            pixels = np.frombuffer(image.bits(), np.uint16)
            pixels[:] = (self.tones[:, None] * 256 + self.tones).ravel().take(pixels)
            pixels.view(np.uint32)[:] |= 0xFF000000
            painter.drawImage(0, 0, image)

    def set_tones(self, brightness: float, contrast: float, inverted: bool) -> None:
        """Both run from −1 to 1. Only the display changes."""
        levels = np.linspace(0, 1, 256)[:: -1 if inverted else 1] ** 3.0**-brightness
        shown = np.clip((levels - 0.5) * 4.0**contrast + 0.5, 0, 1)
        self.tones = (
            (255 * shown).round().astype(np.uint16) if brightness or contrast or inverted else None
        )
        self.show_photo(self.photo)

    def show_photo(self, photo: Photo | None) -> None:
        self.photo = photo
        self.picture.update()
        self.looked.emit()

    def show_marks(self, marks: Sequence[Mark]) -> None:
        self.marks = marks
        self.overlay.update()
        self.looked.emit()

    def look(self, point: Array | None) -> None:
        if point is not None:
            self.cursor_at = point
            self.looked.emit()


class Loupe(QWidget):
    """What lies under the cursor, four times as large."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(minimumHeight=104, maximumHeight=150, minimumWidth=104, toolTip="Loupe")
        self._canvas = canvas
        canvas.looked.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> Any:
        canvas, area = self._canvas, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.fillRect(area, QColor("#2b2f35"))
            if canvas.cursor_at is None:
                return
            scale, middle = canvas.mapping()[0] * 4, np.array(area.center().toTuple())
            shift = middle - canvas.cursor_at * scale
            canvas.paint_photo(painter, area, scale, shift)
            paint_marks(
                painter,
                [mark for mark in canvas.marks if isinstance(mark, Dots)],
                scale,
                shift,
                COLOURS,
            )
            cross = np.array([[5, 0], [16, 0]]) @ np.array(
                [np.eye(2), -np.eye(2), np.eye(2)[::-1], -np.eye(2)[::-1]]
            )
            paint_marks(painter, edged_line(cross, WHITE), np.ones(2), middle, COLOURS)
