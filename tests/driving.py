"""Works the window as a person would, with real mouse and key events."""

import gc
import threading

import numpy as np
from PySide6.QtCore import (
    QCoreApplication,
    QEvent,
    QEventLoop,
    QMimeData,
    QPoint,
    QPointF,
    QSettings,
    Qt,
    QTimer,
    QUrl,
)
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QPushButton

from shapestudio.gui import dialogs
from shapestudio.gui.theme import set_style
from shapestudio.gui.window import Window

LEFT, NONE, PLAIN = (
    Qt.MouseButton.LeftButton,
    Qt.MouseButton.NoButton,
    Qt.KeyboardModifier.NoModifier,
)


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class Driver:
    def __init__(self, qtbot, folder, monkeypatch):
        self.qtbot, self.folder, self.answers = qtbot, folder, []
        monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
        # The system's file dialogs are answered from a list.
        monkeypatch.setattr(dialogs, "ask_save", lambda *_: self.answers.pop(0))
        monkeypatch.setattr(dialogs, "ask_folder", lambda *_: self.answers.pop(0))
        monkeypatch.setattr(dialogs, "ask_files", lambda *_: [self.answers.pop(0)])

    def __enter__(self):
        gc.disable()
        set_style()
        self.window = Window()
        self.window.resize(1366, 768)
        self.window.show()
        self.focus()
        return self

    def __exit__(self, *exception):
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.window.show_study(None)
        self.window.close()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        gc.enable()
        assert not [w for w in QApplication.topLevelWidgets() if w.isVisible()]
        assert not [t for t in threading.enumerate() if t.name.startswith("window")]

    pause = staticmethod(pause)
    session = property(lambda self: self.window.session)
    study = property(lambda self: self.window.session.study)
    selection = property(lambda self: self.window.session.selection)
    digitize = property(lambda self: self.window.bench.digitize)
    desk = property(lambda self: self.window.bench.digitize.desk)
    current = property(lambda self: self.study.by_id(self.selection.current))
    message = property(lambda self: self.window.notice.text.text() * self.window.notice.isVisible())

    def focus(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def until(self, condition, seconds=90):
        for _ in range(seconds * 100):
            if condition():
                return
            pause(10)
        raise TimeoutError

    def settle(self):
        """Wait until no worker has run for a moment."""
        quiet = 0
        while quiet < 2:
            quiet = 0 if self.window.workers.runs else quiet + 1
            self.until(lambda: not self.window.workers.runs, 300)
            pause(4)

    def drop(self, *paths):
        data, copy = QMimeData(), Qt.DropAction.CopyAction
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        QApplication.sendEvent(self.window, QDragEnterEvent(QPoint(9, 9), copy, data, LEFT, PLAIN))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(9, 9), copy, data, LEFT, PLAIN))
        self.settle()

    def key(self, *sequences, settle=True):
        for keys in sequences:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
            if settle:
                self.settle()

    def type(self, text, into=None):
        if into:
            into.setFocus()
            into.selectAll()
        for letter in text:
            QTest.keyClicks(into or QApplication.focusWidget(), letter)

    def menu(self, id, answer=None):
        """Choose a menu item, and answer its file dialog."""
        self.answers += [answer] if answer else []
        assert self.window.commands[id].isEnabled()
        self.window.commands[id].trigger()
        self.settle()

    def press(self, button, answer=None, within=None):
        """Click a button, or the visible one with this text."""
        if isinstance(button, str):
            (button,) = (
                b
                for b in (within or self.window).findChildren(QPushButton)
                if b.text() == button and b.isVisible()
            )
        self.answers += [answer] if answer else []
        assert button.isVisible() and button.isEnabled()
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        self.settle()

    def choose(self, choice, value, settle=True):
        steps = list(choice.options).index(value) - choice.currentIndex()
        for _ in range(abs(steps)):
            QTest.keyClick(choice, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)
        if settle:
            self.settle()

    @property
    def form(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()][-1]

    def confirm(self, answer=None):
        self.press(self.form.ok, answer)
        self.focus()

    def workspace(self, name, settle=True):
        QTest.mouseClick(self.window.bench.tabs[name], LEFT)
        if settle:
            self.settle()
        else:
            self.until(lambda: name in self.window.bench.workspaces)
        return self.window.bench.workspaces[name]

    def mouse(self, view, kind, point, held=LEFT, modifiers=PLAIN):
        """One event at a point of a view's data, which need not be a whole pixel of the screen."""
        place = view.to_widget(np.asarray(point, dtype=float))
        button = NONE if kind == "Move" else LEFT
        type = QEvent.Type["MouseMove" if kind == "Move" else f"MouseButton{kind}"]
        QApplication.sendEvent(
            view.viewport(),
            QMouseEvent(type, place, view.mapToGlobal(place), button, held, modifiers),
        )

    def click(self, view, *points, settle=True):
        for point in points:
            self.mouse(view, "Press", point)
            self.mouse(view, "Release", point, NONE)
        if settle:
            self.settle()

    def double_click(self, view, point):
        self.click(view, point, settle=False)
        self.mouse(view, "DblClick", point)
        self.mouse(view, "Release", point, NONE)
        self.settle()

    def drag(self, view, *points, settle=True):
        self.mouse(view, "Press", points[0])
        for point in points[1:]:
            self.mouse(view, "Move", point)
        self.mouse(view, "Release", points[-1], NONE)
        if settle:
            self.settle()

    def hover(self, view, point):
        self.mouse(view, "Move", point, NONE)

    def wheel(self, view, point, notches):
        place = view.to_widget(np.asarray(point, dtype=float))
        turn = QWheelEvent(
            place,
            place,
            QPoint(),
            QPoint(0, 120 * notches),
            NONE,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(view.viewport(), turn)

    def click_cell(self, view, row, column=0, modifiers=PLAIN, double=False):
        index = view.model().index(row, column)
        view.scrollTo(index)
        for click in (QTest.mouseClick, QTest.mouseDClick)[: 1 + double]:
            click(view.viewport(), LEFT, modifiers, view.visualRect(index).center())
        self.settle()
