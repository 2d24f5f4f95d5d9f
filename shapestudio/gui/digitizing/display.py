"""The menu for how the photo is shown."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton, QWidgetAction

from shapestudio.gui.digitizing.canvas import Canvas
from shapestudio.gui.widgets import check, column, holding, slider


class DisplayButton(QToolButton):
    def __init__(self, canvas: Canvas, labels: QAction) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setText("Display")
        self._canvas = canvas
        self.brightness = slider("Brightness", -50, 50, self._retone)
        self.contrast = slider("Contrast", -50, 50, self._retone)
        self.inverted = check("Invert", self._retone)
        menu = QMenu(self)
        holder = QWidgetAction(menu)
        parts = "Brightness", self.brightness, "Contrast", self.contrast, self.inverted
        holder.setDefaultWidget(holding(column(*parts, margin=10)))
        menu.addActions([holder, labels])
        menu.addAction("Reset", self._reset)
        self.setMenu(menu)

    def _retone(self) -> None:
        brightness, contrast = self.brightness.value() / 50, self.contrast.value() / 50
        self._canvas.set_tones(brightness, contrast, self.inverted.isChecked())

    def _reset(self) -> None:
        self.inverted.setChecked(False)
        self.brightness.setValue(0)
        self.contrast.setValue(0)
        self._retone()
