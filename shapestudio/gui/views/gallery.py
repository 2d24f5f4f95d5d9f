"""Specimens as a sheet of pictures."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from shapestudio.gui.session import Session
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.views.tables import Index, Role
from shapestudio.gui.widgets import tip
from shapestudio.study.values import Specimen


def _name(specimen: Specimen) -> str:
    return specimen.title.removesuffix(specimen.photo.suffix if specimen.photo else "")


class _Ids(QAbstractListModel):
    def __init__(self, gallery: "Gallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._gallery.ids)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        gallery = self._gallery
        for specimen in (
            gallery.session.study.each([gallery.ids[index.row()]])
            if role == Role.ToolTipRole
            else ()
        ):
            return tip(f"{specimen.title}: {gallery.remark(specimen)[0]}".strip(": "))
        return None


class _Picture(QStyledItemDelegate):
    def __init__(self, gallery: "Gallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(self._gallery.cell + 8, self._gallery.side + 38)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        gallery, area = self._gallery, QRectF(option.rect)
        for specimen in gallery.session.study.each([gallery.ids[index.row()]]):
            if gallery.currentIndex() == index:
                painter.fillRect(area, QColor(COLOURS["chosen"]))
            gallery.session.thumbnails.paint(
                painter, area.adjusted(4, 4, -4, -34), specimen, with_points=True
            )
            for line, (text, role) in enumerate(
                [(_name(specimen), "ink"), gallery.remark(specimen)]
            ):
                painter.setPen(QColor(COLOURS[role]))
                short = option.fontMetrics.elidedText(
                    text, Qt.TextElideMode.ElideMiddle, gallery.cell
                )
                painter.drawText(
                    area.adjusted(0, gallery.side + 6 + 15 * line, 0, 0),
                    Qt.AlignmentFlag.AlignHCenter,
                    short,
                )


class Gallery(QListView):
    """``remark`` gives the line under a specimen's name, and its colour's role."""

    def __init__(
        self, session: Session, side: int, remark: Callable[[Specimen], tuple[str, str]]
    ) -> None:
        super().__init__()
        self.session, self.side, self.remark = session, side, remark
        self.ids: Sequence[int] = []
        #: The width of a cell, which grows to fit the names.
        self.cell = side
        self._model = _Ids(self)
        self.setModel(self._model)
        self.setItemDelegate(_Picture(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setMinimumHeight(side + 42)
        self.activated.connect(lambda index: session.selection.open(self.ids[index.row()]))
        session.thumbnails.arrived.connect(self.viewport().update)

    def show_specimens(self, ids: Sequence[int]) -> None:
        self._model.beginResetModel()
        self.ids, some = ids, self.session.study.each(ids[:50])
        widths = (self.fontMetrics().horizontalAdvance(_name(specimen)) + 2 for specimen in some)
        self.cell = max(self.side, min(max(widths, default=0), 170))
        self._model.endResetModel()
