"""What the window shows with no study open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from shapestudio.gui.preferences import recent_studies
from shapestudio.gui.theme import icon
from shapestudio.gui.widgets import button, column, holding, label, row, tip
from shapestudio.places import data_folder, unnamed_folder


class StartPage(QWidget):
    def __init__(self, run: Callable[[str], object], open_path: Callable[[Path], object]) -> None:
        super().__init__()
        logo = label()
        logo.setPixmap(icon("shapestudio").pixmap(72, 72))
        self.folder = button(
            "Open a folder of photos…", lambda: run("opening.open_folder"), primary=True
        )
        self.files = button("Open a study or landmark file…", lambda: run("opening.open_files"))
        self.example = button("Try the example", lambda: run("opening.open_example"))
        for choice in (self.folder, self.files, self.example):
            choice.setMinimumHeight(38)
        self.recent = QListWidget()
        self.recent.setSpacing(2)
        self.recent.setMaximumHeight(210)
        self.recent.itemClicked.connect(
            lambda item: open_path(Path(item.data(Qt.ItemDataRole.UserRole)))
        )
        self.recent.itemActivated.connect(self.recent.itemClicked)
        self._recent_card = holding(
            column(label("Go on with", "heading"), self.recent, margin=10), card=True
        )
        title = column(
            label("ShapeStudio", "title"),
            "Landmarks and outlines, from photos to models.",
            spacing=0,
        )
        drop = "Or drop photos, a folder, or a TPS, CSV, NTS or other landmark file here."
        middle = column(
            None,
            row(logo, title, None, spacing=16),
            row(self.folder, self.files, self.example),
            drop,
            self._recent_card,
            None,
            spacing=18,
        )
        self.setLayout(row(None, middle, None))

    def showEvent(self, event: QShowEvent) -> None:
        unnamed = sorted(unnamed_folder().glob("*.shapes"), key=lambda path: -path.stat().st_mtime)
        self.recent.clear()
        for path in dict.fromkeys([*recent_studies(), *unnamed]):
            if path.is_file():
                where = "not yet named" if path.is_relative_to(data_folder()) else path.parent.name
                item = QListWidgetItem(icon("shapes"), f"{path.stem}  ·  {where}", self.recent)
                item.setData(Qt.ItemDataRole.UserRole, str(path))
                item.setToolTip(tip(str(path)))
        self._recent_card.setVisible(self.recent.count() > 0)
