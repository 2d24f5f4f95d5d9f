"""The Digitize workspace."""

from collections.abc import Callable, Mapping

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QStackedWidget,
    QWidget,
)

from shapestudio.gui.digitizing.canvas import WHITE, Loupe, ring_of, specimen_marks
from shapestudio.gui.digitizing.curves import CurveTool
from shapestudio.gui.digitizing.display import DisplayButton
from shapestudio.gui.digitizing.outlines import OutlineTool
from shapestudio.gui.digitizing.photos import Photo, Photos
from shapestudio.gui.digitizing.points import PointTool
from shapestudio.gui.digitizing.scales import ScaleTool
from shapestudio.gui.digitizing.tool import Desk, Tool
from shapestudio.gui.figures.marks import Dots, Lines, Mark
from shapestudio.gui.session import Session
from shapestudio.gui.views.specimen_rows import blind
from shapestudio.gui.widgets import (
    ActionButton,
    Notice,
    column,
    holding,
    is_free_enter,
    row,
    squeezable,
)
from shapestudio.shape.boxes import bounds
from shapestudio.study import edits
from shapestudio.study.linking import neighbours_on_photo
from shapestudio.study.values import Specimen


class Digitize(QWidget):
    """``neighbours`` gives the specimens before and after one in the list."""

    def __init__(
        self,
        session: Session,
        commands: Mapping[str, QAction],
        hint: Callable[[str], object],
        neighbours: Callable[[int], list[int]],
    ) -> None:
        super().__init__()
        self.session, self._commands, self._hint, self._neighbours = (
            session,
            commands,
            hint,
            neighbours,
        )
        self.photos, self.notice, self.trouble = Photos(session.workers, self), Notice(), Notice()
        self.desk = desk = Desk(session, self.notice)
        self.points, self.outlines = PointTool(desk, commands), OutlineTool(desk, commands)
        self.tools: dict[str, Tool] = {
            "points": self.points,
            "curves": CurveTool(desk),
            "outline": self.outlines,
            "scale": ScaleTool(desk),
        }
        self._panels, self.name = QStackedWidget(), squeezable(role="heading")
        for tool in self.tools.values():
            self._panels.addWidget(tool.panel)
        self._on_desk: tuple[object, ...] = ()
        self._sharing: list[int] = []
        desk.redraw = self.redraw
        study = session.study
        traced = any(specimen.outline is not None for specimen in study.specimens[:50])
        self._take_up("outline" if traced and not study.scheme.landmarks else "points")
        self.points.proposals.enabled = commands["digitize.switch_suggestions"].isChecked()
        self.display = DisplayButton(desk, commands["digitize.redraw"])
        tools = (ActionButton(commands[f"digitize.use:{name}"]) for name in self.tools)
        small = (
            ActionButton(commands[id], False)
            for id in ("editing.mirror", "digitize.fit", "editing.step:-1", "editing.step:1")
        )
        bar = row(*tools, "  ", (self.name, 1), self.display, *small, spacing=2)
        side = holding(
            column(row(Loupe(desk), self.points.panel.guide), (self._panels, 1), margin=8),
            card=True,
        )
        side.setFixedWidth(246)
        # Messages lie over the photo, so that it does not shift under the cursor when one appears.
        stage = QGridLayout()
        stage.addWidget(desk, 0, 0, 2, 1)
        stage.addLayout(column(self.trouble, self.notice, margin=6), 0, 0)
        stage.setRowStretch(1, 1)
        self.setLayout(column(bar, (row((stage, 1), side), 1)))
        for notice in (self.trouble, self.notice):
            notice.raise_()
        self.first = desk
        for signal in (session.changed, session.selection.current_changed, self.photos.arrived):
            signal.connect(self._follow)
        # Whoever comes here from a plot or a table wants to know what is odd about the specimen.
        session.selection.opened.connect(self._check, Qt.ConnectionType.QueuedConnection)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self.redraw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_free_enter(event):
            self._commands["digitize.accept_and_go_on"].trigger()
        else:
            event.ignore()

    def _check(self) -> None:
        self.points.check()

    def reload(self) -> None:
        """Read the photos from the disk again."""
        self.photos.known.clear()
        self._follow()

    def _follow(self) -> None:
        specimen, desk, study = self.desk.specimen, self.desk, self.session.study
        if not self.isVisible():
            return
        self._panels.setEnabled(specimen is not None)
        if specimen is None:
            desk.show_photo(None)
            desk.show_marks([])
            self.trouble.tell(
                "This study has no specimens.",
                False,
                {"Add photos…": self._commands["opening.add_folder"].trigger},
            )
            self._on_desk = ()
            return
        self.photos.want(
            [s.photo for s in (specimen, *study.each(self._neighbours(specimen.id))) if s.photo]
        )
        known = self.photos.known.get(specimen.photo) if specimen.photo else None
        photo = known if isinstance(known, Photo) and not specimen.floating else None
        now, before = (specimen.id, photo), self._on_desk
        self._on_desk = now
        if now != before:
            desk.show_photo(photo)
            self._frame(specimen, photo)
            mouse = desk.to_data(desk.mapFromGlobal(QCursor.pos()).toPointF())
            desk.look(mouse if desk.underMouse() else np.mean(desk.box.viewRange(), axis=1))
            shared = neighbours_on_photo(study, specimen) if photo else []
            self._sharing = [] if blind(specimen, study.scheme) else [s.id for s in shared]
        if now[:1] != before[:1]:
            self.notice.hide()
            desk.tool.begin()
        else:
            desk.tool.follow()
        self._say_trouble(specimen, known)
        self.redraw()

    def _frame(self, specimen: Specimen, photo: Photo | None) -> None:
        points = specimen.all_points
        if stamp := photo.stamp if photo else None if specimen.floating else specimen.stamp:
            self.desk.fit((-0.5, -0.5, stamp.width - 0.5, stamp.height - 0.5))
        else:
            self.desk.fit(bounds(points, 0.1) if len(points) > 1 else (0, 0, 1000, 750))

    def _say_trouble(self, specimen: Specimen, known: Photo | str | None) -> None:
        session, id, k = self.session, specimen.id, len(self.session.study.scheme.landmarks)
        find = {"Find photos…": self._commands["keeping.find_photos"].trigger}
        if isinstance(known, str):
            self.trouble.tell(known + " Its points are kept." * specimen.annotated, True, find)
        elif specimen.photo is None or (known and specimen.floating):
            self.trouble.tell("This specimen is not linked to a photo.", False, find)
        elif (
            known
            and specimen.stamp
            and specimen.annotated
            and (change := specimen.stamp.change_to(known.stamp))
        ):
            keep = {
                "The points are right": lambda: session.apply(
                    "Accept Photo", lambda s: edits.set_fields(s, [id], stamp=known.stamp)
                )
            }
            self.trouble.tell(
                f"This photo was {change} after it was digitized, so its points may be off.",
                True,
                keep | find,
            )
        elif len(specimen.landmarks) > k:
            drop = {
                "Drop the extra points": lambda: session.apply(
                    "Drop Points",
                    lambda s: edits.change(
                        s,
                        [id],
                        lambda now: now.but(landmarks=now.landmarks[:k], marks=now.marks[:k]),
                    ),
                )
            }
            self.trouble.tell(
                f"This record has {len(specimen.landmarks)} points and the scheme {k}, so it "
                "is left out of analyses.",
                True,
                drop,
            )
        else:
            self.trouble.hide()

    def redraw(self) -> None:
        desk, study = self.desk, self.session.study
        if not (specimen := desk.specimen) or not self._on_desk:
            return
        marks: list[Mark] = []
        for other in study.each(self._sharing):
            marks.append(Dots(other.landmarks, WHITE, 4, 0.6))
            marks += [] if other.outline is None else [Lines(ring_of(other.outline), WHITE, 1, 0.8)]
        marks += specimen_marks(
            desk.tool.shown(), study.scheme, self._commands["digitize.redraw"].isChecked()
        )
        desk.show_marks([*marks, *desk.tool.marks(), *desk.key_cursor()])
        flags = ", mirrored" * specimen.mirrored + ", excluded" * specimen.excluded
        self.name.setText("Repeat" if blind(specimen, study.scheme) else specimen.title + flags)
        if self.isVisible():
            self._hint(desk.tool.hint())

    def _take_up(self, name: str) -> None:
        self._commands[f"digitize.use:{name}"].setChecked(True)
        self.desk.tool = self.tools[name]
        self._panels.setCurrentWidget(self.desk.tool.panel)

    def use(self, name: str) -> None:
        self._take_up(name)
        self.desk.tool.begin()
        self.desk.setFocus()
        self.redraw()

    def _with(self, name: str) -> None:
        if self.desk.tool is not self.tools[name]:
            self.use(name)

    def step(self, by: str) -> None:
        self.desk.tool.step(int(by))

    def erase(self) -> None:
        self.desk.tool.erase()

    def skip(self) -> None:
        self._with("points")
        self.points.skip()

    def swap(self) -> None:
        self.points.swap()

    def accept(self) -> bool:
        self._with("points")
        self.desk.setFocus()
        return self.points.accept()

    def suggest_again(self) -> None:
        self._with("points")
        self.points.suggest_again()

    def accept_and_go_on(self) -> None:
        self.desk.setFocus()
        if self.desk.tool is self.points and self.points.proposals.awaited:
            self._hint("The suggestions are on their way. N goes on without them.")
        elif self.desk.tool is not self.points or self.accept():
            self._commands["editing.step:1"].trigger()

    def visit_doubtful(self) -> None:
        self._with("points")
        self.points.visit_doubtful()
        self.desk.setFocus()

    def switch_suggestions(self) -> None:
        self.points.proposals.enabled = self._commands["digitize.switch_suggestions"].isChecked()
        self._follow()

    def trace(self) -> None:
        self._with("outline")
        self.outlines.trace()

    def trace_objects(self) -> None:
        self._with("outline")
        self.outlines.trace_objects()

    def zoom(self, factor: str) -> None:
        self.desk.zoom(float(factor), self.desk.cursor_at)

    def fit(self) -> None:
        self.desk.fit()
