"""A figure on a card, with its title, caption and export."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame

from shapestudio.gui import dialogs
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.session import Session
from shapestudio.gui.views.figure_files import KINDS, figure_writer
from shapestudio.gui.views.linked_view import LinkedView
from shapestudio.gui.widgets import IconButton, Part, column, row, squeezable, tip


class Plot(QFrame):
    """``controls`` stand beside the title, and ``below`` under the figure."""

    def __init__(
        self, session: Session, *controls: Part, below: Part = None, view: LinkedView | None = None
    ) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.session, self.view = session, view or LinkedView(session)
        self.title, self.caption = (
            squeezable(role="heading"),
            squeezable(role="muted", wrap=True),
        )
        self.export_button = IconButton("export", "Export as PNG, SVG, PDF or CSV", self.export)
        head = row((self.title, 1), *controls, self.export_button, spacing=4)
        self.setLayout(
            column(
                head, (self.view, 1), self.caption, *([below] if below else []), margin=7, spacing=3
            )
        )

    @property
    def figure(self) -> Figure:
        return self.view.figure

    def show_figure(self, figure: Figure) -> None:
        self.title.setText(figure.title)
        self.title.setToolTip(tip(figure.title))
        self.view.setAccessibleName(figure.title)
        self.caption.setText(figure.caption)
        self.caption.setVisible(bool(figure.caption))
        self.view.show_figure(figure)

    def export(self) -> None:
        if path := dialogs.ask_save(self, "Export figure", self.figure.title, KINDS):
            self.save(path)

    def save(self, path: Path) -> None:
        shape = min(max(self.view.height() / self.view.width(), 0.4), 1.0)
        size = QSize(640, round(640 * shape) + 24)
        self.session.write(path, figure_writer(self.figure, size, path))
