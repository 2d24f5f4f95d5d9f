"""Beside the photo: the list of landmarks, and where the current one lies on another specimen."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from shapestudio.gui.digitizing.canvas import DOUBTFUL, edged_dots
from shapestudio.gui.digitizing.proposals import Proposals
from shapestudio.gui.digitizing.tool import Desk
from shapestudio.gui.painting import paint_marks
from shapestudio.gui.theme import COLOURS
from shapestudio.gui.widgets import button, column, holding, label, row
from shapestudio.study.values import Specimen


class Guide(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__(minimumHeight=104, maximumHeight=150, minimumWidth=104)
        self.setToolTip("This landmark on a finished specimen")
        self._desk = desk
        self.index: int | None = None
        desk.session.thumbnails.arrived.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        session, own, index, area = (
            self._desk.session,
            self._desk.specimen,
            self.index,
            QRectF(self.rect()),
        )
        others = (
            s
            for s in session.study.specimens[:500]
            if s.photo and own and s.id not in (own.id, own.repeat_of)
        )
        model = next((s for s in others if len(s.landmarks) and s.placed.all()), None)
        with QPainter(self) as painter:
            painter.fillRect(area, QColor(COLOURS["hover"]))
            if model is None:
                return
            part = session.thumbnails.paint(painter, area, model, with_points=True)
            if index is not None and index < len(model.landmarks) and not part.isEmpty():
                scale = np.ones(2) * min(area.width() / part.width(), area.height() / part.height())
                shift = np.array(area.center().toTuple()) - scale * part.center().toTuple()
                ring = edged_dots(model.landmarks[[index]], DOUBTFUL, 13, hollow=True)
                paint_marks(painter, ring, scale, shift, COLOURS)


class LandmarkPanel(QWidget):
    chosen = Signal(int)

    def __init__(self, desk: Desk, commands: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self.guide, self.list = desk.session, Guide(desk), QTreeWidget(columnCount=2)
        self.list.setAccessibleName("Landmarks")
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setColumnWidth(0, 128)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentItemChanged.connect(self._choose)
        self.list.itemClicked.connect(self._choose)
        self.list.itemClicked.connect(lambda: desk.setFocus())
        self.note, self.trust = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self._accept = button("Accept (A)", commands["digitize.accept"].trigger, primary=True)
        self._doubt = button("Doubtful (D)", commands["digitize.visit_doubtful"].trigger)
        self._again = button("Suggest again (R)", commands["digitize.suggest_again"].trigger)
        self._start = holding(
            column(
                label(
                    "Click the landmarks on the photo, in an order that you can repeat. "
                    "The next photo then gets them suggested.",
                    wrap=True,
                ),
                label("Or work with outlines:", wrap=True),
                button("Trace all outlines (Ctrl+T)", commands["batches.trace_all"].trigger),
                spacing=10,
            )
        )
        head = row(
            label("Landmarks", "heading"),
            None,
            button("Scheme…", commands["editing.edit_scheme"].trigger),
        )
        self.setLayout(
            column(
                head,
                self._start,
                (self.list, 1),
                self.note,
                row(self._accept, self._doubt, self._again),
                self.trust,
            )
        )

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.chosen.emit(self.list.indexOfTopLevelItem(item))

    def follow(self, specimen: Specimen, focus: int | None, proposals: Proposals) -> None:
        landmarks, suggested = self._session.study.scheme.landmarks, proposals.suggested
        proposed, origins = np.isfinite(proposals.points[:, 0]), specimen.origins
        with QSignalBlocker(self.list):
            if self.list.topLevelItemCount() != len(landmarks):
                self.list.clear()
                self.list.addTopLevelItems([QTreeWidgetItem() for _ in landmarks])
            for index, landmark in enumerate(landmarks):
                item, state = self.list.topLevelItem(index), origins[index].replace("none", "")
                assert item
                if suggested and proposed[index]:
                    state = f"{min(suggested.confidence[index], 0.99):.0%} sure"
                number = str(index + 1)
                item.setText(0, number if landmark.name == number else f"{number}  {landmark.name}")
                item.setText(1, state)
                item.setForeground(1, QColor(COLOURS["muted"]))
            self.list.setCurrentIndex(self.list.model().index(-1 if focus is None else focus, 0))
        self.note.setText(
            landmarks[focus].note if focus is not None and focus < len(landmarks) else ""
        )
        self._start.setVisible(not landmarks)
        self._accept.setVisible(suggested is not None)
        self._again.setVisible(suggested is None and "a" in specimen.marks)
        self._doubt.setVisible(bool(proposals.doubtful()))
        lost = suggested is not None and not suggested.found
        self.trust.setText(self._trust(lost, specimen.placed.sum() >= 3))
        for text in (self.note, self.trust):
            text.setVisible(bool(text.text()))
        self.guide.index = focus
        self.guide.update()

    def _trust(self, lost: bool, pointed_out: bool) -> str:
        if lost and pointed_out:
            return "This specimen is unlike the finished ones, so check every point."
        if lost:
            return "No such specimen was found here. Click two or three landmarks to point it out."
        if (error := self._session.suggesting.error) is None:
            return ""
        return (
            f"On those placed by hand, suggestions miss by {error:.2%} of the length "
            "(median, each left out)."
        )
