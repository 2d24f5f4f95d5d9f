"""Tracing and suggesting on every photo, in the background."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from shapestudio.errors import ShapeStudioError, counted
from shapestudio.gui.dialogs import Form
from shapestudio.gui.views.gallery import Gallery
from shapestudio.gui.widgets import label, spin
from shapestudio.study import outlining, suggestions
from shapestudio.study.batches import every
from shapestudio.study.values import Specimen, Study

if TYPE_CHECKING:
    from shapestudio.gui.window import Window


def _run(
    window: "Window",
    title: str,
    text: str,
    outcomes: Callable[[], Iterator[outlining.Outcome]],
    take: Callable[[Study, list[Specimen]], Study],
    finish: Callable[[str, object], object],
) -> None:
    """Store results as they come, as one step to undo, and then say what went wrong."""
    session, problems, step = window.session, list[str](), object()

    def store(some: list[outlining.Outcome]) -> None:
        problems.extend(problem for _, problem in some if problem)
        if done := [specimen for specimen, problem in some if not problem]:
            session.apply(text, lambda study: take(study, done), 10 * len(done), step)

    def finished() -> None:
        trouble = (
            f" {counted(len(problems), 'photo')} could not be used. {' '.join(problems[:3])}"
            * bool(problems)
        )
        session.apply("", lambda study: study, then=lambda: finish(trouble, step))

    window.task(title).start(lambda: every(0.4, outcomes()), store, on_finish=finished)


def trace_all(window: "Window") -> None:
    study = window.session.study
    if not any(specimen.photo for specimen in study.specimens):
        raise ShapeStudioError("Tracing needs photos. Add some, or find them, from the File menu.")
    _run(
        window,
        "Tracing",
        "Trace All",
        lambda: outlining.trace_all([study], again="changed"),
        outlining.take_outlines,
        lambda trouble, _: contact_sheet(window, trouble),
    )


def contact_sheet(window: "Window", trouble: str = "") -> None:
    session = window.session

    def remark(specimen: Specimen) -> tuple[str, str]:
        return (specimen.tracing.cause.removeprefix("it ") if specimen.tracing else "", "alert")

    traced = [specimen for specimen in session.study.specimens if specimen.outline is not None]
    traced.sort(key=lambda specimen: -specimen.tracing.doubt if specimen.tracing else 0)
    if not traced:
        window.notice.tell(f"There are no outlines.{trouble}", alert=True)
        return
    sheet = Gallery(session, 132, remark)
    sheet.show_specimens([specimen.id for specimen in traced])
    doubtful = sum(bool(remark(specimen)[0]) for specimen in traced)
    first = f"The doubtful ones ({doubtful:,}) come first" if doubtful else "None looks doubtful"
    text = f"{counted(len(traced), 'outline')}. {first}. Double-click one to correct it.{trouble}"
    if window.bench and not session.study.scheme.landmarks:
        window.bench.digitize.use("outline")
    form = Form(window, "Contact sheet", None, text, (sheet, 1), size=window.size())
    sheet.activated.connect(form.accept)
    sheet.activated.connect(lambda: window.run("digitize.use:outline"))
    sheet.setFocus()


def _review(window: "Window", id: int) -> None:
    window.session.selection.open(id)
    window.run("digitize.use:points")


def suggest_all(window: "Window") -> None:
    session, study, earlier = (
        window.session,
        window.session.study,
        window.session.suggesting.suggester,
    )

    def finish(trouble: str, step: object) -> None:
        def review() -> None:
            waiting = [specimen for specimen in session.study.specimens if specimen.suggested]
            if waiting:
                _review(window, waiting[0].id)
            text = (
                f"{counted(len(waiting), 'specimen has', 'specimens have')} suggestions, the "
                f"least sure first. Enter accepts one and goes on.{trouble}"
            )
            window.notice.tell(
                text,
                bool(trouble),
                {"Accept in bulk…": lambda: accept_all(window)} if waiting else {},
            )

        session.apply("Suggest for All", suggestions.by_confidence, merge=step, then=review)

    def outcomes() -> Iterator[outlining.Outcome]:
        return suggestions.suggest_all([study], suggestions.learn(study, earlier), again=True)

    _run(window, "Suggesting", "Suggest for All", outcomes, suggestions.take_suggestions, finish)


def accept_all(window: "Window") -> None:
    session, count = window.session, label()
    if not (waiting := len(suggestions.acceptable(session.study, 0))):
        raise ShapeStudioError(
            "No suggestions are waiting. Choose Digitize › Suggest for All first."
        )

    def chosen() -> list[int]:
        return suggestions.acceptable(session.study, least.value() / 100)

    def show() -> None:
        count.setText(f"That is {len(chosen()):,} of {counted(waiting, 'specimen')}.")

    def apply() -> None:
        ids = chosen()

        def tell() -> None:
            if left := suggestions.acceptable(session.study, 0):
                _review(window, left[0])
            rest = f" The {len(left):,} less sure are left for you to look at." * bool(left)
            window.notice.tell(f"Accepted {counted(len(ids), 'specimen')}.{rest}")

        session.apply(
            "Accept Suggestions",
            lambda study: suggestions.accept(study, ids),
            5 * len(ids),
            then=tell,
        )

    least = spin("Least mean confidence", 0, 100, round(100 * suggestions.DOUBTFUL), show)
    least.setSuffix("%")
    show()
    text = (
        "The suggested points become data, marked as accepted. A wrong suggestion can have an "
        "ordinary shape and so be no outlier: it is safest to look at the less sure ones."
    )
    Form(
        window,
        "Accept suggestions",
        apply,
        text,
        fields={"At least this sure": least, "": count},
        verb="Accept",
    )
