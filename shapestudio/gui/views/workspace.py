"""What the analysis workspaces share: following the study, and saying what they still need."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QTableView, QWidget

from shapestudio.errors import ShapeStudioError
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import PLOTS, Task
from shapestudio.gui.widgets import (
    Choice,
    Part,
    button,
    check,
    column,
    holding,
    is_free_enter,
    label,
    row,
    squeezable,
)
from shapestudio.study.morphospace import Morphospace
from shapestudio.study.samples import Sample, TooFew, wiring
from shapestudio.study.values import Study

_OFFERS = {
    "shapes": {
        "Digitize landmarks": "editing.next_unfinished",
        "Trace all outlines": "batches.trace_all",
    },
    "curves": {"Suggest the curves": "batches.suggest_all", "Scheme…": "editing.edit_scheme"},
    "classes": {
        "Label the selection…": "labelling.label_selection",
        "Join a label table…": "labelling.join_table",
        "Cut labels from file names…": "labelling.cut_names",
    },
}


class DataBar(QWidget):
    """The study's settings for what is analysed. Only those that apply are shown."""

    def __init__(self, session: Session, classifying: bool) -> None:
        super().__init__()
        self._session, self._classifying = session, classifying

        def setting(name: str, title: str, options: Mapping[str, str]) -> Choice:
            made = Choice(
                title, options, lambda: session.configure("Change Analysis", **{name: made.value})
            )
            return made

        self.use = setting(
            "use", "What to analyse", {"landmarks": "Landmarks", "outlines": "Outlines"}
        )
        self.slide = setting(
            "slide",
            "How semilandmarks slide",
            {
                "bending": "Slide by bending",
                "procrustes": "Slide by distance",
                "none": "No sliding",
            },
        )
        self.part = setting(
            "part",
            "The part of each shape",
            {"": "Whole shape", "symmetric": "Symmetric part", "asymmetric": "Asymmetric part"},
        )
        self.average = setting("average_by", "Average the specimens that share a label", {})
        self.size_corrected = check(
            "Correct for size",
            lambda: session.configure(
                "Change Analysis", size_corrected=self.size_corrected.isChecked()
            ),
        )
        self.setLayout(row(self.use, self.slide, self.part, self.average, self.size_corrected))

    def follow(self, study: Study, use: str) -> None:
        settings, scheme, shapes = study.settings, study.scheme, not self._classifying
        self.use.offer(self.use.options, use or settings.use)
        outlines = self.use.value == "outlines"
        self.slide.offer(self.slide.options, settings.slide or ("none" if outlines else "bending"))
        self.part.offer(self.part.options, settings.part)
        self.average.offer(
            {"": "Each specimen"} | {name: f"Mean of each {name}" for name in study.columns},
            settings.average_by,
        )
        self.size_corrected.setChecked(settings.size_corrected)
        self.slide.setVisible(shapes and bool(outlines or len(wiring(scheme)[0])))
        self.part.setVisible(shapes and not outlines and bool(scheme.pairs or settings.part))
        self.average.setVisible(shapes and bool(study.columns))


class Workspace(QWidget):
    """A subclass gives `refresh`, which is called when it is in view and the study has changed."""

    #: The control that gets the keyboard first.
    first: QWidget

    def __init__(
        self,
        session: Session,
        commands: Mapping[str, QAction],
        title: str,
        classifying: bool = False,
    ) -> None:
        super().__init__()
        self.session, self.commands, self.space_of = session, commands, session.space_of
        self.task = Task(session.workers, title, PLOTS)
        self.task.on_cancel = self._cancelled
        self.data = DataBar(session, classifying)
        self.summary = squeezable(role="muted")
        self.left_out = label(role="muted", wrap=True)
        self.left_out.hide()
        self.need, self._offers = label("Working…", wrap=True), QHBoxLayout()
        self.need.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages = QStackedWidget()
        self.pages.addWidget(
            holding(
                column(None, self.need, row(None, self._offers, None), None, margin=60, spacing=14),
                card=True,
            )
        )
        self._seen: Study | None = None
        session.changed.connect(self._follow)

    def lay_out(self, content: QWidget, *controls: Part, last: Sequence[Part] = ()) -> None:
        self.pages.addWidget(content)
        self.setLayout(
            column(
                row(self.data, *controls, (self.summary, 1), *last), self.left_out, (self.pages, 1)
            )
        )

    def refresh(self) -> None:
        raise NotImplementedError

    def _follow(self) -> None:
        if self.isVisible() and self._seen is not self.session.study:
            self._seen = self.session.study
            self.data.follow(self._seen, self._seen.settings.use)
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.task.busy:
            self.task.cancel()
            self._seen = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        selection, in_table = self.session.selection, isinstance(self.focusWidget(), QTableView)
        if is_free_enter(event) and selection.current is not None and not in_table:
            selection.opened.emit()
        else:
            event.ignore()

    def _cancelled(self) -> None:
        self.explain(ShapeStudioError("The analysis was cancelled."), again=True)

    def ready(self, sample: Sample) -> None:
        """Show the results, with what they are of."""
        self.pages.setCurrentIndex(1)
        self.data.follow(self.session.study, sample.use)
        self.summary.setText(
            f"{len(sample.specimens):,} shapes of {sample.shapes.shape[1]} points."
        )
        self.left_out.setText(" ".join(sample.notes))
        self.left_out.setVisible(bool(sample.notes))

    def explain(self, error: ShapeStudioError, again: bool = False) -> None:
        """Show why there are no results, with the buttons that get what is needed."""
        while item := self._offers.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        offers = (
            {text: self.commands[id].trigger for text, id in _OFFERS[error.needs].items()}
            if isinstance(error, TooFew)
            else {}
        )
        for number, (text, act) in enumerate(
            ({"Run it again": self.refresh} if again else offers).items()
        ):
            self._offers.addWidget(button(text, act, primary=number == 0))
        self.need.setText(str(error))
        self.summary.clear()
        self.left_out.hide()
        self.pages.setCurrentIndex(0)


def row_of(space: Morphospace, id: int | None) -> int:
    """The row of a specimen, or the first row if it has none."""
    return int((space.sample.ids == id).argmax())
