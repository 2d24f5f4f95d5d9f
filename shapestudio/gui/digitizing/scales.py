"""The tool that measures, and sets the scale from a ruler."""

import numpy as np
from PySide6.QtWidgets import QComboBox, QLineEdit

from shapestudio.gui.digitizing.canvas import EDGE, WHITE, edged_dots, edged_line
from shapestudio.gui.digitizing.tool import Desk, Tool
from shapestudio.gui.figures.marks import Mark, Words
from shapestudio.gui.widgets import Choice, button, column, holding, label, row
from shapestudio.shape.preshapes import Array
from shapestudio.study.edits import set_scale


class ScaleTool(Tool):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._ends: list[Array] = []
        self.length, self.unit = QLineEdit(placeholderText="Length"), QComboBox(editable=True)
        self.length.setAccessibleName("The real length of the line")
        self.length.returnPressed.connect(self._apply)
        self.unit.addItems(["mm", "cm", "µm", "m", "in"])
        self.scope = Choice(
            "Apply to",
            {"one": "This specimen", "selection": "The selection", "all": "All specimens"},
        )
        self.apply_button, self.state = (
            button("Set the scale", self._apply, primary=True),
            label(role="muted", wrap=True),
        )
        self.panel = holding(
            column(
                label("Scale and measure", "heading"),
                self.state,
                row((self.length, 1), self.unit),
                self.scope,
                self.apply_button,
                None,
            )
        )

    def begin(self) -> None:
        self._ends = []

    def press(self, point: Array) -> bool:
        """A drag makes the line, and so do two clicks. Either end can be dragged afterwards."""
        if (
            len(self._ends) == 2
            and (held := self.desk.near(np.array(self._ends), point)) is not None
        ):
            self._ends = [self._ends[1 - held]]
        self._ends = [*self._ends, point] if len(self._ends) == 1 else [point]
        return True

    def drag(self, point: Array) -> None:
        self._ends = [self._ends[0], point]

    def release(self, point: Array, dragged: bool) -> None:
        if len(self._ends) == 2 and self.specimen.scale is None:
            self.length.setFocus()
            self.length.selectAll()

    @property
    def _pixels(self) -> float:
        return float(np.linalg.norm(self._ends[1] - self._ends[0])) if len(self._ends) == 2 else 0.0

    def _apply(self) -> None:
        session, unit = self.session, self.unit.currentText()
        try:
            scale = float(self.length.text().replace(",", ".")) / self._pixels
        except (ValueError, ZeroDivisionError):
            self.desk.notice.tell(
                "Drag along the ruler, then type the length of that line as a number.", alert=True
            )
            return
        ids = {
            "one": [self.specimen.id],
            "selection": session.selection.targets,
            "all": list(session.study.rows),
        }[self.scope.value]
        session.apply("Set Scale", lambda study: set_scale(study, ids, scale, unit), len(ids))
        self.desk.notice.hide()
        self.desk.setFocus()

    def marks(self) -> list[Mark]:
        scale, unit, ends = (
            self.specimen.scale,
            self.specimen.unit or "units",
            np.array(self._ends).reshape(-1, 2),
        )
        self.state.setText(
            f"{1 / scale:.5g} pixels are 1 {unit}." if scale else "This specimen has no scale."
        )
        self.apply_button.setEnabled(self._pixels > 0)
        if not self._pixels:
            return edged_dots(ends, WHITE, 5)
        text = f"{self._pixels * scale:.4g} {unit}" if scale else f"{self._pixels:.1f} px"
        return [
            *edged_line(ends, WHITE),
            *edged_dots(ends, WHITE, 5),
            Words(ends.mean(axis=0), text, WHITE, (0, -1.6), EDGE),
        ]

    def hint(self) -> str:
        return (
            "Drag a line to measure it. To set the scale, drag along a ruler, type the length "
            "and press Enter."
        )
