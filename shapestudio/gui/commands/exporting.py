"""Taking data, reports and predictions out."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapestudio.errors import ShapeStudioError, counted
from shapestudio.files import database, exports
from shapestudio.files.homes import free_path
from shapestudio.gui import dialogs
from shapestudio.gui.views.tables import TableCard
from shapestudio.gui.widgets import Choice, label
from shapestudio.study.labels import set_labels

if TYPE_CHECKING:
    from shapestudio.gui.window import Window

_WHAT = {
    "raw": "Coordinates as clicked",
    "aligned": "Aligned coordinates",
    "sizes": "Sizes",
    "scores": "PC scores",
}
_FORMATS = {name: each.title for name, each in exports.FORMATS.items() if each.holds is not None}


def export_data(window: "Window") -> None:
    study, loss = window.session.study, label(wrap=True)
    checking = window.task("Checking", ())

    def show() -> None:
        allowed = {
            "raw": _FORMATS,
            "aligned": {name: _FORMATS[name] for name in ("wide", "tps", "morphoj", "nts")},
        }
        kind.offer(allowed.get(what.value, {"wide": _FORMATS["wide"]}))
        target, raw = exports.FORMATS[kind.value], what.value == "raw"
        form.ok.setEnabled(False)
        checking.start(
            lambda: exports.losses(study, target) if raw else "",
            loss.setText,
            on_finish=lambda: form.ok.setEnabled(True),
        )

    def write() -> None:
        target, content = exports.FORMATS[kind.value], what.value
        # The file dialog itself asks before it replaces a file.
        if not (
            path := dialogs.ask_save(
                window,
                "Export",
                window.session.path.stem,
                dict.fromkeys(target.suffixes, target.title),
            )
        ):
            return

        def work() -> None:
            from shapestudio.study.morphospace import morphospace

            if content == "raw":
                exports.export(study, path, target)
            else:
                exports.export_results(morphospace(study), content, path)

        window.session.write(path, work)

    what, kind = Choice("What", _WHAT, show), Choice("Format", _FORMATS, show)
    kind.setMaximumWidth(400)
    form = dialogs.Form(
        window,
        "Export data",
        write,
        fields={"What": what, "Format": kind, "": loss},
        verb="Export…",
    )
    form.finished.connect(checking.cancel)
    show()


def export_report(window: "Window") -> None:
    study, source = window.session.study, window.session.path
    if not (
        path := dialogs.ask_save(window, "Export the report", source.stem, {".html": "Web page"})
    ):
        return

    # The report's script reads the study, and one with no name yet will not stay where it is.
    copy = free_path(path.with_suffix(database.SUFFIX)) if window.session.unnamed else None

    def gather() -> Any:
        from shapestudio.gui.report import Report

        return Report(study, copy or source, {})

    def write(report: Any) -> None:
        if copy:
            database.create(study, copy)
        report.write(path)

    def draw(report: Any) -> None:
        """One figure at a time, so that the window stays live."""
        if report.draw_next():
            writing.start(lambda: report, draw)
        else:
            window.session.write(path, lambda: write(report))

    writing = window.workers.writing(path)
    writing.start(gather, draw)


def apply_model(window: "Window", path: Path | None = None) -> None:
    if window.bench is None:
        raise ShapeStudioError("Open the specimens first, and then apply the model to them.")
    session, study = window.session, window.session.study
    paths = (
        [path] if path else dialogs.ask_files(window, "A model to apply", "Models (*.shapemodel)")
    )

    def work() -> tuple[Any, ...]:
        from shapestudio.files.models import load_model
        from shapestudio.study.predictions import predict_study, prediction_table

        model = load_model(paths[0])
        found = list(predict_study(model, study))
        return model.card, found, prediction_table(model, study, found)

    def show(result: tuple[Any, ...]) -> None:
        card, found, table = result
        values = {
            each.id: {"predicted": each.label} for each in found if each.label and not each.note
        }
        view = TableCard(session, sortable=False)
        view.show_table(table)
        accuracy = (
            f" It was right for {card['accuracy']:.0%} in validation." if "accuracy" in card else ""
        )
        rest = "; the others have a note" if len(values) < len(found) else ""
        text = (
            f"{paths[0].name} classified {len(values):,} of {counted(len(found), 'specimen')}"
            f"{rest}.{accuracy}"
        )
        dialogs.Form(
            window,
            "Predictions",
            lambda: session.apply(
                "Add Predictions", lambda now: set_labels(now, values), len(values)
            ),
            text,
            (view, 1),
            verb="Add as a Label Column",
            size=window.size() * 0.7,
        )

    if paths:
        window.task("Classifying").start(work, show)
