"""Keeps the suggester up to date with the study, in the background."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.gui.tasks import Task
from shapestudio.study.suggestions import learn, own_error

if TYPE_CHECKING:
    from shapestudio.gui.session import Session


class Suggesting(QObject):
    learned = Signal()
    measured = Signal()

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self.suggester: Any = None
        #: The median leave-one-out error on the user's specimens, as a share of their length.
        self.error: float | None = None
        self._learning, self._measuring = (
            Task(session.workers, "Learning", patient=True),
            Task(session.workers),
        )
        self._rest = QTimer(self, singleShot=True, interval=1500)
        self._rest.timeout.connect(self._measure)

    @property
    def busy(self) -> bool:
        return self._learning.busy

    def update(self) -> None:
        study = self._session.study
        self._learning.start(lambda: learn(study, self.suggester), self._take)

    def _take(self, suggester: Any) -> None:
        if suggester is not self.suggester:
            self.suggester = suggester
            self._measuring.cancel()
            self._rest.start()
            self.learned.emit()

    def _measure(self) -> None:
        study, suggester = self._session.study, self.suggester
        self._measuring.start(lambda: suggester and own_error(study, suggester), self._show)

    def _show(self, error: float | None) -> None:
        self.error = error
        self.measured.emit()
