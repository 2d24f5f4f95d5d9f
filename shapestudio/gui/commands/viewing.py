"""What the window shows."""

from html import escape
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QTextBrowser

from shapestudio import __version__
from shapestudio.gui.actions import GESTURES, MENUS
from shapestudio.gui.dialogs import Form
from shapestudio.gui.preferences import preferences

if TYPE_CHECKING:
    from shapestudio.gui.window import Window


def show(window: "Window", name: str) -> None:
    assert window.bench
    if not window.notice.property("alert"):
        window.notice.hide()
    window.bench.show_workspace(name)


def find(window: "Window") -> None:
    assert window.bench
    window.bench.specimens.filter.setFocus()
    window.bench.specimens.filter.selectAll()


def theme(window: "Window", name: str) -> None:
    preferences().setValue("theme", name)
    window.restyle()


def close_study(window: "Window") -> None:
    window.when_safe(lambda: window.show_study(None))


def leave(window: "Window") -> None:
    window.close()


def shortcuts(window: "Window") -> None:
    keyed = {
        title.replace("&", ""): {a.text.rstrip("…"): a.keys for a in actions if a and a.keys}
        for title, actions in MENUS.items()
    }
    tables = [
        f"<h4>{title}</h4><table>"
        + "".join(
            f"<tr><td width=220>{escape(text)}</td><td width=175><b>{escape(keys)}</b></td></tr>"
            for text, keys in rows.items()
        )
        + "</table>"
        for title, rows in (GESTURES | keyed).items()
    ]
    sheet = QTextBrowser()
    sheet.setHtml(
        "<table "
        f"cellpadding=8><tr><td>{''.join(tables[:6])}</td><td>{''.join(tables[6:])}</td></tr></table>"
    )
    Form(window, "Keys and gestures", None, (sheet, 1), size=QSize(900, 860))


def about(window: "Window") -> None:
    text = (
        f"ShapeStudio {__version__}\n\nLandmarks and outlines, from photos to models. Its "
        "classifiers "
        "follow Hamsici and Martinez, and its densities Lee, Paige, Patrangenaru and Ruymgaart."
    )
    Form(window, "About ShapeStudio", None, text)
