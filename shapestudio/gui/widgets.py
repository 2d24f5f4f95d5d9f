"""Small parts that the views are built from. Whatever text they get stays plain text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSlider,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from shapestudio.gui.preferences import preferences
from shapestudio.gui.theme import icon

#: A widget, a layout, the text of a label, or None for a stretch.
Part = QWidget | QLayout | str | None


def label(
    text: str = "", role: str = "", wrap: bool = False, kind: type[QLabel] = QLabel
) -> QLabel:
    made = kind(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


class _Elided(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        short = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, short)


def squeezable(role: str = "", wrap: bool = False) -> QLabel:
    """A label that wraps or is cut short, and does not hold its parent wide."""
    made = label(role=role, wrap=wrap, kind=QLabel if wrap else _Elided)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def is_free_enter(event: QKeyEvent) -> bool:
    """Whether a key is Enter, and was not meant for a field. Fields pass it on after using it."""
    typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox)
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not typing


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as HTML."""
    return f"<qt>{escape(text)}</qt>" if text else ""


def _filled(
    layout: QBoxLayout, parts: Iterable[Part | tuple[Part, int]], margin: int, spacing: int
) -> Any:
    layout.setContentsMargins(*[margin] * 4)
    layout.setSpacing(spacing)
    for item in parts:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(label(part, "muted") if isinstance(part, str) else part, stretch)
    return layout


def row(*parts: Part | tuple[Part, int], margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part | tuple[Part, int], margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def holding(layout: QLayout, card: bool = False) -> QFrame:
    made = QFrame()
    made.setProperty("card", card)
    made.setLayout(layout)
    return made


def split(name: str, *parts: tuple[QWidget, int], down: bool = False) -> QSplitter:
    """A splitter with these shares, which remembers how the user sets it."""
    made = QSplitter(
        Qt.Orientation.Vertical if down else Qt.Orientation.Horizontal,
        handleWidth=6,
        childrenCollapsible=False,
    )
    for index, (part, share) in enumerate(parts):
        made.addWidget(part)
        made.setStretchFactor(index, share)
    made.setSizes([1000 * share for _, share in parts])
    if state := preferences().value(f"layout/{name}"):
        made.restoreState(state)
    made.splitterMoved.connect(lambda: preferences().setValue(f"layout/{name}", made.saveState()))
    return made


def button(text: str, on_click: Callable[[], object], primary: bool = False) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: on_click())
    return made


class ActionButton(QToolButton):
    """Follows an action. `setDefaultAction` would make PySide drop the action with the button."""

    def __init__(self, action: QAction, text: bool = True) -> None:
        super().__init__()
        self.setIconSize(QSize(18, 18))
        self._action = action
        if text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setCheckable(action.isCheckable())
        self.clicked.connect(self._trigger)
        action.changed.connect(self._follow)
        self._follow()

    def _trigger(self) -> None:
        self._action.trigger()
        self._follow()

    def _follow(self) -> None:
        action = self._action
        self.setText(action.iconText())
        self.setIcon(action.icon())
        self.setToolTip(action.toolTip())
        self.setEnabled(action.isEnabled())
        self.setChecked(action.isChecked())


class IconButton(QToolButton):
    def __init__(self, name: str, text: str, on_click: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.setText(text)
        self.setToolTip(text)
        self.setIconSize(QSize(16, 16))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._name = name
        self.setProperty("small", True)
        self.setIcon(icon(name, "muted"))
        if on_click:
            self.clicked.connect(lambda: on_click())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.setIcon(icon(self._name, "muted"))
        super().changeEvent(event)


class Choice(QComboBox):
    """A list of values with their texts. ``on_choice`` is called only for the user's choices."""

    def __init__(
        self, name: str, options: Mapping[Any, str], on_choice: Callable[[], object] = lambda: None
    ) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setToolTip(name)
        self.setAccessibleName(name)
        self.setMaximumWidth(220)
        self.setMinimumWidth(58)
        self.options: dict[Any, str] = {}
        self.offer(options)
        self.currentIndexChanged.connect(lambda: on_choice())

    @property
    def value(self) -> Any:
        return [*self.options, None][self.currentIndex()]

    def offer(self, options: Mapping[Any, str], value: Any = None) -> None:
        """Show these options, at a value or else at the one that was chosen."""
        value = self.value if value is None else value
        with QSignalBlocker(self):
            if list(options.items()) != list(self.options.items()):
                self.options = dict(options)
                self.clear()
                self.addItems(list(options.values()))
            self.setCurrentIndex(list(options).index(value) if value in options else 0)


def columns_or(nothing: str, columns: Sequence[str]) -> dict[str, str]:
    return {"": nothing} | {name: name for name in columns}


def check(text: str, on_click: Callable[[], object], checked: bool = False) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(checked)
    made.clicked.connect(lambda: on_click())
    return made


def spin(name: str, least: int, most: int, value: int, on_change: Callable[[], object]) -> QSpinBox:
    made = QSpinBox(minimum=least, maximum=most, value=value)
    made.setAccessibleName(name)
    made.setKeyboardTracking(False)
    made.valueChanged.connect(lambda: on_change())
    return made


def slider(name: str, least: int, most: int, on_change: Callable[[], object]) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(least, most)
    made.setAccessibleName(name)
    made.valueChanged.connect(lambda: on_change())
    return made


class Notice(QFrame):
    """A strip with a message, and buttons for what to do about it. It never blocks the window."""

    def __init__(self) -> None:
        super().__init__()
        self.hide()
        self.setProperty("notice", True)
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: list[QPushButton] = []
        self._row = row((self.text, 1), IconButton("close", "Dismiss", self.hide), margin=6)
        self.setLayout(self._row)

    def _take(self, offer: Callable[[], object]) -> None:
        self.hide()
        offer()

    def tell(
        self,
        text: str,
        alert: bool = False,
        offers: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = [
            button(name, partial(self._take, act)) for name, act in (offers or {}).items()
        ]
        for new in self.buttons:
            self._row.insertWidget(self._row.count() - 1, new)
            new.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            new.show()
        self.text.setText(text)
        self.setProperty("alert", alert)
        self.style().unpolish(self)
        self.style().polish(self)
        self.show()
