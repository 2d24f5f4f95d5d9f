"""Opening studies, and bringing photos and landmark files into them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shapestudio.errors import ShapeStudioError
from shapestudio.files import archives, database, homes, store
from shapestudio.files.exchange import LANDMARK_SUFFIXES, is_study
from shapestudio.files.formats.records import NoLandmarks
from shapestudio.gui import dialogs
from shapestudio.gui.commands import exporting, labelling
from shapestudio.gui.tasks import Task
from shapestudio.gui.views.import_preview import ImportPreview, Preview, preview
from shapestudio.places import data_folder
from shapestudio.study.merging import merge
from shapestudio.study.values import Study
from shapestudio.vision.stamps import SUFFIXES

if TYPE_CHECKING:
    from shapestudio.gui.window import Window

_PATTERNS = " ".join(
    f"*{s} *{s.upper()}" for s in (database.SUFFIX, ".zip", *LANDMARK_SUFFIXES, *sorted(SUFFIXES))
)
_KINDS = f"Studies, landmark files and photos ({_PATTERNS});;All files (*)"


def open_folder(window: "Window", add: bool = False) -> None:
    if folder := dialogs.ask_folder(window, "A folder of photos"):
        open_paths(window, [folder], add)


def open_files(window: "Window", add: bool = False) -> None:
    if paths := dialogs.ask_files(window, "Add to the study" if add else "Open", _KINDS):
        open_paths(window, paths, add)


def add_folder(window: "Window") -> None:
    open_folder(window, add=True)


def add_files(window: "Window") -> None:
    open_files(window, add=True)


def _open(window: "Window", find: Callable[[], Path]) -> None:
    """Open the study file that a worker finds or makes."""

    def show(opened: store.Store) -> None:
        window.show_study(opened)
        if text := opened.study.settings.about.strip():
            window.notice.tell(text)

    window.when_safe(
        lambda: window.task("Opening", ()).start(
            lambda: store.Store(find()), lambda opened: window.when_safe(lambda: show(opened))
        )
    )


def open_example(window: "Window") -> None:
    folder = data_folder() / "example"
    path = folder / f"example{database.SUFFIX}"
    _open(window, lambda: path if path.exists() else homes.write_example(folder))


def open_paths(window: "Window", paths: Sequence[Path], add: bool) -> None:
    """Open a study, an archive or a model; or import sources, with ``add`` into the open study."""
    first, add = paths[0], add and window.bench is not None
    suffix = first.suffix.lower() if len(paths) == 1 and first.is_file() else ""
    if suffix == ".zip":
        _open(window, lambda: archives.unpack(first, homes.free_path(first.with_suffix(""))))
    elif suffix == ".shapemodel":
        exporting.apply_model(window, first)
    elif suffix and is_study(first) and not add:
        _open(window, lambda: first)
    elif add and first.resolve() == window.session.path:
        raise ShapeStudioError("That study is the one that is open.")
    else:
        _import(window, paths, add)


def _import(window: "Window", paths: Sequence[Path], add: bool) -> None:
    def take(study: Study) -> None:
        if add:
            session = window.session
            size = len(study.specimens) + len(session.study.specimens)
            told = f"Added {paths[0].name}{' and more' * (len(paths) > 1)}."
            session.apply(
                "Import",
                lambda now: merge(now, study.but(notes=())),
                size,
                then=lambda: window.notice.tell(" ".join([told, *session.study.notes])),
            )
            return

        def create() -> Path:
            database.create(study, path := homes.unnamed_path(paths[0].resolve().stem))
            return path

        _open(window, create)

    def show(found: Preview) -> None:
        if found[1]:
            ImportPreview(window, reading, paths, found, take)
        else:
            take(found[0])

    def failed(error: ShapeStudioError) -> None:
        # A table with no coordinates in it, dropped on a study, is one of labels.
        if (
            add
            and len(paths) == 1
            and paths[0].suffix.lower() in labelling.TABLES
            and isinstance(error, NoLandmarks)
        ):
            labelling.join_table(window, paths[0])
        else:
            window.notice.tell(str(error), alert=True)

    # Whatever is added must arrive, while of two things to open the newer one wins.
    reading = Task(window.workers, "Reading", ()) if add else window.task("Reading", ())
    reading.start(lambda: preview(paths), show, failed)
