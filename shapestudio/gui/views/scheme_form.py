"""The dialog that edits the landmark scheme."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from shapestudio.errors import ShapeStudioError
from shapestudio.files.encoding import load_scheme, save_scheme
from shapestudio.gui import dialogs
from shapestudio.gui.session import Session
from shapestudio.gui.widgets import IconButton, button, label, row
from shapestudio.study import schemes
from shapestudio.study.values import Curve, Landmark, Scheme

_GROUPS = {
    "links": ("Wireframe", 2, "1-2 2-3 3-1"),
    "pairs": ("Left–right pairs", 2, "2-8 3-7"),
    "sliders": ("Sliding landmarks", 3, "4-5-6, where 5 slides between 4 and 6"),
}


class _Rows(QTableWidget):
    """Editable rows that remember which row of the study's scheme each one was."""

    def __init__(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        super().__init__(0, len(header))
        self.setTabKeyNavigation(False)
        self.setHorizontalHeaderLabels(list(header))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(24)
        self.origins: list[int | None] = list(range(len(rows)))
        self.fill(rows)

    def fill(self, rows: Sequence[Sequence[object]]) -> None:
        self.setRowCount(len(rows))
        for at, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                self.setItem(at, column, QTableWidgetItem(str(cell)))

    def texts(self) -> list[list[str]]:
        items = [
            [self.item(at, column) for column in range(self.columnCount())]
            for at in range(self.rowCount())
        ]
        return [[item.text().strip() if item else "" for item in line] for line in items]


def _index(text: str) -> int:
    if not text.isdecimal():
        raise ShapeStudioError(f"“{text}” is not a number.")
    return int(text) - 1


def _curve_rows(scheme: Scheme) -> list[list[object]]:
    return [
        [c.name, c.points, *("" if end is None else end + 1 for end in (c.start, c.end))]
        for c in scheme.curves
    ]


class SchemeForm(dialogs.Form):
    def __init__(self, parent: QWidget, session: Session) -> None:
        self._session, scheme = session, session.study.scheme
        self.landmarks = _Rows(
            ["Name", "Note"], [(each.name, each.note) for each in scheme.landmarks]
        )
        self.curves = _Rows(["Name", "Semilandmarks", "From landmark", "To landmark"], [])
        self.curves.origins = list(range(len(scheme.curves)))
        self.fields = {
            name: QLineEdit(placeholderText=f"such as {example}")
            for name, (_, _, example) in _GROUPS.items()
        }
        self._show(scheme)
        self.landmarks.setAccessibleName("Landmarks")
        self.curves.setAccessibleName("Curves")
        self.up, self.down = (
            IconButton(name, f"Move {name}", partial(self._rearrange, "move", by))
            for name, by in (("up", -1), ("down", 1))
        )
        self.add, self.remove = (
            button("Add", lambda: self._rearrange("add")),
            button("Remove", lambda: self._rearrange("remove")),
        )
        super().__init__(
            parent,
            "Landmark scheme",
            self._apply,
            row(label("Landmarks", "heading"), None, self.add, self.remove, self.up, self.down),
            (self.landmarks, 3),
            row(
                label("Curves", "heading"),
                None,
                button("Add", self._add_curve),
                button("Remove", self._remove_curve),
            ),
            (self.curves, 1),
            fields={title: self.fields[name] for name, (title, _, _) in _GROUPS.items()},
            size=QSize(620, 640),
        )
        for text, act in (("Load…", self._load), ("Save to a file…", self._save)):
            self.buttons.addButton(
                button(text, partial(self._guarded, act)), self.buttons.ButtonRole.ResetRole
            )
        self.landmarks.setFocus(Qt.FocusReason.OtherFocusReason)

    def _guarded(self, act: Callable[[], None]) -> None:
        try:
            act()
        except ShapeStudioError as error:
            self.complain(error)

    def _show(self, scheme: Scheme) -> None:
        self.landmarks.fill([(each.name, each.note) for each in scheme.landmarks])
        self.curves.fill(_curve_rows(scheme))
        for name, field in self.fields.items():
            field.setText(
                " ".join(
                    "-".join(str(index + 1) for index in group) for group in getattr(scheme, name)
                )
            )

    def _scheme(self) -> Scheme:
        groups: dict[str, Any] = {}
        for name, (title, size, example) in _GROUPS.items():
            words = re.sub(r"\s*[-–]\s*", "-", self.fields[name].text()).replace(",", " ").split()
            groups[name] = tuple(tuple(map(_index, word.split("-"))) for word in words)
            if any(len(group) != size for group in groups[name]):
                raise ShapeStudioError(f"{title}: write landmark numbers as in {example}.")
        curves = tuple(
            Curve(name, _index(points) + 1, *(_index(end) if end else None for end in ends))
            for name, points, *ends in self.curves.texts()
        )
        landmarks = tuple(
            Landmark(name or str(n), note)
            for n, (name, note) in enumerate(self.landmarks.texts(), 1)
        )
        return Scheme(landmarks, curves=curves, **groups)

    def _rearrange(self, how: str, by: int = 0) -> None:
        self._guarded(lambda: self._reorder(how, by))

    def _reorder(self, how: str, by: int) -> None:
        scheme, at = self._scheme(), self.landmarks.currentRow()
        order: list[int | None] = list(range(len(scheme.landmarks)))
        if how == "add":
            at = len(order)
            order.append(None)
        elif at >= 0:
            moved, at = order.pop(at), max(at + by, 0)
            order[at:at] = [moved] if how == "move" else []
        # Landmarks that have only a number are numbered afresh.
        kept = [Landmark("0") if old is None else scheme.landmarks[old] for old in order]
        landmarks = [
            replace(each, name=str(n)) if each.name.isdecimal() else each
            for n, each in enumerate(kept, 1)
        ]
        self.landmarks.origins = [
            None if old is None else self.landmarks.origins[old] for old in order
        ]
        self._show(schemes.reordered(scheme, landmarks, order))
        self.landmarks.setCurrentCell(min(at, len(order) - 1), 0)
        self.landmarks.setFocus()

    def _add_curve(self) -> None:
        self.curves.origins.append(None)
        self.curves.fill([*self.curves.texts(), [f"curve {len(self.curves.origins)}", 10, "", ""]])

    def _remove_curve(self) -> None:
        if (at := self.curves.currentRow()) >= 0:
            del self.curves.origins[at]
            self.curves.removeRow(at)

    def _apply(self) -> None:
        self.ok.setFocus()
        scheme, origins, curves, session = (
            self._scheme(),
            self.landmarks.origins,
            self.curves.origins,
            self._session,
        )
        schemes.check_scheme(scheme)
        if scheme != session.study.scheme or origins != list(range(len(origins))):
            session.apply(
                "Change Scheme",
                lambda study: schemes.set_scheme(study, scheme, origins, curves),
                len(session.study.specimens),
            )

    def _load(self) -> None:
        for path in dialogs.ask_files(self, "Load a scheme", "Schemes (*.json)")[:1]:
            scheme, session = load_scheme(path), self._session
            session.apply(
                "Load Scheme",
                partial(schemes.adopt_scheme, scheme=scheme),
                len(session.study.specimens),
            )
            self.reject()

    def _save(self) -> None:
        schemes.check_scheme(scheme := self._scheme())
        if path := dialogs.ask_save(
            self, "Save the scheme", "scheme", {".json": "Landmark scheme"}
        ):
            save_scheme(scheme, path)
