"""Giving specimens their labels."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QLineEdit

from shapestudio.errors import ShapeStudioError, counted
from shapestudio.files.sheets import read_labels
from shapestudio.gui import dialogs
from shapestudio.gui.tasks import Task
from shapestudio.gui.widgets import label
from shapestudio.study import labels
from shapestudio.study.edits import Edit

if TYPE_CHECKING:
    from shapestudio.gui.window import Window

TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def _apply_to_all(window: "Window", text: str, edit: Edit) -> None:
    session = window.session

    def tell() -> None:
        if notes := session.study.notes:
            window.notice.tell(
                " ".join(notes),
                alert=any(note.startswith(("No ", "The pattern")) for note in notes),
            )

    session.apply(
        text, lambda study: edit(study.but(notes=())), len(session.study.specimens), then=tell
    )


def add_column(window: "Window") -> None:
    session = window.session
    dialogs.ask_text(
        window,
        "Add a label column",
        "Name",
        "",
        lambda name: session.apply("Add Column", lambda s: labels.add_column(s, name)),
    )


def label_selection(window: "Window") -> None:
    session, ids = window.session, window.session.selection.targets
    name, value = QComboBox(editable=True), QLineEdit()
    name.addItems(list(session.study.columns) or ["class"])
    name.setCurrentText(session.study.settings.classes or name.currentText())

    def apply() -> None:
        column, text = name.currentText().strip() or "class", value.text()
        session.apply("Label", lambda study: labels.set_label(study, ids, column, text), len(ids))

    dialogs.Form(
        window,
        f"Label {counted(len(ids), 'specimen')}",
        apply,
        fields={"Label": value, "Column": name},
    )


def join_table(window: "Window", path: Path | None = None) -> None:
    kinds = f"Tables ({' '.join(f'*{suffix}' for suffix in TABLES)})"
    for chosen in [path] if path else dialogs.ask_files(window, "A table of labels", kinds)[:1]:
        Task(window.workers, "Reading", ()).start(
            partial(read_labels, chosen),
            lambda table: _apply_to_all(
                window, "Join Labels", lambda study: labels.join_labels(study, *table)
            ),
        )


def cut_names(window: "Window") -> None:
    pattern, result = (
        QLineEdit(placeholderText="{species}_{site}_*"),
        label(role="muted", wrap=True),
    )
    names = [s.photo.name if s.photo else s.name for s in window.session.study.specimens[:3]]

    def show() -> None:
        try:
            found = [labels.labels_in_name(pattern.text(), name) for name in names]
        except ShapeStudioError:
            found = [None] * len(names)
        cut = (
            ", ".join(f"{column} = {value}" for column, value in (each or {}).items()) or "…"
            for each in found
        )
        result.setText(
            "\n".join(f"{name}  →  {parts}" for name, parts in zip(names, cut, strict=True))
        )

    def apply() -> None:
        labels.labels_in_name(text := pattern.text(), "")
        _apply_to_all(window, "Cut Labels", lambda study: labels.cut_labels(study, text))

    pattern.textChanged.connect(show)
    show()
    text = "Write a file name with each label's column in braces, and * for a part to ignore."
    dialogs.Form(
        window, "Cut labels from file names", apply, text, result, fields={"Pattern": pattern}
    )
