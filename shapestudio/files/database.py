"""The study file: one SQLite database, with a checked row for each specimen."""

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
from typing import Any, Self
from zlib import crc32

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.disk import explained, relative, replacing, uncollected
from shapestudio.files.encoding import (
    MALFORMED,
    decode_specimen,
    encode_specimen,
    scheme_from,
    settings_from,
)
from shapestudio.progress import checkpoint, steps
from shapestudio.shape.preshapes import Array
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


class Database:
    """An open study file. A subclass says what of it is held in memory."""

    #: The count of commits when this last read or wrote.
    revision: int

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        in_backups = self.path.parent.name.endswith(SUFFIX + BACKUPS)
        self._folder = self.path.parents[in_backups]
        with explained(path, "opened"):
            self.path.stat()
        #: How often another writer's changes were met.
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

    def _load(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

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

    def _one(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def _check(self) -> None:
        ours = self._one("PRAGMA application_id") == _APPLICATION
        if ours and self._one("PRAGMA user_version") not in range(VERSION + 1):
            raise ShapeStudioError(
                f"{self.path.name} was saved by a newer ShapeStudio. Update to open it."
            )
        if not ours or self._one("PRAGMA quick_check(1)") != "ok":
            raise sqlite3.DatabaseError

    def _revision(self) -> int:
        return self._one("SELECT number FROM revision")

    def _part(self, name: str) -> bytes:
        query = "SELECT value, checksum FROM parts WHERE name = ?"
        value, checksum = self._db.execute(query, (name,)).fetchone()
        if crc32(value) != checksum:
            raise sqlite3.DatabaseError
        return value

    def _order(self) -> Array:
        with self._reading():
            return np.frombuffer(self._part("order"), "<i8")

    def _read(self, ids: Sequence[int] | None = None) -> Study:
        """The study, or with ``ids`` those of its specimens that are still there."""

        @cache
        def folder(name: str) -> Path:
            return Path(os.path.normpath(self._folder / name))

        def locate(name: str) -> Path:
            cut = name.rfind("/") + 1
            return folder(name[:cut]) / name[cut:]

        with self._reading(), uncollected():
            head, specimens = json.loads(self._part("study")), {}
            which = "" if ids is None else f"WHERE id IN ({','.join(f'{id:d}' for id in ids)})"
            rows = self._db.execute(f"SELECT * FROM specimens {which}")
            while some := rows.fetchmany(1000):
                checkpoint()
                decoded = json.loads(b"[%b]" % b",".join([row[1] for row in some]))
                for (id, text, points, checksum), fields in zip(some, decoded, strict=True):
                    if crc32(points, crc32(text)) != checksum:
                        raise sqlite3.DatabaseError
                    specimens[id] = decode_specimen(id, fields, points, locate)
            order = self._order().tolist() if ids is None else [i for i in ids if i in specimens]
            return Study(
                tuple(specimens[id] for id in order),
                scheme_from(head["scheme"]),
                tuple(head["columns"]),
                settings_from(head["settings"]),
                tuple(map(locate, head["sources"])),
            )

    def _write(self, old: Study, new: Study) -> None:
        _write(self._db, old, new, self._folder)


def _connect(path: Path, mode: str = "rw") -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    return sqlite3.connect(uri, 10, uri=True, isolation_level=None, check_same_thread=False)


def _changed(old: Study, new: Study) -> Sequence[Specimen]:
    """The specimens of the new study that the old one does not have as they are."""
    if old.rows is new.rows:
        return list(compress(new.specimens, map(is_not, old.specimens, new.specimens)))
    known = set(old.specimens)
    return [specimen for specimen in new.specimens if specimen not in known]


def _put(db: sqlite3.Connection, name: str, value: bytes) -> None:
    db.execute("REPLACE INTO parts VALUES (?, ?, ?)", (name, value, crc32(value)))


def put_order(db: sqlite3.Connection, ids: Array) -> None:
    _put(db, "order", ids.astype("<i8").tobytes())


def _write(db: sqlite3.Connection, old: Study | None, new: Study, folder: Path) -> None:
    """Write what differs between two studies."""
    way_to = cache(lambda parent: relative(parent, folder))

    def row(specimen: Specimen) -> tuple[int, bytes, bytes, int]:
        photo = f"{way_to(specimen.photo.parent)}/{specimen.photo.name}" if specimen.photo else ""
        text, points = encode_specimen(specimen, photo.removeprefix("./"))
        return specimen.id, text, points, crc32(points, crc32(text))

    def head(study: Study) -> tuple[object, ...]:
        return study.scheme, study.columns, study.settings, study.sources

    changed = _changed(old, new) if old else new.specimens
    db.executemany(
        "REPLACE INTO specimens VALUES (?, ?, ?, ?)", map(row, steps(changed, len(changed)))
    )
    if old is None or old.rows is not new.rows:
        if len(new.rows) < len(new.specimens):
            raise ShapeStudioError("Two specimens have the same id. Give each its own.")
        gone = old.rows.keys() - new.rows.keys() if old else set()
        db.executemany("DELETE FROM specimens WHERE id = ?", ((id,) for id in gone))
        put_order(db, np.array(list(new.rows)))
    if old is None or head(old) != head(new):
        fields = {"scheme": asdict(new.scheme), "settings": asdict(new.settings)}
        sources = [relative(source, folder) for source in new.sources]
        _put(
            db, "study", json.dumps({**fields, "columns": new.columns, "sources": sources}).encode()
        )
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
