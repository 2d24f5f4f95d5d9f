"""The study file: one SQLite database, to which every edit is committed as it is made."""

import gc
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache
from itertools import compress
from operator import is_not
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import explained, relative, replacing
from shapestudio.files.encoding import (
    MALFORMED,
    decode_specimen,
    encode_specimen,
    scheme_from,
    settings_from,
)
from shapestudio.progress import checkpoint
from shapestudio.study.edits import Edit
from shapestudio.study.values import Specimen, Study

SUFFIX = ".shapes"
BACKUPS = ".backups"
VERSION = 1
_APPLICATION = int.from_bytes(b"Shap")

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE parts (name TEXT PRIMARY KEY, value BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE revision (number INTEGER NOT NULL);
CREATE TABLE specimens (
    id INTEGER PRIMARY KEY, fields BLOB NOT NULL, points BLOB NOT NULL, checksum INTEGER NOT NULL
);
INSERT INTO revision VALUES (0);
"""


class NotSaved(ShapeStudioError):
    """An edit was made, but could not be written. The store keeps it in memory."""


class Store:
    """An open study. Others may write to the file too: an edit applies to what is there now."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        in_backups = self.path.parent.name.endswith(SUFFIX + BACKUPS)
        self._folder = self.path.parents[in_backups]
        with explained(path, "opened"):
            self.path.stat()
        self._unsaved: list[Edit] = []
        #: How often another writer's changes were taken in.
        self.reloads = 0
        with self._reading():
            self._db = _connect(self.path)
        try:
            with self._reading(), self._transaction("BEGIN"):
                self._check()
                self._load()
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ShapeStudioError:
            raise
        except (sqlite3.Error, *MALFORMED) as error:
            name = self.path.name
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_BUSY", "SQLITE_CANTOPEN"):
                raise ShapeStudioError(f"{name} cannot be opened: {error}.") from None
            raise ShapeStudioError(
                f"{name} is damaged, or not a study. It was left as it is. Look for a backup in "
                f"the folder {name}{BACKUPS} beside it."
            ) from None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self._db.execute(begin)
        with self._db:
            yield

    def _one(self, query: str) -> object:
        return self._db.execute(query).fetchone()[0]

    def _check(self) -> None:
        ours = self._one("PRAGMA application_id") == _APPLICATION
        if ours and self._one("PRAGMA user_version") not in range(VERSION + 1):
            raise ShapeStudioError(
                f"{self.path.name} was saved by a newer ShapeStudio. Update to open it."
            )
        if not ours or self._one("PRAGMA quick_check(1)") != "ok":
            raise sqlite3.DatabaseError

    def _load(self) -> None:
        @cache
        def folder(name: str) -> Path:
            return Path(os.path.normpath(self._folder / name))

        def locate(name: str) -> Path:
            cut = name.rfind("/") + 1
            return folder(name[:cut]) / name[cut:]

        parts = {}
        for name, value, checksum in self._db.execute("SELECT * FROM parts"):
            if crc32(value) == checksum:
                parts[name] = value
        head, specimens = json.loads(parts["study"]), {}
        rows = self._db.execute("SELECT * FROM specimens")
        # The collector would walk the new specimens again and again, and find nothing to free.
        collecting = gc.isenabled()
        gc.disable()
        try:
            while some := rows.fetchmany(1000):
                checkpoint()
                decoded = json.loads(b"[%b]" % b",".join([row[1] for row in some]))
                for (id, text, points, checksum), fields in zip(some, decoded, strict=True):
                    if crc32(points, crc32(text)) != checksum:
                        raise sqlite3.DatabaseError
                    specimens[id] = decode_specimen(id, fields, points, locate)
        finally:
            if collecting:
                gc.enable()
        self.study = self._saved = Study(
            tuple(specimens[id] for id in np.frombuffer(parts["order"], "<i8").tolist()),
            scheme_from(head["scheme"]),
            tuple(head["columns"]),
            settings_from(head["settings"]),
            tuple(map(locate, head["sources"])),
        )
        self.revision = self._one("SELECT number FROM revision")

    def _catch_up(self) -> None:
        if self._one("SELECT number FROM revision") != self.revision:
            with self._reading():
                self._load()
            self.reloads += 1
            for edit in self._unsaved:
                self.study = edit(self.study)

    def adopt(self, study: Study) -> None:
        """Take a value as what the file holds, which the caller has just written there."""
        self.study = self._saved = study

    def outdated(self) -> bool:
        """Whether another writer has changed the file. This never waits."""
        try:
            self._db.execute("PRAGMA busy_timeout = 0")
            return self._one("SELECT number FROM revision") != self.revision
        except sqlite3.Error:
            return False
        finally:
            self._db.execute("PRAGMA busy_timeout = 10000")

    def update(self, edit: Edit) -> Study:
        """Apply an edit to the newest state of the study, and commit it."""
        applied = False
        try:
            with self._transaction("BEGIN IMMEDIATE"):
                self._catch_up()
                self.study, applied = edit(self.study), True
                if changed := self.study is not self._saved:
                    _write(self._db, self._saved, self.study, self._folder)
                revision = self._one("SELECT number FROM revision") if changed else self.revision
        except sqlite3.Error as error:
            self.study = self.study if applied else edit(self.study)
            self._unsaved.append(edit)
            raise NotSaved(f"{self.path} could not be saved: {error}.") from None
        self._saved, self.revision, self._unsaved = self.study, revision, []
        return self.study


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    return sqlite3.connect(uri, 10, uri=True, isolation_level=None, check_same_thread=False)


def changed_specimens(old: Study, new: Study) -> Sequence[Specimen]:
    """The specimens of the new study that the old one does not have as they are."""
    if old.rows is new.rows:
        return list(compress(new.specimens, map(is_not, old.specimens, new.specimens)))
    known = set(old.specimens)
    return [specimen for specimen in new.specimens if specimen not in known]


def _write(db: sqlite3.Connection, old: Study | None, new: Study, folder: Path) -> None:
    """Write what differs between two studies."""
    way_to = cache(lambda parent: relative(parent, folder))

    def row(specimen: Specimen) -> tuple[int, bytes, bytes, int]:
        photo = f"{way_to(specimen.photo.parent)}/{specimen.photo.name}" if specimen.photo else ""
        text, points = encode_specimen(specimen, photo.removeprefix("./"))
        return specimen.id, text, points, crc32(points, crc32(text))

    def put(name: str, value: bytes) -> None:
        db.execute("REPLACE INTO parts VALUES (?, ?, ?)", (name, value, crc32(value)))

    def head(study: Study) -> tuple[object, ...]:
        return study.scheme, study.columns, study.settings, study.sources

    changed = changed_specimens(old, new) if old else new.specimens
    db.executemany("REPLACE INTO specimens VALUES (?, ?, ?, ?)", map(row, changed))
    if old is None or old.rows is not new.rows:
        if len(new.rows) < len(new.specimens):
            raise ShapeStudioError("Two specimens have the same id. Give each its own.")
        gone = old.rows.keys() - new.rows.keys() if old else set()
        db.executemany("DELETE FROM specimens WHERE id = ?", ((id,) for id in gone))
        put("order", np.array(list(new.rows), "<i8").tobytes())
    if old is None or head(old) != head(new):
        fields = {"scheme": asdict(new.scheme), "settings": asdict(new.settings)}
        sources = [relative(source, folder) for source in new.sources]
        put("study", json.dumps({**fields, "columns": new.columns, "sources": sources}).encode())
    db.execute("UPDATE revision SET number = number + 1")


def create(study: Study, path: Path, folder: Path | None = None) -> None:
    """Write a new study file. Photos are referred to from its folder, or from the one given."""
    try:
        with replacing(path) as draft, closing(_connect(draft, "rwc")) as db:
            db.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; {_SCHEMA}"
            )
            _write(db, None, study, folder or draft.parent)
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise ShapeStudioError(f"{path} cannot be written: {error}.") from None


def load(path: Path) -> Study:
    with Store(path) as store:
        return store.study
