"""Keeping work safe: naming a study, backups, packing, and its photos."""

import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QListWidget

from shapestudio.errors import ShapeStudioError, counted, listed
from shapestudio.files import archives, backups, database, store
from shapestudio.gui import dialogs
from shapestudio.places import unnamed_folder
from shapestudio.study import linking
from shapestudio.study.values import Study

if TYPE_CHECKING:
    from shapestudio.gui.window import Window


def save_as(window: "Window") -> None:
    session = window.session
    if not (
        path := dialogs.ask_save(
            window, "Save the study as", session.path.stem, {database.SUFFIX: "ShapeStudio study"}
        )
    ):
        return
    study, old = session.study, session.path

    def write() -> store.Store:
        backups.overwrite(study, path)
        return store.Store(path)

    def switch(opened: store.Store) -> None:
        if session.busy:
            QTimer.singleShot(30, session, lambda: switch(opened))
            return
        # An unnamed study has now got its name, unless another window has added to it.
        moved = old.parent == unnamed_folder() and not session.store.outdated()
        session.move_to(opened, study)
        if moved and not opened.unsaved:
            old.unlink(missing_ok=True)
            shutil.rmtree(old.with_name(old.name + database.BACKUPS), ignore_errors=True)
        window.name_study()
        window.notice.tell(f"Saved as {path}. Every edit is saved there as it is made.")

    if path.resolve() == old:
        session.apply("", lambda now: now)
    else:
        window.workers.writing(path).start(write, switch)


def restore(window: "Window") -> None:
    session = window.session
    if not (paths := backups.backups_of(session.path)):
        raise ShapeStudioError("This study has no backups yet.")
    choices = QListWidget()
    choices.addItems([path.name[:19].replace(".", ":") for path in paths])
    choices.setCurrentRow(0)

    def take(old: Study) -> None:
        session.apply(
            "Restore Backup", lambda now: old, len(old.specimens) + len(session.study.specimens)
        )

    def load() -> None:
        path, now, revision = paths[choices.currentRow()], session.study, session.store.revision

        def work() -> Study:
            old = store.load(path)
            with suppress(ShapeStudioError):  # Undo still brings the present state back.
                backups.back_up(session.path, now, revision)
            return old

        window.task("Restoring", ()).start(work, take)

    text = "The study goes back to how it was at that time. This can be undone."
    dialogs.Form(window, "Restore a backup", load, text, choices, verb="Restore")


def pack(window: "Window") -> None:
    study = window.session.study
    if path := dialogs.ask_save(
        window, "Pack the study with its photos", window.session.path.stem, {".zip": "Archive"}
    ):
        window.session.write(path, lambda: archives.pack(study, path))


def find_photos(window: "Window") -> None:
    session, bench = window.session, window.bench
    if not (folder := dialogs.ask_folder(window, "The folder that holds the photos")):
        return
    study = session.study

    def work() -> tuple[linking.Found, list[str]]:
        lost = {specimen.id for specimen in linking.lost_photos(study)}
        wanted = [s for s in study.specimens if s.id in lost or s.photo is None or s.floating]
        wanted = wanted or study.each(linking.changed_photos(study))
        found = linking.find_photos(wanted, folder.resolve())
        return found, [specimen.title for specimen in wanted if specimen.id not in found]

    def link(result: tuple[linking.Found, list[str]]) -> None:
        found, left = result
        session.apply("Find Photos", lambda now: linking.link_photos(now, found), len(found))
        session.thumbnails.forget()
        assert bench
        bench.digitize.reload()
        window.notice.tell(
            f"Found the photos of {counted(len(found), 'specimen')}."
            + f" Not found: {listed(left)}." * bool(left),
            bool(left),
        )

    window.task("Looking for photos", ()).start(work, link)


def check_photos(window: "Window") -> None:
    session, study = window.session, window.session.study

    def show(result: tuple[dict[int, str], list[str]]) -> None:
        changed, notes = result
        names = [f"{study.by_id(id).title} ({how})" for id, how in changed.items()]
        lines = [f"Changed since they were digitized, and now selected: {listed(names)}."] * bool(
            names
        ) + notes
        session.selection.select(specimen.id for specimen in session.study.each(changed))
        window.notice.tell(
            " ".join(lines) or "Every photo is there, as it was when it was digitized.", bool(lines)
        )

    window.task("Checking photos", ()).start(
        lambda: (linking.changed_photos(study), linking.photo_notes(study)), show
    )
