"""The Classify workspace."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtGui import QAction, QHideEvent

from shapestudio.apart import apart
from shapestudio.errors import ShapeStudioError, counted
from shapestudio.files.models import SUFFIX, save_model
from shapestudio.files.sheet_writing import write_table
from shapestudio.gui import dialogs
from shapestudio.gui.figures import classification as figures
from shapestudio.gui.figures.marks import Figure
from shapestudio.gui.session import Session
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.comparison import Comparison, digest
from shapestudio.gui.views.gallery import Gallery
from shapestudio.gui.views.plots import Plot
from shapestudio.gui.views.workspace import Workspace
from shapestudio.gui.widgets import (
    Choice,
    button,
    check,
    column,
    columns_or,
    holding,
    split,
    squeezable,
)
from shapestudio.shape.preshapes import Array
from shapestudio.stats.methods import METHODS
from shapestudio.stats.validation import Validation
from shapestudio.study import models
from shapestudio.study.labels import set_labels
from shapestudio.study.lessons import Lesson, lesson_of
from shapestudio.study.models import Model
from shapestudio.study.predictions import (
    UNLIKE,
    Prediction,
    predict_specimens,
    predict_study,
    predict_with_neighbours,
    prediction_table,
)
from shapestudio.study.slices import SLICES, decision_map
from shapestudio.study.values import Specimen

_MAPS = {**SLICES, "variates": "Canonical variates", "spectra": "Class spectra"}


@dataclass(frozen=True, eq=False)
class _Trained:
    lesson: Lesson
    method: str
    model: Model
    #: For the unlabelled specimens that can be classified.
    guesses: list[Prediction]


class Classify(Workspace):
    def __init__(self, session: Session, commands: Mapping[str, QAction]) -> None:
        super().__init__(session, commands, "Training", classifying=True)
        self.trained: _Trained | None = None
        self._key = b""
        self._mapping, self._scoring = Task(session.workers, "Mapping"), Task(session.workers)
        self.comparison = Comparison(session, self)
        self.comparison.method_chosen.connect(self._train)
        self.comparison.validated.connect(self._show_current)
        self.comparison.cell_chosen.connect(self._show_cell)
        self.individual = Choice(
            "Specimens that share this label are held out together",
            {},
            lambda: session.configure("Choose Individual", individual=self.individual.value),
        )
        self.map_kind = Choice("What the plot shows", _MAPS, self._show_map)
        self.map, self.scores = Plot(session, self.map_kind), Plot(session)
        self.gallery, self.gallery_title = (
            Gallery(session, 72, self._remark),
            squeezable(role="heading"),
        )
        self.accept_button = button("", self._accept)
        self.accept_button.hide()
        self.with_suggester = check("Suggester", lambda: None)
        self.with_suggester.setToolTip(
            "Export landmark suggestion with the model, so that it classifies raw photos"
        )
        self.export_button = button("Export model…", self._export_model, primary=True)
        self.predictions_button = button("Predictions…", self._export_predictions)
        pictures = holding(
            column(self.gallery_title, (self.gallery, 1), margin=7, spacing=3), card=True
        )
        side = holding(column((self.scores, 1), (pictures, 1), self.accept_button))
        top = split("classify-top", (self.comparison.table, 3), (self.comparison.confusion, 2))
        bottom = split("classify-bottom", (self.map, 3), (side, 2))
        self.lay_out(
            split("classify", (top, 1), (bottom, 1), down=True),
            "Hold out by",
            self.individual,
            self.comparison.fold_choice,
            last=[self.with_suggester, self.predictions_button, self.export_button],
        )
        self.first = self.comparison.table.view
        session.selection.current_changed.connect(self._show_current)

    def refresh(self) -> None:
        study = self.session.study
        self.individual.offer(
            columns_or("specimen", [c for c in study.columns if c != study.settings.classes]),
            study.settings.individual,
        )

        def work() -> tuple[Lesson, bytes]:
            lesson = lesson_of(study)
            return lesson, digest(lesson)

        self._offer_exports(False)
        self.task.start(work, self._take_lesson, self._no_lesson)

    def _no_lesson(self, error: ShapeStudioError) -> None:
        self.comparison.task.cancel()
        self.trained = None
        self.explain(error)

    def hideEvent(self, event: QHideEvent) -> None:
        for task in (self.comparison.task, self._mapping):
            if task.busy:
                task.cancel()
                self._seen = None
        super().hideEvent(event)

    def _take_lesson(self, result: tuple[Lesson, bytes]) -> None:
        lesson, key = result
        self.comparison.set_lesson(lesson, keep_results=key == self._key)
        self.trained, self._key = self.trained if key == self._key else None, key
        photos = any(specimen.stamp for specimen in lesson.sample.specimens)
        self.with_suggester.setVisible(lesson.sample.use == "landmarks" and photos)
        self.ready(lesson.sample)
        self._train()

    def _train(self) -> None:
        lesson, method, earlier = self.comparison.lesson, self.comparison.method, self.trained
        assert lesson

        def work() -> _Trained:
            model = (
                earlier.model
                if earlier and earlier.method == method
                else models.fit(lesson, method)
            )
            has = (
                (lambda s: s.outline is not None)
                if model.use == "outlines"
                else (lambda s: s.placed.any())
            )
            bare = [
                s
                for s in lesson.study.specimens
                if lesson.column not in s.labels and not s.excluded and has(s)
            ]
            return _Trained(
                lesson, method, model, [p for p in predict_specimens(model, bare) if p.label]
            )

        def failed(error: ShapeStudioError) -> None:
            self.trained = None
            self.map.show_figure(Figure(METHODS[method], caption=str(error)))
            self.scores.show_figure(Figure(""))
            self.comparison.run()

        # The chosen method is trained first, so that its map does not wait for the comparison.
        self._mapping.cancel()
        self._offer_exports(False)
        self.task.start(work, self._take_model, failed, self.comparison.run)

    def _offer_exports(self, able: bool) -> None:
        for offer in (self.export_button, self.predictions_button, self.accept_button):
            offer.setEnabled(able)

    def _take_model(self, trained: _Trained) -> None:
        self.trained = trained
        self._offer_exports(True)
        sure = sum(not guess.note for guess in trained.guesses)
        self.accept_button.setText(f"Accept {counted(sure, 'prediction')} as labels")
        self.accept_button.setVisible(sure > 0)
        self.comparison.describe(trained.model.card["settings"])
        self._show_map()
        self._show_current()

    def _show_map(self) -> None:
        if not (trained := self.trained):
            return
        lesson, model, kind = trained.lesson, trained.model, self.map_kind.value

        def work() -> Figure:
            if kind in SLICES:
                return figures.decision_figure(
                    lesson, model.classes_, decision_map(lesson, model, kind)
                )
            return (figures.variates_figure if kind == "variates" else figures.spectra_figure)(
                lesson
            )

        self._mapping.start(
            work,
            self.map.show_figure,
            lambda error: self.map.show_figure(Figure(_MAPS[kind], caption=str(error))),
        )

    def _remark(self, specimen: Specimen) -> tuple[str, str]:
        return specimen.labels.get(self.session.study.settings.classes, ""), "muted"

    def _show_current(self) -> None:
        trained, current = (
            self.trained,
            self.session.study.each([self.session.selection.current or 0]),
        )
        if not (trained and current and self.isVisible()):
            return
        specimen = current[0]

        def show(result: tuple[Prediction, list[int]]) -> None:
            found, nearest = result
            caption = "⚠ Unlike every class." if found.note == UNLIKE else found.note
            self.scores.show_figure(
                figures.scores_figure(
                    specimen.title,
                    trained.lesson,
                    trained.model.classes_,
                    found.probabilities,
                    caption or self._record_of(specimen, trained),
                )
            )
            self.scores.show()
            self.gallery_title.setText("Its nearest training specimens")
            self.gallery.show_specimens(nearest)

        self._scoring.start(
            lambda: predict_with_neighbours(trained.model, trained.lesson, specimen), show
        )

    def _record_of(self, specimen: Specimen, trained: _Trained) -> str:
        """The model has seen a labelled specimen, so its held-out prediction says more."""
        result, lesson = self.comparison.results.get(trained.method), trained.lesson
        if not (own := specimen.labels.get(lesson.column)):
            return "Not labelled."
        if isinstance(result, Validation) and specimen.id in lesson.sample.ids:
            (taken,) = result.predicted[lesson.sample.ids == specimen.id]
            return f"Trained on as {own}. Held out, it was taken for {taken}."
        return f"Labelled {own}."

    def _show_cell(self, ids: Array, title: str) -> None:
        """The cell's specimens take the room of the scores, until another specimen is chosen."""
        self.session.selection.select(ids)
        self._scoring.cancel()
        self.scores.hide()
        self.gallery_title.setText(title)
        self.gallery.show_specimens(ids.tolist())

    def _accept(self) -> None:
        """A specimen that is unlike every class gets no label."""
        if trained := self.trained:
            values = {g.id: {trained.lesson.column: g.label} for g in trained.guesses if not g.note}
            self.session.apply(
                "Accept Predictions", lambda study: set_labels(study, values), len(values)
            )

    def _export_model(self) -> None:
        kinds = {SUFFIX: "ShapeStudio model", ".onnx": "ONNX"}
        if (trained := self.trained) and (
            path := dialogs.ask_save(self, "Export model", self.session.path.stem, kinds)
        ):
            known, folds = self.comparison.results.get(trained.method), self.comparison.folds
            suggests = self.with_suggester.isChecked() and self.with_suggester.isVisible()

            def work() -> None:
                result = (
                    known
                    if isinstance(known, Validation)
                    else models.validate(trained.lesson, trained.method, folds)
                )
                model = models.validated(trained.model, trained.lesson, result, folds)
                model = models.with_suggester(model, trained.lesson.study) if suggests else model
                # Loading the ONNX library alone would freeze the window for half a second.
                if path.suffix.lower() == ".onnx":
                    apart(save_model, model, path)
                else:
                    save_model(model, path)

            self.session.write(path, work)

    def _export_predictions(self) -> None:
        kinds = {".csv": "CSV", ".xlsx": "Excel workbook"}
        if (trained := self.trained) and (
            path := dialogs.ask_save(self, "Export predictions", "predictions", kinds)
        ):
            model, study = trained.model, trained.lesson.study
            self.session.write(
                path,
                lambda: write_table(
                    prediction_table(model, study, list(predict_study(model, study))), path
                ),
            )
