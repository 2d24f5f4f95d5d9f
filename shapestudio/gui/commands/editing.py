"""Edits of the selected specimens, and moving among them."""

from typing import TYPE_CHECKING

from shapestudio.errors import counted
from shapestudio.gui.views.scheme_form import SchemeForm
from shapestudio.study import edits
from shapestudio.study.suggestions import unfinished

if TYPE_CHECKING:
    from shapestudio.gui.window import Window


def _listed(window: "Window") -> list[int]:
    assert window.bench
    return window.bench.specimens.rows.ids


def undo(window: "Window") -> None:
    window.session.history.undo()


def redo(window: "Window") -> None:
    window.session.history.redo()


def select_all(window: "Window") -> None:
    window.session.selection.select(_listed(window))


def select_none(window: "Window") -> None:
    window.session.selection.select([])


def step(window: "Window", by: str) -> None:
    ids, selection = _listed(window), window.session.selection
    at = ids.index(selection.current) + int(by) if selection.current in ids else 0
    if 0 <= at < len(ids):
        selection.select([ids[at]], current=ids[at])
    else:
        window.statusBar().showMessage(
            f"This is the {'last' if at > 0 else 'first'} specimen in the list."
        )


def next_unfinished(window: "Window") -> None:
    ids, session = _listed(window), window.session
    bench, current = window.bench, session.selection.current
    assert bench
    # Coming from another workspace, the current specimen counts too.
    after = (
        ids.index(current) + (bench.showing == "digitize")
        if current is not None and current in ids
        else 0
    )
    study = session.study

    def find() -> int | None:
        for s in map(study.by_id, ids[after:] + ids[:after]):
            if not s.excluded and (unfinished(s, study.scheme) or not s.annotated):
                return s.id
        return None

    def go(id: int | None) -> None:
        if id is None:
            window.statusBar().showMessage("Every listed specimen is finished.")
        elif id in session.study.rows:
            session.selection.open(id)
            if bench.digitize.desk.tool is bench.digitize.tools["scale"]:
                bench.digitize.use("points")

    window.task("Looking", ()).start(find, go)


def mirror(window: "Window") -> None:
    ids = window.session.selection.targets
    window.session.apply("Mirror", lambda study: edits.mirror(study, ids), len(ids))


def exclude(window: "Window") -> None:
    session, ids = window.session, window.session.selection.targets
    out = not all(specimen.excluded for specimen in session.study.each(ids))
    session.apply(
        "Exclude" if out else "Include",
        lambda study: edits.set_fields(study, ids, excluded=out),
        len(ids),
    )


def clear(window: "Window") -> None:
    ids = window.session.selection.targets
    window.session.apply("Clear Landmarks", lambda study: edits.clear(study, ids), 5 * len(ids))


def estimate(window: "Window") -> None:
    session, ids = window.session, window.session.selection.targets
    session.apply(
        "Estimate Landmarks", lambda study: edits.estimate(study, ids), len(session.study.specimens)
    )


def add_on_photo(window: "Window") -> None:
    session, id = window.session, window.session.selection.current
    assert id is not None
    session.apply(
        "Add Specimen",
        lambda study: edits.add_on_photo(study, id),
        then=lambda: session.selection.open(session.study.next_id - 1),
    )


def repeat(window: "Window") -> None:
    session, ids = window.session, window.session.selection.targets

    def begin() -> None:
        session.selection.open(session.study.specimens[-len(ids)].id)
        window.notice.tell(
            f"Added {counted(len(ids), 'repeat')} at the end of the list, shuffled, with "
            "names and earlier points hidden."
        )

    session.apply("Add Repeats", lambda study: edits.add_repeats(study, ids), len(ids), then=begin)


def remove(window: "Window") -> None:
    session, ids = window.session, window.session.selection.targets
    told = f"Removed {counted(len(ids), 'specimen')} from the study. No photo was deleted."
    session.apply(
        "Remove",
        lambda study: edits.remove(study, ids),
        len(ids),
        then=lambda: window.statusBar().showMessage(told),
    )


def edit_scheme(window: "Window") -> None:
    SchemeForm(window, window.session)
