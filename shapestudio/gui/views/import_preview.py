"""What a landmark file holds, shown before anything is stored."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from shapestudio.apart import apart
from shapestudio.files.database import SUFFIX
from shapestudio.files.exchange import landmark_files, read_all
from shapestudio.gui import dialogs
from shapestudio.gui.digitizing.canvas import Canvas, specimen_marks
from shapestudio.gui.digitizing.photos import Photo, decode
from shapestudio.gui.tasks import Task
from shapestudio.gui.widgets import Choice, button, label, row
from shapestudio.shape.boxes import bounds
from shapestudio.study.overview import describe
from shapestudio.study.values import Specimen, Study
from shapestudio.vision.stamps import SUFFIXES

Preview = tuple[Study, str, Specimen | None, Photo | None]


def _text_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from filter(Path.is_file, landmark_files(path, beside_photos=False))
        elif path.suffix.lower() not in (*SUFFIXES, SUFFIX) and path.is_file():
            yield path


def preview(
    paths: Sequence[Path], y_axis: str | None = None, photos: Path | None = None
) -> Preview:
    """Read sources, with their summary and one specimen to look at. For workers."""
    large = sum(file.stat().st_size for file in _text_files(paths)) > 2_000_000
    study = apart(read_all, paths, y_axis, photos) if large else read_all(paths, y_axis, photos)
    if not study.sources:
        return study, "", None, None
    annotated = [specimen for specimen in study.specimens[:2000] if specimen.annotated]
    shown = next((s for s in annotated if s.stamp), next(iter(annotated), None))
    photo = decode(shown.photo) if shown and shown.stamp and shown.photo else None
    return study, "\n".join([*describe(study)[:8], *study.notes[:6]]), shown, photo


class ImportPreview(dialogs.Form):
    def __init__(
        self,
        parent: QWidget,
        task: Task,
        paths: Sequence[Path],
        first: Preview,
        take: Callable[[Study], object],
    ) -> None:
        self._task, self._paths = task, paths
        self._photos: Path | None = None
        self.canvas, self.summary = Canvas(), label(wrap=True)
        self.canvas.setMinimumSize(560, 300)
        self.y_axis = Choice(
            "Which way y points in the file",
            {"": "y as usual for this file", "up": "y points up", "down": "y points down"},
            self._read,
        )
        self.find_button = button("Find the photos…", self._find)
        super().__init__(
            parent,
            f"Import {paths[0].name}",
            lambda: take(self.study),
            (self.canvas, 1),
            self.summary,
            row(self.y_axis, self.find_button, None),
            verb="Import",
        )
        self.finished.connect(task.cancel)
        self._show(first)

    def _show(self, found: Preview) -> None:
        self.study, summary, specimen, photo = found
        self.summary.setText(summary)
        self.ok.setEnabled(True)
        self.find_button.setVisible(not all(s.stamp for s in self.study.specimens))
        self.canvas.show_photo(photo)
        if specimen:
            self.canvas.show_marks(specimen_marks(specimen, self.study.scheme))
            points = specimen.all_points
            self.canvas.fit(
                (0, 0, photo.stamp.width, photo.stamp.height) if photo else bounds(points, 0.1)
            )

    def _find(self) -> None:
        if folder := dialogs.ask_folder(self, "The folder that holds the photos"):
            self._photos = folder
            self._read()

    def _read(self) -> None:
        paths, y_axis, photos = self._paths, self.y_axis.value or None, self._photos
        self.ok.setEnabled(False)
        self._task.start(lambda: preview(paths, y_axis, photos), self._show, self.complain)
