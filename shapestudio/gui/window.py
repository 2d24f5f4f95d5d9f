"""The main window: menus, the start page or the open study, and messages. It holds no logic."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeySequence,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.actions import ACTIONS, MENUS, WORKSPACES
from shapestudio.gui.dialogs import Form
from shapestudio.gui.preferences import place_in, preferences, remember
from shapestudio.gui.start_page import StartPage
from shapestudio.gui.status import Activity
from shapestudio.gui.tasks import ANALYSIS, BASIC, Task, Workers, load
from shapestudio.gui.theme import apply_theme, icon
from shapestudio.gui.widgets import Notice, column, holding

if TYPE_CHECKING:
    from shapestudio.files.store import Store
    from shapestudio.gui.session import Session
    from shapestudio.gui.workbench import Workbench


def _with_mnemonic(text: str, taken: set[str]) -> str:
    """Mark a letter that no earlier item of the menu has, a word's first if possible."""
    for at in sorted(range(len(text)), key=lambda at: not text[at].isupper()):
        if text[at].isalpha() and text[at].lower() not in taken:
            taken.add(text[at].lower())
            return f"{text[:at]}&{text[at:]}"
    return text


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("ShapeStudio")
        self.setAcceptDrops(True)
        self.workers = Workers(self)
        self.bench: Workbench | None = None
        self.commands: dict[str, QAction] = {}
        self._tasks: dict[str, Task] = {}
        self._build_menus()
        self.restyle()
        self.notice, self._pages = Notice(), QStackedWidget()
        self.start_page = StartPage(self.run, lambda path: self.open_paths([path]))
        self._pages.addWidget(self.start_page)
        layout = column(self.notice, (self._pages, 1))
        layout.setContentsMargins(8, 2, 8, 0)
        self.setCentralWidget(holding(layout))
        self.activity = Activity(self.workers)
        self.statusBar().addPermanentWidget(self.activity)
        self.workers.failed.connect(lambda text: self.notice.tell(text, alert=True))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.restyle)
        self.update_actions()
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 940)))
        if geometry := preferences().value("layout/window"):
            self.restoreGeometry(geometry)

    def _build_menus(self) -> None:
        groups: dict[str, QActionGroup] = {}
        for title, actions in MENUS.items():
            menu = self.menuBar().addMenu(title)
            taken = {"u", "r"} if "Edit" in title else set[str]()
            for action in actions:
                if action is None:
                    menu.addSeparator()
                    continue
                made = self.commands[action.id] = menu.addAction(_with_mnemonic(action.text, taken))
                made.setIconText(action.text)
                made.setShortcuts([QKeySequence(keys) for keys in action.keys.split(", ") if keys])
                made.setToolTip(f"{action.text} ({action.keys})" if action.keys else action.text)
                made.setCheckable(bool(action.group))
                made.triggered.connect(partial(self._triggered, action.id))
                if ":" in action.id and action.group:
                    groups.setdefault(action.group, QActionGroup(self)).addAction(made)
                elif action.group:
                    made.setChecked(True)
        self.commands[f"viewing.theme:{preferences().value('theme', 'system')}"].setChecked(True)

    def restyle(self) -> None:
        apply_theme(self)
        self.setWindowIcon(icon("shapestudio"))
        for id, action in ACTIONS.items():
            if action.icon:
                self.commands[id].setIcon(icon(action.icon))

    @property
    def session(self) -> "Session":
        assert self.bench is not None
        return self.bench.session

    def task(self, title: str, needs: tuple[str, ...] = ANALYSIS) -> Task:
        """The window's slot for the work of this title."""
        return self._tasks.setdefault(title, Task(self.workers, title, needs))

    def begin(self, paths: Sequence[Path] = ()) -> None:
        """Load the libraries once the window is on the screen, and open what was named."""
        if paths:
            self.open_paths(paths)
        QTimer.singleShot(50, self, lambda: Task(self.workers, needs=()).start(lambda: None))

    def open_paths(self, paths: Sequence[Path], add: bool = False) -> None:
        Task(self.workers, "Opening", ()).start(
            lambda: None, lambda _: self._call("opening.open_paths", paths, add)
        )

    def _triggered(self, id: str, *checked: bool) -> None:
        self.run(id)

    def run(self, id: str) -> None:
        """Do what an action of the table stands for."""
        name, *arguments = id.split(":")
        self._call(name, *arguments)

    def _call(self, name: str, *arguments: Any) -> None:
        module, function = name.split(".")
        load(BASIC)
        try:
            if module == "digitize":
                assert self.bench is not None
                getattr(self.bench.digitize, function)(*arguments)
            else:
                getattr(import_module(f"shapestudio.gui.commands.{module}"), function)(
                    self, *arguments
                )
        except ShapeStudioError as error:
            self.notice.tell(str(error), alert=True)

    def update_actions(self) -> None:
        bench = self.bench
        current = bench is not None and bench.session.selection.current is not None
        able = {"always": True, "study": bench is not None, "specimen": current}
        able["digitize"] = current and bench is not None and bench.showing == "digitize"
        for id, action in ACTIONS.items():
            self.commands[id].setEnabled(able[action.when])
        if bench:
            history = bench.session.history
            for id, text, can in (
                ("undo", history.undoText(), history.canUndo()),
                ("redo", history.redoText(), history.canRedo()),
            ):
                self.commands[f"editing.{id}"].setEnabled(can)
                self.commands[f"editing.{id}"].setText(f"&{id.title()} {text}")

    def show_study(self, store: "Store | None") -> None:
        """Put another study in the window, or with None the start page."""
        from shapestudio.gui.session import Session
        from shapestudio.gui.workbench import Workbench

        if self.bench:
            for run in list(self.workers.runs):
                run.task.cancel()
            self.name_study()
            self._pages.removeWidget(self.bench)
            self.bench.discard()
        self.bench = None
        self.notice.hide()
        self.statusBar().clearMessage()
        if store:
            session = Session(store, self.workers, self)
            workspace, current = place_in(store.path)
            if current in session.study.rows:
                session.selection.current = current
            self.bench = Workbench(session, self.commands, self.statusBar().showMessage)
            session.setParent(self.bench)
            session.told.connect(self.notice.tell)
            session.written.connect(self.statusBar().showMessage)
            session.save_failed.connect(self._offer_elsewhere)
            for signal in (
                session.history.indexChanged,
                session.selection.current_changed,
                self.bench.switched,
            ):
                signal.connect(self.update_actions)
            # Laying it out takes as long as building it, so the window gets a turn in between.
            self._pages.addWidget(self.bench)
            QTimer.singleShot(1, self.bench, self._reveal)
            usual = "digitize" if any(s.photo for s in store.study.specimens[:50]) else "shapes"
            self.bench.show_workspace(workspace if workspace in WORKSPACES else usual)
            QTimer.singleShot(200, self.bench, self._load_the_rest)
        self.name_study()
        self.update_actions()

    def _load_the_rest(self) -> None:
        """Load the remaining libraries, once nothing else is going on."""
        if not self.bench:
            return
        if self.workers.runs:
            QTimer.singleShot(200, self, self._load_the_rest)
        else:
            Task(self.workers, needs=ANALYSIS).start(lambda: None)

    def _reveal(self) -> None:
        if self.bench:
            self._pages.setCurrentWidget(self.bench)
            self.bench.show_workspace(self.bench.showing)

    def name_study(self) -> None:
        if self.bench:
            remember(self.session.path, self.bench.showing, self.session.selection.current)
        name = (
            f"{self.session.path.stem}{' (not yet named)' * self.session.unnamed} – "
            if self.bench
            else ""
        )
        self.setWindowTitle(f"{name}ShapeStudio")

    def _offer_elsewhere(self, problem: str) -> None:
        text = f"{problem} Your work is kept in memory until you save it elsewhere."
        self.notice.tell(text, True, {"Save As…": lambda: self.run("keeping.save_as")})

    def when_safe(self, leave: Callable[[], object]) -> None:
        """Leave the study once every edit and export is on the disk, or is given up."""
        if self.workers.unfinished:
            self.statusBar().showMessage("Finishing what is being saved…", 200)
            QTimer.singleShot(30, self, lambda: self.when_safe(leave))
            return
        if self.bench and self.session.store.unsaved:
            self.session.apply("", lambda study: study)
        if self.bench and self.session.store.unsaved:
            text = "Some edits could not be saved. Cancel, and choose File › Save As, to keep them."
            Form(self, "Unsaved edits", leave, text, verb="Discard the Edits").ok.setDefault(False)
        else:
            leave()

    def _close_for_good(self) -> None:
        self.show_study(None)
        QTimer.singleShot(0, self, self.close)

    def event(self, event: QEvent) -> bool:
        painting = event.type() == QEvent.Type.UpdateRequest
        with self.workers.held_back() if painting else nullcontext():
            return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workers.unfinished or (self.bench and self.session.store.unsaved):
            event.ignore()
            self.when_safe(self._close_for_good)
            return
        preferences().setValue("layout/window", self.saveGeometry())
        self.hide()
        if self.bench:
            self.show_study(None)
        self.workers.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_paths(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()],
            add=True,
        )
