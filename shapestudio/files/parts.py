"""Sources that are too large to hold, taken a part at a time. Each part is a small study."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import numpy as np

from shapestudio.errors import ShapeStudioError
from shapestudio.files.backups import keep_copy
from shapestudio.files.database import Database, put_order
from shapestudio.files.disk import replacing
from shapestudio.files.exchange import is_study, landmark_files, read_all
from shapestudio.shape.preshapes import Array
from shapestudio.study.edits import Edit
from shapestudio.study.linking import in_order, photos_by_folder
from shapestudio.study.values import Specimen, Study

#: About this many specimens are in memory at once.
PART = 1000


class StoredParts(Database):
    """A study file that can be gone through again and again, and edited meanwhile."""

    def _load(self) -> None:
        order = self._order()
        if len(order) != self._one("SELECT count(*) FROM specimens"):
            raise sqlite3.DatabaseError
        self._parts = np.split(order, range(PART, len(order), PART))
        self.revision = self._revision()

    def __iter__(self) -> Iterator[Study]:
        for ids in self._parts:
            with self._reading(), self._transaction("BEGIN"):
                part = self._read(ids.tolist())
            yield part

    def _keys(self, key: Callable[[Specimen], float]) -> tuple[Array, Array]:
        """Every specimen's id, and its key."""
        pairs = ((s.id, key(s)) for part in self for s in part.specimens)
        table = np.fromiter(pairs, [("id", np.int64), ("key", float)])
        return table["id"], table["key"]

    def keep_photos_whole(self) -> None:
        """From now on, the specimens of one photo come in one part."""
        ids, keys = self._keys(lambda specimen: hash(specimen.photo or specimen.id))
        _, firsts, photos = np.unique(keys, return_index=True, return_inverse=True)
        places = np.sort(firsts[photos])
        cuts = np.unique(np.searchsorted(places, places[PART::PART], side="right"))
        self._parts = np.split(ids[np.argsort(firsts[photos], kind="stable")], cuts)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            with self._transaction("BEGIN IMMEDIATE"):
                self.reloads += self._revision() != self.revision
                yield
                self.revision = self._revision()
        except sqlite3.Error as error:
            raise ShapeStudioError(f"{self.path} could not be saved: {error}.") from None

    def update(self, ids: Sequence[int], edit: Edit) -> None:
        """Apply an edit to these specimens as they are now. It may not add or remove any."""
        with self._changing():
            part = self._read(ids)
            self._write(part, edit(part))

    def sort(self, key: Callable[[Specimen], float]) -> None:
        """Put the study in the order of a key. Specimens that are added meanwhile come last."""
        ids, keys = self._keys(key)
        with self._changing():
            now = self._order()
            _, known, here = np.intersect1d(ids, now, return_indices=True)
            ranks = np.full(len(now), np.inf)
            ranks[here] = keys[known]
            put_order(self._db, now[np.argsort(ranks, kind="stable")])
            self._db.execute("UPDATE revision SET number = number + 1")

    def back_up(self) -> None:
        def copy(path: Path) -> None:
            try:
                with replacing(path) as draft, closing(sqlite3.connect(draft)) as db:
                    self._db.backup(db)
            except sqlite3.Error as error:
                raise ShapeStudioError(f"{path} cannot be written: {error}.") from None

        if len(self._parts[0]):
            keep_copy(self.path, self.revision, copy)


class FolderParts:
    """Folders of photos, which can be gone through again and again."""

    def __init__(self, roots: Sequence[Path]) -> None:
        found = (in_order(folder for folder, _ in photos_by_folder(root)) for root in roots)
        self.folders = list(dict.fromkeys(folder for folders in found for folder in folders))

    def __iter__(self) -> Iterator[Study]:
        ids = count(1)
        for top in self.folders:
            for folder, found in photos_by_folder(top, depth=0):
                names = in_order(found)
                for at in range(0, len(names), PART):
                    some = names[at : at + PART]
                    yield Study(tuple(Specimen(next(ids), name, folder / name) for name in some))


@contextmanager
def parts_of(sources: Sequence[Path], y_axis: str | None = None) -> Iterator[Iterable[Study]]:
    """One study, or folders of photos, in parts. Other sources are read whole, as one part."""
    if len(sources) == 1 and sources[0].is_file() and is_study(sources[0]):
        with StoredParts(sources[0]) as parts:
            yield parts
    elif all(source.is_dir() and _only_photos(source) for source in sources):
        yield FolderParts([source.resolve() for source in sources])
    else:
        yield [read_all(sources, y_axis)]


def _only_photos(folder: Path) -> bool:
    return any(photos_by_folder(folder)) and not landmark_files(folder, beside_photos=True)
