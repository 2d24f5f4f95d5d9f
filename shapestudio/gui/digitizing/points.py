"""The tool that places landmarks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QAction

from shapestudio.gui.dialogs import Form
from shapestudio.gui.digitizing.canvas import WHITE, edged_dots
from shapestudio.gui.digitizing.landmark_panel import LandmarkPanel
from shapestudio.gui.digitizing.proposals import Proposals
from shapestudio.gui.digitizing.tool import Desk, Tool
from shapestudio.gui.figures.marks import Mark
from shapestudio.gui.tasks import Task
from shapestudio.gui.widgets import Choice
from shapestudio.shape.preshapes import Array
from shapestudio.study import edits
from shapestudio.study.schemes import add_landmark
from shapestudio.study.values import Specimen, Study

if TYPE_CHECKING:
    from shapestudio.study.checks import Slip


class PointTool(Tool):
    def __init__(self, desk: Desk, commands: Mapping[str, QAction]) -> None:
        super().__init__(desk)
        self.proposals, self._commands = Proposals(desk), commands
        #: The landmark that the next click places, and the one that keys act on.
        self.armed: int | None = None
        self.active: int | None = None
        self._chosen = False
        self._held: int | None = None
        self._held_at: Array | None = None
        self._checking = Task(self.session.workers)
        self.panel: LandmarkPanel = LandmarkPanel(desk, commands)
        self.panel.chosen.connect(self.arm)
        self.session.suggesting.measured.connect(lambda: desk.redraw())
        #: The specimen as it was when it was last remarked on.
        self._remarked: Specimen | None = None
        self.session.changed.connect(self._withdraw_remark)

    @property
    def focus(self) -> int | None:
        return self.active if self.armed is None else self.armed

    def _defining(self) -> bool:
        """Whether clicks still add landmarks: no other specimen has any, and none is named."""
        study = self.session.study
        return not study.scheme.named and not any(
            len(s.landmarks) and s.placed.any() for s in study.specimens if s.id != self.specimen.id
        )

    def _next_open(self, after: int) -> int | None:
        letters = self.specimen.letters[: len(self.session.study.scheme.landmarks)]
        return next(
            (at for at in (letters.find("-", after + 1), letters.find("-")) if at >= 0), None
        )

    def begin(self) -> None:
        self.active, self._chosen, self._seen = None, False, self.specimen
        self.armed = self._next_open(-1)
        self.follow()

    def follow(self) -> None:
        specimen, k = self.specimen, len(self.specimen.landmarks)
        if specimen is not self._seen:
            # After an undo, the next click places the point that was taken back.
            cleared = [
                i
                for i, (a, b) in enumerate(zip(self._seen.letters, specimen.letters, strict=False))
                if b == "-" != a
            ]
            still_open = (
                self.armed is not None
                and self.armed < k
                and (self._chosen or specimen.letters[self.armed] == "-")
            )
            self.armed = (
                cleared[0]
                if cleared
                else self.armed
                if still_open
                else self._next_open(self.armed or -1)
            )
        self._seen, self.active = specimen, self.active if (self.active or 0) < k else None
        self.proposals.follow()

    def arm(self, index: int) -> None:
        self.armed = self.active = index
        self._chosen = True
        self.desk.redraw()

    def step(self, by: int) -> None:
        if k := len(self.session.study.scheme.landmarks):
            self.arm(
                (self.armed + by) % k
                if self.armed is not None
                else (self.active or 0)
                if by < 0 and self.active is not None
                else -(by < 0) % k
            )

    def _grabbable(self) -> Array:
        points, proposed = self.specimen.landmarks, self.proposals.points
        return np.where(np.isnan(points), proposed, points) if len(proposed) else points

    def press(self, point: Array) -> bool:
        self._held = self.desk.near(self._grabbable(), point)
        return self._held is not None

    def drag(self, point: Array) -> None:
        self._held_at = point

    def shown(self) -> Specimen:
        if self._held is None or self._held_at is None:
            return self.specimen
        return edits.with_points(self.specimen, {self._held: self._held_at})

    def release(self, point: Array, dragged: bool) -> None:
        held, self._held, self._held_at = self._held, None, None
        id, k = self.specimen.id, len(self.session.study.scheme.landmarks)
        if dragged and held is not None:
            self._place("Move Landmark", held, point)
        elif self.armed is not None:
            self._place("Place Landmark", self.armed, point)
        elif held is not None:
            self.active = held
        elif self._defining():
            self.active, size = k, len(self.session.study.specimens)
            self.desk.edit(
                "Add Landmark",
                lambda study: edits.place(
                    grown := add_landmark(study), id, len(grown.scheme.landmarks) - 1, point
                ),
                size=size,
            )

    def _place(
        self, text: str, index: int, point: Array | None, mark: str = "p", merge: object = None
    ) -> None:
        id, self.active = self.specimen.id, index
        self._chosen = self._chosen and index != self.armed
        if index == self.armed:
            self.armed = self._next_open(index)
        self.desk.edit(
            text, lambda study: edits.place(study, id, index, point, mark), merge, self.check
        )

    def skip(self) -> None:
        if (index := self.focus) is not None:
            self._place("Skip Landmark", index, None, "s")

    def erase(self) -> None:
        if self.active is not None:
            self._place("Clear Landmark", self.active, None)

    def suggest_again(self) -> None:
        """Take back the accepted points, so that they follow those that are placed from now on."""
        id = self.specimen.id
        if "a" in self.specimen.marks:
            self.desk.edit("Suggest Again", lambda study: edits.clear(study, [id], "a"))
            self.desk.notice.tell(
                "If the new suggestions are off too, drag two or three that lie far apart to "
                "their places. The others follow."
            )
            self.desk.setFocus()

    def nudge(self, step: Array) -> None:
        if (index := self.active) is not None and np.isfinite(
            point := self._grabbable()[index] + step
        ).all():
            self._place("Nudge Landmark", index, point, merge=(self.specimen.id, index))
            self.desk.look(point)

    def swap(self) -> None:
        names, id = dict(enumerate(self.session.study.scheme.names)), self.specimen.id
        if len(names) > 1:
            first, second = Choice("Swap", names), Choice("With", names)
            second.offer(names, max(self.active or 0, 1))
            first.offer(names, second.value - 1)
            Form(
                self.desk,
                "Swap two landmarks",
                lambda: self.desk.edit(
                    "Swap Landmarks",
                    lambda s: edits.swap(s, id, first.value, second.value),
                    then=self.check,
                ),
                fields={"Swap": first, "With": second},
            )

    def visit(self, index: int) -> None:
        """Zoom in on a landmark, ready to place it."""
        points = self._grabbable()
        reach = 0.14 * np.nanmax(np.linalg.norm(points - np.nanmean(points, axis=0), axis=1)) * 2
        self.desk.look_at((*(points[index] - reach), *(points[index] + reach)))
        self.desk.look(points[index])
        self.arm(index)

    def visit_doubtful(self) -> None:
        if doubtful := self.proposals.doubtful():
            after = doubtful.index(self.armed) + 1 if self._chosen and self.armed in doubtful else 0
            self.visit(doubtful[after % len(doubtful)])

    def accept(self) -> bool:
        """Accept the suggestions, unless they are likely wrong. Gives whether to go on."""
        if (suggested := self.proposals.suggested) and not suggested.found:
            self._remarked = self.specimen
            self.desk.notice.tell(
                "These suggestions are likely wrong. Drag some to their places, or go on with N.",
                True,
                {"Accept anyway": lambda: self.proposals.accept(self.check)},
            )
            return False
        self.proposals.accept(self.check)
        return True

    def _withdraw_remark(self) -> None:
        if self._remarked and self.session.study.each([self._remarked.id]) != [self._remarked]:
            self._remarked = None
            self._checking.cancel()
            self.desk.notice.hide()

    def check(self) -> None:
        """Point out a likely slip, once the specimen is finished."""
        study, specimen = self.session.study, self.desk.specimen
        self.desk.notice.hide()
        if specimen and "-" not in specimen.letters:
            self._remarked = specimen
            self._check(study, specimen)

    def _check(self, study: Study, specimen: Specimen) -> None:
        def work() -> object:
            from shapestudio.study.checks import find_slip

            return find_slip(study, specimen.id)

        def show(slip: "Slip | None") -> None:
            def remedy() -> None:
                assert slip
                self.desk.setFocus()
                if slip.fix:
                    self.session.apply(slip.remedy.split()[0], slip.fix, then=self.check)
                else:
                    self.session.selection.open(specimen.id)
                    self.visit(slip.landmarks[0])

            if slip:
                whose = (
                    "" if self.session.selection.current == specimen.id else f"{specimen.title}: "
                )
                again = (
                    {"Suggest again": self.suggest_again}
                    if "a" in specimen.marks and not whose
                    else {}
                )
                self.desk.notice.tell(whose + slip.message, True, {slip.remedy: remedy, **again})

        self._checking.start(work, show)

    def marks(self) -> list[Mark]:
        if self._held_at is None:
            self.panel.follow(self.specimen, self.focus, self.proposals)
        marks = (
            self.proposals.marks(self._commands["digitize.redraw"].isChecked())
            if self._held_at is None
            else []
        )
        points = self._grabbable()
        if self.active is not None and self._held_at is None and self.active < len(points):
            marks += edged_dots(points[[self.active]], WHITE, 16, hollow=True)
        return marks

    def hint(self) -> str:
        names = self.session.study.scheme.names
        if self.proposals.suggested and not self._chosen:
            visit = " D visits the doubtful ones." * bool(self.proposals.doubtful())
            return (
                f"A accepts the suggestions, and Enter also goes on. Drag one to correct it.{visit}"
            )
        if self.armed is not None:
            return f"Click landmark {names[self.armed]}. S skips it, B goes back."
        if self._defining():
            return "Click each landmark in turn: this first specimen defines them. Then press N."
        return (
            "Done. N goes to the next photo. Drag a point to move it, or nudge it with the arrows."
        )
