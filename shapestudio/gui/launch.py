"""Starting Qt, or saying plainly why it cannot start."""

import ctypes
import gc
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapestudio.errors import ShapeStudioError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_WITHOUT_WINDOW = (
    "These commands need no window: import, info, trace, suggest, evaluate, train, predict, "
    "export and report. See shapestudio --help."
)
_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libxkbcommon0 libfontconfig1 fonts-dejavu-core "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def _missing_library(error: Exception) -> ShapeStudioError:
    named = re.search(r"lib[\w.+-]*\.so[\d.]*", str(error))
    return ShapeStudioError(
        f"Qt needs the system library {named[0] if named else error}. On Debian or Ubuntu, run:\n"
        f"  sudo apt-get install {_PACKAGES}\n{_WITHOUT_WINDOW.replace(' and report', '')}"
    )


def _application() -> "QApplication":
    try:
        from PySide6.QtCore import QLibraryInfo, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise _missing_library(error) from None
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if (
        sys.platform == "linux"
        and platform in ("", "xcb")
        and not os.environ.get("WAYLAND_DISPLAY")
    ):
        if not os.environ.get("DISPLAY"):
            raise ShapeStudioError(f"There is no display to open the window on.\n{_WITHOUT_WINDOW}")
        try:
            plugins = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(f"{plugins}/platforms/libqxcb.so")
        except OSError as error:
            raise _missing_library(error) from None

    def leave_quietly(kind: QtMsgType, context: Any, message: str) -> None:
        """Qt aborts when this returns from a fatal message."""
        if kind == QtMsgType.QtFatalMsg:
            display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
            where = f"the platform {platform}" if platform else f"the display {display}"
            print(
                f"Error: The window cannot be opened on {where}.\n{_WITHOUT_WINDOW}",
                file=sys.stderr,
                flush=True,
            )
            os._exit(2)

    earlier = qInstallMessageHandler(leave_quietly)
    app = QApplication(["ShapeStudio"])
    qInstallMessageHandler(earlier)
    app.setApplicationName("ShapeStudio")
    app.setDesktopFileName("shapestudio")
    return app


def start_offscreen() -> None:
    """Start Qt for drawing figures, with no display."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _application()


def prepare(app: "QApplication") -> None:
    """Settings of the whole process that keep the window quick and safe beside its workers."""
    from PySide6.QtCore import QTimer

    # A worker that runs Python code hands over to the window within a fifth of a millisecond.
    sys.setswitchinterval(0.0002)
    # Qt objects must be freed on the window's thread, so the collector runs there and only there.
    gc.disable()

    def collect() -> None:
        young, middle, old = gc.get_count()
        if young > 2000:
            gc.collect(2 if old > 20 else 1 if middle > 2 else 0)

    timer = QTimer(app, interval=100)
    timer.timeout.connect(collect)
    timer.start()


def launch(paths: Sequence[Path]) -> int:
    app = _application()
    from shapestudio.gui.faults import report_faults
    from shapestudio.gui.theme import set_style
    from shapestudio.gui.window import Window

    prepare(app)
    set_style()
    window = Window()
    report_faults(window)
    window.show()
    window.begin(paths)
    return app.exec()
