"""Questions to the user."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.preferences import preferences
from shapestudio.gui.widgets import Part, column, label


class Form(QDialog):
    """A dialog that calls ``on_accept``, and stays open with the message if that is refused."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        on_accept: Callable[[], object] | None,
        *parts: Part | tuple[Part, int],
        fields: Mapping[str, QWidget] | None = None,
        verb: str = "OK",
        size: QSize | None = None,
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(420)
        self._on_accept = on_accept
        self.problem, form = label(role="heading", wrap=True), QFormLayout()
        self.problem.hide()
        for name, field in (fields or {}).items():
            form.addRow(label(name), field)
        self.buttons = QDialogButtonBox()
        self.ok = self.buttons.addButton(
            verb if on_accept else "Close", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.ok.setDefault(True)
        if on_accept:
            self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        shown = (label(part, wrap=True) if isinstance(part, str) else part for part in parts)
        self.setLayout(column(*shown, form, self.problem, self.buttons, margin=14, spacing=10))
        next(iter((fields or {}).values()), self.ok).setFocus()
        if size:
            self.resize(size.boundedTo(parent.window().size() * 0.92))
        self.open()

    def complain(self, error: Exception) -> None:
        self.problem.setText(str(error))
        self.problem.show()

    def accept(self) -> None:
        try:
            if self._on_accept:
                self._on_accept()
        except ShapeStudioError as error:
            self.complain(error)
        else:
            super().accept()


def ask_text(
    parent: QWidget, title: str, name: str, text: str, then: Callable[[str], object]
) -> None:
    field = QLineEdit(text)
    field.selectAll()
    Form(parent, title, lambda: then(field.text()), fields={name: field})


def _last_folder() -> Path:
    return Path(str(preferences().value("folder", str(Path.home()))))


def _remembered(name: str) -> Path:
    preferences().setValue("folder", str(Path(name).parent))
    return Path(name)


def ask_files(parent: QWidget, title: str, kinds: str = "All files (*)") -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(_last_folder()), kinds)
    return [_remembered(name) for name in names]


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_last_folder()))
    return _remembered(name) if name else None


def ask_save(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """Ask where to write. ``kinds`` gives the title of each extension."""
    filters = {f"{text} (*{suffix})": suffix for suffix, text in kinds.items()}
    stem = "".join(c if c.isalnum() or c in " -_" else " " for c in name).strip()
    start = str(_last_folder() / (stem + next(iter(kinds))))
    while True:
        chosen, kind = QFileDialog.getSaveFileName(parent, title, start, ";;".join(filters))
        if not chosen:
            return None
        if Path(chosen).suffix.lower() in kinds:
            return _remembered(chosen)
        start = chosen + filters.get(kind, next(iter(kinds)))
        # Under the name with its extension, a file may be there that nobody was asked about.
        if not Path(start).exists():
            return _remembered(start)
