"""An open study, held whole in memory, to which every edit is committed as it is made."""

import sqlite3
from pathlib import Path

from shapestudio.errors import ShapeStudioError
from shapestudio.files.database import Database
from shapestudio.study.edits import Edit
from shapestudio.study.values import Study


class NotSaved(ShapeStudioError):
    """An edit was made, but could not be written. The store keeps it in memory."""


class Store(Database):
    """Others may write to the file too: an edit applies to what is there now."""

    def __init__(self, path: Path) -> None:
        self._unsaved: list[Edit] = []
        super().__init__(path)

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def _load(self) -> None:
        self.study = self._saved = self._read()
        self.revision = self._revision()

    def _catch_up(self) -> None:
        if self._revision() != self.revision:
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
            return self._revision() != self.revision
        except sqlite3.Error:
            return False
        finally:
            self._db.execute("PRAGMA busy_timeout = 10000")

    def update(self, edit: Edit) -> Study:
        """Apply an edit to the newest state of the study, and commit it."""
        edited = None
        try:
            with self._transaction("BEGIN IMMEDIATE"):
                self._catch_up()
                if (edited := edit(self.study)) is not self._saved:
                    self._write(self._saved, edited)
                revision = self._revision()
        except sqlite3.Error as error:
            self.study = edited or edit(self.study)
            self._unsaved.append(edit)
            raise NotSaved(f"{self.path} could not be saved: {error}.") from None
        self.study = self._saved = edited
        self.revision, self._unsaved = revision, []
        return self.study


def load(path: Path) -> Study:
    with Store(path) as store:
        return store.study
