"""The specimen list."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QLineEdit, QMenu, QTableView

from shapestudio.errors import counted
from shapestudio.gui.dialogs import ask_text
from shapestudio.gui.session import BULK, Session
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.specimen_rows import RowPainter, Rows, listed_ids
from shapestudio.gui.widgets import Choice, IconButton, column, columns_or, row, squeezable
from shapestudio.study.labels import rename_column
from shapestudio.study.values import Study

_MENU = (
    "labelling.label_selection",
    "editing.mirror",
    "editing.exclude",
    "editing.estimate",
    "editing.clear",
    "editing.add_on_photo",
    "editing.repeat",
    "editing.remove",
)


class _View(QTableView):
    """Draws the shared selection, and has none of its own, which would be slow at this size."""

    def __init__(self, rows: Rows, accept: QAction) -> None:
        super().__init__(showGrid=False)
        self._accept = accept
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.rows, self.selection, self._anchor = rows, rows.session.selection, 0
        self.setAccessibleName("Specimens")
        self.setModel(rows)
        self.setItemDelegate(RowPainter(rows))
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.EditKeyPressed)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(42)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setDefaultSectionSize(70)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)

    def _choose(self, at: int, modifiers: Qt.KeyboardModifier) -> None:
        id = self.rows.ids[at]
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.selection.select(
                self.rows.ids[min(at, self._anchor) : max(at, self._anchor) + 1], current=id
            )
            return
        self._anchor = at
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            self.selection.toggle(id)
        else:
            self.selection.select([id], current=id)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        index = self.indexAt(event.position().toPoint())
        if not index.isValid():
            return
        # A click on a label of the selection, or for its menu, leaves the selection as it is.
        keeps = index.column() or event.button() == Qt.MouseButton.RightButton
        if event.modifiers() or not (keeps and self.selection.holds(self.rows.ids[index.row()])):
            self._choose(index.row(), event.modifiers())

    def _activate(self, index: QModelIndex) -> None:
        if index.isValid():
            if index.column():
                self.edit(index)
            else:
                self.selection.open(self.rows.ids[index.row()])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._activate(self.indexAt(event.position().toPoint()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        self.selection.hover(self.rows.ids[index.row()] if index.isValid() else None)

    def leaveEvent(self, event: QEvent) -> None:
        self.selection.hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex()
        if (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and self.state() != self.State.EditingState
        ):
            if self._accept.isEnabled() and before.column() < 1:
                self._accept.trigger()
            else:
                self._activate(before)
            return
        super().keyPressEvent(event)
        if (now := self.currentIndex().row()) not in (before.row(), -1):
            self._choose(now, event.modifiers() & Qt.KeyboardModifier.ShiftModifier)


class SpecimenList(QFrame):
    def __init__(self, session: Session, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.session, self._commands, selection = session, commands, session.selection
        self.rows = Rows(session, self)
        self.view = _View(self.rows, commands["digitize.accept_and_go_on"])
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter by name, label or state")
        self.filter.textChanged.connect(self._list)
        self.filter.returnPressed.connect(self._enter_list)
        self.order = Choice("Order of the list", {}, self._list)
        self.classes = Choice(
            "The label column that holds the classes",
            {},
            lambda: session.configure("Choose Classes", classes=self.classes.value),
        )
        self.count, self._backwards = squeezable(role="muted"), False
        self._names_width = 0
        self._listing = Task(session.workers, needs=())
        add = IconButton("add", "Add a label column", commands["labelling.add_column"].trigger)
        foot = row((self.count, 1), "Classes", self.classes, add, spacing=4)
        self.setLayout(column(row((self.filter, 1), self.order), (self.view, 1), foot, margin=7))
        header = self.view.horizontalHeader()
        header.sectionClicked.connect(self._sort_by)
        for widget, menu in ((header, self._column_menu), (self.view, self._specimen_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(menu)
        session.changed.connect(self._changed)
        selection.changed.connect(self._redraw)
        selection.current_changed.connect(self._follow)
        self._hovered: int | None = None
        selection.hover_changed.connect(self._redraw_hovered)
        session.thumbnails.arrived.connect(self.view.viewport().update)
        self._changed(Study(), session.study)

    def _enter_list(self) -> None:
        self.view.setFocus()
        if self.rows.ids and self.session.selection.current not in self.rows.ids:
            self.session.selection.select(self.rows.ids[:1])

    def neighbours(self, id: int) -> list[int]:
        """The specimens after and before one, as they are listed."""
        ids = self.rows.ids
        at = ids.index(id) if id in ids else len(ids)
        return ids[at + 1 : at + 2] + ids[max(at - 1, 0) : at]

    def _changed(self, old: Study, new: Study) -> None:
        orders = {"": "Study order", "name": "Name", "state": "Doubtful first"}
        self.order.offer(orders | {f"label:{name}": name for name in new.columns})
        self.classes.offer(columns_or("none", new.columns), new.settings.classes)
        # An edit of a specimen does not move it, or the list would shift under the user.
        if old.rows is not new.rows or old.columns != new.columns:
            self._list()
        if (old.scheme, old.settings, old.classes) != (new.scheme, new.settings, new.classes):
            self._redraw()
        self._redraw_rows(lambda id: old.each([id]) != new.each([id]))

    def _sort_by(self, section: int) -> None:
        order = f"label:{self.rows.columns[section - 1]}" if section else "name"
        self._backwards = order == self.order.value and not self._backwards
        self.order.offer(self.order.options, order)
        self._list(backwards=self._backwards)

    def _list(self, *changed: Any, backwards: bool = False) -> None:
        study, words, order = self.session.study, self.filter.text(), self.order.value
        self._listing.cancel()
        if len(study.specimens) > BULK and (words or order):
            self._listing.start(lambda: listed_ids(study, words, order, backwards), self._show)
        else:
            self._show(listed_ids(study, words, order, backwards))

    def _show(self, ids: list[int]) -> None:
        first, fresh = not self.rows.ids, self.rows.columns != self.session.study.columns
        self.rows.show(ids)
        everyone, metrics = self.session.study.specimens, self.fontMetrics()
        some = everyone[:: len(everyone) // 200 + 1]
        if first:
            widest = max((metrics.horizontalAdvance(s.title) for s in some), default=0)
            self._names_width = min(max(widest + 54, 154), 280)
        if first or fresh:
            self.view.setColumnWidth(0, self._names_width)
        for section, name in enumerate(self.rows.columns if fresh else (), 1):
            texts = {name, *(specimen.labels.get(name, "") for specimen in some)}
            self.view.setColumnWidth(
                section, min(max(map(metrics.horizontalAdvance, texts)) + 24, 150)
            )
        self._follow()

    def _redraw(self) -> None:
        total, shown, chosen = (
            len(self.session.study.specimens),
            len(self.rows.ids),
            len(self.session.selection.ids),
        )
        text = counted(total, "specimen") if shown == total else f"{shown:,} of {total:,}"
        self.count.setText(f"{chosen:,} selected" if chosen > 1 else text)
        self.view.viewport().update()

    def _redraw_hovered(self) -> None:
        both, self._hovered = (
            (self._hovered, self.session.selection.hovered),
            self.session.selection.hovered,
        )
        self._redraw_rows(both.__contains__)

    def _redraw_rows(self, stale: Callable[[int], bool]) -> None:
        top = max(self.view.rowAt(0), 0)
        for at, id in enumerate(self.rows.ids[top : top + self.view.height() // 42 + 2], top):
            if stale(id):
                self.view.viewport().update(
                    0, self.view.rowViewportPosition(at), self.view.width(), 42
                )

    def _follow(self) -> None:
        if (current := self.session.selection.current) is not None and current in self.rows.ids:
            self.view.setCurrentIndex(
                self.rows.index(
                    self.rows.ids.index(current), max(self.view.currentIndex().column(), 0)
                )
            )
        self._redraw()

    def _specimen_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self._commands[id] for id in _MENU])
        if name := ("", *self.rows.columns)[max(self.view.currentIndex().column(), 0)]:
            self._add_column_actions(menu, name)
        menu.popup(self.view.viewport().mapToGlobal(place))

    def _column_menu(self, place: QPoint) -> None:
        menu, header = QMenu(self), self.view.horizontalHeader()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(
            [self._commands[f"labelling.{id}"] for id in ("add_column", "join_table", "cut_names")]
        )
        if (section := header.logicalIndexAt(place)) > 0:
            self._add_column_actions(menu, self.rows.columns[section - 1])
        menu.popup(header.mapToGlobal(place))

    def _add_column_actions(self, menu: QMenu, name: str) -> None:
        session = self.session

        def rename(new: str | None) -> None:
            text = "Remove Column" if new is None else "Rename Column"
            session.apply(
                text, lambda study: rename_column(study, name, new), len(session.study.specimens)
            )

        menu.addSeparator()
        menu.addAction(
            "Use This Column as the Classes",
            lambda: session.configure("Choose Classes", classes=name),
        )
        menu.addAction(
            "This Column Names the Individual",
            lambda: session.configure("Choose Individual", individual=name),
        )
        menu.addAction(
            "Rename Column…", lambda: ask_text(self, "Rename column", "Name", name, rename)
        )
        menu.addAction("Remove Column", lambda: rename(None))
