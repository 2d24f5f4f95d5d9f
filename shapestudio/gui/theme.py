"""Light and dark colours, the style sheet and the icons."""

from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from shapestudio.assets import ICONS, RESOURCES
from shapestudio.gui.preferences import preferences

LIGHT = {
    "window": "#f1f3f5",
    "panel": "#ffffff",
    "line": "#d8dce1",
    "hover": "#e6eaee",
    "chosen": "#d8e8f8",
    "warning": "#fdecc8",
    "ink": "#1d232a",
    "muted": "#5d6773",
    "faint": "#b9c0c8",
    "accent": "#1467ad",
    "alert": "#c8401e",
}
DARK = {
    "window": "#181b1f",
    "panel": "#23272d",
    "line": "#383e46",
    "hover": "#30363e",
    "chosen": "#25425e",
    "warning": "#54411a",
    "ink": "#e8ebee",
    "muted": "#a0a9b4",
    "faint": "#59626d",
    "accent": "#6cb4f0",
    "alert": "#ff8a66",
}
#: The colours in use, by role.
COLOURS = dict(LIGHT)

_ROLES = {
    "window": ("Window",),
    "panel": ("Base", "Button", "ToolTipBase"),
    "hover": ("AlternateBase",),
    "chosen": ("Highlight",),
    "ink": ("WindowText", "Text", "ButtonText", "HighlightedText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Accent", "Link"),
}


def apply_theme(window: QWidget) -> None:
    """Use the theme that the user chose, or else the system's."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    choice = preferences().value("theme", "system")
    system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    COLOURS.update(DARK if choice == "dark" or (choice == "system" and system_dark) else LIGHT)
    palette = QPalette(QColor(COLOURS["panel"]), QColor(COLOURS["window"]))
    for name, roles in _ROLES.items():
        for role in (QPalette.ColorRole[role] for role in roles):
            palette.setColor(role, QColor(COLOURS[name]))
            if name == "ink":
                palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(COLOURS["faint"]))
    app.setPalette(palette)
    # Changing the whole application's style sheet takes six times as long as the window's.
    window.setStyleSheet(Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(COLOURS))


def set_style() -> None:
    """The widget style and the font, which all themes share."""
    QApplication.setStyle("Fusion")
    if (font := QApplication.font()).family() == "DejaVu Sans":
        font.setPointSizeF(min(font.pointSizeF(), 9))
        QApplication.setFont(font)


def icon(name: str, role: str = "ink") -> QIcon:
    return _icon(name, COLOURS[role])


@cache
def _icon(name: str, colour: str) -> QIcon:
    drawing = (ICONS / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    renderer, made = QSvgRenderer(QByteArray(drawing)), QIcon()
    for side in (18, 36, 128):
        pixmap = QPixmap(side, side)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        made.addPixmap(pixmap)
    return made
