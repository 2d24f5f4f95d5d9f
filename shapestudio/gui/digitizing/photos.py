"""Photos decoded for the screen, with the next and the last one kept ready."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage, QPainter

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.painting import image_of
from shapestudio.gui.tasks import Task, Workers
from shapestudio.shape.preshapes import Array
from shapestudio.vision.photos import eight_bit, read_photo, stamp_of, strips
from shapestudio.vision.stamps import Stamp

#: Neighbours are decoded ahead only while photos are smaller than this.
_AHEAD_PIXELS = 60_000_000


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo at every halving of its size, so that thin lines survive at any zoom."""

    levels: Sequence[QImage]
    stamp: Stamp

    def paint(self, painter: QPainter, area: QRectF, scale: Array, shift: Array) -> None:
        """Draw what falls in an area. A pixel is centred on ``(x, y) * scale + shift``."""
        zoom = scale[0] * painter.device().devicePixelRatio()
        image = next(
            (
                level
                for level in self.levels[::-1]
                if level.width() >= self.stamp.width * zoom * 0.9
            ),
            self.levels[0],
        )
        across, down = (
            scale[0] * self.stamp.width / image.width(),
            scale[1] * self.stamp.height / image.height(),
        )
        left, top = shift - scale / 2
        seen = QRectF(
            (area.left() - left) / across,
            (area.top() - top) / down,
            area.width() / across,
            area.height() / down,
        )
        part = seen.toAlignedRect().adjusted(-1, -1, 1, 1).intersected(image.rect())
        if not part.isEmpty():
            target = QRectF(
                left + part.left() * across,
                top + part.top() * down,
                part.width() * across,
                part.height() * down,
            )
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(zoom < 6))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            # Qt's painter cannot address pixels past 32,767.
            huge = max(image.width(), image.height()) > 32_000
            if huge:
                painter.drawImage(target, image.copy(part))
            else:
                painter.drawImage(target, image, QRectF(part))


def _level(image: Image.Image) -> QImage:
    made = QImage(
        image.width, image.height, image_of(np.asarray(image.crop((0, 0, 1, 1)))).format()
    )
    lines = np.frombuffer(made.bits(), np.uint8).reshape(image.height, -1)
    for rows, strip in strips(image):
        part = image_of(strip)
        lines[rows] = np.frombuffer(part.constBits(), np.uint8).reshape(len(strip), -1)
    return made


def decode(path: Path) -> Photo:
    stamp, image = stamp_of(path), Image.fromarray(eight_bit(read_photo(path)))
    levels = [_level(image)]
    while max(image.size) > 400 and min(image.size) > 2:
        # Every level covers exactly the whole photo, so an odd side is resampled and not padded.
        image = (
            image.resize((image.width // 2, image.height // 2), Image.Resampling.BOX)
            if image.width % 2 or image.height % 2
            else image.reduce(2)
        )
        levels.append(_level(image))
    return Photo(levels, stamp)


class Photos(QObject):
    arrived = Signal()

    def __init__(self, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        #: A photo, or why it cannot be shown.
        self.known: dict[Path, Photo | str] = {}
        self._wanted: list[Path] = []
        self._task = Task(workers, needs=())

    def want(self, paths: Sequence[Path]) -> None:
        """Have these ready, the first soonest, and let go of all others."""
        self._wanted = list(paths)
        self.known = {path: photo for path, photo in self.known.items() if path in paths}
        self._fetch()

    def _fetch(self) -> None:
        sizes = [
            p.stamp.width * p.stamp.height for p in self.known.values() if isinstance(p, Photo)
        ]
        wanted = self._wanted[: 1 if max(sizes, default=0) > _AHEAD_PIXELS else None]
        if self._task.busy or not (path := next((p for p in wanted if p not in self.known), None)):
            return

        def work() -> Photo | str:
            try:
                return decode(path)
            except ShapeStudioError as error:
                return str(error)

        def keep(photo: Photo | str) -> None:
            if path in self._wanted:
                self.known[path] = photo
                self.arrived.emit()

        self._task.title = "Reading the photo" if path == self._wanted[0] else ""
        self._task.start(work, keep, on_finish=self._fetch)
