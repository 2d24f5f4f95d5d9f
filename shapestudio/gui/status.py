"""Progress and a way to cancel, for any work that takes a while."""

from time import monotonic

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from shapestudio.gui.tasks import Run, Workers
from shapestudio.gui.widgets import IconButton, label, row


class Activity(QWidget):
    def __init__(self, workers: Workers) -> None:
        super().__init__(visible=False)
        self._workers = workers
        self._title, self._bar = (
            label(role="muted"),
            QProgressBar(textVisible=False),
        )
        self._bar.setMaximumWidth(160)
        self.cancel_button = IconButton("close", "Cancel (Esc)", self.cancel)
        self.cancel_button.setShortcut("Esc")
        self.setLayout(row(self._title, self._bar, self.cancel_button))
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._show)
        timer.start()

    def _longest(self) -> Run | None:
        runs = (run for run in self._workers.runs if run.task.title and not run.cancelled)
        return next((run for run in runs if monotonic() - run.task.began > 0.3), None)

    def _show(self) -> None:
        self.setVisible((run := self._longest()) is not None)
        if run:
            self._title.setText(
                f"{run.task.title}… {run.done:,} of {run.total:,}"
                if run.total > 1
                else f"{run.task.title}…"
            )
            self._bar.setRange(0, run.total if run.total > 1 else 0)
            self._bar.setValue(run.done)
            self.cancel_button.setEnabled(run.task.stoppable)

    def cancel(self) -> None:
        if (run := self._longest()) and run.task.stoppable:
            run.task.stop()
