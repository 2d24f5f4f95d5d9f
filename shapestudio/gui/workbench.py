"""An open study: the specimen list on the left, and one workspace beside it."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from shapestudio.gui.actions import WORKSPACES
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import ANALYSIS, PLOTS, Task
from shapestudio.gui.views.digitize import Digitize
from shapestudio.gui.views.specimens import SpecimenList
from shapestudio.gui.widgets import ActionButton, column, holding, row, split

if TYPE_CHECKING:
    from shapestudio.gui.views.workspace import Workspace


class Workbench(QWidget):
    switched = Signal()

    def __init__(
        self, session: Session, commands: Mapping[str, QAction], hint: Callable[[str], object]
    ) -> None:
        super().__init__()
        self.session, self.commands, self._hint = session, commands, hint
        self.showing = ""
        self.specimens = SpecimenList(session, commands)
        self.digitize = Digitize(session, commands, hint, self.specimens.neighbours)
        self.workspaces: dict[str, Digitize | Workspace] = {"digitize": self.digitize}
        self._stack, self._loading = QStackedWidget(), Task(session.workers, "Loading")
        self._stack.addWidget(self.digitize)
        # No workspace may push the window past a small screen.
        self._stack.setMinimumSize(640, 420)
        self.tabs = {name: ActionButton(commands[f"viewing.show:{name}"]) for name in WORKSPACES}
        for tab in self.tabs.values():
            tab.setProperty("tab", True)
        extras = (
            "editing.undo",
            "editing.redo",
            "exporting.export_data",
            "exporting.export_report",
        )
        bar = row(
            *self.tabs.values(),
            None,
            *(ActionButton(commands[id], False) for id in extras),
            spacing=2,
        )
        right = holding(column(bar, (self._stack, 1)))
        self.setLayout(row(split("bench", (self.specimens, 5), (right, 16))))
        session.selection.opened.connect(lambda: self.show_workspace("digitize"))

    def show_workspace(self, name: str) -> None:
        """Switch to a workspace. It is built on first use, once its libraries are loaded."""
        self.commands[f"viewing.show:{name}"].setChecked(True)
        self.showing = name
        self._loading.cancel()
        self._hint("")
        if name in self.workspaces:
            self._stack.setCurrentWidget(self.workspaces[name])
            # As a focus proxy, it would make Tab pass over the controls before it.
            self.workspaces[name].first.setFocus()
        else:
            self._loading.needs = ANALYSIS if name == "classify" else PLOTS
            self._loading.start(lambda: None, lambda _: self._build(name))
        self.switched.emit()

    def discard(self) -> None:
        """Close the study and free it. The views hold it in cycles that would long outlive them."""
        self.session.close()
        parts = (self, *self.findChildren(QObject))
        states = [vars(part) for part in parts if type(part).__module__.startswith("shapestudio")]
        self.destroyed.connect(lambda: QTimer.singleShot(0, lambda: [*map(dict.clear, states)]))
        self.deleteLater()

    def _build(self, name: str) -> None:
        kind = getattr(import_module(f"shapestudio.gui.views.{name}"), name.title())
        self.workspaces[name] = kind(self.session, self.commands)
        self._stack.addWidget(self.workspaces[name])
        self.show_workspace(name)
