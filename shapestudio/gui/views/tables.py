"""A table of results. Rows that stand for specimens are linked to the selection."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QFrame, QTableView

from shapestudio.files.sheet_writing import write_table
from shapestudio.gui import dialogs
from shapestudio.gui.session import Session
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.widgets import IconButton, Part, column, row, squeezable, tip
from shapestudio.study.tables import Table, shown

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class _Rows(QAbstractTableModel):
    def __init__(self, session: Session, parent: QFrame) -> None:
        super().__init__(parent)
        self.session, self.table, self.order = session, Table("", [], []), list[int]()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.header)

    def id_at(self, index: Index) -> int | None:
        return (
            self.table.ids[self.order[index.row()]] if self.table.ids and index.isValid() else None
        )

    def _alignment(self, section: int) -> Any:
        return _RIGHT if self.order and not isinstance(self.table.rows[0][section], str) else _LEFT

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        return (
            self.table.header[section]
            if role == Role.DisplayRole
            else self._alignment(section)
            if role == Role.TextAlignmentRole
            else None
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = shown(self.table.rows[self.order[index.row()]][index.column()])
            indent = "  " * (index.column() > 0 and self._alignment(index.column()) == _LEFT)
            return indent + text if role == Role.DisplayRole else tip(text)
        if (
            role == Role.BackgroundRole
            and (id := self.id_at(index))
            and self.session.selection.holds(id)
        ):
            return QColor(COLOURS["chosen"])
        return self._alignment(index.column()) if role == Role.TextAlignmentRole else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        rows = self.table.rows
        self.order = list(range(len(rows)))
        if 0 <= column < len(self.table.header):
            self.order.sort(
                key=lambda n: rows[n][column], reverse=order == Qt.SortOrder.DescendingOrder
            )
        self.endResetModel()


class TableCard(QFrame):
    def __init__(
        self, session: Session, *controls: Part, sortable: bool = True, below: Part = None
    ) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.session, self.rows = session, _Rows(session, self)
        self.title, self.view = (
            squeezable(role="heading"),
            QTableView(showGrid=False, wordWrap=False),
        )
        view, header = self.view, self.view.horizontalHeader()
        view.setModel(self.rows)
        view.setTabKeyNavigation(False)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 7)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setHighlightSections(False)
        # An arrow's room on every header would push the last column out of view.
        header.sortIndicatorChanged.connect(
            lambda section: header.setSortIndicatorShown(section >= 0)
        )
        header.setResizeContentsPrecision(12)
        view.setSortingEnabled(sortable)
        header.setSortIndicatorShown(False)
        view.selectionModel().currentRowChanged.connect(self._choose)
        view.activated.connect(self._open)
        if sortable:
            QShortcut("Space", view, self._sort, context=Qt.ShortcutContext.WidgetShortcut)
        session.selection.changed.connect(self._selection_changed)
        head = row(
            (self.title, 1), *controls, IconButton("export", "Export as CSV or XLSX", self.export)
        )
        self.setLayout(column(head, view, *([below] if below else []), margin=7, spacing=3))

    @property
    def table(self) -> Table:
        return self.rows.table

    def show_table(self, table: Table) -> None:
        header, same = self.view.horizontalHeader(), list(table.header) == list(self.table.header)
        if not same:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.rows.table = table
        self.rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.title.setText(table.title)
        self.view.setAccessibleName(table.title)
        # Names come first. Later columns of a wide table hold numbers, which fit as they are.
        for section in range(min(len(table.header), 12)):
            self.view.resizeColumnToContents(section)
            header.resizeSection(section, min(header.sectionSize(section), 230) + 4)

    def _sort(self) -> None:
        """Sort by the current column, and if it is sorted by that already, the other way."""
        header, section = self.view.horizontalHeader(), max(self.view.currentIndex().column(), 0)
        rising, falling = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (section, rising)
        self.view.sortByColumn(section, falling if again else rising)
        self.view.setCurrentIndex(self.rows.index(0, section))

    def _selection_changed(self) -> None:
        if self.table.ids and self.isVisible():
            self.view.clearSelection()
            self.view.viewport().update()

    def _choose(self, index: Index) -> None:
        if (id := self.rows.id_at(index)) is not None:
            self.session.selection.select([id], current=id)

    def _open(self, index: Index) -> None:
        if (id := self.rows.id_at(index)) is not None:
            self.session.selection.open(id)

    def export(self) -> None:
        table = self.table
        if path := dialogs.ask_save(
            self, "Export table", table.title, {".csv": "CSV", ".xlsx": "Excel workbook"}
        ):
            self.session.write(path, lambda: write_table(table, path))
