"""What happens on an exception that nothing expected."""

import sys
import traceback
from contextlib import suppress
from datetime import datetime
from types import TracebackType

from platformdirs import user_log_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from shapestudio import __version__
from shapestudio.gui.dialogs import Form
from shapestudio.gui.widgets import label


def report_faults(window: QWidget) -> None:
    """From now on, log such exceptions, say where, and carry on."""
    log = user_log_path("ShapeStudio", appauthor=False) / "faults.log"

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
            return
        details = "".join(traceback.format_exception(error))
        with suppress(OSError):
            log.parent.mkdir(parents=True, exist_ok=True)
            earlier = log.read_bytes()[-500_000:] if log.exists() else b""
            log.write_bytes(
                earlier + f"\n{datetime.now()} {__version__}\n{details}".encode(errors="replace")
            )
        if not any(form.isVisible() for form in window.findChildren(Form, "fault")):
            text = (
                "Something went wrong, and the last step was not done. Your study is intact.\n\n"
                f"{kind.__name__}: {error}\n\nThe details are in {log}"
            )
            message = label(text, wrap=True)
            message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            Form(window, "ShapeStudio", None, message).setObjectName("fault")

    sys.excepthook = report
