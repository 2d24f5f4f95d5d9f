"""The rows of the specimen list: which are shown, what they say, and how they are drawn."""

from collections.abc import Callable
from typing import Any

from natsort import natsort_keygen, ns
from PySide6.QtCore import QAbstractTableModel, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyle, QStyledItemDelegate, QWidget

from shapestudio.gui.figures.marks import class_colour
from shapestudio.gui.session import Session
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.views.tables import Index, Role
from shapestudio.gui.widgets import tip
from shapestudio.study import edits, labels
from shapestudio.study.suggestions import unfinished
from shapestudio.study.values import Scheme, Specimen, Study


def blind(specimen: Specimen, scheme: Scheme) -> bool:
    """Whether a specimen is a repeat whose name and labels are still to be hidden."""
    return specimen.repeat_of is not None and unfinished(specimen, scheme)


def state_of(specimen: Specimen, scheme: Scheme) -> tuple[str, str]:
    """A specimen's state in a few words, and the role of their colour."""
    k, there, tracing = len(scheme.landmarks), int(specimen.placed.sum()), specimen.tracing
    if specimen.excluded:
        return "excluded", "muted"
    if len(specimen.landmarks) > k:
        return "too many points", "alert"
    if (suggested := specimen.suggested) and unfinished(specimen, scheme):
        return (
            (f"suggested {suggested.overall:.0%}", "accent")
            if suggested.found
            else ("none found", "alert")
        )
    complete = "curves to draw" if unfinished(specimen, scheme) else "done"
    parts = [complete if there == k else f"{there} of {k}"] if there else []
    if specimen.outline is not None:
        parts.append("doubtful outline" if tracing and tracing.cause else "traced")
    parts += ["mirrored"] * specimen.mirrored + ["repeat"] * (specimen.repeat_of is not None)
    troubled = 0 < there < k or bool(tracing and tracing.cause)
    return ", ".join(parts) or "to do", "alert" if troubled else "muted" if parts else "accent"


def _urgency(specimen: Specimen) -> float:
    """Low for what most needs a look."""
    if specimen.suggested:
        return specimen.suggested.overall
    return (
        1 - specimen.tracing.doubt
        if specimen.tracing and specimen.tracing.cause
        else 2 + specimen.annotated
    )


def listed_ids(study: Study, words: str, order: str, backwards: bool) -> list[int]:
    """The specimens that match a filter. ``order`` is "", "name", "state" or "label:column"."""
    specimens = list(study.specimens)
    for word in words.casefold().split():
        specimens = [
            s
            for s in specimens
            if word in " ".join([s.title, *s.labels.values()]).casefold()
            or word in state_of(s, study.scheme)[0]
        ]
    natural = natsort_keygen(alg=ns.IGNORECASE | ns.REAL if order != "name" else ns.IGNORECASE)
    keys: dict[str, Callable[[Specimen], Any]] = {
        "name": lambda s: natural(s.title),
        "state": _urgency,
    }
    if order:
        specimens.sort(
            key=keys.get(order, lambda s: natural(s.labels.get(order[6:], ""))), reverse=backwards
        )
    return [specimen.id for specimen in specimens]


class Rows(QAbstractTableModel):
    """The first column is the specimen, and the others are its labels."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.ids: list[int] = []
        self.columns: tuple[str, ...] = ()

    def show(self, ids: list[int]) -> None:
        self.beginResetModel()
        self.ids, self.columns = ids, self.session.study.columns
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.ids)

    def columnCount(self, parent: Index | None = None) -> int:
        return 1 + len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsEditable

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        return (
            ("Specimen", *self.columns)[section]
            if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def specimen(self, index: Index) -> Specimen | None:
        return next(iter(self.session.study.each([self.ids[index.row()]])), None)

    def text(self, specimen: Specimen, column: int) -> str:
        if blind(specimen, self.session.study.scheme):
            return "" if column else "Repeat"
        return specimen.labels.get(self.columns[column - 1], "") if column else specimen.title

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.EditRole, Role.ToolTipRole) or not (
            specimen := self.specimen(index)
        ):
            return None
        text = self.text(specimen, index.column())
        if role == Role.EditRole and text == specimen.title:
            return specimen.name
        return tip(text) if role == Role.ToolTipRole else text

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """A label that is typed on a selected row goes to the whole selection."""
        id, session = self.ids[index.row()], self.session
        if index.column():
            name = self.columns[index.column() - 1]
            ids = session.selection.targets if session.selection.holds(id) else [id]
            session.apply(
                "Label", lambda study: labels.set_label(study, ids, name, value), len(ids)
            )
        elif value.strip():
            session.apply("Rename", lambda study: edits.set_fields(study, [id], name=value.strip()))
        return True


class RowPainter(QStyledItemDelegate):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        if index.column():
            name = self._rows.columns[index.column() - 1]
            values = {
                specimen.labels.get(name, "") for specimen in self._rows.session.study.specimens
            }
            editor.setCompleter(QCompleter(sorted(values - {""})[:500], editor))
        return editor

    def setModelData(self, editor: Any, model: Any, index: Index) -> None:
        if editor.isModified() or editor.text() != model.data(index, Role.EditRole):
            model.setData(index, editor.text())

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        if not (specimen := self._rows.specimen(index)):
            return
        session, area, column = self._rows.session, QRectF(option.rect), index.column()
        selection, study = session.selection, session.study
        if selection.holds(specimen.id) or specimen.id == selection.hovered:
            painter.fillRect(
                area, QColor(COLOURS["chosen" if selection.holds(specimen.id) else "hover"])
            )
        if option.state & QStyle.StateFlag.State_HasFocus and column:
            painter.setPen(QColor(COLOURS["accent"]))
            painter.drawRect(area.adjusted(0, 0, -1, -1))
        text = self._rows.text(specimen, column)

        def write(words: str, role: str, place: QRectF) -> None:
            painter.setPen(QColor(COLOURS[role]))
            short = option.fontMetrics.elidedText(
                words, Qt.TextElideMode.ElideMiddle, int(place.width())
            )
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, short)

        if column:
            dotted = (
                self._rows.columns[column - 1] == study.settings.classes and text in study.classes
            )
            if dotted:
                painter.fillRect(
                    QRectF(area.left() + 4, area.center().y() - 4, 8, 8),
                    QColor(class_colour(study.classes.index(text))),
                )
            write(text, "ink", area.adjusted(16 if dotted else 6, 0, 0, 0))
            return
        if specimen.id == selection.current:
            painter.fillRect(
                QRectF(area.left(), area.top(), 3, area.height()), QColor(COLOURS["accent"])
            )
        session.thumbnails.paint(painter, QRectF(area.left() + 5, area.top() + 2, 38, 38), specimen)
        write(text, "faint" if specimen.excluded else "ink", area.adjusted(48, 4, 0, -20))
        problem = session.thumbnails.problems.get(specimen.photo) if specimen.photo else None
        state = (
            ("photo missing" if problem.endswith("missing.") else "photo unreadable", "alert")
            if problem
            else state_of(specimen, study.scheme)
        )
        write(*state, area.adjusted(48, 20, 0, -4))
