"""Dated copies of a study, in a folder beside it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from shapestudio.files.database import BACKUPS, SUFFIX, create
from shapestudio.files.store import Store
from shapestudio.study.values import Study

#: This many of the newest backups are kept, and as many again that are each a day's last.
KEPT = 5


def backups_of(path: Path) -> list[Path]:
    """The backups of a study, the newest first."""
    return sorted(path.with_name(path.name + BACKUPS).glob(f"????-??-?? *{SUFFIX}"), reverse=True)


def back_up(path: Path, study: Study, revision: int) -> None:
    """Keep a copy of a study, unless it is empty."""
    if study.specimens:
        keep_copy(path, revision, lambda copy: create(study, copy, path.parent))


def keep_copy(path: Path, revision: int, write: Callable[[Path], None]) -> None:
    """Have a backup written, unless the newest one is of this revision, and drop old ones."""
    ending = f" r{revision}{SUFFIX}"
    if any(b.name.endswith(ending) for b in backups_of(path)[:1]):
        return
    name = f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}"[:-3] + ending
    write(path.with_name(path.name + BACKUPS) / name)
    older = backups_of(path)[KEPT:]
    last_of_day = {backup.name[:10]: backup for backup in older[::-1]}
    for backup in set(older) - set(sorted(last_of_day.values())[-KEPT:]):
        backup.unlink(missing_ok=True)


def open_for_change(path: Path) -> Store:
    """Open a study, and back it up."""
    store = Store(path)
    back_up(store.path, store.study, store.revision)
    return store


def overwrite(study: Study, path: Path) -> None:
    """Write a study. One that is there already is backed up first, and told if it is open."""
    if not path.exists() or not path.stat().st_size:
        create(study, path)
        return
    with open_for_change(path) as store:
        store.update(lambda _: study)
