"""The open study: its edits, their undoing, and their way to the disk."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from shapestudio.errors import ShapeStudioError
from shapestudio.files.backups import back_up
from shapestudio.files.store import NotSaved, Store
from shapestudio.gui.selection import Selection
from shapestudio.gui.tasks import Task, Workers
from shapestudio.gui.thumbnails import Thumbnails
from shapestudio.places import data_folder
from shapestudio.study.edits import Edit
from shapestudio.study.values import Study

if TYPE_CHECKING:
    from shapestudio.gui.suggesting import Suggesting
    from shapestudio.study.morphospace import Morphospace

#: An edit of more specimens than this is made and committed by a worker.
BULK = 800


class _Step(QUndoCommand):
    """The study before and after an edit."""

    def __init__(self, session: "Session", job: "_Job", before: Study, after: Study) -> None:
        super().__init__(job.text.replace("&", "&&"))
        self.session, self.key, self.size = session, job.merge, job.size
        self.before, self.after, self.pushed = before, after, False

    def _go(self, start: Study, end: Study) -> None:
        self.session.apply("", lambda now: end if now is start else now, self.size)

    def undo(self) -> None:
        self._go(self.after, self.before)

    def redo(self) -> None:
        if self.pushed:
            self._go(self.before, self.after)
        self.pushed = True

    def id(self) -> int:
        return -1 if self.key is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Step) or other.key != self.key:
            return False
        self.after, self.size = other.after, self.size + other.size
        return True


@dataclass(frozen=True)
class _Job:
    text: str
    edit: Edit
    size: int
    merge: object
    then: Callable[[], object] | None


class Session(QObject):
    #: The study before, and now.
    changed = Signal(object, object)
    #: A message, and whether it is of a problem.
    told = Signal(str, bool)
    #: A file was written as asked.
    written = Signal(str)
    save_failed = Signal(str)

    def __init__(self, store: Store, workers: Workers, parent: QObject) -> None:
        super().__init__(parent)
        self.store, self.workers, self.study = store, workers, store.study
        self.history = QUndoStack(self, undoLimit=300)
        self.selection = Selection(self)
        self.selection.follow(Study(), self.study)
        self.thumbnails = Thumbnails(workers, self)
        self._jobs: deque[_Job] = deque()
        self._bulk = Task(workers, needs=(), lasting=True)
        self._bulk.on_cancel = self._resume
        self._backing_up = Task(workers, "Backing up", (), lasting=True)
        self._reloads = store.reloads
        for seconds, call in ((1, self._look_for_other_writers), (1800, self._back_up)):
            timer = QTimer(self, interval=1000 * seconds)
            timer.timeout.connect(call)
            timer.start()
        self._back_up()

    @property
    def path(self) -> Path:
        return self.store.path

    @property
    def unnamed(self) -> bool:
        return self.path.is_relative_to(data_folder())

    @property
    def busy(self) -> bool:
        return self._bulk.busy

    @cached_property
    def suggesting(self) -> "Suggesting":
        from shapestudio.gui.suggesting import Suggesting

        return Suggesting(self)

    @cached_property
    def space_of(self) -> "Callable[[Study], Morphospace]":
        """The workspaces share one alignment of each state of the study."""
        from shapestudio.study.morphospace import morphospace

        return lru_cache(1)(morphospace)

    def apply(
        self,
        text: str,
        edit: Edit,
        size: int = 1,
        merge: object = None,
        then: Callable[[], object] | None = None,
    ) -> None:
        """Make an edit of about ``size`` specimens, commit it, and only then show it.

        Edits in a row that have the same ``merge`` key are undone together.
        """
        self._jobs.append(_Job(text, edit, size, merge, then))
        self._work()

    def configure(self, text: str, **settings: object) -> None:
        self.apply(text, lambda study: study.configured(**settings))

    def write(self, path: Path, work: Callable[[], object]) -> None:
        """Have a file written in the background, and say when it is."""
        self.workers.writing(path).start(work, lambda _: self.written.emit(f"Saved as {path}"))

    def _work(self) -> None:
        while self._jobs and not self.busy:
            job = self._jobs.popleft()
            if job.size <= BULK:
                self._show(job, self._commit(job))
                continue
            # Stopping an undo would leave the history out of step, and unsaved edits could be lost.
            self._bulk.stoppable = bool(job.text) and not self.store.unsaved
            self._bulk.title = job.text or "Updating"
            self._keep_outcome(replace(job, text="", then=None), None)
            self._bulk.start(
                partial(self._commit, job), partial(self._keep_outcome, job), on_finish=self._resume
            )

    def _keep_outcome(self, job: _Job, error: ShapeStudioError | None) -> None:
        self._outcome = job, error

    def _resume(self) -> None:
        self._show(*self._outcome)
        self._work()

    def _commit(self, job: _Job) -> ShapeStudioError | None:
        try:
            self.store.update(job.edit)
        except ShapeStudioError as error:
            return error
        return None

    def _show(self, job: _Job, error: ShapeStudioError | None) -> None:
        before, self.study = self.study, self.store.study
        if self._reloads != self.store.reloads:
            self._reloads = self.store.reloads
            # Undoing to an earlier value would now take the other writer's edits away too.
            QTimer.singleShot(0, self, self.history.clear)
            self.told.emit(
                "This study was also changed elsewhere. All changes are kept; undo starts afresh.",
                True,
            )
        elif job.text and self.study is not before:
            self.history.push(_Step(self, job, before, self.study))
        if self.study is not before:
            current = self.selection.current
            self.selection.follow(before, self.study)
            self.changed.emit(before, self.study)
            if self.selection.current != current:
                self.selection.current_changed.emit()
        if isinstance(error, NotSaved):
            self.save_failed.emit(str(error))
        elif error:
            self.told.emit(str(error), True)
            return
        if job.then:
            job.then()

    def _look_for_other_writers(self) -> None:
        if not self.busy and not self.store.unsaved and self.store.outdated():
            self.apply("", lambda study: study, len(self.study.specimens) + BULK)

    def _back_up(self) -> None:
        path, study, revision = self.path, self.study, self.store.revision
        # Where no backup can be written, the first edit fails too, and that is reported.
        self._backing_up.start(lambda: back_up(path, study, revision), on_error=lambda error: None)

    def move_to(self, store: Store, written: Study) -> None:
        """Go on in another file, to which a state of this study was written. The history stays."""
        self.store.close()
        store.adopt(written)
        self.store, self._reloads, latest = store, store.reloads, self.study
        self.apply("", lambda now: latest)

    def close(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.store.close()
