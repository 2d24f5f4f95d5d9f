"""The methods side by side, and the confusion matrix of the chosen one."""

from collections.abc import Iterator
from hashlib import blake2b

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.figures.classification import confusion_figure
from shapestudio.gui.figures.marks import Figure, Lines
from shapestudio.gui.painting import paint_marks
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.linked_view import LinkedView
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.tables import Index, TableCard
from shapestudio.gui.views.viewport import ARROWS
from shapestudio.gui.widgets import Choice, button, squeezable
from shapestudio.shape.preshapes import Array
from shapestudio.stats.methods import METHODS, suitable
from shapestudio.stats.validation import Validation
from shapestudio.study import models
from shapestudio.study.lessons import Lesson

_FOLDS = {-1: "Usual folds", 0: "One at a time", 5: "5 folds", 10: "10 folds"}


def digest(lesson: Lesson) -> bytes:
    """Equal for lessons that give the same results, so that other edits restart nothing."""
    parts = (lesson.shapes, lesson.labels, lesson.units, lesson.sample.ids)
    each = (blake2b(np.ascontiguousarray(part).data).digest() for part in parts)
    return b"".join(each) + lesson.unit.encode()


class _MatrixView(LinkedView):
    """Rings the chosen cell, which the arrows move."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cell: Array | None = None
        self.clicked.connect(self._choose)

    def _choose(self, at: Array) -> None:
        cell = np.round(at)
        self.cell = cell if cell.min() >= 0 and cell.max() < self.figure.box[2] else None
        self.top.update()

    def _draw_top(self, painter: QPainter) -> None:
        if self.cell is not None and self.figure.marks:
            ring = self.cell + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) * 0.47
            paint_marks(painter, [Lines(ring, "alert", 2)], *self.mapping(), self.colours)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := Qt.Key(event.key())) in ARROWS:
            cell = np.zeros(2) if self.cell is None else self.cell + ARROWS[key]
            self.clicked.emit(cell.clip(0, self.figure.box[2] - 0.5))
        else:
            super().keyPressEvent(event)


class Comparison(QObject):
    method_chosen = Signal()
    #: The chosen method's validation has arrived.
    validated = Signal()
    #: The ids in a cell of the matrix, and what they have in common.
    cell_chosen = Signal(object, str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.lesson: Lesson | None = None
        #: For each method that is done, its validation or why it has none.
        self.results: dict[str, Validation | str] = {}
        self.method, self._methods, self._settings, self._stopped = "", list[str](), "", False
        self.task = Task(session.workers)
        self.task.on_cancel = self._stop
        self.fold_choice = Choice("How specimens are held out", _FOLDS, self._other_folds)
        self.resume, self.sentence = button("Go on", self.run), squeezable(wrap=True)
        self.table = TableCard(session, self.resume, sortable=False, below=self.sentence)
        self.table.view.selectionModel().currentRowChanged.connect(self._choose_method)
        self.confusion = Plot(session, view=_MatrixView(session))
        self.confusion.view.clicked.connect(self._choose_cell)

    @property
    def folds(self) -> int | None:
        return None if self.fold_choice.value < 0 else self.fold_choice.value

    def set_lesson(self, lesson: Lesson, keep_results: bool) -> None:
        self.task.cancel()
        self.lesson, outlines = lesson, lesson.sample.use == "outlines"
        self.results = self.results if keep_results else {}
        self._methods = suitable(outlines, lesson.shapes.shape[1])
        if self.method not in self._methods:
            self.method = models.first_method(lesson)
        self.describe("")

    def describe(self, settings: str) -> None:
        """Say what the chosen method settled on in training."""
        self._settings = settings
        self._show()

    def _other_folds(self) -> None:
        self.results = {}
        self.run()

    def _stop(self) -> None:
        self._stopped = True
        self._show()

    def _todo(self) -> list[str]:
        order = sorted(self._methods, key=lambda method: (method != self.method, method == "auto"))
        return [method for method in order if method not in self.results]

    def run(self) -> None:
        """Validate the methods that are not done, the chosen one first."""
        if not (lesson := self.lesson):
            return
        todo, folds = self._todo(), self.folds

        def work() -> Iterator[tuple[str, Validation | str]]:
            for method in todo:
                try:
                    yield method, models.validate(lesson, method, folds)
                except ShapeStudioError as error:
                    yield method, str(error)

        self._stopped = False
        self.task.start(work, self._take)
        self._show()

    def _take(self, found: tuple[str, Validation | str]) -> None:
        self.results.update([found])
        self._show()
        if found[0] == self.method:
            self.validated.emit()

    def _show(self) -> None:
        assert self.lesson
        waiting = "cancelled" if self._stopped else "…"
        rows = {method: self.results.get(method, waiting) for method in self._methods}
        with QSignalBlocker(self.table.view.selectionModel()):
            self.table.show_table(models.comparison(self.lesson, rows, self.folds))
            self.table.view.selectRow(self._methods.index(self.method))
        self.resume.setVisible(self._stopped)
        self.task.title = f"Validating {METHODS[self._todo()[0]]}" if self._todo() else ""
        result, chosen = (
            self.results.get(self.method, ""),
            f"Chosen in training: {self._settings}" * bool(self._settings),
        )
        if isinstance(result, str):
            self.sentence.setText(result or chosen)
            self.confusion.show_figure(Figure("Confusion matrix, cross-validated"))
        else:
            self.sentence.setText(f"Chance is {result.chance:.0%}. {chosen}")
            self.confusion.show_figure(confusion_figure(result))

    def _choose_method(self, index: Index) -> None:
        if index.isValid() and self._methods[index.row()] != self.method:
            self.method = self._methods[index.row()]
            self.task.cancel()
            self.describe("")
            self.method_chosen.emit()

    def _choose_cell(self, at: Array) -> None:
        result, cell = self.results.get(self.method), np.round(at).astype(int)
        if (
            self.lesson
            and isinstance(result, Validation)
            and 0 <= cell.min() <= cell.max() < len(result.classes)
        ):
            taken, true = result.classes[cell]
            ids = self.lesson.sample.ids[(self.lesson.labels == true) & (result.predicted == taken)]
            self.cell_chosen.emit(ids, f"{len(ids):,} of {true}, taken for {taken}")
