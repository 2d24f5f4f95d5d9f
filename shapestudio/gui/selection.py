"""The one selection that every view shares. It holds specimen ids."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapestudio.shape.preshapes import Array
from shapestudio.study.values import Study


class Selection(QObject):
    changed = Signal()
    current_changed = Signal()
    hover_changed = Signal()
    #: Someone asks to see the current specimen's photo.
    opened = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.ids: Array = np.empty(0, dtype=int)
        self.current: int | None = None
        self.hovered: int | None = None

    def holds(self, id: int) -> bool:
        at = int(np.searchsorted(self.ids, id))
        return at < len(self.ids) and self.ids[at] == id

    def among(self, ids: Array) -> Array:
        """Mark the ids that are selected."""
        return np.isin(ids, self.ids)

    @property
    def targets(self) -> list[int]:
        """What a command applies to: the selection, or else the current specimen."""
        return self.ids.tolist() or ([] if self.current is None else [self.current])

    def select(
        self, ids: Iterable[int] | Array, add: bool = False, current: int | None = None
    ) -> None:
        chosen = np.asarray(ids if isinstance(ids, np.ndarray) else list(ids), dtype=int)
        ordered = np.sort(np.concatenate([self.ids, chosen]) if add else chosen)
        self.ids = ordered[np.diff(ordered, prepend=ordered[:1] - 1) > 0]
        if (
            current is None
            and len(chosen)
            and (self.current is None or not self.holds(self.current))
        ):
            current = int(chosen[0])
        self.changed.emit()
        if current is not None and current != self.current:
            self.current = current
            self.current_changed.emit()

    def toggle(self, id: int) -> None:
        if self.holds(id):
            self.select(self.ids[self.ids != id], current=self.current)
        else:
            self.select([id], add=True, current=id)

    def open(self, id: int) -> None:
        self.select([id], current=id)
        self.opened.emit()

    def hover(self, id: int | None) -> None:
        if id != self.hovered:
            self.hovered = id
            self.hover_changed.emit()

    def follow(self, old: Study, new: Study) -> None:
        """Drop the specimens that are gone, before anyone is told of the new study."""
        if old.rows is new.rows:
            return
        self.ids = np.array([id for id in self.ids.tolist() if id in new.rows], dtype=int)
        self.hovered = None
        if self.current not in new.rows:
            row = min(old.rows.get(self.current or 0, 0), len(new.specimens) - 1)
            self.current = new.specimens[row].id if new.specimens else None
