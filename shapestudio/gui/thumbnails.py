"""Small pictures of specimens, decoded in the background as they come into view."""

from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.painting import image_of, polygon_of
from shapestudio.gui.tasks import Task, Workers
from shapestudio.gui.theme import COLOURS
from shapestudio.study.values import Specimen
from shapestudio.vision.photos import photo_size, read_reduced

SIDE = 144
KEPT = 1000

#: A photo, and the square of it to show (centre and side), if not all.
_Key = tuple[Path, tuple[float, ...]]


def _key(specimen: Specimen, photo: Path) -> _Key:
    """The square is rounded, so that a small edit needs no new picture."""
    points = specimen.figure
    if (
        specimen.floating
        or len(points) < 3
        or (specimen.outline is None and "-" in specimen.letters)
    ):
        return photo, ()
    low, high = points.min(axis=0), points.max(axis=0)
    side = 1.15 ** np.ceil(np.log(max((high - low).max(), 8) * 1.2) / np.log(1.15))
    return photo, (*(np.round((low + high) / 2 / side * 16) * side / 16).tolist(), float(side))


def _decode(key: _Key) -> tuple[QImage, QRectF]:
    """The picture, and the part of the photo that it shows."""
    photo, square = key
    whole = part = QRectF(0, 0, *photo_size(photo))
    if square:
        x, y, side = square
        part = QRectF(x - side / 2, y - side / 2, side, side).intersected(whole)
        part = whole if part.isEmpty() else part
    longest = max(whole.width(), whole.height())
    image = image_of(read_reduced(photo, round(SIDE * longest / max(part.width(), part.height()))))
    scale = image.width() / whole.width()
    return image.copy(QRectF(part.topLeft() * scale, part.size() * scale).toRect()), part


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self._known: OrderedDict[_Key, tuple[QImage, QRectF] | None] = OrderedDict()
        self._wanted: dict[_Key, None] = {}
        self._task = Task(workers, needs=())
        #: Why a photo could not be read.
        self.problems: dict[Path, str] = {}

    def forget(self) -> None:
        self._known.clear()
        self.problems.clear()
        self.arrived.emit()

    def _fetch(self) -> None:
        """Decode the few that were asked for last. Those long out of view are dropped."""
        keys = list(self._wanted)[:-7:-1]
        self._wanted = dict.fromkeys(list(self._wanted)[-120:])

        def work() -> Iterator[tuple[_Key, tuple[QImage, QRectF] | str]]:
            for key in keys:
                try:
                    yield key, _decode(key)
                except ShapeStudioError as error:
                    yield key, str(error)

        if keys:
            self._task.start(work, self._keep, on_finish=self._fetch)

    def _keep(self, result: tuple[_Key, tuple[QImage, QRectF] | str]) -> None:
        key, found = result
        self._wanted.pop(key, None)
        if isinstance(found, str):
            self.problems[key[0]] = found
        self._known[key] = None if isinstance(found, str) else found
        if len(self._known) > KEPT:
            self._known.popitem(last=False)
        self.arrived.emit()

    def _picture(self, specimen: Specimen) -> tuple[QImage, QRectF] | None:
        if specimen.photo is None:
            return None
        if (key := _key(specimen, specimen.photo)) in self._known:
            self._known.move_to_end(key)
            return self._known[key]
        self._wanted.pop(key, None)
        self._wanted[key] = None
        if not self._task.busy:
            self._fetch()
        return None

    def paint(
        self, painter: QPainter, area: QRectF, specimen: Specimen, with_points: bool = False
    ) -> QRectF:
        """Draw a specimen's photo, or else its shape. Gives the part of the photo shown."""
        picture, points = self._picture(specimen), specimen.figure
        part = picture[1] if picture else QRectF(0, 0, 1, 1)
        if not picture and len(points) > 1:
            pad = 0.12 * (np.ptp(points, axis=0).max() or 1)
            part = QRectF(QPointF(*points.min(axis=0) - pad), QPointF(*points.max(axis=0) + pad))
        shown = QRectF(
            QPointF(), part.size().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        shown.moveCenter(area.center())
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if picture:
            painter.drawImage(shown, picture[0])
        else:
            painter.fillRect(area, QColor(COLOURS["hover"]))
        if len(points) > 1 and (with_points or not picture):
            scale, outline = shown.width() / part.width(), specimen.outline is not None
            places = (
                points[:: len(points) // 300 + 1] - part.topLeft().toTuple()
            ) * scale + shown.topLeft().toTuple()
            colour, width = (
                QColor("#ffb627" if picture else COLOURS["muted"]),
                (1.5 if outline else 2 + area.width() / 70),
            )
            painter.setClipRect(area)
            painter.setPen(QPen(colour, width, c=Qt.PenCapStyle.RoundCap))
            (painter.drawPolygon if outline else painter.drawPoints)(polygon_of(places))
        painter.restore()
        return QRectF(part) if picture else QRectF()
